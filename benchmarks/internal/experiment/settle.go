package experiment

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

// mostLooks bounds how often a run judges its timings. The repetitions double
// from one look to the next, so three become at most 48.
const mostLooks = 5

// A contest repeats the timings of the closest keys until they settle the verdict.
//
// Whoever looks at noise often enough sees a difference. So the number of looks
// is fixed before the first, from the time alone, and every interval is widened
// for that number.
type contest struct {
	keys   []string
	rounds int           // the repetitions so far
	left   time.Duration // for further ones
	// took returns how long a key's last repetition took, and repeat adds one.
	took   func(key string) time.Duration
	repeat func(key string) error
	// undecided judges the timings, and returns the keys that are still in doubt.
	undecided func(looks int) []string
}

// looks returns how many looks there is time for, if only the two quickest keys go on.
func (c *contest) looks() int {
	if len(c.keys) < 2 || c.rounds < 2 {
		return 1
	}
	quickest := slices.SortedFunc(slices.Values(c.keys), func(a, b string) int { return cmp.Compare(c.took(a), c.took(b)) })
	most := c.rounds + int(c.left/max(c.roundTakes(quickest[:2]), 1))
	looks := 1
	for rounds := c.rounds; rounds < most && looks < mostLooks; rounds *= 2 {
		looks++
	}
	return looks
}

func (c *contest) roundTakes(keys []string) (sum time.Duration) {
	for _, key := range keys {
		sum += c.took(key)
	}
	return sum
}

// run starts no round that would overrun the time, going by the round before. A
// key that has dropped out stays out, since it has missed rounds.
func (c *contest) run() error {
	looks := c.looks()
	for look := 1; ; look++ {
		open := c.undecided(looks)
		c.keys = slices.DeleteFunc(c.keys, func(key string) bool { return !slices.Contains(open, key) })
		if len(c.keys) < 2 || look == looks {
			return nil
		}
		for next := 2 * c.rounds; c.rounds < next; c.rounds++ {
			if c.roundTakes(c.keys) > c.left {
				return nil
			}
			for _, key := range rotate(c.keys, c.rounds) {
				if err := c.repeat(key); err != nil {
					return err
				}
				c.left -= c.took(key)
			}
		}
	}
}

// settle runs a contest among the subjects with the most writers, by which the verdict goes.
func (o Options) settle(ctx context.Context, info *results.Server, all []*subject) error {
	busiest := map[string]*subject{}
	c := contest{rounds: o.Repeat, left: o.Settle}
	for _, s := range all {
		if s.run.Writers == slices.Max(o.Writers) {
			busiest[s.run.Key], c.keys = s, append(c.keys, s.run.Key)
		}
	}
	c.took = func(key string) time.Duration { return busiest[key].took }
	c.repeat = func(key string) error { return busiest[key].retime(ctx) }
	c.undecided = func(looks int) []string {
		info.Looks = looks
		var runs []results.Run
		for _, s := range all {
			runs = append(runs, s.run)
		}
		return o.Undecided(*info, runs)
	}
	return c.run()
}
