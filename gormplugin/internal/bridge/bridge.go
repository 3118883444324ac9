// Package bridge rewrites MySQL statements so that a UUID reaches its column in
// the form that the column has at that moment: as text, or as 16 bytes.
//
// The server decides, from the column's type, while the statement holds its lock
// on the table. So no statement can be built for one form and run on the other.
package bridge

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/sqltypes"
)

// Columns are the columns that may hold either form, each as TABLE.COLUMN.
type Columns []string

// Validate checks how the columns are written.
func (c Columns) Validate() error {
	for _, name := range c {
		if table, column, _ := strings.Cut(name, "."); table == "" || column == "" || strings.ContainsAny(column, ".`") {
			return fmt.Errorf("the Bridge has %q; write each column as TABLE.COLUMN", name)
		}
	}
	return nil
}

// Has reports whether a column is bridged.
func (c Columns) Has(table, column string) bool {
	return slices.ContainsFunc(c, func(name string) bool { return strings.EqualFold(name, table+"."+column) })
}

func (c Columns) hasTable(table string) bool {
	return slices.ContainsFunc(c, func(name string) bool {
		own, _, _ := strings.Cut(name, ".")
		return strings.EqualFold(own, table)
	})
}

// Rewrite returns a statement and its arguments, with each UUID that is meant for
// a bridged column in both forms. If a key's column cannot be told, its argument
// makes the statement fail, since it might otherwise match nothing without a word.
func (c Columns) Rewrite(query string, args []any) (string, []any) {
	if len(c) == 0 || !slices.ContainsFunc(args, isUUID) {
		return query, args
	}
	s := parse(query)
	if len(s.placeholders) != len(args) || !slices.ContainsFunc(s.tables, func(t table) bool { return c.hasTable(t.name) }) {
		return query, args
	}
	var out strings.Builder
	var bound []any
	written := 0
	for n, at := range s.placeholders {
		id, text, ok := uuidOf(args[n])
		target, known := s.columnOf(at)
		switch charset := s.charset(at, target, c); {
		case ok && !known && reflect.Indirect(reflect.ValueOf(args[n])).Kind() == reflect.Array:
			bound = append(bound, unplaced{text})
		case ok && known && charset != "":
			out.WriteString(query[written:s.tokens[at].offset])
			fmt.Fprintf(&out, "IF(%s = 'binary', UNHEX(?), ?)", charset)
			bound, written = append(bound, hex.EncodeToString(id[:]), text), s.tokens[at].offset+1
		default:
			bound = append(bound, args[n])
		}
	}
	return out.String() + query[written:], bound
}

// charset returns an expression for the character set of the column that the token
// at an index is for, or "" if that column is not bridged.
//
// In a condition it must be a constant, or no index would be used. The derived
// table reads no row, and lets a statement ask about the table that it changes.
func (s *statement) charset(at int, c column, bridged Columns) string {
	name := engine.MySQL.Quote(c.name)
	t, found := s.tableOf(at, c, bridged)
	switch {
	case !found:
		return ""
	case t.derived && c.qualifier != "":
		return "CHARSET(" + engine.MySQL.Quote(c.qualifier) + "." + name + ")"
	case t.derived || c.inserted:
		return "CHARSET(" + name + ")"
	}
	return fmt.Sprintf("(SELECT CHARSET(MAX(%[1]s)) FROM (SELECT %[1]s FROM %[2]s LIMIT 0) keywright)", name, t.sql)
}

var retype = regexp.MustCompile("^ALTER TABLE `([^`]+)` MODIFY COLUMN `([^`]+)` ")

// Retypes reports whether a statement is GORM's for changing a bridged column.
// AutoMigrate sends one whenever the column does not have the field's form.
func (c Columns) Retypes(query string) bool {
	match := retype.FindStringSubmatch(query)
	return match != nil && c.Has(match[1], match[2])
}

func isUUID(arg any) bool {
	_, _, ok := uuidOf(arg)
	return ok
}

// uuidOf returns the UUID in an argument, and its text. Text keeps its spelling.
func uuidOf(arg any) (id sqltypes.UUID, text string, ok bool) {
	value, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if value == nil || err != nil || id.Scan(value) != nil {
		return id, "", false
	}
	if text, ok := value.(string); ok {
		return id, text, true
	}
	return id, id.String(), true
}

// unplaced stands in for a key whose column is unknown.
type unplaced struct{ key string }

func (u unplaced) Value() (driver.Value, error) {
	return nil, fmt.Errorf("gormplugin: the Bridge cannot tell which column the key %s is for; "+
		"compare it with a bare column, as in \"id = ?\", or name the columns of the INSERT", u.key)
}
