package mirror

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// Evict returns the statement that takes every logged key out of the copy. The rows that
// are left are all from one moment, so no two of them have the same unique value.
func (t *Table) Evict() string {
	return "DELETE FROM " + t.copied() + " USING " + t.log() + " AS l WHERE " + t.copyHas("l")
}

// write runs a transaction that adds rows to a copy which is out of step. A unique
// value may have passed to one of them, from a row that the copy still has as it was.
// The transaction then runs again, after statements that take such rows out.
func (t *Table) write(transaction func(first []string) error) (err error) {
	// The next save of the journal makes this durable, and a crash before that undoes it whole.
	first := []string{"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "SET LOCAL synchronous_commit = off", "SET LOCAL enable_seqscan = off"}
	for _, clearing := range [][]string{nil, {t.Evict()}, {t.logSurplus(), t.Evict()}, {t.Evict()}} {
		if err = transaction(slices.Concat(first, clearing)); !conflicts(err) {
			break
		}
	}
	return server.Unfit(err)
}

func conflicts(err error) bool {
	return slices.Contains([]string{"23505", "23P01", "40001"}, engine.Code(err))
}

// Behind reports whether the copy is out of step, or has keys in its log.
func (t *Table) Behind(ctx context.Context, s *recipe.Session) (bool, error) {
	return recipe.Ask[bool](ctx, s, "SELECT NOT ("+t.Current()+")")
}

// fewEntries is a number of entries that can be replayed while the application waits.
const fewEntries = 500

// Join replays all but the last few entries of the log, and those under a lock.
func (t *Table) Join(ctx context.Context, s *recipe.Session, insist bool) (err error) {
	claim := []server.Claim{{Name: quoteName(t.Name)}}
	locking := &server.Locking{Claims: claim, Own: []string{t.log()}, Statements: t.EnterStep(insist)}
	for try := range 4 {
		// In step, only a writer or the holder of that lock can replay safely.
		var inStep, many bool
		err = s.Retry(ctx, func() error {
			return s.Conn.QueryRowContext(ctx, fmt.Sprintf("SELECT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = %s), EXISTS (SELECT FROM %s OFFSET %d)",
				class(t.log()), t.log(), fewEntries)).Scan(&inStep, &many)
		})
		if err == nil && inStep && (many || try > 0) {
			err, inStep = t.Server.Run(ctx, s, &server.Locking{Claims: claim, Own: locking.Own, Statements: []string{t.leaveStep()}}), false
		}
		if err != nil {
			return err
		}
		err = s.Retry(ctx, func() error {
			if !inStep {
				if err := s.Batches(ctx, fewEntries, func(size int64) (bool, error) { return t.replayBatch(ctx, s, size) }); err != nil {
					return err
				}
			}
			return t.Server.Attempt(ctx, s, locking)
		})
		if !conflicts(err) {
			break
		}
	}
	return server.Unfit(err)
}

// replayBatch replays up to size entries, and reports whether many may be left.
func (t *Table) replayBatch(ctx context.Context, s *recipe.Session, size int64) (more bool, err error) {
	var taken, last int64
	err = t.write(func(first []string) error {
		return s.Transaction(ctx, func() error {
			if err := s.Send(ctx, strings.Join(first, "; ")); err != nil {
				return err
			}
			return s.Conn.QueryRowContext(ctx, fmt.Sprintf(`SELECT cardinality(places), COALESCE((places[cardinality(places)]::text::point)[0], 0)::bigint
				FROM (SELECT ARRAY(SELECT ctid FROM %s WHERE ctid >= '(%d,0)' LIMIT %d) AS places OFFSET 0) AS batch WHERE %s(places) IS NOT NULL`,
				t.log(), t.page, size, quoteName(t.Own("replay")))).Scan(&taken, &last)
		})
	})
	if err != nil {
		return false, err
	}
	// New entries also go to pages that vacuum has freed, so a pass that began further on is not the last.
	more = taken == size || t.page > 0
	if t.page = last; taken < size {
		t.page = 0
	}
	return more, nil
}
