package benchmarks_test

import (
	"flag"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/keywright/keywright/benchmarks"
	"github.com/keywright/keywright/internal/tools/testdb"
)

var long = flag.Bool("long", false, "run the checks that take minutes: projections against real fills, and ten verdicts in a row")

func TestProjectionsAgreeWithRealFills(t *testing.T) {
	type check struct {
		table       realTable
		rows, times int
	}
	checks := []check{{realTables[0], 5000, 4}}
	if *long {
		checks = []check{{realTables[0], 20_000, 10}, {realTables[1], 20_000, 10}, {realTables[2], 20_000, 10}, {realTables[0], 20_000, 100}}
	}
	for _, e := range []testdb.Engine{testdb.MySQL, testdb.Postgres} {
		for _, c := range checks {
			t.Run(fmt.Sprintf("%s/%s/%dx", e.Name, c.table.name, c.times), func(t *testing.T) {
				checkProjection(t, e, c.table, c.rows, c.rows*c.times)
			})
		}
	}
}

// checkProjection projects from a table of some rows, and then lets it grow to the target.
func checkProjection(t *testing.T, e testdb.Engine, table realTable, rows, target int) {
	address := e.DSN(t)
	db := testdb.Connect(t, address)
	createNumbers(t, db)
	tolerances := map[string]float64{"autoinc": 0.05, "uuidv4": 0.10}
	for key := range tolerances {
		table.create(t, db, e, key)
		table.grow(t, db, e, key, 0, rows)
	}
	c := small(address, rows, "autoinc", "uuidv4")
	c.Like, c.Project, c.Batch = table.name+"_"+table.today, int64(target), 500
	for _, run := range measure(t, c).Runs {
		filled, p := table.grow(t, db, e, run.Key, rows, target), run.Projected
		off := float64(p.TotalBytes)/float64(filled) - 1
		const mib = 1 << 20
		t.Logf("%s: projected %.1f MiB (%.1f to %.1f), filled %.1f, off by %+.1f%%; a straight line is off by %+.1f%%", run.Key,
			float64(p.TotalBytes)/mib, float64(p.TotalBytesLow)/mib, float64(p.TotalBytesHigh)/mib, float64(filled)/mib,
			100*off, 100*(float64(*run.TotalBytes)*float64(target/rows)/float64(filled)-1))
		if tolerance := tolerances[run.Key]; *long && math.Abs(off) > tolerance || math.Abs(off) > 2*tolerance { // a short run has few pages
			t.Errorf("%s is off by %+.1f%%", run.Key, 100*off)
		}
		if filled < p.TotalBytesLow || filled > p.TotalBytesHigh {
			t.Errorf("%s: the real fill lies outside the range", run.Key)
		}
	}
}

func TestTheStandardTableIsProjectedToo(t *testing.T) {
	t.Parallel()
	c := small(testdb.SQLite.DSN(t), 600, "snowflake", "uuidv4")
	c.Project = 100_000_000
	runs := measure(t, c).Runs
	for _, run := range runs {
		p := run.Projected
		var sum int64
		for i, index := range p.Indexes {
			if sum += *index.Bytes; index.Name != run.Indexes[i].Name {
				t.Errorf("%s is projected as %s", run.Indexes[i].Name, index.Name)
			}
		}
		if perRow := p.TotalBytes / p.Rows; p.Rows != c.Project || sum != p.TotalBytes || perRow < 200 || perRow > 500 || p.SavesBytes != nil {
			t.Errorf("%s: got %+v", run.Key, p)
		}
	}
	if ordered, random := *runs[0].Projected.OutgrowsCacheAtRows, *runs[1].Projected.OutgrowsCacheAtRows; ordered < 5*random {
		t.Errorf("Snowflakes outgrow the cache at %d rows, and UUIDv4 at %d", ordered, random)
	}
}

func TestTenVerdictsInARowAgree(t *testing.T) {
	if !*long {
		t.Skip("it takes minutes; add -long")
	}
	for _, e := range testdb.All() {
		t.Run(e.Name, func(t *testing.T) {
			c := benchmarks.DefaultConfig()
			c.DSNs, c.Rows, c.Keys = []string{e.DSN(t)}, 5000, append(c.Keys, "uuidv7-text")
			tally, concluded := map[string]int{}, map[string]bool{}
			for range 10 {
				for _, c.Settle = range []time.Duration{0, 20 * time.Second} {
					v := measure(t, c).Servers[0].Verdict
					tally[fmt.Sprintf("(--settle %v: %s, conclusive %v)", c.Settle, v.Choose, v.Conclusive)]++
					if v.Conclusive {
						concluded[v.Choose] = true
					}
				}
			}
			if t.Log(tally); len(concluded) > 1 {
				t.Error("conclusive verdicts contradict each other")
			}
		})
	}
}
