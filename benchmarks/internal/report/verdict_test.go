package report

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

func TestTheVerdictFollowsTheFigures(t *testing.T) {
	measured := func(key string, bytes int64, rates ...float64) run {
		return run{Key: key, Rows: 1, Writers: 1, Rates: rates, Storage: results.Storage{TotalBytes: &bytes}}
	}
	for name, c := range map[string]struct {
		runs []run
		want []string
	}{
		"a tie goes to the smaller": {
			[]run{measured("autoinc", 100, 95, 105), measured("uuidv7", 120, 95, 110), measured("snowflake", 100, 90, 100)},
			[]string{"choose snowflake.", "auto-increment it takes the same space and ties on speed", "no lease, takes 20% more space and ties", "fitted in the cache"},
		},
		"speed beats size": {
			[]run{measured("autoinc", 100, 199, 201), measured("snowflake", 100, 49, 51), measured("uuidv7", 150, 99, 101)},
			[]string{"choose uuidv7. Of the keys made in the application it inserted fastest", "50% more space and inserts 50% fewer rows"},
		},
		"lanes must earn their place": {
			[]run{measured("snowflake-lanes", 99, 99, 101), measured("snowflake", 100, 99, 101)},
			[]string{"choose snowflake."},
		},
		"lanes that do": {
			[]run{measured("snowflake", 150, 99, 101), measured("snowflake-lanes", 100, 99, 101)},
			[]string{"choose snowflake-lanes.", "no longer sort by time"},
		},
		"one timing decides nothing": {
			[]run{measured("uuidv4", 150, 1000), measured("uuidv7", 100, 1)},
			[]string{"choose uuidv7.", "Timings were taken once"},
		},
		"nothing to choose": {[]run{measured("autoinc", 1, 1)}, []string{"nothing to choose"}},
	} {
		file := &results.File{Servers: []results.Server{{CacheBytes: new(int64(1000))}}, Runs: c.runs}
		got := strings.Join(outline(file)[0].Verdict, " ")
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q lacks %q", name, got, want)
			}
		}
	}
}
