package schema

import (
	"slices"
	"strings"
)

// A TableColumn is a column with its table. It is comparable.
type TableColumn struct {
	Table *Table
	*Column
}

// String returns table.column, for a message.
func (c TableColumn) String() string { return c.Table.Name.Name + "." + c.Name }

// FullName returns schema.table.column.
func (c TableColumn) FullName() string { return c.Table.Name.String() + "." + c.Name }

// Indexed reports whether any index is sorted by the column, in any place.
func (c TableColumn) Indexed() bool {
	return slices.ContainsFunc(c.Table.Indexes, func(index *Index) bool {
		return slices.ContainsFunc(index.Parts, func(part IndexPart) bool { return part.Column == c.Name })
	})
}

// Key returns the columns of the table's primary key, if it has one.
func (t *Table) Key() []TableColumn {
	var columns []TableColumn
	if index := t.PrimaryKey(); index != nil {
		for _, name := range index.Columns() {
			if c := t.Column(name); c != nil {
				columns = append(columns, TableColumn{t, c})
			}
		}
	}
	return columns
}

// ScaffoldingPrefix starts the name of everything that a conversion adds.
const ScaffoldingPrefix = "_kw_"

// Scaffolding reports whether a table or column of this name lasts only as long as a conversion.
func Scaffolding(name string) bool { return strings.HasPrefix(name, ScaffoldingPrefix) }

// A Reference says that the column From holds values of the key To.
type Reference struct {
	From, To  TableColumn
	Certainty Certainty
	Evidence  []Evidence
}

// Inferred reports whether no foreign key declares the reference.
func (r Reference) Inferred() bool { return r.Certainty != Declared }

// Has reports whether the reference rests on this evidence, perhaps among other.
func (r Reference) Has(evidence Evidence) bool { return slices.Contains(r.Evidence, evidence) }

// A Certainty says how sure a [Reference] is.
type Certainty string

// The certainties.
const (
	Declared Certainty = "declared" // a foreign key says so
	Likely   Certainty = "likely"   // its name or its values say so
	Possible Certainty = "possible" // there is a sign of it, too weak to act on
)

// Evidence is a reason to believe in a [Reference].
type Evidence string

// The kinds of evidence.
const (
	ByForeignKey Evidence = "foreign-key"
	ByName       Evidence = "name"        // as account_id points to accounts
	ByNamesakes  Evidence = "namesakes"   // other columns of its name refer to the key
	ByRole       Evidence = "role"        // as author_id and deleted_by point to users
	ByTypeColumn Evidence = "type-column" // as subject_type names the table of subject_id
	ByValues     Evidence = "values"
)

// Explain returns the evidence in words that can follow "by".
func Explain(evidence []Evidence) string {
	var signs []string
	for _, e := range evidence {
		signs = append(signs, map[Evidence]string{
			ByForeignKey: "a foreign key", ByName: "its name", ByNamesakes: "the other columns of its name",
			ByRole: "the role in its name", ByTypeColumn: "the type column beside it", ByValues: "its values",
		}[e])
	}
	return strings.Join(signs, " and ")
}

// A Graph holds the references among a database's tables.
type Graph struct {
	db       *Database
	tables   map[Name]*Table
	from, to map[TableColumn][]Reference // declared and likely
	possible map[TableColumn][]Reference // by key
}

// declared returns the graph of the foreign keys alone.
func declared(db *Database) *Graph {
	g := &Graph{
		db: db, tables: map[Name]*Table{},
		from: map[TableColumn][]Reference{}, to: map[TableColumn][]Reference{}, possible: map[TableColumn][]Reference{},
	}
	for _, t := range db.Tables {
		g.tables[t.Name] = t
	}
	for _, t := range db.Tables {
		for _, fk := range t.ForeignKeys {
			parent := g.tables[fk.Parent]
			if parent == nil || Scaffolding(t.Name.Name) || Scaffolding(parent.Name.Name) {
				continue
			}
			for i, name := range fk.Columns[:min(len(fk.Columns), len(fk.ParentColumns))] {
				from, to := TableColumn{t, t.Column(name)}, TableColumn{parent, parent.Column(fk.ParentColumns[i])}
				g.add(Reference{from, to, Declared, []Evidence{ByForeignKey}})
			}
		}
	}
	return g
}

func (g *Graph) add(r Reference) {
	same := func(other Reference) bool { return other.From == r.From && other.To == r.To }
	known := slices.ContainsFunc(g.from[r.From], same) || r.Certainty == Possible && slices.ContainsFunc(g.possible[r.To], same)
	switch {
	case known || r.From.Column == nil || r.To.Column == nil || r.From == r.To:
	case r.Certainty == Possible:
		g.possible[r.To] = append(g.possible[r.To], r)
	default:
		g.from[r.From] = append(g.from[r.From], r)
		g.to[r.To] = append(g.to[r.To], r)
	}
}

// Table returns the table of exactly this name, or nil.
func (g *Graph) Table(name Name) *Table { return g.tables[name] }

// From returns the declared and likely references from the column.
func (g *Graph) From(c TableColumn) []Reference { return g.from[c] }

// To returns the declared and likely references to the key.
func (g *Graph) To(key TableColumn) []Reference { return g.to[key] }

// Possible returns the references to the key that are only possible.
func (g *Graph) Possible(key TableColumn) []Reference { return g.possible[key] }
