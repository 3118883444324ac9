package gormplugin

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/internal/engine"
	live "github.com/keywright/keywright/internal/schema"
)

// namedEngine returns the engine that the statement's dialect is named for.
func namedEngine(stmt *gorm.Statement) (*engine.Engine, error) {
	if e := engine.Named(stmt.Name()); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("cannot read the tables of %s; only MySQL, MariaDB, PostgreSQL and SQLite are supported", stmt.Name())
}

// liveUniqueKeys returns the unique indexes that the statement's table has on plain columns and all rows.
func liveUniqueKeys(stmt *gorm.Statement) ([]uniqueKey, error) {
	e, err := namedEngine(stmt)
	if err != nil {
		return nil, err
	}
	indexes, err := e.ReadIndexes(stmt.Context, loggedPool{stmt}, tableOf(stmt))
	var all []uniqueKey
	for _, index := range indexes {
		if columns := index.Columns(); index.Unique && index.Where == "" && columns != nil {
			all = append(all, uniqueKey{columns: columns})
		}
	}
	return all, err
}

const identifier = "(\"[^\"]+\"|`[^`]+`|[^\\s.]+)"

// leadingName matches the table, or schema.table, with which a table expression begins.
var leadingName = regexp.MustCompile(`^\s*(?:` + identifier + `\.)?` + identifier)

// tableExpr returns the SQL that names the statement's table, or nil if stmt.Table does.
func tableExpr(stmt *gorm.Statement) *clause.Expr {
	if insert, _ := stmt.Clauses["INSERT"].Expression.(clause.Insert); insert.Table.Name != "" {
		return &clause.Expr{SQL: written(stmt, gorm.Expr("?", insert.Table))}
	}
	if stmt.TableExpr != nil && len(stmt.TableExpr.Vars) > 0 {
		return &clause.Expr{SQL: written(stmt, stmt.TableExpr)}
	}
	return stmt.TableExpr
}

func written(stmt *gorm.Statement, e clause.Expression) string {
	q := &gorm.Statement{DB: stmt.DB, Table: stmt.Table, TableExpr: stmt.TableExpr}
	e.Build(q)
	return q.SQL.String()
}

// tableOf returns the name of the statement's table. GORM keeps a schema, and
// the real name behind an alias, only in the table expression.
func tableOf(stmt *gorm.Statement) live.Name {
	if expr := tableExpr(stmt); expr != nil {
		if match := leadingName.FindStringSubmatch(expr.SQL); match != nil {
			return live.Name{Schema: strings.Trim(match[1], "\"`"), Name: strings.Trim(match[2], "\"`")}
		}
	}
	return splitName(stmt.Table)
}

// splitName reads the name of a model's table.
func splitName(table string) live.Name {
	if schema, name, qualified := strings.Cut(table, "."); qualified {
		return live.Name{Schema: strings.Trim(schema, "\"`"), Name: strings.Trim(name, "\"`")}
	}
	return live.Name{Name: strings.Trim(table, "\"`")}
}

// A loggedPool is a statement's own connection. Its queries appear in GORM's log.
type loggedPool struct{ stmt *gorm.Statement }

func (p loggedPool) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return p.stmt.ConnPool.ExecContext(ctx, query, args...)
}

func (p loggedPool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	began := time.Now()
	rows, err := p.stmt.ConnPool.QueryContext(ctx, query, args...)
	p.stmt.Logger.Trace(ctx, began, func() (string, int64) {
		return p.stmt.Explain(strings.Join(strings.Fields(query), " "), args...), -1
	}, err)
	return rows, err
}

// query runs on the statement's own connection, and is logged as it is. It goes
// around the callbacks, which could send it to a replica or hide deleted rows.
func query(stmt *gorm.Statement, e clause.Expression, scan func(*sql.Rows) error) (err error) {
	q := &gorm.Statement{DB: stmt.DB, Context: stmt.Context, Schema: stmt.Schema, Table: stmt.Table, TableExpr: tableExpr(stmt)}
	e.Build(q)
	bindStandardUUIDs(q.Name(), q.Vars)
	began, found := time.Now(), int64(0)
	defer func() { stmt.Logger.Trace(q.Context, began, func() (string, int64) { return explain(q), found }, err) }()

	rows, err := bridgedPool{stmt.ConnPool, bridgeOf(stmt)}.QueryContext(q.Context, q.SQL.String(), q.Vars...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for ; rows.Next(); found++ {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
