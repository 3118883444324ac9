package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

// verdict answers "which key should I use here?" from the figures alone. With
// several numbers of writers it judges by the largest.
func (c *Chapter) verdict() results.Verdict {
	f := c.busiest()
	chosen := c.choose(f)
	best := chosen.best
	v := results.Verdict{Choose: best.Key}
	if len(f) == 1 {
		v.Reasons = []string{fmt.Sprintf("Only %s was measured, so there is nothing to choose between. Name more with --keys.", best.Key)}
	} else {
		doubt := c.doubt(chosen)
		v.Conclusive = doubt == ""
		v.Reasons = []string{c.headline(best, v.Conclusive), c.why(chosen), doubt, c.leaving(best), c.gettingThere(best)}
		for _, other := range c.rank(f) {
			if other != best && other.Key != "autoinc" {
				v.Reasons = append(v.Reasons, c.alternative(other, best))
			}
		}
	}
	v.Reasons = append(v.Reasons, c.outlook(best), c.disorder(), c.stall(), c.cache())
	v.Reasons = slices.DeleteFunc(v.Reasons, func(s string) bool { return s == "" })
	return v
}

func (c *Chapter) headline(best *run, conclusive bool) string {
	advice := "choose " + best.Key
	switch today := c.today(); {
	case best.Key == "autoinc" && (today == "" || today == "autoinc"):
		advice = "keep auto-increment"
	case best.Key == today:
		advice = "keep " + today
	}
	subject := "With " + writers(best)
	if c.Like != nil {
		subject = "For " + c.Like.Table + " with " + writers(best)
	}
	sentence := fmt.Sprintf("%s on %s, %s.", subject, c.Title, advice)
	if !conclusive {
		sentence += " This run is inconclusive, though."
	}
	return sentence
}

func (c *Chapter) why(chosen choice) string {
	best := chosen.best
	var sentences []string
	switch {
	case chosen.onSpeed:
		sentences = append(sentences, "It inserted so much faster that this outweighs any extra space.")
	case !c.sizesMissing():
		sentences = append(sentences, "No other key takes clearly less space, or was shown to be fast enough to make up for its size.")
	}
	if baseline := c.busiest().baseline(); baseline != best {
		if compared := c.compare(best, baseline); compared != "" {
			sentences = append(sentences, "Against auto-increment it "+compared+".")
		}
	}
	if strings.HasPrefix(best.Key, "snowflake") {
		sentences = append(sentences, "Each process must lease a node.")
	}
	if best.Key == "snowflake-lanes" {
		sentences = append(sentences, "Keys of different nodes no longer sort by time within a lane's period.")
	}
	return strings.Join(sentences, " ")
}

func (c *Chapter) sizesMissing() bool {
	return slices.ContainsFunc(c.busiest(), func(r *run) bool { return !report.Known(c.bytes(r)) })
}

// roughlyProjected reports whether the top of a projection's range is over twice its bottom.
func (c *Chapter) roughlyProjected(r *run) bool {
	return c.projected() && r.Projected.TotalBytesHigh > 2*r.Projected.TotalBytesLow
}

// doubt says why the choice is inconclusive, and what would settle it.
func (c *Chapter) doubt(chosen choice) string {
	best := chosen.best
	switch {
	case c.sizesMissing():
		return "Sizes are missing, so the figures do not settle it. The notes say what is needed to measure them."
	case c.roughlyProjected(best):
		return "The projection's range is too wide to compare sizes by. Run it again with more --rows, and with any grant that the notes name."
	case len(chosen.open) == 0:
		return ""
	}
	open, needs := chosen.open[0].run, chosen.open[0].needs
	switch {
	case !open.Rates.Repeated() || !best.Rates.Repeated():
		return "Timings were taken once, so they decided nothing. Run it again with --repeat 5."
	case !c.timedApart(open, best):
		return fmt.Sprintf("These timings include the client's own work, so they cannot show whether %s is faster in the server. Run it again with --repeat 5.", open.Key)
	}
	// The interval narrows with the square root of the repetitions.
	ratio, repeats := c.speed(open, best), float64(len(best.Rates))
	tooWide := math.Log(ratio.High/ratio.Value) / math.Log(needs/ratio.Value)
	if ratio.Value > needs {
		tooWide *= 2 // a win takes the wider interval of surely
	}
	const mostRepeats = 30
	return fmt.Sprintf("The timings are too noisy: %s ran at %s the speed of %s, and to win it must be well clear of %s. "+
		"To settle that, run it again on a quiet machine with --keys %s,%s --repeat %.0f.",
		open.Key, interval(ratio), best.Key, report.Times(needs), best.Key, open.Key,
		max(min(math.Ceil(repeats*tooWide*tooWide), mostRepeats), min(2*repeats, 100)))
}

// leaving says what would justify giving up auto-increment, and for which key.
func (c *Chapter) leaving(best *run) string {
	if best.Key != "autoinc" {
		return ""
	}
	others := slices.DeleteFunc(slices.Clone(c.busiest()), func(r *run) bool { return r.Key == "autoinc" })
	if len(others) == 0 {
		return ""
	}
	return "Leave auto-increment only if you need a key before its row is inserted, several servers that take writes for the table, " +
		"or keys that do not give away the number of rows. Of the keys measured, " + c.choose(others).best.Key + " would then cost least."
}

// gettingThere says what size and speed leave out, for a table that has keys already.
func (c *Chapter) gettingThere(best *run) string {
	isUUID := func(key string) bool { return strings.HasPrefix(key, "uuid") }
	switch today := c.today(); {
	case today == "autoinc" && best.Key == today:
		return "This run does not look at how many numbers the counter has left; keywright audit does."
	case today == "" || isUUID(today) == isUUID(best.Key):
		return ""
	default:
		sentence := fmt.Sprintf("Going from %s to %s would give every row a new key, which keywright convert does not do.", today, best.Key)
		inReach := slices.DeleteFunc(slices.Clone(c.busiest()), func(r *run) bool { return isUUID(r.Key) != isUUID(today) })
		if len(inReach) > 0 {
			sentence += " Of the keys that let the rows keep theirs, " + c.choose(inReach).best.Key + " costs least."
		}
		return sentence
	}
}

func (c *Chapter) alternative(other, best *run) string {
	compared := c.compare(other, best)
	if compared == "" {
		return ""
	}
	name := other.Key
	if other.Key == "uuidv7" && strings.HasPrefix(best.Key, "snowflake") {
		name += ", which needs no lease,"
	}
	sentence := fmt.Sprintf("Beside %s, %s %s", best.Key, name, compared)
	if pages, fewer := report.Value(other.PagesRead), report.Value(best.PagesRead); readMany(other) && pages > 2*fewer {
		sentence += fmt.Sprintf("; it read %s pages against %s", report.Count(pages), report.Count(fewer))
	}
	return sentence + "."
}
