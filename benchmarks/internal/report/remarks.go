package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/tools/report"
)

// The remarks follow the verdict's choice. Each is empty where it has nothing to say.

const (
	lostFill  = 0.10 // a drop in fill that is worth a sentence
	longStall = 500  // ms, of the bulk insert's 1,000
)

// outlook sums up the projection.
func (c *Chapter) outlook(best *run) string {
	p := best.Projected
	if p == nil {
		return ""
	}
	sentence := fmt.Sprintf("Projected to %s rows, the table takes %s with %s (%s to %s)", report.Count(float64(p.Rows)),
		report.Size(float64(p.TotalBytes)), best.Key, report.Size(float64(p.TotalBytesLow)), report.Size(float64(p.TotalBytesHigh)))
	if p.SavesBytes != nil && *p.SavesBytes > 0 {
		sentence += fmt.Sprintf(", which saves %s against today's %s", report.Size(float64(*p.SavesBytes)), c.today())
	}
	var outgrow []string
	for _, r := range c.busiest() {
		if r.Projected != nil && report.Value(r.Projected.OutgrowsCacheAtRows) < float64(p.Rows) {
			outgrow = append(outgrow, fmt.Sprintf("about %s rows with %s", roundRows(*r.Projected.OutgrowsCacheAtRows), r.Key))
		}
	}
	if len(outgrow) > 0 {
		sentence += ". The pages that inserts touch outgrow this server's cache at " + strings.Join(outgrow, ", and at ")
	}
	return sentence + "."
}

// disorder says what several writers did to the time-ordered keys.
func (c *Chapter) disorder() string {
	f := c.busiest()
	ordered := f.key("snowflake")
	if ordered.Key == "" {
		ordered = f.key("uuidv7")
	}
	if ordered.Writers < 2 && ordered.Replay == nil || !report.Known(primaryFill(ordered)) {
		return ""
	}
	who := writers(ordered)
	if ordered.Replay != nil {
		who += " at " + report.Count(float64(ordered.Replay.RowsPerSec)) + " rows a second"
	}
	sentence := fmt.Sprintf("With %s, %s fills the primary key's leaves to %s", who, ordered.Key, report.Percent(primaryFill(ordered)))
	if calm := c.fleets[0].key(ordered.Key); primaryFill(calm)-primaryFill(ordered) >= lostFill {
		sentence += fmt.Sprintf(", down from %s with %s", report.Percent(primaryFill(calm)), writers(calm))
	}
	if lanes := primaryFill(f.key("snowflake-lanes")); report.Known(lanes) {
		sentence += "; lanes fill them to " + report.Percent(lanes)
	}
	if curve := ordered.FillByRate; len(curve) > 0 && curve[0].Fill-primaryFill(ordered) >= lostFill {
		sentence += fmt.Sprintf(". At %s rows a second it fills them to %s, so set --rate to your own",
			report.Count(float64(curve[0].RowsPerSec)), report.Percent(curve[0].Fill))
	}
	return sentence + "."
}

func (c *Chapter) stall() string {
	if c.Lock != nil {
		for _, stall := range c.Lock.Stalls {
			if stall.Key != "autoinc" && stall.AutoIncrement && stall.Ms.Median() > longStall {
				return fmt.Sprintf("If the application makes the keys, take AUTO_INCREMENT off the column: while it is there, a bulk insert stalls others for %s ms.",
					report.Count(stall.Ms.Median()))
			}
		}
	}
	return ""
}

// readMany reports whether a run read more pages than an engine does for its own housekeeping.
func readMany(r *run) bool {
	const few, bytesForEach = 100, 64 << 10
	return report.Value(r.PagesRead) > few+float64(*cmp.Or(r.TotalBytes, new(int64)))/bytesForEach
}

// cache says whether the run shows what happens beyond the cache. It goes by
// the pages read, since other data may have been holding the cache.
func (c *Chapter) cache() string {
	const unseen = "so this run does not show what random keys cost beyond it; a run with more rows would."
	allSmaller := !slices.ContainsFunc(c.Runs, func(r *run) bool { return !(totalBytes(r) <= report.Value(c.CacheBytes)) })
	if slices.ContainsFunc(c.Runs, func(r *run) bool { return r.PagesRead == nil }) {
		if allSmaller {
			return "Pages read were not measured, but every table is smaller than the cache, " + unseen
		}
		return ""
	}
	most := slices.MaxFunc(c.Runs, func(a, b *run) int { return cmp.Compare(*a.PagesRead, *b.PagesRead) })
	pages := report.Count(float64(*most.PagesRead))
	switch {
	case !slices.ContainsFunc(c.Runs, readMany):
		return fmt.Sprintf("The most pages that a run read was %s. Those that inserts touch fitted in the cache, %s", pages, unseen)
	case allSmaller:
		return fmt.Sprintf("%s read %s pages although every table is smaller than the cache. Either part of the cache held other data, or the engine counted other reads too.", most.Key, pages)
	}
	return fmt.Sprintf("The run went beyond the cache: %s read %s pages.", most.Key, pages)
}
