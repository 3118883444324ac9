package recipe

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A Family is a key and all the columns that hold its values.
type Family struct {
	Database *schema.Database
	To       Target
	// Table is the key's table. It is a member only if one of its columns changes.
	Table *schema.Table
	// Key has the columns of the primary key that the conversion starts from.
	Key []*schema.Column
	// Members are the tables that change. A parent comes before its children,
	// unless they refer to each other.
	Members []*Member
	// DropsCounter marks the second round of a conversion to Snowflake. The only
	// member is then Table, and its changes keep their type.
	DropsCounter bool
	// LookAlikes seem to refer to the key, but no foreign key says so.
	LookAlikes []string
	// Obstacles rule the conversion out on any engine.
	Obstacles []string

	// Linked has every column that holds the key's values, changed or not.
	Linked []schema.TableColumn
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
	// To is the new type as SQL, such as "bigint unsigned".
	To string
	// Type describes the new type.
	Type schema.Type
}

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
func FindFamily(db *schema.Database, types engine.KeyColumns, request Request) (*Family, error) {
	table, err := FindTable(db, request.Table)
	if err != nil {
		return nil, err
	}
	f := &Family{Database: db, To: request.To, Table: table}
	graph := schema.References(db)
	named := f.findKey(graph)
	for _, name := range request.Also {
		c, err := findColumn(db, name)
		if err != nil {
			return nil, err
		}
		named = append(named, c)
	}
	f.Linked = graph.Tied(named...)
	f.checkForeignKeys(graph)
	f.findMembers(types)
	for _, r := range graph.Undecided(f.To, func(schema.TableColumn) bool { return false }, named...) {
		f.LookAlikes = append(f.LookAlikes, r.From.FullName())
	}
	return f, nil
}

func (f *Family) refuse(format string, args ...any) {
	AddOnce(&f.Obstacles, fmt.Sprintf(format, args...))
}

func (f *Family) findKey(graph *schema.Graph) []schema.TableColumn {
	key := graph.KeyToConvert(f.Table, f.To)
	switch {
	case f.Table.Key() == nil:
		f.refuse("%s has no primary key: add one first", f.Table.Name)
	case key == nil:
		f.refuse("no column of the primary key of %s can be converted to %s", f.Table.Name, f.To)
	}
	for _, c := range key {
		f.Key = append(f.Key, c.Column)
	}
	return key
}

// checkForeignKeys refuses a column whose foreign key would no longer match at its other end.
func (f *Family) checkForeignKeys(graph *schema.Graph) {
	const left = "%s refers to %s, which would keep its type: convert both, with --also %[2]s"
	for _, c := range f.Linked {
		isColumn := func(name string) bool { return c.Table.Column(name) == c.Column }
		unseen := func(name schema.Name) bool { return graph.Table(name) == nil && !Ours(name.Name) }
		for _, fk := range c.Table.ReferencedBy {
			if i := slices.IndexFunc(fk.ParentColumns, isColumn); i >= 0 &&
				(unseen(fk.Table) || !Ours(fk.Table.Name) && graph.Table(fk.Table).Column(fk.Columns[i]) == nil) {
				f.refuse("%s refers to %s, but this account cannot see that table", fk.Table, c.FullName())
			}
		}
		if !f.To.Changes(c.Type) {
			continue
		}
		for _, fk := range c.Table.ForeignKeys {
			if i := slices.IndexFunc(fk.Columns, isColumn); i >= 0 && i < len(fk.ParentColumns) && unseen(fk.Parent) {
				f.refuse(left, c.FullName(), fk.Parent.String()+"."+fk.ParentColumns[i])
			}
		}
		for _, r := range graph.From(c) {
			if !r.Inferred() && !slices.Contains(f.Linked, r.To) && !f.To.Keeps(r.To.Type) {
				f.refuse(left, c.FullName(), r.To.FullName())
			}
		}
	}
}

func (f *Family) findMembers(types engine.KeyColumns) {
	changes := map[*schema.Column]string{}
	for _, c := range f.Linked {
		switch {
		case f.To.Keeps(c.Type):
		case !f.To.Changes(c.Type) && f.To == Binary:
			f.refuse("%s is %s, but --to binary converts UUIDs that are stored as text", c.FullName(), c.Type.SQL)
		case !f.To.Changes(c.Type):
			f.refuse("%s is %s, but --to %s converts integers", c.FullName(), c.Type.SQL, f.To)
		case f.To == Binary:
			changes[c.Column] = types.UUID
		case c.Type.Unsigned:
			changes[c.Column] = types.Integer + " unsigned"
		default:
			changes[c.Column] = types.Integer
		}
	}
	if f.To == Snowflake && len(changes) == 0 {
		for _, key := range f.Key {
			if key.Counter != nil {
				f.DropsCounter, changes[key] = true, key.Type.SQL
			}
		}
	}
	seen := map[*schema.Table]bool{}
	for _, c := range f.Linked {
		f.addMember(c.Table, changes, seen)
	}
}

// addMember adds a table if it has changes, after those of its parents that have some.
func (f *Family) addMember(t *schema.Table, changes map[*schema.Column]string, seen map[*schema.Table]bool) {
	if t == nil || seen[t] {
		return
	}
	seen[t] = true
	m := &Member{Table: t}
	for _, c := range t.Columns {
		if to, ok := changes[c]; ok {
			m.Changes = append(m.Changes, Change{Column: c, To: to, Type: schema.Type{SQL: to, Kind: map[bool]schema.Kind{false: schema.Integer, true: schema.Binary}[f.To == Binary], Unsigned: c.Type.Unsigned}})
		}
	}
	if len(m.Changes) == 0 {
		return
	}
	for _, fk := range t.ForeignKeys {
		f.addMember(f.Database.Table(fk.Parent), changes, seen)
	}
	f.Members = append(f.Members, m)
}
