package like

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// formerKey names the index that a primary key becomes where the copy gains another.
const formerKey = "former_primary_key"

// varied returns the column of the primary key that another kind of key would
// replace, or nil. Of several it is the one with a counter, or else the table's
// own id. A key such as (order_id, line) has neither.
func (r *reader) varied() *schema.Column {
	primary := r.table.PrimaryKey()
	if primary == nil {
		return nil
	}
	var found *schema.Column
	for _, name := range primary.Columns() {
		switch c := r.table.Column(name); {
		case c == nil:
		case c.Counter != nil, len(primary.Parts) == 1:
			return c
		case strings.EqualFold(name, "id"):
			found = c
		}
	}
	return found
}

// layOut gives the shape its columns and indexes. It returns, for each column,
// an expression that is the length of a value, or NULL where the value is.
func (r *reader) layOut() (lengths []string) {
	add := func(c shape.Column, length string) {
		r.Shape.Columns, lengths = append(r.Shape.Columns, c), append(lengths, length)
	}
	r.Shape.Copied = true
	if r.keyColumn == nil {
		add(shape.Column{Name: r.freshName("keywright_id"), Role: shape.Key}, "0")
		r.note("%s has no primary key with a counter, a Snowflake or a UUID in it. The copy gains one, and any present key becomes an index.", r.table.Name)
	}
	if primary := r.table.PrimaryKey(); r.keyColumn != nil && len(primary.Parts) > 1 {
		r.Shape.Composite = primary.Parts
	}
	conditions := r.layOutIndexes()
	for _, c := range r.table.Columns {
		column := shape.Column{Name: c.Name, Type: c.Type, Nullable: c.Nullable && !shape.Index{Parts: r.Shape.Composite}.Has(c.Name)}
		switch {
		case c == r.keyColumn:
			column.Role, column.Nullable = shape.Key, false
		case r.refersToKey(c):
			column.Role = shape.Reference
		case c.Virtual && !r.Shape.Indexed(c.Name):
			continue
		case c.Virtual:
			r.note("The copy stores the virtual column %s, so its rows are a little wider.", c.Name)
		}
		add(column, r.sql.length(r.engine.Quote(c.Name), c.Type))
	}
	for i, index := range r.Shape.Indexes {
		if index.Flag != "" {
			flag := shape.Column{
				Name: index.Flag, Type: schema.Type{SQL: "boolean", Kind: schema.Boolean}, Nullable: true,
				Pattern: shape.Pattern{Order: shape.Pooled, Values: 1},
			}
			add(flag, "CASE WHEN ("+conditions[i]+"\n) THEN 1 END")
		}
	}
	r.noteWhatIsNotCopied()
	return lengths
}

// layOutIndexes copies the B-tree indexes, and returns each one's condition.
// Made-up values would not meet the condition of a partial index, so a column
// of the copy marks the same share of the rows instead.
func (r *reader) layOutIndexes() (conditions []string) {
	for _, source := range r.table.Indexes {
		if source.Primary && r.keyColumn != nil || source.Invalid || source.Method != "btree" {
			continue
		}
		index := shape.Index{Name: source.Name, Parts: source.Parts, Include: source.Include, Unique: source.Unique || source.Primary}
		if source.Primary {
			index.Name = formerKey
		}
		if source.Where != "" {
			index.Flag = r.freshName(fmt.Sprint("keywright_in_index_", len(conditions)+1))
		}
		if source.Columns() == nil {
			r.note("The index %s has an expression, which the copy computes from made-up values.", source.Name)
		}
		r.Shape.Indexes, conditions = append(r.Shape.Indexes, index), append(conditions, source.Where)
	}
	return conditions
}

func (r *reader) freshName(name string) string {
	for r.table.Column(name) != nil {
		name += "_"
	}
	return name
}

func (r *reader) refersToKey(c *schema.Column) bool {
	return r.keyColumn != nil && slices.ContainsFunc(r.table.ForeignKeys, func(fk *schema.ForeignKey) bool {
		i := slices.Index(fk.ParentColumns, r.keyColumn.Name)
		return fk.Parent == r.table.Name && i >= 0 && fk.Columns[i] == c.Name
	})
}

func (r *reader) noteWhatIsNotCopied() {
	var children []string
	for _, fk := range r.table.ReferencedBy {
		if fk.Table != r.table.Name && !slices.Contains(children, fk.Table.String()) {
			children = append(children, fk.Table.String())
		}
	}
	if len(children) > 0 {
		r.note("Foreign keys in %s would change width with the key too. They are not counted here.", strings.Join(children, ", "))
	}
	if r.table.Partitions > 0 {
		r.note("%s has %d partitions, and the copy has none.", r.table.Name, r.table.Partitions)
	}
	if primary := r.table.PrimaryKey(); r.engine == engine.SQLite && r.keyColumn != nil && !primary.Clustered {
		r.note("%s keeps its rows apart from its key. The copies keep them in the key's order, as WITHOUT ROWID does.", r.table.Name)
	}
	if storage := r.table.Storage; storage != "" && storage != "InnoDB" {
		r.note("%s is stored by %s, and the copy by InnoDB.", r.table.Name, storage)
	}
}

// copyType returns the type of a column of the copy. A type whose values cannot
// be made up, or whose definition lists the user's values, gives way to one
// that takes the same space.
func (r *reader) copyType(c shape.Column) schema.Type {
	t, longest := c.Type, int64(0)
	if len(c.Lengths) > 0 {
		longest = int64(c.Lengths[len(c.Lengths)-1])
	}
	switch {
	case r.engine == engine.SQLite:
		return sqliteType(t)
	case isEnum(t):
		return r.sql.enum
	case isOpaque(t):
		return r.sql.bytes(longest)
	case t.Kind == schema.Text && t.Length > 0 && longest > t.Length:
		// The source has characters of several bytes, and made-up letters have one.
		t.SQL, t.Length, t.Padded = fmt.Sprintf("varchar(%d)", longest), longest, false
		if longest > 2000 {
			t.SQL = r.sql.longText
		}
	case t.Kind == schema.Float && strings.Contains(t.SQL, ","):
		t.SQL, _, _ = strings.Cut(t.SQL, "(") // MySQL's float(M,D) only narrows the range
	}
	return t
}

func isEnum(t schema.Type) bool { return t.Kind == schema.Enum || strings.HasPrefix(t.SQL, "set(") }

func isOpaque(t schema.Type) bool {
	return t.Kind == schema.JSON || t.Kind == schema.Array || t.Kind == schema.Other
}

// sqliteType returns the storage class for a declared type. SQLite keeps
// dates, and whatever else it has no class for, as text.
func sqliteType(t schema.Type) schema.Type {
	switch t.Kind {
	case schema.Integer, schema.Boolean:
		return schema.Type{SQL: "bigint", Kind: t.Kind, Bytes: 8}
	case schema.Float, schema.Decimal:
		return schema.Type{SQL: "real", Kind: schema.Float, Bytes: 8}
	case schema.Binary:
		return schema.Type{SQL: "blob", Kind: schema.Binary}
	}
	return schema.Type{SQL: "text", Kind: schema.Text}
}
