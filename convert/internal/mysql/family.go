package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/mirror"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// The kinds of note. Each has two names: the real one, and its stand-in.
const (
	foreignKeyNote = "foreign key"
	triggerNote    = "trigger"
	checkNote      = "check"
)

// sequenceNote is about a sequence of MariaDB that may have to be moved past the keys.
// Its names are the column's, and the sequence's schema and name.
const sequenceNote = "sequence"

// directNote says that the keys lose their counters as they are widened.
const directNote = "direct"

// A family is a set of tables that are copied, and swapped together.
type family struct {
	*converter
	*recipe.Family
	tables []*member
	// neighbours are the other tables that have a foreign key to one of them.
	neighbours []*neighbour
	// standIns has the stand-in for each foreign key from or to the tables, by its name and its table's.
	standIns map[[2]string]string
	// checkNames has the real name for each stand-in that a check is to lose.
	checkNames map[string]string
	// flag is the table that says whether the copies are sealed.
	flag string
	way  way
	// keepsOld says that the swap is to prepare the way back, and replicated that the server has a replica.
	keepsOld, replicated bool
	// direct says that the keys lose their counters as they are widened.
	direct bool
}

// A member is a member, with what its copy is made from.
type member struct {
	*mirrored
	// old is its name after the swap.
	old        string
	definition *definition
	// triggers are the user's, in the order in which they fire.
	triggers []trigger
}

// mirrored has another name, so that Table stays the member's.
type mirrored = mirror.Table

// A neighbour is a table outside the family that refers to it.
type neighbour struct {
	table *schema.Table
	// keys are its foreign keys to the family, as they were before the conversion.
	keys []foreignKey
	// items are its columns and indexes.
	items []string
}

func (r *converter) newFamily(found *recipe.Family) *family {
	return &family{converter: r, Family: found, flag: flagName(found.Table.Name.Name), way: way(found.Back)}
}

// add adds a member, given its definition and its triggers.
func (f *family) add(m *recipe.Member, d *definition, triggers []trigger) {
	name := m.Table.Name.Name
	t := &member{old: f.way.old(name), definition: d, triggers: slices.DeleteFunc(triggers, func(g trigger) bool { return recipe.Ours(g.name) })}
	t.mirrored = &mirror.Table{
		Member: m, Server: f.Server, Definition: d.MySQLTable, MariaDB: f.mariaDB,
		Name: name, Copy: f.way.copy(name), Log: f.way.log(name), Flag: f.flag, FirstAfter: map[string]string{},
	}
	for _, g := range slices.Backward(t.triggers) {
		if g.timing == "AFTER" {
			t.FirstAfter[g.event] = g.name
		}
	}
	t.Roams = slices.ContainsFunc(m.Table.ForeignKeys, func(k *schema.ForeignKey) bool {
		key := m.Table.RowKey()
		moves := key == nil || slices.ContainsFunc(k.Columns, func(c string) bool { return slices.Contains(key.Columns(), c) })
		return key == nil && acts(k.OnDelete) && k.OnDelete != "CASCADE" || acts(k.OnUpdate) && moves
	})
	f.tables = append(f.tables, t)
}

func (f *family) names() []string {
	return recipe.Map(f.tables, func(t *member) string { return t.Name })
}

// load reads what the recipe needs to know of a family.
func (r *converter) load(ctx context.Context, s *recipe.Session, found *recipe.Family) (*family, error) {
	f := r.newFamily(found)
	for _, m := range found.Members {
		d, err := readDefinition(ctx, s, m.Table.Name.Name)
		if err != nil {
			return nil, err
		}
		triggers, err := r.readTriggers(ctx, s, m.Table.Name.Name)
		if err != nil {
			return nil, err
		}
		f.add(m, d, triggers)
	}
	for _, table := range found.Database.Tables {
		refers := slices.ContainsFunc(table.ForeignKeys, func(k *schema.ForeignKey) bool {
			return k.Parent.Schema == table.Name.Schema && f.original(k.Parent.Name) != nil
		})
		if refers && f.table(table.Name.Name) == nil && !recipe.Ours(table.Name.Name) {
			if err := f.loadNeighbour(ctx, s, table); err != nil {
				return nil, err
			}
		}
	}
	f.findLoops()
	f.nameStandIns()
	return f, nil
}

func (f *family) loadNeighbour(ctx context.Context, s *recipe.Session, table *schema.Table) error {
	d, err := readDefinition(ctx, s, table.Name.Name)
	if err != nil {
		return err
	}
	n := &neighbour{table: table, items: d.Items}
	for _, key := range d.ForeignKeys {
		if parent := f.original(key.Parent); parent != nil && key.Database == "" {
			key.Parent, key.Name = parent.Name, realName(s.Journal, foreignKeyNote, key.Name)
			n.keys = append(n.keys, key)
		}
	}
	slices.SortFunc(n.keys, func(a, b foreignKey) int { return strings.Compare(a.Name, b.Name) })
	f.neighbours = append(f.neighbours, n)
	return nil
}

// nameStandIns numbers the stand-ins in the order of the real names, because
// InnoDB runs the actions of a table's children in that order.
func (f *family) nameStandIns() {
	var keys [][2]string
	f.eachForeignKey(func(table schema.Name, key foreignKey) { keys = append(keys, [2]string{key.Name, table.Name}) })
	slices.SortFunc(keys, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	f.standIns = map[[2]string]string{}
	for i, key := range keys {
		f.standIns[key] = recipe.OwnName(fmt.Sprintf("fk%04d", i), key[:]...)
	}
}

func (f *family) eachForeignKey(visit func(table schema.Name, key foreignKey)) {
	for _, t := range f.tables {
		for _, key := range t.definition.ForeignKeys {
			visit(t.Table.Name, key)
		}
	}
	for _, n := range f.neighbours {
		for _, key := range n.keys {
			visit(n.table.Name, key)
		}
	}
}

// notes returns the names to restore after the swap, and the tables to lock for it.
func (f *family) notes() []recipe.Note {
	var notes []recipe.Note
	f.eachForeignKey(func(table schema.Name, key foreignKey) {
		notes = append(notes, recipe.Note{Kind: foreignKeyNote, Table: table, Names: []string{key.Name, f.standIns[[2]string{key.Name, table.Name}]}})
	})
	for _, t := range f.tables {
		for _, g := range t.triggers {
			notes = append(notes, recipe.Note{Kind: triggerNote, Table: t.Table.Name, Names: []string{g.name, g.standIn()}})
		}
		for _, check := range t.definition.Checks {
			if name := f.checkName(t, check); !f.mariaDB && !f.Back && name == checkStandIn(check.Name) {
				notes = append(notes, recipe.Note{Kind: checkNote, Table: t.Table.Name, Names: []string{check.Name, name}})
			}
		}
	}
	for _, c := range f.Linked {
		if f.Member(c.Table.Name).Change(c.Name) != nil && f.To.Changes(c.Type) && c.MayHaveWrapped() {
			notes = append(notes, recipe.Note{Kind: sequenceNote, Table: c.Table.Name, Names: []string{c.Name, c.Counter.Name.Schema, c.Counter.Name.Name}})
		}
	}
	for _, table := range f.bystanders() {
		notes = append(notes, recipe.Note{Kind: bystanderNote, Table: schema.Name{Name: table}})
	}
	if f.direct {
		notes = append(notes, recipe.Note{Kind: directNote})
	}
	return notes
}

// realName returns the name that a stand-in stands for. Any other name is returned as it is.
func realName(j *recipe.Journal, kind, name string) string {
	if j != nil {
		for _, n := range j.NotesOf(kind) {
			if len(n.Names) == 2 && n.Names[1] == name {
				return n.Names[0]
			}
		}
	}
	return name
}

func checkStandIn(name string) string { return recipe.OwnName("check", name) }

// checkName returns a check's name on the copy. MySQL itself renames a check
// that is named TABLE_chk_N along with its table.
func (f *family) checkName(t *member, check ddl.MySQLCheck) string {
	if name, ok := f.checkNames[check.Name]; ok {
		return name
	}
	if number, ok := strings.CutPrefix(check.Name, t.Name+"_chk_"); ok && number != "" {
		return t.Copy + "_chk_" + number
	}
	return checkStandIn(check.Name)
}

// table returns the member of this name, or nil.
func (f *family) table(name string) *member {
	if t := f.original(name); t != nil && t.Name == name {
		return t
	}
	return nil
}

// original returns the member that has this name, or whose copy has, or nil.
func (f *family) original(name string) *member {
	for _, t := range f.tables {
		if t.Name == name || t.Copy == name {
			return t
		}
	}
	return nil
}
