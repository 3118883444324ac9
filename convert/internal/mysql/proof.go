package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// passes is how often a table is compared and mended before the run gives up.
const passes = 8

// A drift says how a copy differed from its original.
type drift struct {
	// spans are the ranges of keys that have a missing or a different row.
	spans []span
	// surplus says that the copy has rows that the original lacks.
	surplus bool
	// merged says that two original rows have one row of the copy.
	merged bool
}

type span struct{ after, last mark }

func (d drift) none() bool { return len(d.spans) == 0 && !d.surplus && !d.merged }

func (t *member) comparison(where string) string {
	return fmt.Sprintf("SELECT COUNT(*), COALESCE(SUM(%s), 0), COALESCE(SUM(%s), 0) FROM %s WHERE %s", t.present(), t.sameRow(), t.pairs(), where)
}

// counts counts both tables whole, so that no row can lie outside the batches.
func (t *member) counts() string {
	return fmt.Sprintf("SELECT (SELECT COUNT(*) FROM %s), (SELECT COUNT(*) FROM %s)", quote(t.name), quote(t.copy))
}

func (f *family) comparisons() []string {
	var statements []string
	for _, t := range f.tables {
		statements = append(statements, t.comparison("<a batch of keys>"), t.counts())
	}
	return statements
}

// compare compares every row of a table with its copy, and locks none. It uses
// one snapshot, because a cascade could move a wrong row from one batch to another.
func (t *member) compare(ctx context.Context, s *recipe.Session) (drift drift, err error) {
	// The first read takes the metadata locks, so no later one waits or deadlocks.
	err = s.Retry(ctx, func() error {
		err := s.Send(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION READ ONLY", "SELECT 1 FROM "+t.pairs()+" LIMIT 1")
		if err != nil {
			_ = s.Send(ctx, "ROLLBACK")
		}
		return err
	})
	if err != nil {
		return drift, err
	}
	defer func() { err = errors.Join(err, s.Send(ctx, "ROLLBACK")) }()
	var compared, paired int64
	err = s.Batches(ctx, recipe.Position{Total: t.Table.Rows.Value}, 5*firstBatch, func(from recipe.Position, size int64) (recipe.Position, bool, error) {
		last, err := t.endOfBatch(ctx, s, from.After, size)
		if err != nil {
			return from, false, err
		}
		var rows, present, same int64
		if err := s.Conn.QueryRowContext(ctx, t.comparison(t.between("o", from.After, last))).Scan(&rows, &present, &same); err != nil {
			return from, false, err
		}
		compared, paired = compared+rows, paired+present
		if same < rows {
			drift.spans = append(drift.spans, span{from.After, last})
		}
		return advance(from, last, size), last != nil, nil
	})
	if err != nil {
		return drift, err
	}
	var whole, copied int64
	if err := s.Conn.QueryRowContext(ctx, t.counts()).Scan(&whole, &copied); err != nil {
		return drift, err
	}
	if compared != whole {
		return drift, fmt.Errorf("%s has %d rows, but its index %s leads to %d, so nothing was swapped: run CHECK TABLE on it", t.name, whole, t.key.Name, compared)
	}
	drift.surplus, drift.merged = copied > paired, copied < paired
	return drift, nil
}

// mend removes a copy's surplus rows, and copies the wrong ones again. Foreign key
// checks are off, so neither cascades.
func (t *member) mend(ctx context.Context, s *recipe.Session, drift drift) error {
	if drift.surplus {
		table := quote(t.copy)
		err := t.mendSpan(ctx, s, "n", t.copied(), t.surplus("n", ""), span{}, func(rows []mark) string {
			return "DELETE FROM " + table + " WHERE " + t.among(table, rows) + " AND " + t.surplus(table, t.shareLock())
		})
		if err != nil {
			return err
		}
	}
	for _, span := range drift.spans {
		err := t.mendSpan(ctx, s, "o", t.pairs(), t.wrong(), span, func(rows []mark) string {
			return t.insertSelect("REPLACE", t.among("o", rows))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *member) wrong() string { return "(" + t.sameRow() + ") IS NOT TRUE" }

// mendSpan finds the rows of a span that meet a condition, and runs fix on a few at a time.
func (t *member) mendSpan(ctx context.Context, s *recipe.Session, row, from, condition string, span span, fix func([]mark) string) error {
	return s.Batches(ctx, recipe.Position{After: span.after}, firstBatch, func(at recipe.Position, size int64) (recipe.Position, bool, error) {
		size = min(size, firstBatch)
		rows, err := t.marks(ctx, s, row, from, t.between(row, at.After, span.last)+" AND "+condition, 0, size)
		if len(rows) == 0 || err != nil {
			return at, false, err
		}
		return advance(at, rows[len(rows)-1], int64(len(rows))), int64(len(rows)) == size, s.Send(ctx, fix(rows))
	})
}

// mendAll mends each copy until it has been seen equal to its original.
func (f *family) mendAll(ctx context.Context, s *recipe.Session) error {
	for _, t := range f.tables {
		for pass := 1; ; pass++ {
			drift, err := t.compare(ctx, s)
			if err != nil {
				return err
			}
			if drift.none() {
				break
			}
			if pass == 2 || pass == passes {
				if err := t.findLastingCause(ctx, s); err != nil {
					return err
				}
			}
			if pass == passes {
				return fmt.Errorf("the copy of %s still differs after %d passes, so nothing was swapped: %s", t.name, passes, startAgain)
			}
			if err := t.mend(ctx, s, drift); err != nil {
				return err
			}
		}
	}
	return nil
}

// prove returns once each copy has been seen equal to its original while the
// triggers dropped no errors. Parents come first, as their cascades reach the rest.
func (f *family) prove(ctx context.Context, s *recipe.Session) error {
	for range passes {
		if equal, err := f.equal(ctx, s); equal || err != nil {
			return err
		}
		// No neighbour may rely on a copy that is wrong.
		if err := f.pointBack(ctx, s, f.names()); err != nil {
			return err
		}
		if err := s.Exec(ctx, allowDrift(f.flag)); err != nil {
			return err
		}
		if err := f.mendAll(ctx, s); err != nil {
			return err
		}
	}
	return errors.New("the copies keep drifting from their originals, so nothing was swapped: " + startAgain)
}

func (f *family) equal(ctx context.Context, s *recipe.Session) (bool, error) {
	if err := f.noteStates(ctx, s); err != nil {
		return false, err
	}
	if err := s.Exec(ctx, forbidDrift(f.flag)...); err != nil {
		return false, err
	}
	for _, t := range f.tables {
		if drift, err := t.compare(ctx, s); !drift.none() || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (f *family) names() []string {
	return mapTo(f.tables, func(t *member) string { return t.name })
}

// findLastingCause returns an error if some rows differ in a way that no mending helps.
func (t *member) findLastingCause(ctx context.Context, s *recipe.Session) error {
	p := &recipe.Plan{Scans: t.uuidScans()}
	for _, c := range t.computed() {
		p.Scans = append(p.Scans, recipe.Scan{
			Query: fmt.Sprintf("SELECT COALESCE(CAST(%s AS CHAR), 'NULL') FROM %s WHERE %s AND NOT (%s) LIMIT 3",
				field("o", c), t.pairs(), t.sameInputs(), identical("n", "o", c)),
			Problem: fmt.Sprintf("the generated column %s.%s would change, because its expression does not give in UTC the values that it holds",
				t.Table.Name, c.Name),
		})
	}
	if err := s.RunScans(ctx, p); err != nil || !p.Refused() {
		return err
	}
	return fmt.Errorf("%s: correct those rows and run this command again, or remove the copy with --abort", strings.Join(p.Obstacles, "; "))
}
