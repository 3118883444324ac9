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
	// Key is the primary key's column. Of a composite key it has the column with
	// a counter, or else each suitable column that is not another table's key.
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
	Linked []LinkedColumn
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
}

// A LinkedColumn is a column with its table.
type LinkedColumn struct {
	Table *schema.Table
	*schema.Column
}

func (c LinkedColumn) String() string { return c.Table.Name.String() + "." + c.Name }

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
	f.findKey()
	for _, key := range f.Key {
		f.link(LinkedColumn{table, key})
	}
	for _, name := range request.Also {
		c, err := findColumn(db, name)
		if err != nil {
			return nil, err
		}
		f.link(c)
	}
	f.checkParents()
	f.findMembers(types)
	f.findLookAlikes()
	return f, nil
}

func (f *Family) refuse(format string, args ...any) {
	AddOnce(&f.Obstacles, fmt.Sprintf(format, args...))
}

func (f *Family) findKey() {
	primary := f.Table.PrimaryKey()
	if primary == nil || primary.Columns() == nil {
		f.refuse("%s has no primary key: add one first", f.Table.Name)
		return
	}
	var suitable, own, counted []*schema.Column
	for _, name := range primary.Columns() {
		c := f.Table.Column(name)
		if !f.Pending(c.Type) && !f.arrived(c.Type) && len(primary.Parts) > 1 {
			continue
		}
		suitable = append(suitable, c)
		if !slices.ContainsFunc(f.parents(LinkedColumn{f.Table, c}), func(p LinkedColumn) bool { return p.Table != f.Table }) {
			own = append(own, c)
		}
		if c.Counter != nil {
			counted = append(counted, c)
		}
	}
	for _, f.Key = range [][]*schema.Column{counted, own, suitable} {
		if len(f.Key) > 0 {
			return
		}
	}
	f.refuse("no column of the primary key of %s can be converted to %s", f.Table.Name, f.To)
}

// Pending reports whether a column of this type is to be converted.
func (f *Family) Pending(t schema.Type) bool {
	if f.To == Binary {
		return t.Kind == schema.Text
	}
	return t.Kind == schema.Integer && t.Bytes < 8
}

// arrived reports whether a column of this type needs no conversion.
func (f *Family) arrived(t schema.Type) bool {
	if f.To == Binary {
		return t.Kind == schema.UUID || t.Kind == schema.Binary && (t.Length == 16 || t.Length == 0)
	}
	return t.Kind == schema.Integer && t.Bytes == 8
}

// link adds a column, and every column that refers to it through foreign keys.
func (f *Family) link(c LinkedColumn) {
	if slices.Contains(f.Linked, c) {
		return
	}
	f.Linked = append(f.Linked, c)
	for _, fk := range c.Table.ReferencedBy {
		for i, name := range fk.ParentColumns {
			if Ours(fk.Table.Name) || c.Table.Column(name) != c.Column {
				continue
			}
			child := f.Database.Table(fk.Table)
			if child == nil || child.Column(fk.Columns[i]) == nil {
				f.refuse("%s refers to %s, but this account cannot see that table", fk.Table, c)
				continue
			}
			f.link(LinkedColumn{child, child.Column(fk.Columns[i])})
		}
	}
}

// parents returns the columns that a column refers to. One whose table was not
// read has only its names.
func (f *Family) parents(c LinkedColumn) []LinkedColumn {
	var parents []LinkedColumn
	for _, fk := range c.Table.ForeignKeys {
		for i, name := range fk.Columns {
			if Ours(fk.Parent.Name) || c.Table.Column(name) != c.Column || i >= len(fk.ParentColumns) {
				continue
			}
			parent := LinkedColumn{&schema.Table{Name: fk.Parent}, &schema.Column{Name: fk.ParentColumns[i]}}
			if t := f.Database.Table(fk.Parent); t != nil && t.Column(parent.Name) != nil {
				parent = LinkedColumn{t, t.Column(parent.Name)}
			}
			parents = append(parents, parent)
		}
	}
	return parents
}

// checkParents refuses a column that would no longer match another key that it refers to.
func (f *Family) checkParents() {
	for _, c := range f.Linked {
		for _, parent := range f.parents(c) {
			if f.Pending(c.Type) && !slices.Contains(f.Linked, parent) && !f.arrived(parent.Type) {
				f.refuse("%s refers to %s, which would keep its type: convert both, with --also %[2]s", c, parent)
			}
		}
	}
}

func (f *Family) findMembers(types engine.KeyColumns) {
	changes := map[*schema.Column]string{}
	for _, c := range f.Linked {
		switch {
		case f.arrived(c.Type):
		case !f.Pending(c.Type) && f.To == Binary:
			f.refuse("%s is %s, but --to binary converts UUIDs that are stored as text", c, c.Type.SQL)
		case !f.Pending(c.Type):
			f.refuse("%s is %s, but --to %s converts integers", c, c.Type.SQL, f.To)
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
			m.Changes = append(m.Changes, Change{Column: c, To: to})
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
