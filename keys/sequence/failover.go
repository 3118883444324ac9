package sequence

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"math"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/failover"
)

// A failover or a restore can set a counter back. So no process reserves on a
// new incarnation of the server until the counter's value there has been noted,
// once, in a row of its own. That note serves twice:
//
//   - Every process raises the counter to the noted value plus its FailoverGap.
//     They all arrive at the same bound, so the gap is skipped once.
//   - A process that has seen more than that bound knows of the rewind, even if
//     others have pushed the counter past it since.
//
// Notes are rows of keywright_sequences with stride 0, which no counter has. So
// they need no migration and no further privilege.

// A history is what one process knows of a counter's incarnations.
type history struct {
	incarnation string          // the one that it may reserve on
	notes       map[string]bool // the names of the notes that it has looked at
}

// followFailover catches up with the server's incarnation, if that has changed.
// It returns ErrRewound if the gap does not cover what this process has seen.
func (c *counter) followFailover(ctx context.Context, conn *sql.Conn) error {
	if !c.engine.HasIncarnations() {
		return nil
	}
	current, err := c.engine.Incarnation(ctx, conn)
	if err != nil || current.ID == c.history.incarnation {
		return err
	}
	status, err := failover.Read(ctx, c.engine, conn)
	if err != nil && !engine.Denied(err) {
		return err
	}
	if err == nil && status.Original() && status.Current.ID == current.ID {
		c.history.incarnation = current.ID
		return nil // nothing can have been lost yet
	}

	notes, err := c.writeNote(ctx, conn, current.ID)
	if err != nil {
		return err
	}
	if _, err := c.raiseTo(ctx, conn, c.pastGap(notes[c.noteName(current.ID)])); err != nil {
		return err
	}
	// A note that is new to this process was written after it last reserved,
	// unless it is for the incarnation that it reserved on.
	known := make(map[string]bool, len(notes))
	for name, value := range notes {
		isLater := !c.history.notes[name] && name != c.noteName(c.history.incarnation)
		if isLater && c.pastGap(value) < c.seen {
			return c.raiseAfterRewind(ctx, conn, value)
		}
		known[name] = true
	}
	c.history = history{incarnation: current.ID, notes: known}
	return nil
}

func (c *counter) raiseAfterRewind(ctx context.Context, conn *sql.Conn, fellTo int64) error {
	if _, err := c.raiseTo(ctx, conn, c.pastGap(c.seen)); err != nil {
		return err
	}
	return c.rewound(fellTo)
}

// pastGap returns the bound after FailoverGap numbers are skipped.
func (c *counter) pastGap(bound int64) int64 {
	stride := c.config.Stride
	return bound + min(c.config.FailoverGap, (math.MaxInt64-bound)/stride)*stride
}

// writeNote notes the counter's value, unless the incarnation has a note
// already. It returns the value in each of the counter's notes, by name.
func (c *counter) writeNote(ctx context.Context, conn *sql.Conn, incarnation string) (map[string]int64, error) {
	name := c.noteName(incarnation)
	insert := c.engine.InsertIfNew("keywright_sequences (name, stride, remainder, reserved) VALUES (?, 0, 0, ?)")
	for {
		var notes map[string]int64
		err := engine.Retry(ctx, func() (err error) {
			notes, err = c.readNotes(ctx, conn)
			return err
		})
		if _, written := notes[name]; written || err != nil {
			return notes, err
		}
		reserved, err := c.readOrCreate(ctx, conn)
		if err != nil {
			return nil, err
		}
		// The raise to Above may be among the lost commits, and the gap must begin after it.
		if _, err := c.engine.Exec(ctx, conn, insert, []byte(name), max(reserved, c.config.Above)); err != nil {
			return nil, err
		}
	}
}

func (c *counter) readNotes(ctx context.Context, conn *sql.Conn) (map[string]int64, error) {
	query := c.engine.Bind("SELECT name, reserved FROM keywright_sequences WHERE name > ? AND name < ?")
	prefix := c.notePrefix()
	rows, err := conn.QueryContext(ctx, query, []byte(prefix), []byte(prefix+"\xff"))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	notes := map[string]int64{}
	for rows.Next() {
		var name []byte
		var value int64
		if err := rows.Scan(&name, &value); err != nil {
			return nil, err
		}
		notes[string(name)] = value
	}
	return notes, rows.Err()
}

// notePrefix begins the name of each of the counter's notes. It holds a hash,
// because the counter's own name may already fill the column.
func (c *counter) notePrefix() string {
	sum := sha256.Sum256(c.name)
	return "~keywright/failover/" + hex.EncodeToString(sum[:16]) + "/"
}

func (c *counter) noteName(incarnation string) string { return c.notePrefix() + incarnation }
