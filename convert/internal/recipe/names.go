package recipe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/keywright/keywright/internal/schema"
)

// lookUp returns the table or view that TABLE or SCHEMA.TABLE means, or nil. A
// name may itself hold dots, so each way of splitting it is tried.
func lookUp(db *schema.Database, name string) *schema.Table {
	if t := db.Table(schema.Name{Name: name}); t != nil {
		return t
	}
	for i, r := range name {
		if r != '.' || i == 0 {
			continue
		}
		if t := db.Table(schema.Name{Schema: name[:i], Name: name[i+1:]}); t != nil {
			return t
		}
	}
	return nil
}

func FindTable(db *schema.Database, name string) (*schema.Table, error) {
	t := lookUp(db, name)
	switch {
	case t == nil:
		for _, other := range db.Tables {
			if strings.EqualFold(other.Name.Name, name) {
				return nil, fmt.Errorf("there is no table %q: did you mean %s?", name, other.Name)
			}
		}
		return nil, fmt.Errorf("there is no table %q, or this account cannot see it", name)
	case slices.Contains(db.Views, t):
		return nil, fmt.Errorf("%s is a view: name the table that has the key", t.Name)
	case Ours(t.Name.Name):
		return nil, fmt.Errorf("%s is part of a conversion: name the table that has the key", t.Name)
	}
	return t, nil
}

// findColumn returns the column that TABLE.COLUMN or SCHEMA.TABLE.COLUMN means.
func findColumn(db *schema.Database, name string) (LinkedColumn, error) {
	for i, r := range name {
		if r != '.' {
			continue
		}
		if t, err := FindTable(db, name[:i]); err == nil && t.Column(name[i+1:]) != nil {
			return LinkedColumn{t, t.Column(name[i+1:])}, nil
		}
	}
	return LinkedColumn{}, fmt.Errorf("--also %q names no column of a table: write it as TABLE.COLUMN", name)
}

// findLookAlikes lists the columns that are named after the key, as order_id and
// lastOrderId are after orders.id, and that have no foreign key.
func (f *Family) findLookAlikes() {
	var endings []string
	for _, key := range f.Key {
		table := f.Table.Name.Name
		for _, stem := range []string{words(table), words(inflection.Singular(table))} {
			if strings.HasPrefix(words(key.Name), stem+"_") {
				stem = ""
			}
			endings = append(endings, stem+words(key.Name))
		}
	}
	for _, t := range f.Database.Tables {
		for _, candidate := range t.Columns {
			c := LinkedColumn{t, candidate}
			named := slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(words(c.Name), end) })
			if named && f.Pending(c.Type) && !Ours(t.Name.Name) && !Ours(c.Name) &&
				!slices.Contains(f.Linked, c) && len(f.parents(c)) == 0 {
				f.LookAlikes = append(f.LookAlikes, c.String())
			}
		}
	}
}

// words returns a name in lower case, with an underscore before each word.
func words(name string) string {
	var out strings.Builder
	previous := '_'
	out.WriteRune(previous)
	for _, r := range name {
		if 'A' <= r && r <= 'Z' && 'a' <= previous && previous <= 'z' {
			out.WriteByte('_')
		}
		out.WriteRune(r)
		previous = r
	}
	return strings.ToLower(out.String())
}
