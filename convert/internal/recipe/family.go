package recipe

import (
	"fmt"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/retype"
	"github.com/keywright/keywright/internal/schema"
)

// A Family is a key and all the columns that hold its values.
type Family struct {
	Database *schema.Database
	To       Target
	// Tables are those whose keys were named, and Table is the first. One is a
	// member only if one of its columns changes.
	Tables []*schema.Table
	Table  *schema.Table
	// Key has the columns of the primary keys that the conversion starts from.
	Key []*schema.Column
	// Members are the tables that change. A parent comes before its children,
	// unless they refer to each other.
	Members []*Member
	// Script says that the conversion is a script, and does not run online.
	Script bool
	// Back marks the way back from a swap that kept the old tables. Those are then
	// the copies, and the changes lead to the old types.
	Back bool
	// DropsCounter marks the second round of a conversion to Snowflake. The members
	// are then among Tables, and their changes keep their type.
	DropsCounter bool
	// LookAlikes seem to refer to the key, but no foreign key says so.
	LookAlikes []LookAlike
	// Obstacles rule the conversion out on any engine.
	Obstacles []string

	// Linked has every column that holds the key's values, changed or not.
	Linked []schema.TableColumn
	// also has the full name of each column that --also added.
	also []string
}

// A Member is a table with columns to convert.
type Member struct {
	Table *schema.Table
	// Changes are in the order of the table's columns.
	Changes []Change
}

// A Change gives a column a new type.
type Change struct {
	Column *schema.Column
	// Type is the new type.
	Type schema.Type
}

// NewKind reports whether the values are converted, and not merely given more room.
func (c Change) NewKind() bool { return c.Type.Kind != c.Column.Type.Kind }

// Member returns the member of this name, or nil.
func (f *Family) Member(name schema.Name) *Member {
	table := f.Database.Table(name)
	for _, m := range f.Members {
		if m.Table == table {
			return m
		}
	}
	return nil
}

// Change returns the change to the named column, or nil. The member may be nil.
func (m *Member) Change(name string) *Change {
	if m == nil {
		return nil
	}
	for i := range m.Changes {
		if m.Changes[i].Column == m.Table.Column(name) {
			return &m.Changes[i]
		}
	}
	return nil
}

// FindFamily returns the family that a request means. It has no members if there
// is nothing to convert. An error says that the request names something that
// does not exist.
func FindFamily(db *schema.Database, graph *schema.Graph, e *engine.Engine, request Request, script bool) (*Family, error) {
	f := &Family{Database: db, To: request.To, Script: script}
	var key []schema.TableColumn
	for _, name := range append([]string{request.Table}, request.With...) {
		table, column, err := FindKey(db, name, script)
		if err != nil {
			return nil, err
		}
		AddOnce(&f.Tables, table)
		AddOnce(&key, f.findKey(graph, table, column)...)
	}
	f.Table = f.Tables[0]
	choices, err := readChoices(db, request)
	if err != nil {
		return nil, err
	}
	if len(key) > 0 {
		also, undecided := choices.choose(graph, f.To, key)
		f.fill(retype.Request{Engine: e, Database: db, Graph: graph, To: f.To, Key: key, Also: also, Script: script}.Plan())
		f.listLookAlikes(graph, undecided, choices)
	}
	return f, nil
}

// WayBack returns the family that turns a journal's members into its kept tables again.
func WayBack(db *schema.Database, j *Journal, kept []*schema.Table) (*Family, error) {
	f := &Family{Database: db, To: j.Request.To, Table: &schema.Table{Name: j.Table}, Back: true}
	for i, name := range j.Members {
		m := &Member{Table: db.Table(name)}
		if m.Table == nil || kept[i] == nil {
			return nil, fmt.Errorf("%s or its old table is gone, so there is no way back: end the conversion with --finish", name)
		}
		for _, c := range m.Table.Columns {
			if old := kept[i].Column(c.Name); old != nil && old.Type.SQL != c.Type.SQL {
				m.Changes = append(m.Changes, Change{Column: c, Type: old.Type})
			}
		}
		f.Members = append(f.Members, m)
	}
	return f, nil
}

func (f *Family) refuse(format string, args ...any) {
	AddOnce(&f.Obstacles, fmt.Sprintf(format, args...))
}

func (f *Family) findKey(graph *schema.Graph, table *schema.Table, named *schema.Column) []schema.TableColumn {
	key := graph.KeyToConvert(table, f.To)
	switch {
	case named != nil:
		key = []schema.TableColumn{{Table: table, Column: named}}
	case table.Key() == nil:
		f.refuse("%s has no primary key: add one first", table.Name)
	case key == nil:
		f.refuse("no column of the primary key of %s can be converted to %s", table.Name, f.To)
	}
	for _, c := range key {
		f.Key = append(f.Key, c.Column)
	}
	return key
}

// fill takes the columns, their new types and the obstacles from a plan.
func (f *Family) fill(p *retype.Plan) {
	f.Linked, f.DropsCounter, f.Obstacles = p.Linked, p.DropsCounter, append(f.Obstacles, p.Obstacles...)
	for _, c := range p.Also {
		AddOnce(&f.also, c.FullName())
	}
	seen := map[*schema.Table]bool{}
	for _, c := range f.Linked {
		f.addMember(c.Table, p.Types, seen)
	}
}

// addMember adds a table if it has changes, after those of its parents that have some.
func (f *Family) addMember(t *schema.Table, changes map[*schema.Column]schema.Type, seen map[*schema.Table]bool) {
	if t == nil || seen[t] {
		return
	}
	seen[t] = true
	m := &Member{Table: t}
	for _, c := range t.Columns {
		if to, ok := changes[c]; ok {
			m.Changes = append(m.Changes, Change{Column: c, Type: to})
		}
	}
	if len(m.Changes) == 0 {
		return
	}
	for _, parent := range t.Inherits {
		f.addMember(f.Database.Table(parent), changes, seen)
	}
	for _, fk := range t.ForeignKeys {
		f.addMember(f.Database.Table(fk.Parent), changes, seen)
	}
	f.Members = append(f.Members, m)
}
