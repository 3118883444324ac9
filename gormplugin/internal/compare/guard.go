// Package compare makes sure that a value meets a key column only as a key, in
// the form that the column holds. It converts the value or fails the statement.
//
// It reads each statement once GORM has finished its SQL, so it sees joins,
// subqueries, Raw and Exec as it sees any condition. Package meeting says which
// values meet which columns. The models say which columns hold keys (models.go),
// and the database does where no model has the table (live.go). One review then
// converts text, checks entities, and hands bridged columns to package bridge.
package compare

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/bridge"
	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/sqltypes"
)

// A Guard reviews the statements of one gorm.DB.
type Guard struct {
	engine     *engine.Engine // nil for a dialect that we do not know
	dialect    sqltext.Dialect
	bridged    bridge.Columns
	bridge     bridge.Bridge
	models     models
	live       live
	statements statements
}

// Install has every statement of db reviewed. KeysOf returns the fields of a model that hold a generator's keys.
//
// It wraps the callbacks that send SQL, since GORM has none between building a statement and sending it.
func Install(db *gorm.DB, bridged bridge.Columns, keysOf func(*schema.Schema) []*gormkey.Column) (*Guard, error) {
	g := &Guard{engine: engine.Named(db.Name()), models: models{keysOf: keysOf}}
	if g.engine == engine.MySQL { // other engines need no bridge, so one config can serve them too
		g.bridged = bridged
	}
	g.dialect, g.models.bridged = target.Dialect(g.engine), g.bridged
	type processor interface {
		Get(name string) func(*gorm.DB)
		Replace(name string, callback func(*gorm.DB)) error
	}
	on := db.Callback()
	var errs []error
	for name, callbacks := range map[string]processor{
		"gorm:create": on.Create(), "gorm:query": on.Query(), "gorm:update": on.Update(),
		"gorm:delete": on.Delete(), "gorm:row": on.Row(), "gorm:raw": on.Raw(),
	} {
		if send, creates := callbacks.Get(name), name == "gorm:create"; send != nil {
			errs = append(errs, callbacks.Replace(name, func(db *gorm.DB) { g.run(db, send, creates) }))
		}
	}
	return g, errors.Join(errs...)
}

var spareConns = sync.Pool{New: func() any { return new(conn) }}

func (g *Guard) run(db *gorm.DB, send func(*gorm.DB), creates bool) {
	stmt := db.Statement
	c := conn{ConnPool: stmt.ConnPool, Guard: g, stmt: stmt, built: stmt.SQL.Len() == 0}
	c.ownRows = creates && c.built
	if db.DryRun { // which is also how GORM builds a subquery
		if send(db); db.Error == nil {
			c.preview()
		}
		return
	}
	lent := spareConns.Get().(*conn)
	*lent, stmt.ConnPool = c, lent
	defer func() {
		stmt.ConnPool, *lent = c.ConnPool, conn{}
		spareConns.Put(lent)
	}()
	send(db)
}

// Conn returns a statement's connection, for the plugin's own queries.
func (g *Guard) Conn(stmt *gorm.Statement) engine.Querier {
	return &conn{ConnPool: stmt.ConnPool, Guard: g, stmt: stmt, ownQuery: true}
}

// A conn stands in for a statement's connection, and reviews what is sent on it.
type conn struct {
	gorm.ConnPool
	*Guard
	stmt *gorm.Statement
	// built says that GORM builds the SQL for the statement's model, as it does not for Raw and Exec.
	built bool
	// ownRows says that GORM wrote the VALUES from the model's fields, and ownQuery
	// that the plugin wrote all the SQL. Their keys have the right form, unless they are bridged.
	ownRows, ownQuery bool
}

func (c *conn) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	if len(c.bridged) > 0 && c.bridged.Retypes(query) { // AutoMigrate must not undo the conversion, or run ahead of it
		return driver.RowsAffected(0), nil
	}
	err = c.send(ctx, query, args, func(query string, args []any) error {
		result, err = c.ConnPool.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

func (c *conn) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	err = c.send(ctx, query, args, func(query string, args []any) error {
		rows, err = c.ConnPool.QueryContext(ctx, query, args...) //nolint:sqlclosecheck,rowserrcheck // the caller's
		return err
	})
	return rows, err
}

func (c *conn) QueryRowContext(ctx context.Context, query string, args ...any) (row *sql.Row) {
	pool := c.ConnPool
	if len(c.bridged) > 0 {
		pool = c.unprepared() // GORM drops the error of preparing a query for one row
	}
	err := c.send(ctx, query, args, func(query string, args []any) error {
		row = pool.QueryRowContext(ctx, query, args...)
		return row.Err()
	})
	if err != nil && (row == nil || row.Err() == nil) { // only database/sql can put an error in a Row
		return c.unprepared().QueryRowContext(failed{ctx, err}, query)
	}
	return row
}

// A failed context has ended with an error, so nothing that is given it reaches the database.
type failed struct {
	context.Context
	err error
}

func (f failed) Err() error { return f.err }

func (failed) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}

// unprepared returns the connection without GORM's cache of prepared statements.
func (c *conn) unprepared() gorm.ConnPool {
	switch pool := c.ConnPool.(type) {
	case *gorm.PreparedStmtDB:
		return pool.ConnPool
	case *gorm.PreparedStmtTX:
		return pool.Tx
	}
	return c.ConnPool
}

// send reviews a statement, and passes it on. It converts the arguments in place, so the log shows what was sent.
func (c *conn) send(ctx context.Context, query string, args []any, send func(string, []any) error) error {
	if c.bindStandardUUIDs(args); c.isSafe() || c.hasNoKey(query, args) {
		return send(query, args)
	}
	r := review{conn: *c, ctx: ctx, args: args}
	found := c.statements.find(c.dialect, query, len(args))
	if c.engine == engine.Postgres {
		r.args = args[max(len(args)-found.Args, 0):] // pgx takes options before them
	}
	if err := r.statement(found); err != nil {
		return err
	}
	if len(r.edits) > 0 && len(r.uses) > 0 { // the bridge needs the new offsets
		query, r = meeting.Apply(query, r.edits), review{conn: *c, ctx: ctx, args: args}
		if err := r.statement(c.statements.find(c.dialect, query, len(args))); err != nil {
			return err
		}
	}
	if len(r.uses) == 0 {
		return send(meeting.Apply(query, r.edits), args)
	}
	return c.bridge.Send(ctx, c.unprepared(), bridge.Statement{SQL: query, Args: args, Uses: r.uses, Several: found.Several}, send)
}

// preview reviews a dry run as far as that needs no database. A refused argument
// fails when it is bound, since GORM drops the error of a subquery.
func (c *conn) preview() {
	args := c.stmt.Vars
	if c.bindStandardUUIDs(args); len(args) == 0 || c.isSafe() || c.hasNoKey(c.stmt.SQL.String(), args) {
		return
	}
	found := c.statements.find(c.dialect, c.stmt.SQL.String(), len(args))
	r := review{conn: *c, dry: true, args: args[max(len(args)-found.Args, 0):]} // a subquery's follow the outer query's
	if err := r.statement(found); err != nil {
		r.setArg(r.refused, gormkey.Refusal{Err: err})
	}
}

// isSafe reports whether the statement needs no review, which spares a large INSERT the reading.
func (c *conn) isSafe() bool {
	stmt := c.stmt
	if !c.ownRows && !c.ownQuery || len(c.bridged) > 0 && (stmt.TableExpr != nil || c.bridged.Has(stmt.Table, meeting.AnyColumn)) {
		return false
	}
	if c.ownQuery {
		return true
	}
	conflict, _ := stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	hasValue := func(a clause.Assignment) bool { _, isColumn := a.Value.(clause.Column); return !isColumn }
	return fromStructs(stmt) && len(conflict.Where.Exprs) == 0 && !slices.ContainsFunc(conflict.DoUpdates, hasValue) &&
		!c.models.current(stmt).contradicts(stmt)
}

// fromStructs reports whether a create's rows are structs. A map can hold SQL, and need have no model.
func fromStructs(stmt *gorm.Statement) bool {
	switch stmt.Dest.(type) {
	case map[string]any, *map[string]any, []map[string]any, *[]map[string]any:
		return false
	}
	return true
}

// bindStandardUUIDs replaces each of Go 1.27's UUIDs with its text, as
// database/sql does. The MySQL driver has a conversion of its own, which refuses them.
func (g *Guard) bindStandardUUIDs(args []any) {
	if g.engine != engine.MySQL {
		return
	}
	for i, v := range args {
		if key := reflect.Indirect(reflect.ValueOf(v)); key.Kind() == reflect.Array && keytype.IsStandardUUID(key.Type()) {
			args[i] = standardUUID(keytype.BytesOf(key))
		}
	}
}

// A standardUUID is sent as text, and is still a key and not text that a client wrote.
type standardUUID [keytype.UUIDLen]byte

func (u standardUUID) Value() (driver.Value, error) {
	return sqltypes.UUID(u).String(), nil
}
