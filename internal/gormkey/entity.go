package gormkey

// GORM takes a value of any type, so the compiler cannot keep one entity's key
// away from another's column. This file does. In SQL that the caller wrote it sees
// only a plain comparison with the model's column; gormplugin reads the whole statement.

import (
	"database/sql"
	"encoding"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/keytype"
)

// CheckEntity returns an error if v is another entity's key, or a list that has one.
func (c *Column) CheckEntity(v any) error {
	if other := c.otherKeyIn(v); other != nil {
		return fmt.Errorf("%s: %w", c, keytype.CheckEntity(c.entity, other))
	}
	return nil
}

// otherKeyIn returns the type of another entity's key that v is or lists, or nil.
func (c *Column) otherKeyIn(v any) reflect.Type {
	if c.entity == nil || v == nil {
		return nil
	}
	if list, ok := v.([]any); ok {
		for _, item := range list {
			if t := c.otherKeyIn(item); t != nil {
				return t
			}
		}
		return nil
	}
	t := reflect.TypeOf(v)
	if bound, ok := v.(Parameter); ok {
		t = bound.KeyType()
	}
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if entity := keytype.EntityOf(t); entity == nil || entity == c.entity {
		return nil
	}
	return t
}

// refuseInSQL handles Where("id = ?", key) and Where("id IN ?", keys).
func (c *Column) refuseInSQL(stmt *gorm.Statement, e clause.Expr) clause.Expression {
	if !slices.ContainsFunc(e.Vars, func(v any) bool { return c.otherKeyIn(v) != nil }) {
		return nil
	}
	i := 0
	for placeholder, compared := range c.placeholders(stmt, e.SQL) {
		if !placeholder.Is("?") || i == len(e.Vars) {
			continue
		}
		if compared && c.otherKeyIn(e.Vars[i]) != nil {
			e.Vars = slices.Clone(e.Vars)
			e.Vars[i] = c.refusalOf(e.Vars[i])
			return e
		}
		i++
	}
	return nil
}

// refuseInNamedSQL handles Where("id = @id", …), given sql.Named or a map.
func (c *Column) refuseInNamedSQL(stmt *gorm.Statement, e clause.NamedExpr) clause.Expression {
	for placeholder, compared := range c.placeholders(stmt, e.SQL) {
		name := placeholder.Text[1:]
		if v := named(e.Vars, name); compared && c.otherKeyIn(v) != nil {
			e.Vars = append(slices.Clip(e.Vars), sql.Named(name, c.refusalOf(v))) // the last one counts
			return e
		}
	}
	return nil
}

// placeholders yields a condition's placeholders, and whether each is certainly
// compared with this column. It stops where a name may be another table's.
func (c *Column) placeholders(stmt *gorm.Statement, condition string) iter.Seq2[sqltext.Token, bool] {
	return func(yield func(sqltext.Token, bool) bool) {
		var before sqltext.Token
		table, named, compared := "", false, false
		for t := range sqltext.SQLite.Code(condition) { // which has GORM's ? and @name, and every engine's quotes
			switch {
			case t.Is("SELECT") || c.entity == nil || stmt.Table != c.Schema.Table:
				return
			case t.Kind == sqltext.Placeholder:
				if !yield(t, compared) {
					return
				}
			case t.Is("."):
				table = before.Name()
			case t.Is("=", "<>", "!=", "<", "<=", ">", ">=", "<=>", "IN"):
				compared = named
			case !t.Is("NOT", "(", ","):
				named = strings.EqualFold(t.Name(), c.DBName) && (!before.Is(".") || table == c.Schema.Table)
				compared = false
			}
			before = t
		}
	}
}

// named returns the value that GORM gives to @name, or nil.
func named(vars []any, name string) any {
	for _, v := range slices.Backward(vars) {
		if arg, ok := v.(sql.NamedArg); ok && arg.Name == name {
			return arg.Value
		}
		if m, ok := v.(map[string]any); ok && m[name] != nil {
			return m[name]
		}
	}
	return nil
}

// refusalOf stands in for another entity's key. A list stays a list, so that the SQL stays valid.
func (c *Column) refusalOf(v any) any {
	refusal := Refusal{c.CheckEntity(v)}
	if reflect.TypeOf(v).Kind() == reflect.Slice {
		return []any{refusal}
	}
	return refusal
}

// scanText is scan for text that the caller wrote. That may also be the key's own
// text, with its prefix. Where there is a codec, it can only be that.
func (c *Column) scanText(text string) (any, error) {
	if c.entity == nil && !EmbedsKey(c.IndirectFieldType) {
		return c.scan(text)
	}
	key := reflect.New(c.IndirectFieldType)
	if reader, ok := reflect.TypeAssert[encoding.TextUnmarshaler](key); ok {
		switch err := reader.UnmarshalText([]byte(text)); {
		case err == nil:
			return key.Elem().Interface(), nil
		case c.codec:
			return nil, fmt.Errorf("%s: %w", c, err)
		}
	}
	return c.scan(text)
}
