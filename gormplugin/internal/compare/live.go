package compare

// Raw SQL can name a table that no model has. If it sends that table something
// that looks like a key, the database is asked for the column's type.

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/sqltypes"
)

// live remembers the database's answers for a minute, since a conversion can change them.
type live struct {
	answers sync.Map // from question to answer
}

type question struct{ table, column string }

type answer struct {
	column *column // nil if the table has no such column
	until  time.Time
}

// ask returns a column as the database has it, or nil.
func (r *review) ask(t meeting.Table, name string) *column {
	if r.dry || r.engine == nil || name == meeting.AnyColumn {
		return nil
	}
	q := question{t.SQL, name}
	if known, ok := r.live.answers.Load(q); ok && time.Now().Before(known.(answer).until) {
		return known.(answer).column
	}
	if target.IsMock(r.stmt.DB) {
		return nil
	}
	typeName, settled, err := q.typeName(r.ctx, r.engine, r.unprepared())
	switch {
	case err == nil:
	case engine.Denied(err), strings.Contains(err.Error(), "Error 1054"), strings.Contains(err.Error(), "no such column"):
		settled = true
	case engine.Outage(err): // the statement itself might get through, with its text as it is
		r.err = err
	}
	c := columnOfType(t.Name, name, typeName)
	if c != nil {
		c.empty = errors.Is(err, sql.ErrNoRows)
	}
	if settled {
		r.live.answers.Store(q, answer{c, time.Now().Add(time.Minute)})
	}
	return c
}

// sixteenBytes is the type's name for a column that holds binary keys.
const sixteenBytes = "BINARY(16)"

func columnOfType(table, name, typeName string) *column {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(typeName, word) })
	}
	switch {
	case typeName == "":
		return nil
	case typeName == sixteenBytes:
		return &column{key: keyColumn(table, name, reflect.TypeFor[sqltypes.UUID]()), form: keytype.Bytes, guessed: true}
	case strings.HasSuffix(typeName, "BIGINT"), typeName == "INTEGER":
		return &column{key: keyColumn(table, name, reflect.TypeFor[sqltypes.Snowflake]()), form: keytype.Integer, number: true, guessed: true}
	}
	number := has("INT", "DEC", "NUM", "FLOAT", "DOUBLE", "REAL", "BIT", "BOOL") && !has("ENUM", "POINT")
	return &column{number: number, bytes: !number && !has("CHAR", "TEXT", "ENUM")}
}

// typeName returns the column's type in upper case, and whether that answer will last.
// No query here starts a snapshot on MySQL, or can end a transaction on PostgreSQL.
func (q question) typeName(ctx context.Context, e *engine.Engine, conn gorm.ConnPool) (name string, settled bool, err error) {
	if e == engine.Postgres {
		err = conn.QueryRowContext(ctx, "SELECT coalesce(max(upper(format_type(atttypid, NULL))), '') FROM pg_attribute "+
			"WHERE attrelid = to_regclass($1) AND lower(attname) = $2", q.table, q.column).Scan(&name)
		if name == "UUID" {
			name = sixteenBytes
		}
		return name, err == nil, err
	}
	quoted := engine.MySQL.Quote(q.column) // SQLite would take a missing "name" for a string
	name, err = declaredType(ctx, conn, "SELECT "+quoted+" FROM "+q.table+" LIMIT 0")
	switch {
	case err != nil:
		return "", false, err
	case e == engine.MySQL && strings.HasSuffix(name, "BINARY"):
		var create string // a view has more to show, and so no length
		if conn.QueryRowContext(ctx, "SHOW CREATE TABLE "+q.table).Scan(new(string), &create) != nil || q.lengthIn(create) == "(16)" {
			name = sixteenBytes
		}
	case e == engine.SQLite && (name == "BLOB" || name == "" || name == "UUID" || strings.Contains(name, "BINARY")): // which can hold text too
		name = "BLOB"
		err = conn.QueryRowContext(ctx, fmt.Sprintf("SELECT CASE WHEN typeof(%[1]s) = 'blob' AND length(%[1]s) = 16 THEN '%[2]s' "+
			"WHEN typeof(%[1]s) = 'text' THEN 'TEXT' ELSE 'BLOB' END FROM %[3]s WHERE %[1]s IS NOT NULL LIMIT 1", quoted, sixteenBytes, q.table)).Scan(&name)
	}
	return name, err == nil, err
}

func declaredType(ctx context.Context, conn gorm.ConnPool, query string) (string, error) {
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil || len(types) == 0 {
		return "", cmp.Or(err, sql.ErrNoRows)
	}
	return strings.ToUpper(types[0].DatabaseTypeName()), rows.Err()
}

// lengthIn returns the parentheses after the column's type in MySQL's definition of its table.
func (q question) lengthIn(create string) string {
	const shown = sqltext.MySQL | sqltext.ANSIQuotes
	for _, t := range shown.Outline(create) {
		if !t.IsGroup() {
			continue
		}
		for _, item := range shown.Items(t) {
			if len(item) > 2 && strings.EqualFold(item[0].Name(), q.column) {
				return item[2].Text
			}
		}
	}
	return ""
}
