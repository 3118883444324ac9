package convert

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// The kinds of note. Each has two names: the real one, and its stand-in.
const (
	myForeignKeyNote = "foreign key"
	myTriggerNote    = "trigger"
	myCheckNote      = "check"
)

// A myFamily is a set of tables that are copied, and swapped together.
type myFamily struct {
	*mysqlRecipe
	*Family
	tables []*myTable
	// neighbours are the other tables that have a foreign key to one of them.
	neighbours []*myNeighbour
	// standIns has the stand-in for the name of each foreign key from or to the tables.
	standIns map[string]string
	// checkNames has the real name for each stand-in that a check is to lose.
	checkNames map[string]string
	// flag is the table that says whether the copies may still drift.
	flag string
}

// A myTable is a member, with what its copy is made from.
type myTable struct {
	*Member
	// name is the table's own, copy is its copy's, and old is its own after the swap.
	name, copy, old string
	definition      *myDefinition
	// triggers are the user's, in the order in which they fire.
	triggers []myTrigger
	// key identifies a row. It is nil if no index can.
	key     *schema.Index
	mariaDB bool
}

// A myNeighbour is a table outside the family that refers to it.
type myNeighbour struct {
	table *schema.Table
	// keys are its foreign keys to the family, as they were before the conversion.
	keys []myForeignKey
}

func myCopyName(table string) string { return ownName("new", table) }
func myOldName(table string) string  { return ownName("old", table) }

// load reads what the recipe needs to know of a family.
func (r *mysqlRecipe) load(ctx context.Context, s *session, family *Family) (*myFamily, error) {
	f := &myFamily{mysqlRecipe: r, Family: family, flag: myFlagName(family.Table.Name.Name)}
	for _, m := range family.Members {
		name := m.Table.Name.Name
		t := &myTable{Member: m, name: name, copy: myCopyName(name), old: myOldName(name), key: myRowKey(m.Table), mariaDB: r.mariaDB}
		var err error
		if t.definition, err = myReadDefinition(ctx, s, name); err != nil {
			return nil, err
		}
		if t.triggers, err = r.readTriggers(ctx, s, name); err != nil {
			return nil, err
		}
		t.triggers = slices.DeleteFunc(t.triggers, func(g myTrigger) bool { return ours(g.name) })
		f.tables = append(f.tables, t)
	}
	for _, table := range family.Database.Tables {
		refers := slices.ContainsFunc(table.ForeignKeys, func(k *schema.ForeignKey) bool {
			return k.Parent.Schema == table.Name.Schema && f.original(k.Parent.Name) != nil
		})
		if refers && f.table(table.Name.Name) == nil && !ours(table.Name.Name) {
			if err := f.loadNeighbour(ctx, s, table); err != nil {
				return nil, err
			}
		}
	}
	f.nameStandIns()
	return f, nil
}

func (f *myFamily) loadNeighbour(ctx context.Context, s *session, table *schema.Table) error {
	d, err := myReadDefinition(ctx, s, table.Name.Name)
	if err != nil {
		return err
	}
	n := &myNeighbour{table: table}
	for _, key := range d.foreignKeys {
		if parent := f.original(key.parent); parent != nil && key.database == "" {
			key.parent, key.name = parent.name, myRealName(s.journal, myForeignKeyNote, key.name)
			n.keys = append(n.keys, key)
		}
	}
	slices.SortFunc(n.keys, func(a, b myForeignKey) int { return strings.Compare(a.name, b.name) })
	f.neighbours = append(f.neighbours, n)
	return nil
}

// nameStandIns numbers the stand-ins in the order of the real names, because
// InnoDB runs the actions of a table's children in that order.
func (f *myFamily) nameStandIns() {
	var names []string
	f.eachForeignKey(func(_ schema.Name, key myForeignKey) { names = append(names, key.name) })
	slices.Sort(names)
	f.standIns = map[string]string{}
	for i, name := range names {
		f.standIns[name] = ownName(fmt.Sprintf("fk%03d", i), name)
	}
}

func (f *myFamily) eachForeignKey(visit func(table schema.Name, key myForeignKey)) {
	for _, t := range f.tables {
		for _, key := range t.definition.foreignKeys {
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
func (f *myFamily) notes() []note {
	var notes []note
	f.eachForeignKey(func(table schema.Name, key myForeignKey) {
		notes = append(notes, note{myForeignKeyNote, table, []string{key.name, f.standIns[key.name]}})
	})
	for _, t := range f.tables {
		for _, g := range t.triggers {
			notes = append(notes, note{myTriggerNote, t.Table.Name, []string{g.name, g.standIn()}})
		}
		for _, check := range t.definition.checks {
			if name := f.checkName(t, check); !f.mariaDB && name == myCheckStandIn(check.name) {
				notes = append(notes, note{myCheckNote, t.Table.Name, []string{check.name, name}})
			}
		}
	}
	for _, table := range f.bystanders() {
		notes = append(notes, note{Kind: myBystanderNote, Table: schema.Name{Name: table}})
	}
	return notes
}

// myRealName returns the name that a stand-in stands for. Any other name is returned as it is.
func myRealName(j *journal, kind, name string) string {
	if j != nil {
		for _, n := range j.notes(kind) {
			if len(n.Names) == 2 && n.Names[1] == name {
				return n.Names[0]
			}
		}
	}
	return name
}

func myCheckStandIn(name string) string { return ownName("check", name) }

// checkName returns a check's name on the copy. MySQL itself renames a check
// that is named TABLE_chk_N along with its table.
func (f *myFamily) checkName(t *myTable, check myCheck) string {
	if name, ok := f.checkNames[check.name]; ok {
		return name
	}
	if number, ok := strings.CutPrefix(check.name, t.name+"_chk_"); ok && number != "" {
		return t.copy + "_chk_" + number
	}
	return myCheckStandIn(check.name)
}

// table returns the member of this name, or nil.
func (f *myFamily) table(name string) *myTable {
	if t := f.original(name); t != nil && t.name == name {
		return t
	}
	return nil
}

// original returns the member that has this name, or whose copy has, or nil.
func (f *myFamily) original(name string) *myTable {
	for _, t := range f.tables {
		if t.name == name || t.copy == name {
			return t
		}
	}
	return nil
}

// myRowKey returns the primary key, or else a unique index that serves as one.
func myRowKey(table *schema.Table) *schema.Index {
	for _, index := range table.Indexes {
		unfit := slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool {
			c := table.Column(part.Column)
			return c == nil || c.Nullable || c.Virtual || part.Prefix > 0 || c.Type.Kind == schema.Float
		})
		if index.Unique && index.Method != "hash" && !unfit {
			return index
		}
	}
	return nil
}
