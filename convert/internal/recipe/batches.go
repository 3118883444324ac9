package recipe

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A Mark is a place in a table, in the recipe's own terms, such as a key or a page.
// It is stored as JSON, so each string must be valid UTF-8.
type Mark = []string

// A Range is the rows after one mark, up to and including another. A nil mark is
// the start or the end of the table.
type Range struct{ After, Last Mark }

// A Position says how far a walk has come.
type Position struct {
	// Of names the walk. Another one starts from the beginning.
	Of    string `json:"of,omitempty"`
	After Mark   `json:"after,omitempty"`
	// Done and Total are in the recipe's unit, such as rows or pages.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// A Walk is work on a whole table, range by range.
type Walk struct {
	Name string
	// Total estimates the table's units, and First is the size of the first range.
	// None has over 100 times that.
	Total, First int64
	// From and To are the shares of its step that are done before and after the walk. To is 1 by default.
	From, To float64
	// Next returns the end of a range of about size units.
	Next func(ctx context.Context, s *Session, after Mark, size int64) (Mark, error)
	// Work must be safe to repeat, also for ranges that overlap an earlier run's.
	Work func(ctx context.Context, s *Session, r Range) error
}

// A walker hands a walk's ranges to the workers.
type walker struct {
	Walk
	mu sync.Mutex
	// after is where the next range starts, unless the last one is out.
	after Mark
	ended bool
	// out has the ranges from the first that is not done, in order.
	out []*batch
	// at is the position before that range.
	at Position
}

type batch struct {
	Range
	size int64
	done bool
}

// Walk does a walk on all workers. It goes on where an interrupted run stopped.
func (s *Session) Walk(ctx context.Context, walk Walk) error {
	walk.To = cmp.Or(walk.To, 1)
	w := &walker{Walk: walk, at: Position{Of: walk.Name, Total: max(walk.Total, 1)}}
	if s.Journal.Position.Of == walk.Name {
		w.at = s.Journal.Position
	}
	w.after = w.at.After
	// A small table is not worth another connection.
	workers := min(int64(s.Options.Workers), 1+w.Total/(10*w.First))
	return s.Each(ctx, slices.Repeat([]Job{w.work}, int(workers)))
}

func (w *walker) work(ctx context.Context, s *Session) error {
	for pace := newPace(w.First, s.Options.BatchTime); ; {
		if err := s.Throttle(ctx); err != nil {
			return err
		}
		b, err := w.take(ctx, s, pace.size)
		if b == nil || err != nil {
			return err
		}
		var took time.Duration
		err = s.Retry(ctx, func() error {
			began := time.Now()
			defer func() { took = time.Since(began) }()
			return w.Work(ctx, s, b.Range)
		})
		if err != nil {
			return err
		}
		pace.adapt(took)
		if err := errors.Join(w.finish(ctx, s, b), s.rest(ctx, took)); err != nil {
			return err
		}
	}
}

// take returns the next range, or nil if all are out.
func (w *walker) take(ctx context.Context, s *Session, size int64) (*batch, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return nil, nil
	}
	b := &batch{Range: Range{After: w.after}, size: size}
	err := s.Retry(ctx, func() (err error) {
		b.Last, err = w.Next(ctx, s, w.after, size)
		return err
	})
	w.after, w.ended, w.out = b.Last, b.Last == nil, append(w.out, b)
	return b, err
}

// finish moves the position past each range before which all is done.
func (w *walker) finish(ctx context.Context, s *Session, b *batch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for b.done = true; len(w.out) > 0 && w.out[0].done; w.out = w.out[1:] {
		if first := w.out[0]; first.Last != nil {
			w.at.After, w.at.Done = first.Last, w.at.Done+first.size
		}
	}
	share := min(1, float64(w.at.Done)/float64(w.at.Total))
	if w.ended && len(w.out) == 0 {
		share = 1
	}
	return s.advance(ctx, w.From+share*(w.To-w.From), &w.at)
}

// Batches runs a batch again and again on this connection, while it says that work
// may be left. It sizes each as a walk does, and halves one that meets a lock.
func (s *Session) Batches(ctx context.Context, first int64, run func(size int64) (more bool, err error)) error {
	pace := newPace(first, s.Options.BatchTime)
	for more := true; more; {
		if err := s.Throttle(ctx); err != nil {
			return err
		}
		var took time.Duration
		err := s.Retry(ctx, func() (err error) {
			began := time.Now()
			if more, err = run(pace.size); err != nil {
				pace.size = max(pace.size/8, 1) // a smaller batch meets fewer locks
			}
			took = time.Since(began)
			return err
		})
		if err != nil || !more {
			return err
		}
		pace.adapt(took)
		if err := s.rest(ctx, took); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) rest(ctx context.Context, worked time.Duration) error {
	return Sleep(ctx, time.Duration(s.Options.Rest*float64(worked)))
}

// checkEvery is how often a run asks whether to pause, and records its progress.
const checkEvery = 500 * time.Millisecond

// Throttle returns when no replica is further behind than Options.MaxLag, and
// Options.ThrottleQuery asks for no pause. The other workers wait with this one.
func (s *Session) Throttle(ctx context.Context) error {
	s.throttling.Lock()
	defer s.throttling.Unlock()
	if s.Online == nil || time.Since(s.throttled) < checkEvery {
		return nil
	}
	defer func() { s.throttled = time.Now() }()
	return s.WaitFor(ctx, func() (string, error) {
		lag, err := s.Online.Lag(ctx, s)
		if err != nil {
			return "", fmt.Errorf("ask for the replicas' lag: %w", err)
		}
		if lag > s.Options.MaxLag {
			return fmt.Sprintf("a replica that is %v behind", lag.Round(100*time.Millisecond)), nil
		}
		return s.AskThrottleQuery(ctx)
	})
}

// AskThrottleQuery returns a reason to wait, if Options.ThrottleQuery gives one. No
// row and NULL count as 0. The query runs without the settings of the run's connections.
func (s *Session) AskThrottleQuery(ctx context.Context) (reason string, err error) {
	if s.Options.ThrottleQuery == "" {
		return "", nil
	}
	var answer sql.NullFloat64
	err = s.Pool.QueryRowContext(ctx, s.Options.ThrottleQuery).Scan(&answer)
	switch {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return "", fmt.Errorf("--throttle-query must return one number: %w", err)
	case answer.Float64 > 0:
		return fmt.Sprintf("--throttle-query, which returns %v", answer.Float64), nil
	}
	return "", nil
}
