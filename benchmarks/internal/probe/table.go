package probe

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A KeyType is the type of a key's column.
type KeyType int

// The types of key column.
const (
	AutoIncrement KeyType = iota
	BigInt
	Binary
	Text
)

// A Design says which table to create.
type Design struct {
	Shape shape.Table // with its key's type filled in
	Key   KeyType
	Rows  int // that it will hold
}

// A Table is one that the benchmark created.
type Table struct {
	Design
	Name   string
	Schema string
	Ref    string // how statements name it; it needs no quoting
	DDL    []string
	// Numbered says that the server gives the keys. Where it cannot, the writers
	// number the rows of an auto-increment table as it would.
	Numbered bool
}

// KeyColumn returns the column type for a key. A text key is really stored as
// text, even where the engine has a type for UUIDs.
func (s *Server) KeyColumn(key KeyType) schema.Type {
	switch keys := s.Engine.Keys; {
	case key == Text:
		return schema.Type{SQL: "char(36)", Kind: schema.Text, Length: 36, Padded: true}
	case key == Binary && keys.NativeUUID:
		return schema.Type{SQL: keys.UUID, Kind: schema.UUID, Bytes: 16}
	case key == Binary:
		return schema.Type{SQL: keys.UUID, Kind: schema.Binary, Length: 16, Padded: true}
	default:
		return schema.Type{SQL: keys.Integer, Kind: schema.Integer, Bytes: 8}
	}
}

// columnsSQL returns the definitions of the columns. keySQL follows the key's name.
func (t Table) columnsSQL(e *engine.Engine, keySQL string, typeSQL func(schema.Type) string) string {
	var lines []string
	for _, c := range t.Shape.Columns {
		definition := typeSQL(c.Type) + " NOT NULL"
		switch {
		case c.Role == shape.Key && t.Shape.Composite == nil:
			definition = keySQL + " PRIMARY KEY"
		case c.Role == shape.Key:
			definition = keySQL
		case c.Nullable:
			definition = typeSQL(c.Type) + " NULL"
		}
		lines = append(lines, "  "+e.Quote(c.Name)+" "+definition)
	}
	if t.Shape.Composite != nil {
		lines = append(lines, "  PRIMARY KEY "+partsSQL(e, t.Shape.Primary()))
	}
	return strings.Join(lines, ",\n")
}

// partsSQL returns what an index is sorted by, in parentheses.
func partsSQL(e *engine.Engine, index shape.Index) string {
	var parts []string
	for _, part := range index.Parts {
		text := e.Quote(part.Column)
		if part.Column == "" {
			text = "(" + part.Expression + ")"
		}
		if part.Prefix > 0 {
			text += fmt.Sprintf("(%d)", part.Prefix)
		}
		if part.Descending {
			text += " DESC"
		}
		parts = append(parts, text)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// unique returns "UNIQUE " for a unique index in which the made-up rows cannot collide.
func (t Table) unique(index shape.Index) string {
	for position, c := range t.Shape.Columns {
		for _, part := range index.Parts {
			if !index.Unique || part.Column != c.Name || part.Prefix > 0 {
				continue
			}
			if c.Role == shape.Key || c.Role == shape.Data && t.Shape.Maker(position, t.Rows, 0).NeverRepeats(t.Rows) {
				return "UNIQUE "
			}
		}
	}
	return ""
}

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// indexName names a secondary index where names must be unique in the schema.
// The name needs no quoting.
func (t Table) indexName(position int) string {
	const longest = 63 // on PostgreSQL
	own := t.Shape.Indexes[position].Name
	if name := t.Name + "_" + own; plainName.MatchString(own) && own != "pkey" && len(name) <= longest {
		return name
	}
	return fmt.Sprint(t.Name, "_", position+1)
}

// createIndexes returns the secondary indexes' DDL for PostgreSQL and SQLite.
// options, if not nil, gives each index's storage parameters.
func (t Table) createIndexes(e *engine.Engine, options func(shape.Index) string) (ddl []string) {
	for i, index := range t.Shape.Indexes {
		statement := fmt.Sprintf("CREATE %sINDEX %s ON %s %s", t.unique(index), t.indexName(i), t.Ref, partsSQL(e, index))
		if len(index.Include) > 0 {
			statement += " INCLUDE (" + e.QuoteList(index.Include) + ")"
		}
		if options != nil {
			statement += options(index)
		}
		if index.Flag != "" {
			statement += " WHERE " + e.Quote(index.Flag)
		}
		ddl = append(ddl, statement)
	}
	return ddl
}

// blankIndexes lists the table's indexes, the primary key first, with no figures yet.
func (t Table) blankIndexes(primary string, name func(position int) string) []results.Index {
	indexes := []results.Index{{Name: primary, Column: t.Shape.Primary().Columns(), Primary: true}}
	for i, index := range t.Shape.Indexes {
		blank := results.Index{Name: name(i), Column: index.Columns()}
		if t.Shape.Copied {
			blank.Like = index.Name
		}
		indexes = append(indexes, blank)
	}
	return indexes
}
