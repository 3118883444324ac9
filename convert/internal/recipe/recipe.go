// Package recipe is what the executor and the engines' recipes share: the [Recipe]
// interface, the [Family] that a recipe is given, the [Draft] that it fills in, and
// the [Session] and [Journal] that its tasks work with.
package recipe

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/keywright/keywright/internal/schema"
)

// A Recipe is one engine's way of converting a family.
type Recipe interface {
	// Read returns the catalog: every table that could belong to the request's family, with sizes.
	Read(ctx context.Context, s *Session, request Request, script bool) (*schema.Database, error)
	// Plan adds the tasks of the Prepare and Swap phases to p, with all else that
	// the recipe has to say. It changes nothing. It overlooks what a conversion has
	// added, so that the Prepare phase has the same tasks on every call. s.Journal
	// is nil until the conversion has begun.
	Plan(ctx context.Context, s *Session, f *Family, p *Draft) error
	// Script returns statements that convert the family at once, and adds its
	// obstacles and warnings to p. It changes nothing. The statements must hold for
	// any database with the same schema, so they check the rows themselves.
	Script(ctx context.Context, s *Session, f *Family, p *Draft) ([]string, error)

	Server
}

// An Online recipe works in several steps, and keeps a journal of them.
type Online interface {
	// Journals returns the tables that hold journals.
	Journals(ctx context.Context, s *Session, db *schema.Database) ([]schema.Name, error)
	// JournalTable names the table for the journal of a table's conversion, and
	// gives the statements that create and drop it. Its columns are id and journal.
	JournalTable(of schema.Name) (name schema.Name, create, drop []string)
	// Swapped reports whether the swap took effect. It is asked only if a run
	// was interrupted in the last step of the Swap phase.
	Swapped(ctx context.Context, s *Session, j *Journal) (bool, error)
	// Finish returns the tasks of the Finish phase.
	Finish(j *Journal) []Task
	// Undo returns the tasks that remove the copies, and all that serves them.
	Undo(ctx context.Context, s *Session, j *Journal) ([]Task, error)
	// Kept returns the old table of each of the journal's members, or nil for one that is gone.
	Kept(ctx context.Context, s *Session, j *Journal, db *schema.Database) ([]*schema.Table, error)
	// Ended runs when the journal is gone.
	Ended(ctx context.Context, s *Session, table schema.Name) error

	// TryLock takes the database's conversion lock for as long as the session's
	// connection lasts. It is free only when an earlier run's workers have gone too.
	TryLock(ctx context.Context, s *Session) (bool, error)
	// Enlist marks a connection as one of the run's workers, which count from 1.
	Enlist(ctx context.Context, s *Session, worker int) error
	// Locked reports whether any session holds the conversion lock.
	Locked(ctx context.Context, s *Session) (bool, error)
	// Lag returns how far the slowest replica is behind.
	Lag(ctx context.Context, s *Session) (time.Duration, error)
	// Blocker describes the session that most likely holds the run up, or returns "".
	Blocker(ctx context.Context, s *Session) string
}

// A Server is what any run needs to know of an engine.
type Server interface {
	// Configure sets up the session's connection, which is discarded afterwards.
	Configure(ctx context.Context, s *Session) error
	// LimitWaits runs one attempt, and makes it fail where it would wait for a
	// lock for longer than Options.LockWait.
	LimitWaits(ctx context.Context, s *Session, attempt func() error) error
	// Busy reports whether an attempt failed only because others held locks.
	Busy(err error) bool
}

// ErrBehind says that a copy has missed a write since its proof. The Swap phase then starts again.
var ErrBehind = errors.New("nothing was swapped, because a copy has missed a write since it was proved")

// ErrUnfit says that a row has a value which its copy cannot hold.
var ErrUnfit = errors.New("a value does not fit the other type")

// Prefix starts the name of everything that a conversion adds.
const Prefix = schema.ScaffoldingPrefix

// Ours reports whether a conversion added the object of this name.
func Ours(name string) bool { return schema.Scaffolding(name) }

// OwnName returns the name for something that a conversion adds, such as
// "_kw_new_orders_1f0c88a2". The role says what the object is for, and the parts
// say what it belongs to. The name is at most 50 bytes of lower-case ASCII.
func OwnName(role string, parts ...string) string {
	const room = 41
	readable := strings.Map(func(r rune) rune {
		if r == '_' || 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(Prefix+role+"_"+strings.Join(parts, "_")))
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", role, parts))
	return fmt.Sprintf("%s_%x", readable[:min(len(readable), room)], sum[:4])
}

// Literal returns text as a string in standard SQL, where a backslash is an ordinary character.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
