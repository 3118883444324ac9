package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/convert"
)

// costs prints how long the application's writes take while their keys are logged
// and while the copy is in step, over their time without a conversion.
func (b *bench) costs(ctx context.Context, s shape, out io.Writer) (err error) {
	drop, err := b.create(ctx, s)
	request := convert.Request{Table: s.tables[0].name, To: convert.BigInt, Not: []string{"*"}}
	defer func() { err = errors.Join(err, drop()) }()
	if err != nil {
		return err
	}
	var times [][2]time.Duration
	measure := func() {
		took, failure := b.timeWrites(ctx, s.tables[0], len(times))
		times, err = append(times, took), errors.Join(err, failure)
	}
	measure()
	_, failure := convert.Execute(ctx, b.db, request, convert.Options{NoSwap: true, Observe: func(e convert.Event) {
		if e.Kind == convert.Ended && strings.HasPrefix(e.Title, "Log the keys") {
			measure()
		}
	}})
	measure()
	_, aborted := convert.Abort(context.WithoutCancel(ctx), b.db, request, convert.Options{})
	if err := errors.Join(err, failure, aborted); err != nil {
		return err
	}
	for i, write := range []string{"one row", "a fiftieth of the rows"} {
		plain := times[0][i]
		fmt.Fprintf(out, "%s: an UPDATE of %s takes %v; %.2f times that while logged, and %.2f in step\n",
			s.name, write, plain.Round(time.Microsecond), float64(times[1][i])/float64(plain), float64(times[2][i])/float64(plain))
	}
	return nil
}

// timeWrites returns the median times of small and of large updates. Each turn takes rows of its own.
func (b *bench) timeWrites(ctx context.Context, t table, turn int) (medians [2]time.Duration, err error) {
	next := turn * t.rows / 3
	for i, kind := range []struct{ rows, times int }{{1, min(1001, t.rows/10)}, {t.rows / 50, 5}} {
		var times []time.Duration
		for range max(kind.times, 1) {
			began := time.Now()
			if _, err := b.db.ExecContext(ctx, b.bind("UPDATE "+t.name+" SET n = n + 1 WHERE id > ? AND id <= ?"), next, next+kind.rows); err != nil {
				return medians, err
			}
			times, next = append(times, time.Since(began)), next+kind.rows
		}
		slices.Sort(times)
		medians[i] = times[len(times)/2]
	}
	return medians, nil
}
