package sequence

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/pool"
)

// A counter is one row of keywright_sequences. Its column "reserved" is a bound
// that no number has passed. Raising it by n strides reserves the n numbers of
// the right remainder that lie above the old bound and up to the new one.
type counter struct {
	db     *sql.DB
	engine *engine.Engine
	config Config
	name   []byte

	// A reservation is normally this one statement. It picks no row if anything needs a closer look.
	raise increment

	mu      sync.Mutex // held while the counter talks to the database
	seen    int64      // the highest bound that this process knows to be committed
	history history
}

// openCounter creates the row if need be, and raises it to config.Above.
func openCounter(ctx context.Context, db *sql.DB, config Config) (*counter, error) {
	e, err := engine.Detect(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("sequence: %w", err)
	}
	where := "name = ? AND stride = ? AND remainder = ? AND reserved BETWEEN ? AND ? AND " + e.OnIncarnation()
	if e.HasIncarnations() {
		// A server that was failed back to may never have restarted. Only its record shows the change.
		where += " AND EXISTS (SELECT 1 FROM keywright_server WHERE id = 1 AND incarnation = ? AND revision = ?)"
	}
	c := &counter{
		db: db, engine: e, config: config, name: []byte(config.Name),
		raise: raiseBy(e, "keywright_sequences", "reserved", where),
	}
	err = pool.Borrow(ctx, e, db, func(conn *sql.Conn) error {
		if _, err := c.check(ctx, conn); err != nil {
			return err
		}
		_, err := c.raiseTo(ctx, conn, config.Above)
		c.seen = max(c.seen, config.Above)
		return err
	})
	if err != nil && !errors.Is(err, ErrMismatch) {
		err = failed(fmt.Sprintf("open %.64q", c.name), err)
	}
	return c, err
}

// reserve returns n numbers, or fewer if they are the last.
func (c *counter) reserve(ctx context.Context, n int64) (s span, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err = pool.Borrow(ctx, c.engine, c.db, func(conn *sql.Conn) (err error) {
		s, err = c.reserveOn(ctx, conn, min(n, math.MaxInt64/c.config.Stride))
		return err
	})
	switch {
	case err == nil, errors.Is(err, ErrRewound), errors.Is(err, ErrMismatch), errors.Is(err, ErrExhausted):
		return s, err
	case ctx.Err() != nil && !errors.Is(err, engine.ErrUncommitted):
		return s, c.tooSlow()
	}
	return s, fmt.Errorf("%w: the sequence %.64q: %w", keys.ErrUnavailable, c.name, err)
}

// look checks the counter and its note, and reserves nothing.
func (c *counter) look(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return pool.Borrow(ctx, c.engine, c.db, func(conn *sql.Conn) error {
		_, err := c.check(ctx, conn)
		return err
	})
}

// maxLooks bounds the attempts of one reservation. A second normally succeeds.
const maxLooks = 20

var errNeverRaised = errors.New("its rows can be read, but writes change nothing; " +
	"look for a trigger or a row policy on Keywright's tables, or a proxy that sends one session's statements to several servers")

func (c *counter) reserveOn(ctx context.Context, conn *sql.Conn, n int64) (span, error) {
	stride, offset := c.config.Stride, c.config.Offset
	if due := c.history.dueAt; due > 0 && c.seen >= due {
		if _, err := c.check(ctx, conn); err != nil {
			return span{}, err
		}
	}
	for range maxLooks {
		step := n * stride
		args := []any{step, c.name, stride, offset, c.seen, math.MaxInt64 - step, c.history.incarnation}
		if c.engine.HasIncarnations() {
			args = append(args, c.history.incarnation, c.history.revision)
		}
		var bound int64
		err := engine.Retry(ctx, func() (err error) {
			bound, err = c.raise.run(ctx, conn, args...)
			return err
		})
		if err == nil {
			c.seen = bound
			last := bound - (bound-offset)%stride
			return span{first: last - step + stride, count: n}, nil
		}
		if !errors.Is(err, sql.ErrNoRows) {
			return span{}, err
		}

		reserved, err := c.check(ctx, conn)
		if err != nil {
			return span{}, err
		}
		if n = min(n, (math.MaxInt64-reserved)/stride); n == 0 {
			return span{}, fmt.Errorf("%w: %.64q has reached %d and does not wrap", ErrExhausted, c.name, reserved)
		}
	}
	return span{}, errNeverRaised
}

// check makes the connection and the row fit for a reservation, and returns the
// stored bound. It returns ErrRewound if the bound has gone back.
func (c *counter) check(ctx context.Context, conn *sql.Conn) (reserved int64, err error) {
	if err := c.engine.RememberIncarnation(ctx, conn); err != nil {
		return 0, err
	}
	if err := c.keepNote(ctx, conn); err != nil {
		return 0, err
	}
	if reserved, err = c.readOrCreate(ctx, conn); err != nil {
		return 0, err
	}
	if reserved < c.seen {
		// A member of a cluster may show an old value. A write tells the truth.
		raised, err := c.raiseTo(ctx, conn, c.seen)
		if err != nil {
			return 0, err
		}
		if raised {
			return 0, c.rewound(reserved)
		}
	}
	c.seen = max(c.seen, reserved)
	return c.seen, nil
}

// readOrCreate returns the stored bound. A missing row is created at config.Above.
func (c *counter) readOrCreate(ctx context.Context, conn *sql.Conn) (reserved int64, err error) {
	query := c.engine.Bind("SELECT stride, remainder, reserved FROM keywright_sequences WHERE name = ?")
	insert := c.engine.InsertIfNew("keywright_sequences (name, stride, remainder, reserved) VALUES (?, ?, ?, ?)", "name")
	var stride, offset int64
	for {
		err = engine.Retry(ctx, func() error {
			return conn.QueryRowContext(ctx, query, c.name).Scan(&stride, &offset, &reserved)
		})
		if !errors.Is(err, sql.ErrNoRows) {
			break
		}
		// Another process may come first, so the row is read again in any case.
		if _, err := c.engine.Exec(ctx, conn, insert, c.name, c.config.Stride, c.config.Offset, c.config.Above); err != nil {
			return 0, err
		}
	}
	if err == nil && (stride != c.config.Stride || offset != c.config.Offset) {
		err = fmt.Errorf("%w: %.64q has Stride %d and Offset %d, not %d and %d; keep them, or start a new name with Above past every number in use",
			ErrMismatch, c.name, stride, offset, c.config.Stride, c.config.Offset)
	}
	return reserved, err
}

// raiseTo makes the stored bound at least the given one, and reports whether it was lower.
func (c *counter) raiseTo(ctx context.Context, conn *sql.Conn, bound int64) (bool, error) {
	if bound == 0 {
		return false, nil
	}
	n, err := c.engine.Exec(ctx, conn, "UPDATE keywright_sequences SET reserved = ? WHERE name = ? AND reserved < ?", bound, c.name, bound)
	return n > 0, err
}

func (c *counter) rewound(to int64) error {
	return fmt.Errorf("%w: %.64q had reached %d and fell to %d, as after a failover or a restore, so numbers in between may have been issued twice; "+
		"it is raised again, but check for repeats, and restart with Above past every number in use and a larger FailoverGap",
		ErrRewound, c.name, c.seen, to)
}

func (c *counter) tooSlow() error {
	return fmt.Errorf("%w: the sequence %.64q got no answer within MaxWait; if this call is inside a transaction that holds "+
		"the pool's last connection or SQLite's write lock, take the number before the transaction or use a larger Block", keys.ErrUnavailable, c.name)
}
