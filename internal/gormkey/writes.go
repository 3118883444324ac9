package gormkey

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/internal/keytype"
)

// ErrUnassigned means that a row was about to be inserted without its key.
// Users know it as sqltypes.ErrUnassigned.
var ErrUnassigned = errors.New("row has no key")

// CheckCreate refuses to insert a row without its key, and converts keys that
// maps hold in another form.
func (c *Column) CheckCreate(stmt *gorm.Statement) error {
	required := c.Required()
	rows, err := RowsOf(stmt)
	if err != nil && required {
		return err
	}
	if required {
		if err := c.requireKeys(stmt, &rows); err != nil {
			return err
		}
	}
	for _, m := range rows.maps {
		name := c.nameIn(m)
		key, changed := c.Coerce(m[name])
		if refused, ok := key.(Refusal); ok {
			return refused.Err
		}
		if changed {
			m[name] = key
		}
	}
	return nil
}

// SendsZero reports whether a create statement would store a zero key. It is
// false where the column is left out or NULL, as the database may then fill it.
func (c *Column) SendsZero(stmt *gorm.Statement) bool {
	rows, err := RowsOf(stmt)
	if selected, _ := c.Chosen(stmt); err != nil || !selected {
		return false
	}
	for i := range rows.Len {
		if v := c.Peek(&rows, i); v.Kind() == reflect.Array && v.IsZero() {
			return true
		}
	}
	return false
}

// Required reports whether the application must supply the column's value.
func (c *Column) Required() bool {
	isKey := c.Field == c.Schema.PrioritizedPrimaryField || c.tag != ""
	databaseFills := c.HasDefaultValue && c.DefaultValueInterface == nil && !strings.EqualFold(c.DefaultValue, "null")
	return isKey && c.tag != OptOut && c.Creatable && !databaseFills
}

func (c *Column) requireKeys(stmt *gorm.Statement, rows *Rows) error {
	if selected, omitted := c.Chosen(stmt); !selected {
		switch {
		case !c.PrimaryKey:
			return nil
		case omitted:
			return fmt.Errorf("%w: Omit leaves out %s; insert it too, or give the field a default: tag if the database fills it", ErrUnassigned, c)
		}
		return fmt.Errorf("%w: Select leaves out %s; select it too, or register gormplugin", ErrUnassigned, c)
	}
	for i := range rows.Len {
		if c.Missing(rows, i) {
			return fmt.Errorf("%w: %s is zero; set it, or %s", ErrUnassigned, c, c.howToAssign())
		}
	}
	return nil
}

func (c *Column) howToAssign() string {
	t := c.IndirectFieldType
	switch {
	case t.Kind() != reflect.Struct || c.tag != "":
		return "register gormplugin with db.Use (a Snowflake needs Config.Lease or Config.Snowflake, and a foreign key is never assigned)"
	case EmbedsKey(t):
		key, _ := keytype.Of(t.Field(0).Type)
		return fmt.Sprintf("tag it %s:%q, without which gormplugin does not assign a struct that embeds a key", Tag, key.Generator)
	}
	return fmt.Sprintf("declare it as a key type of sqltypes, as gormplugin cannot assign a %s", t)
}

// Chosen reports whether a create statement inserts the column. If it does not,
// omitted is true where Omit names the column, and false where Select leaves it out.
func (c *Column) Chosen(stmt *gorm.Statement) (selected, omitted bool) {
	if len(stmt.Selects) == 0 && len(stmt.Omits) == 0 {
		return true, false
	}
	columns, restricted := stmt.SelectAndOmitColumns(true, false)
	chosen, named := columns[c.DBName]
	return chosen || !named && !restricted, named && !chosen
}

// RepairSet converts a key that an update would store in another form.
func (c *Column) RepairSet(stmt *gorm.Statement) {
	if m, ok := stmt.Dest.(map[string]any); ok {
		name := c.nameIn(m)
		if key, changed := c.Coerce(m[name]); changed {
			m = maps.Clone(m)
			m[name] = key
			stmt.Dest = m
		}
	}
	whole := stmt.Clauses["SET"]
	set, _ := whole.Expression.(clause.Set)
	for i, assignment := range set {
		if assignment.Column.Name != c.DBName {
			continue
		}
		if key, changed := c.Coerce(assignment.Value); changed {
			set = slices.Clone(set)
			set[i].Value = key
			whole.Expression = set
			stmt.Clauses["SET"] = whole
		}
	}
}
