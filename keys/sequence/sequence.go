package sequence

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/keywright/keywright/keys"
)

// A Sequence issues positive numbers from a named counter. No two Sequences on
// one counter issue the same number, and those of one Sequence rise. It is safe
// for concurrent use.
type Sequence struct {
	config  Config
	counter *counter
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex
	closed    bool
	stock     stock
	queue     []*waiter // oldest first
	refilling bool
	retryAt   time.Time // after a failure, when to fetch ahead again
	lastErr   error     // why the last reservation failed; nil if it did not
	rewound   error     // ErrRewound, once it was found; it never clears
	probing   bool      // Health wants to know whether the database is back
	counts    Stats
}

// A waiter is a call that the stock could not serve.
type waiter struct {
	numbers []int64
	counted bool // in the reservation that is under way
	done    chan error
}

var _ keys.Generator[int64] = (*Sequence)(nil)

// New opens the named counter, and creates it on first use. With a Block above
// 1 it reserves the first block. The context bounds only this call.
func New(ctx context.Context, db *sql.DB, config Config) (*Sequence, error) {
	config, err := config.resolve()
	if err != nil {
		return nil, err
	}
	c, err := openCounter(ctx, db, config)
	if err != nil {
		return nil, err
	}
	s := &Sequence{config: config, counter: c, stock: stock{stride: config.Stride}}
	if config.Block > 1 {
		first, err := c.reserve(ctx, config.Block)
		if err != nil && ctx.Err() != nil {
			return nil, failed("reserve the first block", ctx.Err())
		}
		if err != nil {
			return nil, err
		}
		s.addToStock(first)
	}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	if config.FailoverGap == 0 && c.engine.HasIncarnations() {
		s.running.Go(s.tend)
	}
	return s, nil
}

// Next returns a new number. If none is in memory it waits for the database,
// for at most MaxWait and its context.
func (s *Sequence) Next(ctx context.Context) (int64, error) {
	var one [1]int64
	err := s.Fill(ctx, one[:])
	return one[0], err
}

// Fill sets dst to rising numbers. However long dst is, it needs at most one
// reservation of its own.
func (s *Sequence) Fill(ctx context.Context, dst []int64) error {
	w, err := s.takeOrQueue(ctx, dst)
	if w == nil {
		return err
	}
	if err := s.wait(ctx, w); err != nil {
		return err
	}
	copy(dst, w.numbers)
	return nil
}

func (s *Sequence) takeOrQueue(ctx context.Context, dst []int64) (w *waiter, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, keys.ErrClosed
	}
	if s.rewound != nil {
		return nil, s.rewound
	}
	if !s.stock.take(dst) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		w = &waiter{numbers: make([]int64, len(dst)), done: make(chan error, 1)}
		s.queue = append(s.queue, w)
		s.counts.Waits++
	}
	s.startRefill()
	return w, nil
}

// wait keeps to its bounds even where the driver does not: SQLite's busy
// timeout ignores the context.
func (s *Sequence) wait(ctx context.Context, w *waiter) (err error) {
	select {
	case err := <-w.done:
		return err
	case <-s.life.Done():
		err = keys.ErrClosed
	case <-ctx.Done():
		err = fmt.Errorf("%w: the sequence %.64q: %w", keys.ErrUnavailable, s.config.Name, ctx.Err())
	case <-time.After(s.config.MaxWait):
		err = s.counter.tooSlow()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.queue, w)
	if i < 0 {
		return <-w.done // answered at the last moment
	}
	s.queue = slices.Delete(s.queue, i, i+1)
	return err
}

// Close stops issuing, and returns when no reservation is under way. Numbers
// left in memory are skipped. It leaves the pool open, and may be called twice.
func (s *Sequence) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.end()
	s.running.Wait()
	return nil
}
