// Package experiment decides what is measured when: it fills one table for each
// key, number of writers and repetition, and gathers the figures.
package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/like"
	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/projection"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/benchmarks/internal/workload"
)

// Options say what to measure on one server. They have been validated.
type Options struct {
	Shape                                 shape.Table
	Like                                  *like.Source // nil for the standard table
	Project                               int64        // the rows to project to, or 0
	Kinds                                 []workload.Kind
	Writers                               []int
	Replay                                *results.Replay
	Rows, Batch, Repeat, ChurnRounds      int
	Seed                                  uint64
	Reads, Rebuild, Lock, Intrusive, Keep bool
	Leases                                *workload.Leases
	// Settle is the most time for further repetitions, while Undecided returns keys.
	Settle    time.Duration
	Undecided func(results.Server, []results.Run) []string
	// Progress is told which share of the server's work is done, one call at a time.
	Progress func(task string, done float64)
}

// Run measures one server. With Keep, the tables of the last repetition are
// still there when it returns. The server's Keep then spares them from its Close.
func Run(ctx context.Context, server *probe.Server, o Options) ([]results.Run, error) {
	if o.Like != nil {
		if err := o.fitCopy(ctx, server); err != nil {
			return nil, err
		}
	}
	rows := o.Rows * o.Repeat
	if o.Project > 0 {
		rows += projection.NewPlan(o.Project, o.Rows).Rows
	}
	meter := &meter{report: o.Progress, total: rows * len(o.Kinds) * len(o.Writers)}
	var all []*subject
	for _, writers := range o.Writers {
		for _, kind := range o.Kinds {
			all = append(all, newSubject(server, o, kind, writers, meter))
		}
	}
	for repetition := range o.Repeat {
		for _, s := range rotate(all, repetition) {
			err := s.trial(ctx, repetition == o.Repeat-1)
			// A probe that was interrupted only leaves a note, so ask the context too.
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, fmt.Errorf("%s: %w", s.run.Key, err)
			}
		}
	}
	// The tables that are not timed come afterwards, so that they disturb no key's turn.
	for _, s := range all {
		var err error
		if o.Project > 0 {
			err = s.project(ctx)
		}
		if err == nil && o.Replay != nil && s.kind.SortsByTime() && s.run.Writers == slices.Max(o.Writers) {
			err = s.fillByRate(ctx)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, fmt.Errorf("%s: %w", s.run.Key, err)
		}
		if o.Like != nil {
			o.Like.AddScaled(&s.run)
		}
	}
	// The verdict goes by the sizes first, so only now is it known which timings matter.
	if err := o.settle(ctx, &server.Info, all); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		server.Info.Note("The further repetitions ended early: " + server.Source.Scrub(err.Error()))
	}
	if o.Lock {
		o.Progress("auto-increment lock", 1)
		if err := measureLock(ctx, server, o); err != nil {
			return nil, fmt.Errorf("auto-increment lock: %w", err)
		}
	}
	runs := make([]results.Run, len(all))
	for i, s := range all {
		runs[i] = s.result()
	}
	if o.Like != nil {
		addSavings(runs, o.Like.Key)
	}
	return runs, nil
}

// rotate starts each repetition one place further on, so that no key always
// runs first on a cold server or last on a busy one.
func rotate[T any](s []T, by int) []T {
	by %= len(s)
	return slices.Concat(s[by:], s[:by])
}

// A meter counts the rows that have gone in.
type meter struct {
	mu          sync.Mutex
	report      func(task string, done float64)
	done, total int
}

func (m *meter) add(task string, rows int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += rows
	if m.done > m.total {
		task += " again, to settle the verdict"
	}
	m.report(task, min(float64(m.done)/float64(m.total), 1))
}
