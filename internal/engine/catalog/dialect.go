package catalog

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A dialect is how one engine answers [Read].
//
// Each query yields the columns that its comment lists, in any order, and
// leaves out those that the engine has no use for. A query about tables also
// yields table_schema and table_name. In it, {schema, table} stands for the
// condition that those two expressions name a table that is being read, and
// {schema, *} for any table in a schema that is being read.
type dialect struct {
	// schemas has a row for each schema: schema_name, is_default (it is read when
	// none is named), path_position (from 1), tables_ignore_case.
	schemas string
	// tables has a row for each table and view: is_view, is_partition,
	// partitions, storage, row_security, pinned.
	tables string
	// columns has a row for each column, in order: column_name, type_sql,
	// domain_schema, domain_name, domain_rules, charset, collation_name, ignores_case,
	// is_nullable, default_sql, is_generated, is_virtual, expression,
	// is_invisible, comment, is_unreadable.
	columns string
	// indexes has a row for each part of each index, in order: index_name,
	// is_primary, is_unique, is_clustered, method, predicate, is_invalid, is_special,
	// column_name, expression, prefix, is_descending, is_tailored, is_included.
	indexes string
	// foreignKeys has a row for each pair of columns, in order: key_id (unique
	// within the table), key_name, column_name, parent_schema, parent_name,
	// parent_column, on_update, on_delete, options.
	foreignKeys string

	columnsIgnoreCase bool
	// types has each type by its name in lower case, without length or sign.
	types map[string]schema.Type
	// column completes a column from its row, and gives it its counter.
	column func(*reader, *schema.Table, *schema.Column, engine.Row)
	// details reads what a brief scope leaves out.
	details func(context.Context, *reader) error
	// sizes reads the row estimates, the sizes and the counters' positions.
	sizes func(context.Context, *reader) error
	// freshSizes has the settings without which sizes would come from a cache.
	freshSizes []engine.Setting
}

// dialectOf returns an engine's queries.
func dialectOf(e *engine.Engine) *dialect {
	return map[string]*dialect{"mysql": &mysqlDialect, "mariadb": &mariadbDialect, "postgres": &postgresDialect, "sqlite": &sqliteDialect}[e.ID]
}

// typeArguments matches the "(10,2)" of "decimal(10,2) unsigned".
var typeArguments = regexp.MustCompile(`\s*\(\s*(\d+)\s*(?:,\s*(-?\d+)\s*)?\)`)

// parseType describes a type such as "int(10) unsigned" or "character varying(36)".
func (c *dialect) parseType(declared string) schema.Type {
	name := strings.ToLower(typeArguments.ReplaceAllString(declared, ""))
	name, unsigned := strings.CutSuffix(strings.TrimSuffix(name, " zerofill"), " unsigned")
	name, _, _ = strings.Cut(name, "(") // the values of an enum

	t, known := c.types[name]
	if !known {
		t.Kind = schema.Other
	}
	t.SQL, t.Unsigned = declared, unsigned
	if arguments := typeArguments.FindStringSubmatch(declared); arguments != nil {
		first, _ := strconv.Atoi(arguments[1])
		second, _ := strconv.Atoi(arguments[2])
		switch t.Kind {
		case schema.Text, schema.Binary:
			t.Length = int64(first)
		case schema.Decimal:
			t.Precision, t.Scale = first, second
		}
	}
	return t
}
