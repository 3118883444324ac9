package sequence

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/failover"
)

var tickets = Config{Block: 1, Stride: 1}

func at(d time.Duration, reserved int64) reading { return reading{reserved, d.Microseconds()} }

func TestWhereACounterResumes(t *testing.T) {
	fresh := note{}.updated(at(0, 0), tickets)
	busy := fresh.updated(at(time.Minute, 600_000), tickets) // 10,000 a second
	restarted := fresh.skipped(at(5*time.Second, 0), tickets)
	for name, c := range map[string]struct {
		note   note
		found  reading
		config Config
		want   int64
	}{
		"a restart":              {fresh, at(5*time.Second, 7), tickets, 1_050_000},
		"another, 2 s later":     {restarted, at(7*time.Second, 1_050_000), tickets, 1_070_000},
		"a backup of a day ago":  {fresh, at(24*time.Hour, 7), tickets, 865_000_000},
		"a busy counter":         {busy, at(time.Minute, 600_000), tickets, 600_000 + 100*40_000},
		"large blocks":           {fresh, at(0, 0), Config{Block: 1000, Stride: 1}, 10_000_000},
		"a stride":               {note{}, at(0, 0), Config{Block: 1, Stride: 3}, 3_000_000},
		"a lost raise to Above":  {fresh, at(0, 0), Config{Block: 1, Stride: 1, Above: 5e9}, 5e9 + 1_000_000},
		"a clock that is behind": {fresh, at(-time.Hour, 7), tickets, 1_000_000},
		"a fixed gap":            {fresh, at(time.Hour, 7), Config{Block: 1, Stride: 2, FailoverGap: 10}, 27},
		"no gap":                 {fresh, at(time.Hour, 7), Config{Block: 1, Stride: 1, FailoverGap: -1}, 7},
		"the last numbers":       {fresh, at(time.Hour, math.MaxInt64-5), tickets, math.MaxInt64},
	} {
		if got := c.note.skipped(c.found, c.config).reserved; got != c.want {
			t.Errorf("%s: it resumes at %d, want %d", name, got, c.want)
		}
	}
}

func TestARaiseIsNoUse(t *testing.T) {
	fresh, raised := note{}.updated(at(0, 0), tickets), Config{Block: 1, Stride: 1, Above: 1e15}
	if n := fresh.updated(at(0, 0), raised).updated(at(time.Minute, 1e15), tickets); n.pace != leastPace {
		t.Errorf("after a raise to Above, the pace is %d", n.pace)
	}
	if n := fresh.updated(at(time.Minute, 1e15), tickets); n.pace != mostPace {
		t.Errorf("after a raise by hand, the pace is %d", n.pace)
	}
}

func TestACounterWithoutANote(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		changedAt      time.Time
		reserved, want int64
	}{
		"the server never changed":     {time.Time{}, 0, 0},
		"it changed last week":         {now.AddDate(0, 0, -7), 0, 0},
		"it changed just now":          {now, 0, 37_000_000},
		"an old build has used it too": {now.AddDate(0, 0, -7), 5, 37_000_005},
	} {
		s := failover.Status{Record: failover.Record{CreatedAt: now.AddDate(-1, 0, 0), ChangedAt: c.changedAt}, Current: engine.Incarnation{Now: now}}
		if got := tickets.nextNote(nil, s, reading{c.reserved, now.UnixMicro()}).resumed; got != c.want {
			t.Errorf("%s: it starts after %d, want %d", name, got, c.want)
		}
	}
}

// Each change of server goes back to any earlier state of the surviving history:
// a restart, a replica's, or a backup, also one that was restored before.
func TestNoChainOfChangesRepeatsANumber(t *testing.T) {
	type state struct {
		note     note
		reserved int64
	}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		states := []state{{note: note{}.updated(at(0, 0), tickets)}}
		var now time.Duration
		var highest int64
		for range 100 {
			s, step := states[len(states)-1], time.Duration(1+random.IntN(40_000))*time.Millisecond
			now += step
			if random.IntN(3) > 0 {
				s.reserved += random.Int64N(numbersIn(step, leastPace/margin) + 1)
				if r := at(now, s.reserved); s.note.isDue(r, tickets) {
					s.note = s.note.updated(r, tickets)
				}
			} else {
				states = states[:len(states)-min(random.IntN(4)*random.IntN(4), len(states)-1)]
				s = states[len(states)-1]
				s.note = s.note.skipped(at(now, s.reserved), tickets)
				if s.reserved = s.note.reserved; s.reserved < highest {
					t.Fatalf("seed %d: it resumes at %d, and had reached %d", seed, s.reserved, highest)
				}
			}
			highest, states = s.reserved, append(states, s)
		}
	}
}
