package sequences_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/migrations"
)

func TestTicketsOnAPoolOfOne(t *testing.T) {
	testdb.Each(t, engines(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		db.SetMaxOpenConns(1)

		a, b := open(t, db, sequence.Config{Name: "t"}), open(t, db, sequence.Config{Name: "t"})
		batch := make([]int64, 3)
		first := slices.Concat(take(t, a, 1), take(t, b, 1))
		check(t, a.Fill(t.Context(), batch))
		check(t, a.Fill(t.Context(), nil))
		wantNumbers(t, slices.Concat(first, batch, take(t, b, 1)), upTo(6)...)

		// Above raises a counter, and never lowers it.
		wantNumbers(t, take(t, open(t, db, sequence.Config{Name: "t", Above: 500}), 1), 501)
		wantNumbers(t, take(t, open(t, db, sequence.Config{Name: "t", Above: 3}), 1), 502)

		for offset, want := range [][]int64{{12, 15, 18}, {13, 16, 19}, {11, 14, 17}} {
			config := sequence.Config{Name: fmt.Sprint("shard", offset), Block: 2, Stride: 3, Offset: int64(offset), Above: 10}
			wantNumbers(t, take(t, open(t, db, config), 3), want...)
		}
		for _, changed := range []sequence.Config{{Name: "shard1", Stride: 3, Above: 99}, {Name: "shard1", Stride: 4, Offset: 1}} {
			_, err := sequence.New(t.Context(), db, changed)
			wantError(t, err, sequence.ErrMismatch)
		}
		for _, name := range oddNames {
			wantNumbers(t, take(t, open(t, db, sequence.Config{Name: name}), 1), 1)
		}

		check(t, a.Close())
		_, err := a.Next(t.Context())
		wantError(t, err, keys.ErrClosed)
	})
}

func TestItNeverWraps(t *testing.T) {
	testdb.Each(t, engines(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		for _, block := range []int64{1, 2, 100} {
			s := open(t, db, sequence.Config{Name: fmt.Sprint(block), Block: block, Above: math.MaxInt64 - 3})
			wantError(t, s.Fill(t.Context(), make([]int64, 4)), sequence.ErrExhausted)
			wantNumbers(t, take(t, s, 3), math.MaxInt64-2, math.MaxInt64-1, math.MaxInt64)
			_, err := s.Next(t.Context())
			wantError(t, err, sequence.ErrExhausted)
		}
	})
}

func TestARewoundCounterIsRefused(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		s := open(t, db, sequence.Config{Name: "t"})
		take(t, s, 3)
		for _, damage := range []string{"UPDATE keywright_sequences SET reserved = 1", "DELETE FROM keywright_sequences"} {
			exec(t, db, damage)
			_, err := s.Next(t.Context())
			wantError(t, err, sequence.ErrRewound)
		}
	})
}

func TestRacingSequencesShareACounter(t *testing.T) {
	testdb.Each(t, engines(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		wantDistinct(t, race(t, 8, func(i int) ([]int64, error) {
			s, err := sequence.New(t.Context(), db, sequence.Config{Name: "new", Block: int64(1 + 3*i), MaxWait: time.Minute})
			if err != nil {
				return nil, err
			}
			defer s.Close()
			numbers := make([]int64, 30)
			for batch := range slices.Chunk(numbers, 2+i) {
				if err := s.Fill(t.Context(), batch); err != nil {
					return nil, err
				}
			}
			if !slices.IsSorted(numbers) {
				return nil, fmt.Errorf("the numbers do not rise: %v", numbers)
			}
			return numbers, nil
		}))

		// Callers that wait together waste no number, with or without blocks.
		tickets := open(t, db, sequence.Config{Name: "tickets"})
		blocks := open(t, db, sequence.Config{Name: "blocks", Block: 7})
		for _, s := range []*sequence.Sequence{tickets, blocks} {
			wantNumbers(t, race(t, 100, func(int) ([]int64, error) {
				numbers := make([]int64, 2)
				return numbers, s.Fill(t.Context(), numbers)
			}), upTo(200)...)
		}
	})
}

func TestTheNextBlockComesEarlyAndOutlastsAnOutage(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		db.SetMaxOpenConns(1)
		s := open(t, db, sequence.Config{Name: "t", Block: 10})
		take(t, s, 5)
		eventually(t, "the second block", func() bool {
			var reserved int
			check(t, db.QueryRowContext(t.Context(), "SELECT reserved FROM keywright_sequences").Scan(&reserved))
			return reserved == 20
		})
		exec(t, db, "ALTER TABLE keywright_sequences RENAME TO away")
		wantNumbers(t, take(t, s, 15), upTo(20)[5:]...)
		_, err := s.Next(t.Context())
		wantError(t, err, keys.ErrUnavailable)
		exec(t, db, "ALTER TABLE away RENAME TO keywright_sequences")
		wantNumbers(t, take(t, s, 1), 21)
	})
}

// SQLite yields a RETURNING row before it commits, and a reader can stop the commit.
func TestANumberWhoseCommitFailsIsNotIssued(t *testing.T) {
	db := migrated(t, testdb.SQLite.With("impatient", "_pragma=busy_timeout(1)").DSN(t))
	s := open(t, db, sequence.Config{Name: "t", MaxWait: 300 * time.Millisecond})
	reader, err := db.BeginTx(t.Context(), nil)
	check(t, err)
	defer func() { _ = reader.Rollback() }()
	check(t, reader.QueryRowContext(t.Context(), "SELECT reserved FROM keywright_sequences").Scan(new(int)))
	_, err = s.Next(t.Context())
	wantError(t, err, keys.ErrUnavailable)
}

func TestWaitsEnd(t *testing.T) {
	db := migrated(t, testdb.SQLite.DSN(t))
	db.SetMaxOpenConns(1)
	s := open(t, db, sequence.Config{Name: "t", MaxWait: time.Hour})
	held, err := db.Conn(t.Context())
	check(t, err)
	defer held.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = s.Next(ctx)
	wantError(t, err, context.DeadlineExceeded)

	time.AfterFunc(10*time.Millisecond, func() { _ = s.Close() })
	_, err = s.Next(t.Context())
	wantError(t, err, keys.ErrClosed)
}

func TestBadSettingsNameTheRemedy(t *testing.T) {
	db := testdb.SQLite.Open(t)
	for want, config := range map[string]sequence.Config{
		"has 0 bytes":   {},
		"has 256 bytes": {Name: strings.Repeat("é", 128)},
		"negative":      {Name: "t", Block: -1},
		"from 0 to 1":   {Name: "t", Stride: 2, Offset: 2},
		"from 0 to 0":   {Name: "t", Offset: 1},
		"below 2^31":    {Name: "t", Block: math.MaxInt64, Stride: 2},
		"migrations.Up": {Name: "t"},
	} {
		if _, err := sequence.New(t.Context(), db, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", config, err, want)
		}
	}
	if _, err := sequence.NewGapless(t.Context(), db); err == nil || !strings.Contains(err.Error(), "migrations.Up") {
		t.Errorf("without tables: got %v", err)
	}
}

func TestGoingDownForgetsNoCounter(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		for table, use := range map[string]func(){
			"keywright_sequences": func() { take(t, open(t, db, sequence.Config{Name: "t"}), 1) },
			"keywright_series":    func() { nextOf(t, db, "s") },
			"keywright_requests":  func() { keyOf(t, idempotent(t, db, "r", time.Hour), "k") },
		} {
			use()
			wantError(t, migrations.Down(t.Context(), db), migrations.ErrInUse)
			exec(t, db, "DELETE FROM "+table)
		}
		check(t, migrations.Down(t.Context(), db))
	})
}
