package gormkey

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// RepairWhere makes the statement's conditions compare the column with whole
// keys, in the form that the column holds. It reports whether it changed any,
// and allocates only if so.
func (c *Column) RepairWhere(stmt *gorm.Statement) bool {
	whole := stmt.Clauses["WHERE"]
	if whole.Expression == nil || stmt.Schema == nil {
		return false
	}
	repaired := c.repair(stmt, whole.Expression)
	if repaired == nil {
		return false
	}
	whole.Expression = repaired
	stmt.Clauses["WHERE"] = whole
	return true
}

// repair returns a condition to use instead of e, or nil if e is right.
func (c *Column) repair(stmt *gorm.Statement, e clause.Expression) clause.Expression {
	switch e := e.(type) {
	case clause.Where:
		return repairGroup(c, stmt, e)
	case clause.AndConditions:
		return repairGroup(c, stmt, e)
	case clause.OrConditions:
		return repairGroup(c, stmt, e)
	case clause.NotConditions:
		return repairGroup(c, stmt, e)
	case clause.IN:
		if c.isNamed(stmt, e.Column) {
			if values, changed := c.coerceAll(e.Values); changed {
				return clause.IN{Column: e.Column, Values: values}
			}
		}
	case clause.Eq:
		if in, ok := c.asList(stmt, e); ok {
			return in
		}
		return repairComparison(c, stmt, e)
	case clause.Neq:
		if in, ok := c.asList(stmt, clause.Eq(e)); ok {
			return clause.Not(in)
		}
		return repairComparison(c, stmt, e)
	case clause.Gt:
		return repairComparison(c, stmt, e)
	case clause.Gte:
		return repairComparison(c, stmt, e)
	case clause.Lt:
		return repairComparison(c, stmt, e)
	case clause.Lte:
		return repairComparison(c, stmt, e)
	case clause.Expr:
		return c.repairBareKey(stmt, e)
	}
	return nil
}

type (
	groupFields      = struct{ Exprs []clause.Expression }
	comparisonFields = struct{ Column, Value any }

	group interface {
		~groupFields
		clause.Expression
	}
	comparison interface {
		~comparisonFields
		clause.Expression
	}
)

func repairGroup[G group](c *Column, stmt *gorm.Statement, g G) clause.Expression {
	var repaired []clause.Expression
	members := groupFields(g).Exprs
	for i, member := range members {
		if e := c.repair(stmt, member); e != nil {
			if repaired == nil {
				repaired = slices.Clone(members)
			}
			repaired[i] = e
		}
	}
	if repaired == nil {
		return nil
	}
	return G(groupFields{repaired})
}

func repairComparison[C comparison](c *Column, stmt *gorm.Statement, e C) clause.Expression {
	if sides := comparisonFields(e); c.isNamed(stmt, sides.Column) {
		if key, changed := c.coerce(sides.Value); changed {
			return C(comparisonFields{sides.Column, key})
		}
	}
	return nil
}

// asList handles Where("id", ids), which GORM turns into IN only for slices of
// built-in types.
func (c *Column) asList(stmt *gorm.Statement, e clause.Eq) (clause.IN, bool) {
	list := reflect.ValueOf(e.Value)
	if list.Kind() != reflect.Slice || isBytes(list.Type()) || !c.isNamed(stmt, e.Column) {
		return clause.IN{}, false
	}
	values := make([]any, list.Len())
	for i := range values {
		values[i], _ = c.coerce(list.Index(i).Interface())
	}
	return clause.IN{Column: e.Column, Values: values}, true
}

func (c *Column) coerceAll(values []any) ([]any, bool) {
	if b := c.fold(values); b != nil {
		key, changed := c.coerce(b)
		return []any{key}, changed
	}
	changed := false
	for i, v := range values {
		if key, ok := c.coerce(v); ok {
			if !changed {
				values, changed = slices.Clone(values), true
			}
			values[i] = key
		}
	}
	return values, changed
}

// fold undoes GORM's expansion of one binary key into a list of its bytes.
// MySQL compares those with the column as numbers, and nearly every key equals 0.
func (c *Column) fold(values []any) []byte {
	const uuidLen = 16
	if IsInteger(c.Key) && len(values) != uuidLen {
		return nil // a list of small keys
	}
	var b []byte
	for _, v := range values {
		octet, ok := v.(byte)
		if !ok {
			return nil
		}
		b = append(b, octet)
	}
	return b
}

// repairBareKey handles First(&m, text), where GORM takes the key's text for
// SQL. Some keys are valid arithmetic, which is true of every row.
func (c *Column) repairBareKey(stmt *gorm.Statement, e clause.Expr) clause.Expression {
	if len(e.Vars) > 0 || e.SQL == "" || strings.ContainsFunc(e.SQL, notInKey) || !c.isInline(stmt) || stmt.Schema.FieldsByDBName[e.SQL] != nil {
		return nil
	}
	if _, err := strconv.Atoi(e.SQL); err == nil {
		return nil // from gorm.Expr: GORM takes a plain number for a key by itself
	}
	key, err := c.scan(e.SQL)
	if err != nil && strings.IndexByte("0123456789-", e.SQL[0]) >= 0 { // so it is not a column's name
		key = refusal{err}
	}
	if key == nil {
		return nil
	}
	return clause.IN{Column: clause.PrimaryColumn, Values: []any{key}}
}

func notInKey(r rune) bool {
	alphanumeric := '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	return !alphanumeric && !strings.ContainsRune("-{}:", r)
}

// isInline reports whether GORM compares an inline key with this column.
func (c *Column) isInline(stmt *gorm.Statement) bool {
	if primary := stmt.Schema.PrioritizedPrimaryField; primary != nil {
		return primary.DBName == c.DBName
	}
	return len(stmt.Schema.DBNames) > 0 && stmt.Schema.DBNames[0] == c.DBName
}

// isNamed reports whether a condition's column is this one.
func (c *Column) isNamed(stmt *gorm.Statement, column any) bool {
	var table, name string
	switch column := column.(type) {
	case string:
		name = column
	case clause.Column:
		table, name = column.Table, column.Name
	}
	if before, after, qualified := strings.Cut(name, "."); qualified {
		table, name = before, after
	}
	if table != "" && table != clause.CurrentTable && table != stmt.Table {
		return false
	}
	return strings.EqualFold(name, c.DBName) || name == clause.PrimaryKey && c.isInline(stmt)
}
