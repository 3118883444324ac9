// Package target says where a GORM statement goes: to which engine, pool and table.
package target

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/sqltext"
	live "github.com/keywright/keywright/internal/schema"
)

// Engine returns the engine that the statement's dialect is named for.
func Engine(stmt *gorm.Statement) (*engine.Engine, error) {
	if e := engine.Named(stmt.Name()); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("cannot read the tables of %s; only MySQL, MariaDB, PostgreSQL and SQLite are supported", stmt.Name())
}

// ResolverCallback is the callback in which dbresolver chooses a statement's database.
const ResolverCallback = "gorm:db_resolver"

// WriteSession returns a session on the connection that a create of the model would use.
func WriteSession(db *gorm.DB, s *schema.Schema) *gorm.DB {
	session := db.Session(&gorm.Session{NewDB: true, Initialized: true})
	session.Statement.Schema, session.Statement.Table = s, SplitName(s.Table).Name
	maps.Copy(session.Statement.Clauses, db.Statement.Clauses) // dbresolver.Use is one
	if route := db.Callback().Create().Get(ResolverCallback); route != nil {
		route(session)
	}
	return session
}

// Pool returns the pool that the session's connection is from, or nil if that cannot be told.
func Pool(session *gorm.DB) *sql.DB {
	pool, err := session.DB()
	if err != nil { // as inside db.Connection
		pool, _ = (&gorm.DB{Config: session.Config}).DB()
	}
	return pool
}

// HasSpareConnection reports whether the pool can lend a connection at once.
// None is opened for SQLite, where each connection to :memory: is another database.
func HasSpareConnection(e *engine.Engine, pool *sql.DB) bool {
	stats := pool.Stats()
	mayOpen := stats.MaxOpenConnections == 0 || stats.OpenConnections < stats.MaxOpenConnections
	return stats.Idle > 0 || mayOpen && e != engine.SQLite
}

// IsMock reports whether the session's driver is go-sqlmock. It has no tables to
// look at, and a query of ours could use up what a test expects of another.
func IsMock(session *gorm.DB) bool {
	pool := Pool(session)
	if pool == nil {
		return false
	}
	t := reflect.TypeOf(pool.Driver())
	return t != nil && t.Kind() == reflect.Pointer && strings.Contains(t.Elem().PkgPath(), "/go-sqlmock")
}

// Dialect returns the rules by which to read an engine's SQL. The engine may be nil.
func Dialect(e *engine.Engine) sqltext.Dialect {
	switch e {
	case engine.Postgres:
		return sqltext.Postgres
	case engine.MySQL:
		return sqltext.MySQL
	}
	return sqltext.SQLite // which also reads the quotes and placeholders of most other engines
}

// TableExpr returns the SQL that names the statement's table, or nil if stmt.Table does.
func TableExpr(stmt *gorm.Statement) *clause.Expr {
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

// Table returns the name of the statement's table. GORM keeps a schema, and
// the real name behind an alias, only in the table expression.
func Table(stmt *gorm.Statement) live.Name {
	expr := TableExpr(stmt)
	if expr == nil {
		return SplitName(stmt.Table)
	}
	var name live.Name
	due := true // a part of the name comes next
	for t := range Dialect(engine.Named(stmt.Name())).Code(expr.SQL) {
		if due {
			name = live.Name{Schema: name.Name, Name: t.Name()}
		} else if !t.Is(".") {
			break
		}
		due = !due
	}
	return cmp.Or(name, SplitName(stmt.Table))
}

// SplitName reads the name of a model's table.
func SplitName(table string) live.Name {
	if schema, name, qualified := strings.Cut(table, "."); qualified {
		return live.Name{Schema: strings.Trim(schema, "\"`"), Name: strings.Trim(name, "\"`")}
	}
	return live.Name{Name: strings.Trim(table, "\"`")}
}

// Conn returns a statement's own connection. Its queries appear in GORM's log.
func Conn(stmt *gorm.Statement) engine.Querier { return loggedPool{stmt} }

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
