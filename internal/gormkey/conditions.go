package gormkey

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/internal/keytype"
)

// RepairWhere makes the statement's conditions compare the column with whole
// keys, in the form that the column holds. It reports whether it changed any,
// and allocates only if so.
func (c *Column) RepairWhere(stmt *gorm.Statement) bool {
	return RepairConditions(stmt, func(e clause.Expression) clause.Expression { return c.repair(stmt, e) })
}

// repair returns a condition to use instead of e, or nil if e is right.
func (c *Column) repair(stmt *gorm.Statement, e clause.Expression) clause.Expression {
	switch e := e.(type) {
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
		if len(e.Vars) > 0 {
			return c.refuseInSQL(stmt, e)
		}
		return c.repairBareKey(stmt, e)
	case clause.NamedExpr:
		return c.refuseInNamedSQL(stmt, e)
	}
	return nil
}

// GORM's comparisons are distinct types with the same fields.
type (
	comparisonFields = struct{ Column, Value any }
	comparison       interface {
		~comparisonFields
		clause.Expression
	}
)

func repairComparison[C comparison](c *Column, stmt *gorm.Statement, e C) clause.Expression {
	if sides := comparisonFields(e); c.isNamed(stmt, sides.Column) {
		if key, changed := c.Coerce(sides.Value); changed {
			return C(comparisonFields{sides.Column, key})
		}
	}
	return nil
}

// asList handles Where("id", ids), which GORM turns into IN only for slices of
// built-in types.
func (c *Column) asList(stmt *gorm.Statement, e clause.Eq) (clause.IN, bool) {
	list := reflect.ValueOf(e.Value)
	if list.Kind() != reflect.Slice || list.Type().Elem() == reflect.TypeFor[byte]() || !c.isNamed(stmt, e.Column) {
		return clause.IN{}, false
	}
	values := make([]any, list.Len())
	for i := range values {
		values[i], _ = c.Coerce(list.Index(i).Interface())
	}
	return clause.IN{Column: e.Column, Values: values}, true
}

// coerceAll is Coerce for the values of an IN, which may be one spread key.
func (c *Column) coerceAll(values []any) ([]any, bool) {
	mayBeSmallKeys := keytype.IsInteger(c.Key) && len(values) != keytype.UUIDLen
	if AreBytes(values) && !mayBeSmallKeys {
		key, changed := c.Coerce(JoinBytes(values))
		return []any{key}, changed
	}
	changed := false
	for i, v := range values {
		if key, ok := c.Coerce(v); ok {
			if !changed {
				values, changed = slices.Clone(values), true
			}
			values[i] = key
		}
	}
	return values, changed
}

// repairBareKey handles First(&m, text), where GORM takes the text for SQL. "true"
// is then true of every row, and so is a UUID of only decimal digits, as a subtraction.
func (c *Column) repairBareKey(stmt *gorm.Statement, e clause.Expr) clause.Expression {
	if !isBare(e.SQL) || inlineColumn(stmt.Schema) != c.DBName || namesColumn(stmt, e.SQL) {
		return nil
	}
	if _, err := strconv.Atoi(e.SQL); err == nil {
		return nil // the caller wrote gorm.Expr("1"); GORM makes a plain "1" a key before we see it
	}
	// GORM gives an inline condition an empty list of values, and Where("TRUE") none.
	mayBeSQL := e.Vars == nil && strings.IndexByte("0123456789-", e.SQL[0]) < 0
	key, err := c.scanText(e.SQL)
	if err != nil && !mayBeSQL {
		key = Refusal{err}
	}
	if key == nil {
		return nil
	}
	return clause.IN{Column: clause.PrimaryColumn, Values: []any{key}}
}

// isBare reports whether text is one word or number, or has only what else a key may have.
func isBare(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-{}:.", r)
	})
}

// namesColumn reports whether a word is a column of the model, or has a table's name before it.
func namesColumn(stmt *gorm.Statement, word string) bool {
	if table, _, qualified := strings.Cut(word, "."); qualified {
		return table != "" && strings.IndexByte("0123456789-", table[0]) < 0
	}
	return slices.ContainsFunc(stmt.Schema.DBNames, func(name string) bool { return strings.EqualFold(name, word) })
}

// isNamed reports whether a condition's column is this one.
func (c *Column) isNamed(stmt *gorm.Statement, column any) bool {
	return strings.EqualFold(ColumnName(stmt, column), c.DBName)
}
