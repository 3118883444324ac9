package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

// sameSize is the share within which two tables count as equally large.
const sameSize = 0.02

// A choice is the outcome of comparing some keys.
//
// Size decides first, because it comes out the same in every run. A key that
// would lose on size wins only if it is surely faster in the server, by more
// than a tie and by more than it is larger.
type choice struct {
	best    *run
	onSpeed bool // best won on speed
	open    []rival
}

// A rival is a key whose timings are too noisy to tell whether it should win
// instead. It should if its speed over the best one's is above needs.
type rival struct {
	*run
	needs float64
}

// Undecided returns the keys that further timings could choose between: the
// best so far and its rivals. It returns none if timings would settle nothing.
func Undecided(server results.Server, runs []results.Run) (keys []string) {
	c := &Chapter{Server: server}
	for i := range runs {
		c.add(&runs[i])
	}
	chosen := c.choose(c.busiest())
	if len(chosen.open) == 0 || c.sizesMissing() || c.roughlyProjected(chosen.best) {
		return nil
	}
	for _, r := range chosen.open {
		keys = append(keys, r.Key)
	}
	return append(keys, chosen.best.Key)
}

func (c *Chapter) choose(candidates fleet) choice {
	ranked := c.rank(candidates)
	lead := func(later, earlier *run) float64 { // that the later one needs
		if larger := c.bytes(later) / c.bytes(earlier); larger > results.TieMargin {
			return larger
		}
		return results.TieMargin
	}
	best := 0
	for i := 1; i < len(ranked); i++ {
		if c.timedApart(ranked[i], ranked[best]) && surely(c.speed(ranked[i], ranked[best])) > lead(ranked[i], ranked[best]) {
			best = i
		}
	}
	outcome := choice{best: ranked[best], onSpeed: best > 0}
	for i, r := range ranked {
		needs := lead(r, outcome.best)
		if i < best {
			needs = 1 / lead(outcome.best, r)
		}
		if i != best && c.speed(r, outcome.best).High > needs {
			outcome.open = append(outcome.open, rival{r, needs})
		}
	}
	return outcome
}

// surely returns the low end of an interval twice as wide. A run compares
// several keys, and chance must not let one of them win.
func surely(r results.Ratio) float64 { return r.Low * r.Low / r.Value }

// rank sorts keys by size, and those of the same size by what else they give up.
func (c *Chapter) rank(candidates fleet) (ranked fleet) {
	rest := slices.Clone(candidates)
	slices.SortStableFunc(rest, func(a, b *run) int { return cmp.Compare(c.drawbacks(a.Key), c.drawbacks(b.Key)) })
	for len(rest) > 0 {
		smallest := math.Inf(1) // NaN if any size is missing, and then only the drawbacks count
		for _, r := range rest {
			smallest = min(smallest, c.bytes(r))
		}
		i := max(slices.IndexFunc(rest, func(r *run) bool { return c.bytes(r) <= smallest*(1+sameSize) }), 0)
		ranked = append(ranked, rest[i])
		rest = slices.Delete(rest, i, i+1)
	}
	return ranked
}

// drawbacks is least for the key that the table has today, since a change has a cost of its own.
func (c *Chapter) drawbacks(key string) int {
	if key == c.today() {
		return -1
	}
	order := []string{"snowflake", "uuidv7", "autoinc", "snowflake-lanes", "uuidv4", "uuidv7-text", "uuidv4-text"}
	if i := slices.Index(order, key); i >= 0 {
		return i
	}
	return len(order)
}

// today returns the kind of key of the user's table, or "".
func (c *Chapter) today() string {
	if c.Like == nil {
		return ""
	}
	return c.Like.Key
}

// projected reports whether every run has a projection.
func (c *Chapter) projected() bool {
	return !slices.ContainsFunc(c.Runs, func(r *run) bool { return r.Projected == nil })
}

// bytes returns the size by which a key is judged.
func (c *Chapter) bytes(r *run) float64 {
	if c.projected() && r.Projected != nil {
		return float64(r.Projected.TotalBytes)
	}
	return totalBytes(r)
}

// speed returns how many times faster r inserts than other. It counts only the
// time in the server, where that was measured.
func (c *Chapter) speed(r, other *run) results.Ratio {
	if inServer(r, other) {
		return other.ServerNs.OverInLooks(r.ServerNs, c.Looks)
	}
	return r.Rates.OverInLooks(other.Rates, c.Looks)
}

func inServer(r, other *run) bool { return len(r.ServerNs) > 0 && len(other.ServerNs) > 0 }

// timedApart reports whether speed tells of the engine, and not of the client.
// Older results have only the rate of both together.
func (c *Chapter) timedApart(r, other *run) bool { return inServer(r, other) || c.Engine == "sqlite" }

// compare says how one run differs from another in space and speed.
func (c *Chapter) compare(r, other *run) string {
	var parts []string
	switch ratio := c.bytes(r) / c.bytes(other); {
	case !report.Known(ratio):
	case math.Abs(ratio-1) <= sameSize:
		parts = append(parts, "takes the same space")
	default:
		parts = append(parts, "takes "+moreOrLess(ratio, "more", "less")+" space")
	}
	switch ratio := c.speed(r, other); {
	case ratio.Tie():
		parts = append(parts, "ties on speed")
	case ratio.Differs() && inServer(r, other):
		parts = append(parts, "spends "+moreOrLess(1/ratio.Value, "more", "less")+" time in the server")
	case ratio.Differs():
		parts = append(parts, "inserts "+moreOrLess(ratio.Value, "more", "fewer")+" rows a second")
	case report.Known(ratio.High):
		parts = append(parts, "has an inconclusive speed ("+interval(ratio)+")")
	}
	return strings.Join(parts, " and ")
}

func interval(r results.Ratio) string { return report.Times(r.Low) + " to " + report.Times(r.High) }

func moreOrLess(ratio float64, more, less string) string {
	if ratio > 1 {
		return report.Percent(ratio-1) + " " + more
	}
	return report.Percent(1-ratio) + " " + less
}
