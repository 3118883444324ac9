package schema

import "strings"

var sketchTypes = map[string]Type{
	"int":    {Kind: Integer, Bytes: 4},
	"bigint": {Kind: Integer, Bytes: 8},
	"text":   {Kind: Text},
	"char1":  {Kind: Text, Length: 1},
	"char36": {Kind: Text, Length: 36},
	"bytes":  {Kind: Binary, Length: 16},
}

// sketch builds a database from lines such as "b: id*+ int, a_id^ int a.id". A star marks
// the primary key, a plus a counter, a caret an index, a tilde the next column of that index, and a third word a foreign key.
func sketch(lines ...string) *Database {
	db := &Database{SearchPath: []string{"s"}, Schemas: []string{"s"}}
	for _, line := range lines {
		name, columns, _ := strings.Cut(line, ": ")
		t, primary := &Table{Name: Name{"s", name}}, &Index{Primary: true, Unique: true, Method: "btree"}
		if in, rest, ok := strings.Cut(name, "/"); ok {
			t.Name = Name{in, rest}
		}
		for declared := range strings.SplitSeq(columns, ", ") {
			words := strings.Fields(declared)
			c := &Column{Name: strings.TrimRight(words[0], "*+^~"), Type: sketchTypes[words[1]]}
			t.Columns = append(t.Columns, c)
			if strings.Contains(words[0], "*") {
				primary.Parts = append(primary.Parts, IndexPart{Column: c.Name})
			}
			if strings.Contains(words[0], "^") {
				t.Indexes = append(t.Indexes, &Index{Method: "btree", Parts: []IndexPart{{Column: c.Name}}})
			}
			if strings.Contains(words[0], "~") {
				index := t.Indexes[len(t.Indexes)-1]
				index.Parts = append(index.Parts, IndexPart{Column: c.Name})
			}
			if strings.Contains(words[0], "+") {
				c.Counter = &Counter{}
			}
			for _, target := range words[2:] {
				parent, column, _ := strings.Cut(target, ".")
				t.ForeignKeys = append(t.ForeignKeys, &ForeignKey{Table: t.Name, Columns: []string{c.Name}, Parent: Name{"s", parent}, ParentColumns: []string{column}})
			}
		}
		if primary.Parts != nil {
			t.Indexes = append(t.Indexes, primary)
		}
		db.Tables = append(db.Tables, t)
	}
	return db
}

// columnOf returns the column that "table.column" names.
func columnOf(db *Database, name string) TableColumn {
	table, column, _ := strings.Cut(name, ".")
	t := db.Table(Name{Name: table})
	return TableColumn{t, t.Column(column)}
}

// inferred lists the references without a foreign key, as "from>to", with a ? after a possible one.
func inferred(g *Graph) string {
	var list []string
	for _, t := range g.db.Tables {
		for _, c := range t.Columns {
			for _, r := range append(g.To(TableColumn{t, c}), g.Possible(TableColumn{t, c})...) {
				if r.Inferred() {
					list = append(list, r.From.String()+">"+t.Name.Name+map[Certainty]string{Possible: "?"}[r.Certainty])
				}
			}
		}
	}
	return strings.Join(list, " ")
}
