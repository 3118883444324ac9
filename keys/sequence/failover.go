package sequence

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/failover"
)

// No process reserves on a new run of the server until the counter has a note for
// that run. The first process to insert one decides where the counter resumes:
//
//   - Every process raises the counter to that value, so the gap is skipped once.
//   - A process that has seen more than that value knows of the rewind, even if
//     others have pushed the counter past it since.

// A counter that has no note may be new, or may have been lost whole.
const (
	// newAfter is how long after a change of server an unused counter counts as new.
	newAfter = 24 * time.Hour
	// lostLife is how long a counter that was lost whole is taken to have been in use.
	lostLife = time.Hour
)

// A history is what one process knows of a counter's notes.
type history struct {
	incarnation string          // the one that it may reserve on
	revision    int64           // of the record that named it
	servers     map[string]bool // of the notes that it has looked at
	dueAt       int64           // the counter's value at which to look again
}

// keepNote brings the counter's note up to date, and skips the gap if the server has
// changed. It returns ErrRewound if the gap does not cover what this process has seen.
func (c *counter) keepNote(ctx context.Context, conn *sql.Conn) error {
	if !c.engine.HasIncarnations() {
		return nil
	}
	for range maxLooks {
		status, err := c.settledStatus(ctx, conn)
		if err != nil {
			return err
		}
		notes, err := c.readNotes(ctx, conn)
		if err != nil {
			return err
		}
		r := reading{micros: status.Current.Now.UnixMicro()}
		if r.reserved, err = c.readOrCreate(ctx, conn); err != nil {
			return err
		}
		if len(notes) > 0 && notes[0].server == runName(status) {
			return c.follow(ctx, conn, status.Record, notes, r)
		}
		// Another process may come first, so the notes are read again in any case.
		if err := c.insertNote(ctx, conn, c.config.nextNote(notes, status, r)); err != nil {
			return err
		}
	}
	return errNeverRaised
}

// settledStatus returns the database's record of its server, and first notes a change in it.
func (c *counter) settledStatus(ctx context.Context, conn *sql.Conn) (failover.Status, error) {
	for range maxLooks {
		s, err := failover.Read(ctx, c.engine, conn)
		if err != nil || !s.Changed() {
			return s, err
		}
		// The record dates the leases' fence too. They date it again if it is far in the future.
		if err := failover.Note(ctx, c.engine, conn, s, s.Lag(time.Now())); err != nil {
			return s, err
		}
	}
	return failover.Status{}, errNeverRaised
}

// runName is new at each change that the record has noted, also if the server stayed and a dump was loaded.
func runName(s failover.Status) string { return fmt.Sprint(s.Current.ID, " ", s.Record.Revision) }

// nextNote returns the note with which a counter begins on the current run. The latest note is first.
func (c Config) nextNote(notes []note, s failover.Status, r reading) note {
	mayHaveLost := !s.Original()
	n := note{reserved: r.reserved, horizon: r.reserved, micros: max(s.Record.CreatedAt.UnixMicro(), r.micros-lostLife.Microseconds())}
	if len(notes) > 0 {
		n = notes[0]
	} else if c.FailoverGap == 0 && r.reserved <= c.Above && s.Current.Now.Sub(s.Record.ChangedAt) > newAfter {
		mayHaveLost = false
	}
	if mayHaveLost {
		n = n.skipped(r, c)
	} else {
		n = note{run: n.run, reserved: r.reserved, horizon: r.reserved, micros: r.micros}.updated(r, c)
	}
	n.run, n.server, n.resumed = n.run+1, runName(s), n.reserved
	return n
}

// follow acts on the notes, of which the first is for the current run.
func (c *counter) follow(ctx context.Context, conn *sql.Conn, record failover.Record, notes []note, r reading) error {
	current := notes[0]
	if r.reserved < current.resumed {
		if _, err := c.raiseTo(ctx, conn, current.resumed); err != nil {
			return err
		}
	}
	servers := make(map[string]bool, len(notes))
	for _, n := range notes {
		// A note that is new to this process was written after it last reserved,
		// unless it is for the incarnation that it reserved on.
		isLater := record.Incarnation != c.history.incarnation && !c.history.servers[n.server] && !strings.HasPrefix(n.server, c.history.incarnation+" ")
		if isLater && n.resumed < c.seen {
			return c.raiseAfterRewind(ctx, conn, current, n.resumed)
		}
		servers[n.server] = true
	}
	if current.isDue(r, c.config) {
		next := current.updated(r, c.config)
		if err := c.updateNote(ctx, conn, current, next); err != nil {
			return err
		}
		current = next
	}
	c.history = history{incarnation: record.Incarnation, revision: record.Revision, servers: servers, dueAt: current.dueAt(c.config)}
	return nil
}

// raiseAfterRewind skips a gap again, from the highest value that this process has seen.
func (c *counter) raiseAfterRewind(ctx context.Context, conn *sql.Conn, current note, resumed int64) error {
	gap := c.config.FailoverGap
	if gap == 0 {
		gap = numbersIn(headroom, current.pace)
	}
	if _, err := c.raiseTo(ctx, conn, c.config.past(c.seen, max(gap, 0))); err != nil {
		return err
	}
	return c.rewound(resumed)
}

const noteColumns = "run, server, resumed, reserved, horizon, noted_us, pace"

// readNotes returns the counter's notes, the latest first.
func (c *counter) readNotes(ctx context.Context, conn *sql.Conn) (notes []note, err error) {
	query := c.engine.Bind("SELECT " + noteColumns + " FROM keywright_sequence_notes WHERE name = ? ORDER BY run DESC")
	err = engine.Retry(ctx, func() (err error) {
		notes, err = engine.Collect(ctx, conn, query, []any{c.name}, func(n *note) []any {
			return []any{&n.run, &n.server, &n.resumed, &n.reserved, &n.horizon, &n.micros, &n.pace}
		})
		return err
	})
	return notes, notesError(err)
}

// insertNote does nothing if another process has inserted that run's note.
func (c *counter) insertNote(ctx context.Context, conn *sql.Conn, n note) error {
	insert := c.engine.InsertIfNew("keywright_sequence_notes (name, "+noteColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "name, run")
	_, err := c.engine.Exec(ctx, conn, insert, c.name, n.run, n.server, n.resumed, n.reserved, n.horizon, n.micros, n.pace)
	return notesError(err)
}

// updateNote does nothing if another process has updated the note meanwhile.
func (c *counter) updateNote(ctx context.Context, conn *sql.Conn, old, n note) error {
	const update = "UPDATE keywright_sequence_notes SET reserved = ?, horizon = ?, noted_us = ?, pace = ? WHERE name = ? AND run = ? AND noted_us = ?"
	_, err := c.engine.Exec(ctx, conn, update, n.reserved, n.horizon, n.micros, n.pace, c.name, old.run, old.micros)
	return notesError(err)
}

func notesError(err error) error {
	if err == nil {
		return nil
	}
	return failover.TableError("keywright_sequence_notes", err)
}
