// Package recipe is what the executor and the engines' recipes share: the [Recipe]
// interface, the [Family] that a recipe is given, the [Plan] that it fills in, and
// the [Session] and [Journal] that its steps work with.
package recipe

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/keywright/keywright/internal/schema"
)

// A Recipe is one engine's way of converting a family.
type Recipe interface {
	// Read returns the catalog: every table that could belong to the request's
	// family, with sizes, and with the journals of other conversions.
	Read(ctx context.Context, s *Session, request Request) (*schema.Database, error)
	// Plan adds the steps of the Prepare and Swap phases to p, with all else that
	// the recipe has to say. It only reads. It overlooks what a conversion has
	// added, so that the Prepare steps are the same on every call. s.journal is
	// nil until the conversion has begun.
	Plan(ctx context.Context, s *Session, f *Family, p *Plan) error
	// Script returns statements that convert the family at once, and adds its
	// obstacles and warnings to p. It only reads. The statements must hold for any
	// database with the same schema, so they check the rows themselves.
	Script(ctx context.Context, s *Session, f *Family, p *Plan) ([]string, error)
	// Swapped reports whether the swap took effect. It is asked only if a run
	// was interrupted in the last step of the Swap phase.
	Swapped(ctx context.Context, s *Session, j *Journal) (bool, error)
	// Finish returns the steps of the Finish phase.
	Finish(j *Journal) []Step
	// Undo returns the steps that remove what the conversion has added so far.
	Undo(ctx context.Context, s *Session, j *Journal) ([]Step, error)

	Server
}

// A Server is what the executor needs to know of an engine.
type Server interface {
	// Configure sets up the session's connection, which is discarded afterwards.
	Configure(ctx context.Context, s *Session) error
	// TryLock takes the database's conversion lock, if it is free, for as long
	// as the session's connection lasts.
	TryLock(ctx context.Context, s *Session) (bool, error)
	// Locked reports whether any session holds that lock.
	Locked(ctx context.Context, s *Session) (bool, error)
	// LimitWaits runs one attempt, and makes it fail where it would wait for a
	// lock for longer than Options.LockWait.
	LimitWaits(ctx context.Context, s *Session, attempt func() error) error
	// Busy reports whether an attempt failed only because others held locks.
	Busy(err error) bool
	// Lag returns how far the slowest replica is behind.
	Lag(ctx context.Context, s *Session) (time.Duration, error)
	// LongText is the column type for Unicode text of any length.
	LongText() string
}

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
