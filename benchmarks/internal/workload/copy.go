package workload

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// A copier writes the rows of a copy of a user's table. Such a table has no Go
// model, so it uses plain SQL, and holds each key as the value that is bound.
type copier struct {
	*load[driver.Value]
	engine  *engine.Engine
	columns []shape.Column // those that an INSERT names
	makers  []shape.Maker
}

func openCopy(ctx context.Context, server *probe.Server, t probe.Table, p Plan) (Load, error) {
	c := &copier{engine: server.Engine}
	for position, column := range t.Shape.Columns {
		// The server makes an auto-increment key, unless that would leave an INSERT with no column.
		if column.Role != shape.Key || !t.Numbered || len(t.Shape.Columns) == 1 {
			c.columns, c.makers = append(c.columns, column), append(c.makers, t.Shape.Maker(position, t.Rows, p.Seed))
		}
	}
	var replayed func(*fleet) (driver.Value, error)
	if t.Key != probe.AutoIncrement {
		replayed = c.replayedKey
	}
	var err error
	if c.load, err = open(ctx, server, t, p, replayed); err != nil {
		return nil, err
	}
	c.prepare = c.prepareInsert
	return c.load, nil
}

func (c *copier) replayedKey(f *fleet) (driver.Value, error) {
	if c.table.Key == probe.BigInt {
		id, err := f.snowflake()
		return int64(id), err
	}
	id, err := uuidv7[sqltypes.UUID](f)
	return c.bind(id), err
}

// newKey makes the key of a row, counted from 0. For auto-increment it returns
// the number that the server is likely to give, for later rows to refer to.
func (c *copier) newKey(ctx context.Context, w *writer[driver.Value], row int) (driver.Value, error) {
	switch {
	case c.table.Key == probe.AutoIncrement:
		return int64(row + 1), nil
	case c.table.Key == probe.BigInt:
		id, err := w.node.Next(ctx)
		return int64(id), err
	case c.Kind.random:
		return c.bind(keys.NewUUIDv4()), nil
	}
	return c.bind(keys.NewUUIDv7()), nil
}

func (c *copier) bind(id sqltypes.UUID) driver.Value {
	if c.table.Key == probe.Binary && c.table.Shape.Key().Type.Kind == schema.Binary {
		return id[:]
	}
	return id.String()
}

// zeroKey sorts before every real key.
func (c *copier) zeroKey() driver.Value {
	if c.table.Key == probe.AutoIncrement || c.table.Key == probe.BigInt {
		return int64(0)
	}
	return c.bind(sqltypes.UUID{})
}

func (c *copier) prepareInsert(ctx context.Context, w *writer[driver.Value], first int) (send func() error, err error) {
	values := make([]any, 0, len(w.rows)*len(c.columns))
	for i := range w.rows {
		r := &w.rows[i]
		if r.ID == nil {
			if r.ID, err = c.newKey(ctx, w, first+i); err != nil {
				return nil, err
			}
		}
		if r.ParentID == nil {
			r.ParentID = c.zeroKey()
		}
		for j := range c.columns {
			switch role := c.columns[j].Role; {
			case role == shape.Key:
				values = append(values, r.ID)
			case role == shape.Data:
				values = append(values, c.makers[j].Value(first+i))
			case c.makers[j].IsNull(first + i):
				values = append(values, nil)
			default:
				values = append(values, r.ParentID)
			}
		}
	}
	statement := c.insertSQL(len(w.rows))
	return func() error {
		_, err := w.pool.ExecContext(ctx, statement, values...)
		return err
	}, nil
}

func (c *copier) insertSQL(rows int) string {
	var names []string
	for _, column := range c.columns {
		names = append(names, column.Name)
	}
	row := ",(" + strings.Repeat(",?", len(names))[1:] + ")"
	return "INSERT INTO " + c.table.Ref + " (" + c.engine.QuoteList(names) + ") VALUES " + c.engine.Bind(strings.Repeat(row, rows)[1:])
}
