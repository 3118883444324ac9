package pool

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// ErrFull means that no connection came free.
var ErrFull = errors.New("every connection of the pool is in use; commit sooner, raise SetMaxOpenConns, or give Keywright a small pool of its own")

const (
	// database/sql gives a freed connection to a random waiter. So while the
	// pool is full, the borrower multiplies its places in the queue.
	growEvery  = 10 * time.Millisecond
	growth     = 4
	mostPlaces = 4096 // shared among the borrowers that are waiting

	// starvedAfter is how long a full pool may last before the observer is told.
	starvedAfter = 250 * time.Millisecond
)

// waiting counts the borrowers that are in a queue, in the whole process.
var waiting atomic.Int64

type observerKey struct{}

// WithObserver returns a context under which [Borrow] calls observe(true) once it
// has waited long on a full pool, and observe(false) when that wait ends.
func WithObserver(ctx context.Context, observe func(starved bool)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

// takeFirst takes a connection ahead of the application's callers. Renewing a lease
// needs a connection, and every caller needs the lease. So a renewal that queued
// like any other caller could starve them all.
func takeFirst(ctx context.Context, db *sql.DB) (*sql.Conn, error) {
	if db.Stats().MaxOpenConnections == 0 {
		return db.Conn(ctx) // a pool without a limit has no queue
	}
	q := newQueue(ctx, db)
	defer q.leave()
	waiting.Add(1)
	defer waiting.Add(-1)
	q.growTo(1)

	observe, _ := ctx.Value(observerKey{}).(func(bool))
	starved := false
	start := time.Now()
	ticker := time.NewTicker(growEvery)
	defer ticker.Stop()
	for {
		select {
		case a := <-q.answers:
			if starved {
				observe(false)
			}
			if a.err != nil && ctx.Err() != nil && isFull(db) {
				return nil, fmt.Errorf("%w: %w", ErrFull, a.err)
			}
			return a.conn, a.err
		case <-ticker.C:
		}
		if !isFull(db) {
			continue // the server is slow to accept, and more requests would not help
		}
		q.growTo(min(q.places*growth, mostPlaces/int(waiting.Load())))
		if observe != nil && !starved && time.Since(start) >= starvedAfter {
			starved = true
			observe(true)
		}
	}
}

func isFull(db *sql.DB) bool {
	stats := db.Stats()
	return stats.InUse >= stats.MaxOpenConnections
}

// A queue is one borrower's places in the pool's queue. The first place that is
// served wins, and the others give back whatever they get.
type queue struct {
	db      *sql.DB
	ctx     context.Context
	leave   context.CancelFunc
	places  int
	first   sync.Once
	answers chan answer
}

type answer struct {
	conn *sql.Conn
	err  error
}

func newQueue(ctx context.Context, db *sql.DB) *queue {
	ctx, leave := context.WithCancel(ctx)
	return &queue{db: db, ctx: ctx, leave: leave, answers: make(chan answer, 1)}
}

func (q *queue) growTo(places int) {
	for ; q.places < places; q.places++ {
		go q.wait()
	}
}

func (q *queue) wait() {
	conn, err := q.db.Conn(q.ctx)
	won := false
	q.first.Do(func() {
		won = true
		q.answers <- answer{conn, err}
	})
	if !won && err == nil {
		_ = conn.Close()
	}
}
