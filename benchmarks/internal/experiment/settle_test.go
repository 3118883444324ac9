package experiment

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/report"
	"github.com/keywright/keywright/benchmarks/internal/results"
)

// simulate runs a contest between a small key and a larger one that is truly so
// many times faster. Each timing takes a second, and is off by about 12%.
func simulate(t *testing.T, random *rand.Rand, faster float64, limit time.Duration) (conclusive bool, spent time.Duration) {
	runs := []results.Run{
		{Key: "snowflake", Storage: results.Storage{TotalBytes: new(int64(100))}},
		{Key: "uuidv7", Storage: results.Storage{TotalBytes: new(int64(110))}},
	}
	server := results.Server{Engine: "sqlite"}
	c := contest{keys: []string{"snowflake", "uuidv7"}, rounds: 3, left: limit, took: func(string) time.Duration { return time.Second }}
	c.repeat = func(key string) error {
		run, rate := &runs[0], 1.0
		if key == "uuidv7" {
			run, rate = &runs[1], faster
		}
		run.Rates = append(run.Rates, rate*math.Exp(0.12*random.NormFloat64()))
		return nil
	}
	c.undecided = func(looks int) []string {
		server.Looks = looks
		return report.Undecided(server, runs)
	}
	for range c.rounds {
		_, _ = c.repeat("snowflake"), c.repeat("uuidv7")
	}
	if err := c.run(); err != nil {
		t.Fatal(err)
	}
	return report.Undecided(server, runs) == nil, time.Duration(len(runs[0].Rates)+len(runs[1].Rates)-6) * time.Second
}

func TestRepeatingSettlesMoreVerdictsAndNoMoreFalseOnes(t *testing.T) {
	const trials = 4000
	random := rand.New(rand.NewPCG(1, 2))
	share := func(faster float64, limit time.Duration) float64 {
		n := 0.0
		for range trials {
			conclusive, spent := simulate(t, random, faster, limit)
			if spent > limit {
				t.Fatalf("it spent %v of %v", spent, limit)
			}
			if conclusive {
				n++
			}
		}
		t.Logf("%.2f times as fast, with %v to settle: %.1f%% conclusive", faster, limit, 100*n/trials)
		return n / trials
	}
	if once, settled := share(1, 0), share(1, 2*time.Minute); once > 0.5 || settled < 0.99 {
		t.Errorf("of equally fast keys, %.2f are settled at once and %.2f in the end", once, settled)
	}
	// Exactly at the margin, any conclusion is a false one.
	for _, limit := range []time.Duration{0, 15 * time.Second, 2 * time.Minute} {
		if wrong := share(results.TieMargin, limit); wrong > 0.07 {
			t.Errorf("with %v to settle, %.3f of the verdicts are false", limit, wrong)
		}
	}
}
