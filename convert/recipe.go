package convert

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/keywright/keywright/internal/schema"
)

// A recipe is one engine's way of converting a family.
type recipe interface {
	// read returns the catalog: every table that could belong to the request's
	// family, with sizes, and with the journals of other conversions.
	read(ctx context.Context, s *session, request Request) (*schema.Database, error)
	// plan adds the steps of the Prepare and Swap phases to p, with all else that
	// the recipe has to say. It only reads. It overlooks what a conversion has
	// added, so that the Prepare steps are the same on every call. s.journal is
	// nil until the conversion has begun.
	plan(ctx context.Context, s *session, f *Family, p *Plan) error
	// swapped reports whether the swap took effect. It is asked only if a run
	// was interrupted in the last step of the Swap phase.
	swapped(ctx context.Context, s *session, j *journal) (bool, error)
	// finish returns the steps of the Finish phase.
	finish(j *journal) []Step
	// undo returns the steps that remove what the conversion has added so far.
	undo(ctx context.Context, s *session, j *journal) ([]Step, error)

	server
}

// A server is what the executor needs to know of an engine.
type server interface {
	// configure sets up the session's connection, which is discarded afterwards.
	configure(ctx context.Context, s *session) error
	// tryLock takes the database's conversion lock, if it is free, for as long
	// as the session's connection lasts.
	tryLock(ctx context.Context, s *session) (bool, error)
	// locked reports whether any session holds that lock.
	locked(ctx context.Context, s *session) (bool, error)
	// limitWaits runs one attempt, and makes it fail where it would wait for a
	// lock for longer than Options.LockWait.
	limitWaits(ctx context.Context, s *session, attempt func() error) error
	// busy reports whether an attempt failed only because others held locks.
	busy(err error) bool
	// lag returns how far the slowest replica is behind.
	lag(ctx context.Context, s *session) (time.Duration, error)
	// longText is the column type for Unicode text of any length.
	longText() string
}

// recipeFor returns a new recipe for the engine with this ID, or nil.
func recipeFor(id string) recipe {
	switch id {
	case "postgres":
		return new(postgres)
	case "sqlite":
		return new(sqlite)
	case "mysql", "mariadb":
		return &mysqlRecipe{mariaDB: id == "mariadb"}
	}
	return nil
}

// prefix starts the name of everything that a conversion adds.
const prefix = "_kw_"

// ours reports whether a conversion added the object of this name.
func ours(name string) bool { return strings.HasPrefix(name, prefix) }

// ownName returns the name for something that a conversion adds, such as
// "_kw_new_orders_1f0c88a2". The role says what the object is for, and the parts
// say what it belongs to. The name is at most 50 bytes of lower-case ASCII.
func ownName(role string, parts ...string) string {
	const room = 41
	readable := strings.Map(func(r rune) rune {
		if r == '_' || 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(prefix+role+"_"+strings.Join(parts, "_")))
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", role, parts))
	return fmt.Sprintf("%s_%x", readable[:min(len(readable), room)], sum[:4])
}

// literal returns text as a string in standard SQL, where a backslash is an ordinary character.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
