package recipe

import (
	"context"
	"fmt"
	"math"
	"time"
)

// A Position says how far a step's batches have come.
type Position struct {
	// After is the recipe's own mark, such as the last key. It is nil at the
	// start. It is stored as JSON, so each string must be valid UTF-8.
	After []string `json:"after,omitempty"`
	// Done and Total are in the recipe's unit, such as rows or pages.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// A batch does up to size units of work from a position, in one transaction. It
// returns the next position, and whether any work may be left.
type batch func(from Position, size int64) (next Position, more bool, err error)

// Batches runs a batch repeatedly, from a position to the end. It sizes each to
// Options.BatchTime, retries one that meets a lock, and pauses while replicas lag.
// The first batch has firstSize units, and none has over 100 times that.
// Nothing is recorded in the journal.
func (s *Session) Batches(ctx context.Context, from Position, firstSize int64, run batch) error {
	return s.runBatches(ctx, from, firstSize, run, func(Position) error { return nil })
}

// ResumableBatches is like batches, but goes on where an interrupted run of the
// same step stopped. A step may call it once. Total is the estimate of all the work.
func (s *Session) ResumableBatches(ctx context.Context, total, firstSize int64, run batch) error {
	from := s.Journal.Position
	if from.Total == 0 {
		from.Total = total
	}
	return s.runBatches(ctx, from, firstSize, run, func(at Position) error {
		s.Journal.Position = at
		return s.Save(ctx)
	})
}

// checkEvery is how often batches record their position and ask for the replicas' lag.
const checkEvery = 500 * time.Millisecond

func (s *Session) runBatches(ctx context.Context, at Position, size int64, run batch, record func(Position) error) error {
	var checked time.Time
	pace := newPace(size, s.Options.BatchTime)
	for more := true; more; {
		if time.Since(checked) >= checkEvery {
			if err := record(at); err != nil {
				return err
			}
			if err := s.WaitForReplicas(ctx); err != nil {
				return err
			}
			checked = time.Now()
		}
		err := s.Retry(ctx, func() error {
			began := time.Now()
			next, left, err := run(at, pace.size)
			if err != nil {
				pace.size = max(pace.size/2, 1) // a smaller batch meets fewer locks
				return err
			}
			at, more = next, left
			pace.adapt(time.Since(began))
			return nil
		})
		if err != nil {
			return err
		}
		s.Event.Done, s.Event.Total = at.Done, max(at.Total, at.Done)
		s.Report(Advanced)
	}
	return nil
}

// A pace sizes batches so that each takes about a budget of time.
type pace struct {
	budget        time.Duration
	size, largest int64
	// quickest is the least time that any batch has taken.
	quickest time.Duration
	// distant says that a batch of one unit has taken most of the budget. That time
	// goes on the network or on the commit, which no smaller batch would save.
	distant bool
}

func newPace(size int64, budget time.Duration) *pace {
	// A run of batches with nothing to do must not lead to a huge one.
	return &pace{budget: budget, size: size, largest: 100 * size, quickest: math.MaxInt64}
}

// adapt picks the size that would have taken the budget. It grows by at most
// half, because one quick batch may have been luck.
func (p *pace) adapt(took time.Duration) {
	p.quickest = min(p.quickest, took)
	p.distant = p.distant || p.size == 1 && took > p.budget/2
	budget := p.budget
	if p.distant {
		budget = max(budget, 3*p.quickest) // so that most of the time goes on rows
	}
	fitting := int64(float64(p.size) * float64(budget) / float64(max(took, time.Microsecond)))
	p.size = max(1, min(fitting, p.size+p.size/2+1, p.largest))
}

// WaitForReplicas returns when no replica is further behind than Options.MaxLag.
func (s *Session) WaitForReplicas(ctx context.Context) error {
	return s.WaitFor(ctx, func() (string, error) {
		lag, err := s.Recipe.Lag(ctx, s)
		if err != nil {
			return "", fmt.Errorf("ask for the replicas' lag: %w", err)
		}
		if lag <= s.Options.MaxLag {
			return "", nil
		}
		return fmt.Sprintf("a replica that is %v behind", lag.Round(100*time.Millisecond)), nil
	})
}
