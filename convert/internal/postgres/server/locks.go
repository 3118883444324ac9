package server

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// A Claim is a relation that a transaction needs for itself.
type Claim struct {
	// Name is quoted.
	Name string
	// Owner is set for a view or a sequence, which is locked by giving it to its
	// owner. LOCK TABLE refuses a sequence, and locks all the tables of a view.
	Owner string
}

// take returns the statement that locks everyone else out.
func (c Claim) take() string {
	if c.Owner != "" {
		return "ALTER TABLE " + c.Name + " OWNER TO " + c.Owner
	}
	return "LOCK TABLE ONLY " + c.Name + " IN ACCESS EXCLUSIVE MODE"
}

// touch returns statements that lock out nobody but a taker. On a table they lock in a given mode.
func (c Claim) touch(mode string) string {
	if c.Owner != "" {
		return "PREPARE _kw_touch AS SELECT FROM " + c.Name + "; DEALLOCATE _kw_touch"
	}
	return "LOCK TABLE ONLY " + c.Name + " IN " + mode + " MODE"
}

// A Locking runs statements in one transaction, under locks that keep everyone else out.
type Locking struct {
	// Claims are in the order in which a query is likely to lock them.
	Claims []Claim
	// Own are tables of the conversion that the statements alter. Only autovacuum may be in their way.
	Own []string
	// Before runs first, while the application can still use the tables and no ALTER can.
	Before     []string
	Statements []string

	// failures counts the attempts that have held the application up in vain.
	failures int
}

// Shown returns the statements for a plan.
func (l *Locking) Shown() []string { return append(recipe.Map(l.Claims, Claim.take), l.Statements...) }

// Run makes attempts until one has all the locks.
func (pg *Server) Run(ctx context.Context, s *recipe.Session, l *Locking) error {
	return s.Retry(ctx, func() error { return pg.Attempt(ctx, s, l) })
}

// errHeld marks an attempt that was not made, because it would have failed.
var errHeld = errors.New("a long transaction is using the tables")

// patientTries is how often a role that cannot probe quickly looks for an order of locks, before it probes slowly.
const patientTries = 8

// Attempt tries once.
func (pg *Server) Attempt(ctx context.Context, s *recipe.Session, l *Locking) error {
	busy, err := pg.awaitHolders(ctx, s, l.Claims)
	if err != nil {
		return err
	}
	probe, quick, err := ProbeTime(ctx, s)
	if err != nil {
		return err
	}
	begin := []string{"BEGIN", "SET LOCAL row_security = on"} // or a view of a table with policies could not be touched
	if quick {                                                // autovacuum gives way only to a session that has waited this long
		begin = append(begin, "SET LOCAL deadlock_timeout = "+millis(probe))
	}
	begin = append(begin, "SET LOCAL lock_timeout = "+millis(max(3*probe, time.Second)))
	for _, c := range l.Claims {
		begin = append(begin, c.touch("SHARE UPDATE EXCLUSIVE"))
	}
	for _, table := range l.Own {
		begin = append(begin, Claim{Name: table}.touch("SHARE UPDATE EXCLUSIVE"))
	}
	begin = slices.Concat(begin, l.Before, []string{Do("NULL")}) // loading the language must not count against the limit

	budget := s.Options.LockWait
	gated := quick && (l.failures > 0 || len(busy) > 0 && len(l.Claims) > 1)
	switch {
	case !quick && l.failures >= patientTries && (!s.StrictWait || budget > probe):
		gated, budget = true, max(budget, map[bool]time.Duration{false: 3 * probe}[s.StrictWait])
	case gated && !s.StrictWait && (l.failures > 1 || len(busy) > 10):
		budget *= 2
	}
	take := []string{"SET LOCAL lock_timeout = " + millis(s.Options.LockWait), "SET LOCAL statement_timeout = " + millis(s.Options.LockWait),
		takeAll(l.Claims), "SET LOCAL statement_timeout = 0"}
	finish := func(lift ...string) []string { return slices.Concat(take, lift, l.Statements, []string{"COMMIT"}) }
	if gated {
		err = withGates(ctx, s, gating{claims: l.Claims, busy: busy, probe: probe, quick: quick, budget: budget}, begin, finish)
	} else {
		err = inTransaction(ctx, s, append(begin, finish()...))
	}
	if pg.Busy(err) {
		l.failures++
		learnOrder(l.Claims, err)
	}
	return err
}

// ProbeTime returns how soon the server looks for a deadlock, and whether this role can make that a millisecond.
func ProbeTime(ctx context.Context, s *recipe.Session) (wait time.Duration, quick bool, err error) {
	// Hosted services allow this setting in ways that the catalog does not show.
	setting, err := recipe.Ask[string](ctx, s, "SELECT setting FROM pg_settings WHERE name = 'deadlock_timeout'")
	if err != nil {
		return 0, false, err
	}
	if s.Send(ctx, "SELECT set_config('deadlock_timeout', '1', true)") == nil {
		return time.Millisecond, true, nil
	}
	wait, err = time.ParseDuration(setting + "ms")
	return wait, false, err
}

// blocking is true of a row of pg_locks that others may have to wait for. A predicate lock blocks nobody, and outlives its transaction.
const blocking = "granted AND mode <> 'SIReadLock'"

// holders lists the locks that others have on some relations.
func holders(claims []Claim) string {
	return "pg_locks WHERE " + blocking + " AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) " +
		"AND pid IS DISTINCT FROM pg_backend_pid() AND relation = ANY (" + relations(claims) + ")"
}

func relations(claims []Claim) string {
	return "ARRAY[" + strings.Join(recipe.Map(claims, func(c Claim) string { return recipe.Literal(c.Name) }), ", ") + "]::regclass[]::oid[]"
}

// awaitHolders waits, in nobody's way, for the transactions that use the relations now. If
// they outlast Options.LockWait, an attempt would only hold the application up. It
// returns the names of the relations that it saw in use.
func (pg *Server) awaitHolders(ctx context.Context, s *recipe.Session, claims []Claim) (busy []string, err error) {
	type lock struct {
		Transaction string
		Process     int64
		Claim       int
	}
	// Autovacuum has no user, and gives way.
	query := `SELECT virtualtransaction AS transaction, pid AS process, array_position(` + relations(claims) + `, relation) - 1 AS claim FROM ` +
		holders(claims) + " AND (mode <> 'ShareUpdateExclusiveLock' OR pid IN (SELECT pid FROM pg_stat_activity WHERE usesysid IS NOT NULL))"
	var first []*lock
	pg.holder = 0
	for look, deadline := 0, time.Now().Add(s.Options.LockWait); ; look++ {
		late := time.Now().After(deadline)
		locks, err := ReadRows[lock](ctx, s.Conn, query)
		if err != nil {
			return nil, err
		}
		for _, l := range locks {
			recipe.AddOnce(&busy, claims[l.Claim].Name)
		}
		if look == 0 {
			first = locks
		}
		first = slices.DeleteFunc(slices.Clone(first), func(old *lock) bool {
			return !slices.ContainsFunc(locks, func(l *lock) bool { return l.Transaction == old.Transaction })
		})
		switch {
		case len(first) == 0:
			return busy, nil
		case late:
			pg.holder = first[0].Process
			return nil, errHeld
		}
		if err := recipe.Sleep(ctx, 5*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// takeAll returns one statement that takes the locks in order, so that one time
// limit covers all the waits. Its error says which of them it was waiting for.
func takeAll(claims []Claim) string {
	var locks string
	for i, c := range claims {
		locks += fmt.Sprintf("claim := %d; %s; ", i, c.take())
	}
	return Do("DECLARE claim int := 0; BEGIN " + locks + "EXCEPTION WHEN query_canceled OR lock_not_available OR deadlock_detected THEN " +
		"RAISE lock_not_available USING MESSAGE = 'timed out on lock ' || claim; END")
}

var timedOutOn = regexp.MustCompile(`timed out on lock (\d+)`)

// learnOrder moves the claim that an attempt waited for to the front. Whoever
// held it was probably waiting for one that the attempt had taken, so the
// application takes it earlier. A few attempts thus find the application's own order, if it has one.
func learnOrder(claims []Claim, err error) {
	if match := timedOutOn.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		if i, _ := strconv.Atoi(match[1]); i < len(claims) {
			copy(claims, slices.Concat(claims[i:i+1], claims[:i]))
		}
	}
}
