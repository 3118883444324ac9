package workload

import (
	"testing"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/sqltypes"
)

func TestFleetReplaysInOrderOfArrival(t *testing.T) {
	const rows = 20_000
	for name, c := range map[string]struct {
		writers    int
		replay     results.Replay
		disordered bool
	}{
		"in step":           {1, results.Replay{RowsPerSec: 10_000}, false},
		"at the top rate":   {1, results.Replay{RowsPerSec: 1_000_000}, false},
		"with skew alone":   {16, results.Replay{RowsPerSec: 10_000, SkewMs: 5}, true},
		"with delay alone":  {1, results.Replay{RowsPerSec: 10_000, DelayMs: 1}, true},
		"with all of them":  {1024, results.Replay{RowsPerSec: 10_000, SkewMs: 1, DelayMs: 1}, true},
		"slower than delay": {16, results.Replay{RowsPerSec: 1, SkewMs: 1, DelayMs: 1}, false},
	} {
		t.Run(name, func(t *testing.T) {
			plan := Plan{Writers: c.writers, Replay: &c.replay, Seed: 1}
			f, snowflakes, uuids := newFleet(plan), newFleet(plan), newFleet(plan)
			seen := map[sqltypes.Snowflake]bool{}
			var last arrival
			var lastID sqltypes.Snowflake
			overtaken := 0
			for range rows {
				a := f.next()
				id, err := snowflakes.snowflake()
				uuid, _ := uuidv7[sqltypes.UUID](uuids)
				made, ok := uuid.Time()
				if err != nil || seen[id] || a.at < last.at || len(f.onWay) > 100 {
					t.Fatalf("%d (%v) arrived at %v after %v, with %d on their way", id, err, a.at, last.at, len(f.onWay))
				}
				if !ok || uuid[6]>>4 != 7 || !made.Truncate(time.Millisecond).Equal(f.layout.Decode(id).Time) {
					t.Fatalf("the same row has the keys %v and %v", uuid, f.layout.Decode(id))
				}
				if id < lastID {
					overtaken++
				}
				seen[id], last, lastID = true, a, id
			}
			if c.disordered && overtaken < rows/10 || !c.disordered && overtaken > 0 {
				t.Errorf("%d of %d keys were below the one before", overtaken, rows)
			}
			if rate := rows / last.at.Seconds() / float64(c.replay.RowsPerSec); rate < 0.99 || rate > 1.01 {
				t.Errorf("rows arrived at %.3f times the rate", rate)
			}
		})
	}
}
