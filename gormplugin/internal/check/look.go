package check

// The look at a table's first use is the part of Check that a statement cannot do
// without. What would only be better otherwise, such as a counter that an old
// release still uses, stops nothing.

import (
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
)

var errNoTable = errors.New("the catalog does not list the table")

// look returns the problems of the statement's table. The error says why there may be more.
func (p *Plugin) look(stmt *gorm.Statement, use Use) (problems []error, _ error) {
	m := p.Model(stmt.Schema)
	if problems = embeddedKeys(stmt.Schema); len(problems) > 0 {
		return problems, nil
	}
	e, columns := engine.Named(stmt.Name()), m.stored()
	if e == nil || len(columns) == 0 || target.IsMock(stmt.DB) {
		return nil, nil
	}
	c, name := checker{plugin: p}, target.Table(stmt)
	err := aside(stmt, e, use, columns[0].DBName, func(session *gorm.DB) error {
		d := &database{session: session, names: []live.Name{name}}
		if err := c.lookAt(d, m, use, false); err != nil || len(c.problems) == 0 {
			return err
		}
		// Foreign keys are slow to read, and only a remedy needs them.
		again := checker{plugin: p}
		err := again.lookAt(d, m, use, true)
		if err == nil {
			c = again
		}
		return err
	})
	return c.problems, err
}

// lookAt reads the database's one table, and reports its unfit columns.
func (c *checker) lookAt(d *database, m Model, use Use, foreignKeys bool) error {
	if err := d.readNamed(foreignKeys); err != nil {
		return err
	}
	table := d.tables.Table(d.names[0])
	if table == nil {
		return errNoTable
	}
	for _, field := range m.stored() {
		column := table.Column(field.DBName)
		if column == nil { // the server will say so, unless a query fills the field
			continue
		}
		if err := c.usable(storedKey{field, formOf(field), d, table, column}, m, use); err != nil {
			return err
		}
	}
	return nil
}

// usable reports what makes a column unfit for the use.
func (c *checker) usable(key storedKey, m Model, use Use) error {
	e, t, assigned := key.db.engine, key.column.Type, slices.Contains(m.Assigned, key.field)
	counts := key.column.Counter != nil && e.Following != nil // the plugin then takes the counter's keys
	switch {
	case c.isBridged(key):
		return nil
	case key.form.misses(e, t), key.form.overflows(t) && assigned && use == Create && !counts:
		c.misfit(key, assigned)
		return nil
	}
	return c.contents(key, use == Create && slices.Contains(m.Snowflakes, key.field))
}

// misses reports whether a column's type is sure to hold keys otherwise than they
// are sent, so that a comparison finds the wrong rows or none. It is false for
// much that does not fit but works, and where only the rows can tell.
func (f form) misses(e *engine.Engine, t live.Type) bool {
	switch {
	case f.fits(e, t):
		return false
	case t.Kind == kindOfForm[f.Form]:
		return f.UUID || !f.overflows(t) // a number may be small enough
	case t.Kind == live.Text && f.travelsAsText(e):
		return t.Length != 0 && t.Length < uuidTextLen
	case t.Kind == live.Binary && f.Form == keytype.Text:
		return t.Length != 0 && t.Length < int64(f.Width) || t.Padded && f.Width != 0 && t.Length != int64(f.Width)
	case t.Kind == live.Integer && f.Form == keytype.Text: // the server reads digits as a number
		return f.UUID
	}
	return slices.Contains([]live.Kind{live.Integer, live.Float, live.Text, live.Binary, live.UUID}, t.Kind)
}

const uuidTextLen = 36

// travelsAsText is true of our binary UUIDs on PostgreSQL, which reach a text column as text.
func (f form) travelsAsText(e *engine.Engine) bool {
	return f.Form == keytype.Text || f.UUID && f.Generator != "" && e.Keys.NativeUUID
}

// waitForConnection is how long a look may take on a second connection, for which
// the caller's own transaction could be what it waits for.
const waitForConnection = 2 * time.Second

// aside runs read on a session of the statement's database, and leaves any
// transaction of the statement as it would be without that.
func aside(stmt *gorm.Statement, e *engine.Engine, use Use, column string, read func(*gorm.DB) error) error {
	session := stmt.Session(&gorm.Session{NewDB: true, Initialized: true, Logger: logger.Discard})
	own := session.Statement
	if _, inTransaction := stmt.ConnPool.(gorm.TxCommitter); !inTransaction {
		return read(session)
	}
	run := func(statement string) error {
		_, err := stmt.ConnPool.ExecContext(stmt.Context, statement)
		return err
	}
	switch pool := target.Pool(session); {
	case e == engine.SQLite:
		// A transaction that has read does not wait for the write lock, so that is taken first.
		if use != Read {
			if err := e.HoldTable(stmt.Context, target.Conn(own), target.Table(stmt), column); err != nil {
				return err
			}
		}
		return read(session)
	case e == engine.MySQL && pool != nil && target.HasSpareConnection(e, pool):
		// A read would fix the transaction's snapshot before it has the locks that it is about to take.
		ctx, cancel := context.WithTimeout(stmt.Context, waitForConnection)
		defer cancel()
		own.ConnPool, own.Context = pool, ctx
		return read(session)
	}
	// Going back to the savepoint undoes a failure on PostgreSQL. On MySQL it gives
	// up the snapshot, if the transaction has touched no table before.
	if run("SAVEPOINT keywright_look") != nil { // another plugin's pool may only look like a transaction
		return read(session)
	}
	err := read(session)
	if err != nil || e == engine.MySQL {
		err = errors.Join(err, run("ROLLBACK TO SAVEPOINT keywright_look"))
	}
	return errors.Join(err, run("RELEASE SAVEPOINT keywright_look"))
}
