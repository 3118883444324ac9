package recipe

import (
	"fmt"
	"slices"
	"strings"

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

// FindKey returns the table that a user has named. A script may name a key other than the
// primary one, as TABLE.COLUMN. Otherwise the column is nil.
func FindKey(db *schema.Database, name string, script bool) (*schema.Table, *schema.Column, error) {
	t, err := findTable(db, name)
	if err == nil {
		return t, nil, nil
	}
	c, isColumn := findColumn(db, name)
	switch {
	case !isColumn:
		return nil, nil, err
	case !script:
		return nil, nil, fmt.Errorf("%s is a column: name its table to convert the primary key, or add --format sql", c.FullName())
	}
	return c.Table, c.Column, nil
}

// findTable returns the table that a user's TABLE or SCHEMA.TABLE means.
func findTable(db *schema.Database, name string) (*schema.Table, error) {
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
	case Ours(t.Name.Name) || Ours(t.Name.Schema):
		return nil, fmt.Errorf("%s is part of a conversion: name the table that has the key", t.Name)
	}
	return t, nil
}

// findColumn returns the column that TABLE.COLUMN or SCHEMA.TABLE.COLUMN means.
func findColumn(db *schema.Database, name string) (schema.TableColumn, bool) {
	for i, r := range name {
		if r != '.' {
			continue
		}
		if t, err := findTable(db, name[:i]); err == nil && t.Column(name[i+1:]) != nil {
			return schema.TableColumn{Table: t, Column: t.Column(name[i+1:])}, true
		}
	}
	return schema.TableColumn{}, false
}
