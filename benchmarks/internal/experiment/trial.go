package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/workload"
)

// A subject is one key with one number of writers, over all its repetitions.
type subject struct {
	Options
	server *probe.Server
	kind   workload.Kind
	meter  *meter
	run    results.Run
	steps  []stepSamples
	cpuNs  results.Samples // the client's, for each row
	took   time.Duration   // to make and fill the latest table
	timed  bool            // whether the rows that go in now count as progress
}

func newSubject(server *probe.Server, o Options, kind workload.Kind, writers int, m *meter) *subject {
	run := results.Run{
		Server: server.Info.Name, Engine: server.Info.Engine, Version: server.Info.Version, Key: kind.Name,
		Kept: o.Keep, Rows: o.Rows, Batch: o.Batch, Seed: o.Seed, Writers: writers, Replay: o.Replay,
		Evidence: results.NewEvidence(),
	}
	if kind.Type == probe.BigInt {
		run.Layout = kind.Layout.String()
	}
	if o.Reads {
		run.Reads = &results.Reads{}
	}
	if o.ChurnRounds > 0 {
		run.Churn = &results.Churn{Rounds: o.ChurnRounds}
	}
	return &subject{Options: o, server: server, kind: kind, meter: m, run: run}
}

// trial runs one repetition. Only the last has its storage measured.
func (s *subject) trial(ctx context.Context, last bool) error {
	keep := last && s.Keep
	timed := s.fill("")
	timed.keep = keep
	start := time.Now()
	err := s.withTable(ctx, timed, func(t probe.Table, load workload.Load) error {
		if err := s.grow(ctx, t, load, last); err != nil {
			return err
		}
		s.took = time.Since(start)
		if err := s.read(ctx, t, load); err != nil || keep {
			return err
		}
		return s.alter(ctx, t, load, last)
	})
	if err != nil || !keep || (s.ChurnRounds == 0 && !s.Rebuild) {
		return err
	}
	// A kept table stays as the inserts left it, so the rest runs on a twin.
	return s.withTable(ctx, s.fill("x"), func(t probe.Table, load workload.Load) error {
		if _, err := load.Insert(ctx, s.Rows); err != nil {
			return err
		}
		return s.alter(ctx, t, load, last)
	})
}

// retime times the inserts once more, beside any table that is kept.
func (s *subject) retime(ctx context.Context) error {
	start := time.Now()
	var failed error // withTable drops the table only after a success, and the run goes on after a failure here
	err := s.withTable(ctx, s.fill("a"), func(t probe.Table, load workload.Load) error {
		failed = s.grow(ctx, t, load, false)
		return nil
	})
	s.took = time.Since(start)
	if err = cmp.Or(ctx.Err(), failed, err); err != nil {
		return fmt.Errorf("%s: %w", s.run.Key, err)
	}
	return nil
}

// A fill is one table, and the way in which its rows arrive.
type fill struct {
	suffix string // of the table's name
	design probe.Design
	replay *results.Replay
	keep   bool
}

func (s *subject) fill(suffix string) fill {
	return fill{suffix: suffix, design: s.design(s.server, s.kind), replay: s.Replay}
}

// withTable runs f on an empty table with its writers connected. After an
// error the table is left for the server's Close.
func (s *subject) withTable(ctx context.Context, how fill, f func(probe.Table, workload.Load) error) error {
	name := s.kind.Identifier()
	if len(s.Writers) > 1 {
		name += fmt.Sprint("_", s.run.Writers)
	}
	t, err := s.server.Create(ctx, name+how.suffix, how.design)
	if err != nil {
		return err
	}
	load, err := workload.Open(ctx, s.server, t, workload.Plan{
		Kind: s.kind, Batch: s.Batch, Writers: s.run.Writers, Replay: how.replay, Seed: s.Seed, Leases: s.Leases,
		Inserted: func(rows int) {
			if s.timed {
				s.meter.add(s.kind.Name, rows)
			}
		},
	})
	if err != nil {
		return err
	}
	if err := errors.Join(f(t, load), load.Close()); err != nil || how.keep {
		return err
	}
	s.server.Discard(ctx, t)
	return nil
}

func (s *subject) read(ctx context.Context, t probe.Table, load workload.Load) error {
	if !s.Reads {
		return nil
	}
	s.meter.add(s.kind.Name+" reads", 0)
	if err := s.server.Settle(ctx, t); err != nil {
		return err
	}
	return load.Read(ctx, s.run.Reads, &s.run.Evidence)
}

// alter runs the experiments that change the table. Churn keeps the number of
// rows, so a rebuild after it is as large as one before.
func (s *subject) alter(ctx context.Context, t probe.Table, load workload.Load, last bool) error {
	if s.ChurnRounds > 0 {
		if err := s.churn(ctx, t, load, last); err != nil {
			return fmt.Errorf("churn: %w", err)
		}
	}
	if s.Rebuild && last {
		if err := s.rebuild(ctx, t); err != nil {
			return fmt.Errorf("rebuild: %w", err)
		}
	}
	return nil
}

func (s *subject) churn(ctx context.Context, t probe.Table, load workload.Load, last bool) error {
	s.meter.add(s.kind.Name+" churn", 0)
	churn := s.run.Churn
	scan := func(samples *results.Samples) error {
		if err := s.server.Settle(ctx, t); err != nil {
			return err
		}
		ms, err := load.Scan(ctx)
		*samples = append(*samples, ms)
		return err
	}
	if err := scan(&churn.ScanBeforeMs); err != nil {
		return err
	}
	churn.RowsReplaced = 0
	for round := range churn.Rounds {
		deleted, err := load.Delete(ctx, round)
		if err == nil {
			err = s.server.Settle(ctx, t)
		}
		if err == nil {
			_, err = load.Insert(ctx, deleted)
		}
		if err != nil {
			return err
		}
		churn.RowsReplaced += deleted
	}
	if err := scan(&churn.ScanAfterMs); err != nil || !last {
		return err
	}
	churn.Storage = s.storage(ctx, t, "churn")
	s.run.Note("No splits after churn: pages have merged and been reused, so leaf pages no longer tell them.")
	return nil
}

func (s *subject) rebuild(ctx context.Context, t probe.Table) error {
	s.meter.add(s.kind.Name+" rebuild", 0)
	built, err := s.server.Rebuild(ctx, t)
	if err != nil {
		return err
	}
	rebuilt := &results.Rebuilt{Storage: s.storage(ctx, built, "rebuilt")}
	s.run.Rebuilt = rebuilt
	if s.Like == nil {
		rebuilt.FurtherIndexBytesPerRow = perRow(rebuilt.Index("created_at").Bytes, s.Rows)
		s.run.Sources["further_index_bytes_per_row"] = "derived: the rebuilt index on created_at / rows"
	}
	s.run.Note("No splits for rebuilt indexes: they are built from sorted rows.")
	if built.Ref != t.Ref {
		return s.server.Drop(ctx, built)
	}
	return nil
}

// storage measures a changed table, and files its sources under the section's name.
func (s *subject) storage(ctx context.Context, t probe.Table, section string) results.Storage {
	e := results.NewEvidence()
	storage := s.server.Storage(ctx, t, &e)
	for _, note := range e.Notes {
		s.run.Note(note)
	}
	for figure, source := range e.Sources {
		if source != s.run.Sources[figure] {
			s.run.Sources[section+"."+figure] = source
		}
	}
	return storage
}

func perRow(total *int64, rows int) *float64 {
	if total == nil {
		return nil
	}
	return new(float64(*total) / float64(rows))
}
