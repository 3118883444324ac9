package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

// Charts are laid out in percentages and drawn by the page's CSS. That way they
// reflow on a phone with their text at full size, and need no script.

// A BarChart has groups of horizontal bars on one scale. It may be empty.
type BarChart struct {
	Title  string
	Groups []BarGroup
	most   float64
}

// A BarGroup is bars under one heading.
type BarGroup struct {
	Heading string
	Bars    []Bar
}

// A Bar is one figure. Key gives it its colour.
type Bar struct {
	Label, Key, Text string
	value            float64
	samples          results.Samples // of a timing
}

// Width returns a bar's length in percent.
func (c BarChart) Width(b Bar) string { return share(b.value, c.most) }

// A Whisker spans a timing's range, in percent.
type Whisker struct{ From, Length string }

// Whisker returns a bar's whisker, or nil if it has none.
func (c BarChart) Whisker(b Bar) *Whisker {
	if !b.samples.Repeated() {
		return nil
	}
	least, most := slices.Min(b.samples), slices.Max(b.samples)
	return &Whisker{share(least, c.most), share(most-least, c.most)}
}

func (c *BarChart) add(heading, label, key string, u unit, x float64) {
	if !known(x) {
		return
	}
	if len(c.Groups) == 0 || c.Groups[len(c.Groups)-1].Heading != heading {
		c.Groups = append(c.Groups, BarGroup{Heading: heading})
	}
	group := &c.Groups[len(c.Groups)-1]
	group.Bars = append(group.Bars, Bar{Label: label, Key: key, Text: u(x), value: x})
	c.most = max(c.most, x)
}

func (c BarChart) upTo(most float64) BarChart {
	c.most = most
	return c
}

func share(x, whole float64) string {
	if whole <= 0 {
		return "0"
	}
	return fmt.Sprintf("%.1f", 100*min(max(x/whole, 0), 1))
}

// titled names the fleet that a chart shows, where there are several.
func (c *Chapter) titled(title string) string {
	if len(c.fleets) > 1 {
		return title + " (" + writers(c.busiest()[0]) + ")"
	}
	return title
}

// heading names a fleet, where there are several.
func (c *Chapter) heading(f fleet) string {
	if len(c.fleets) > 1 {
		return writers(f[0])
	}
	return ""
}

func (c *Chapter) byKey(title string, u unit, figure func(*run) float64) BarChart {
	chart := BarChart{Title: c.titled(title)}
	for _, r := range c.busiest() {
		chart.add("", r.Key, r.Key, u, figure(r))
	}
	return chart
}

// rates shows the rows a second of every run, with their range.
func (c *Chapter) rates() BarChart {
	chart := BarChart{Title: "Rows a second"}
	for _, f := range c.fleets {
		group := BarGroup{Heading: c.heading(f)}
		for _, r := range f {
			if len(r.Rates) > 0 {
				group.Bars = append(group.Bars, Bar{r.Key, r.Key, count(rate(r)), rate(r), r.Rates})
				chart.most = max(chart.most, slices.Max(r.Rates))
			}
		}
		if len(group.Bars) > 0 {
			chart.Groups = append(chart.Groups, group)
		}
	}
	return chart
}

func (c *Chapter) byWriters(title string, u unit, figure func(*run) float64) BarChart {
	chart := BarChart{Title: title}
	for _, f := range c.fleets {
		for _, r := range f {
			chart.add(c.heading(f), r.Key, r.Key, u, figure(r))
		}
	}
	return chart
}

func (c *Chapter) indexSizes() BarChart {
	chart := BarChart{Title: c.titled("Size of each secondary index")}
	for _, index := range c.busiest()[0].Indexes {
		for _, r := range c.busiest() {
			if !index.Primary {
				chart.add(indexName(index), r.Key, r.Key, size, value(counterpart(index, r.Storage).Bytes))
			}
		}
	}
	return chart
}

// A LineChart has a line for each key over the rows in the table. It may be empty.
type LineChart struct {
	Title          string
	Lines          []Line
	XTicks, YTicks []Tick
	CacheAt        string // where the largest table reaches the cache's size, if it does
}

// A Line has its points in a square of 100 by 100, with y downward.
type Line struct{ Key, Points string }

// A Tick is a label at a percentage of its axis.
type Tick struct{ At, Text string }

func (c *Chapter) overGrowth(title string, figure func(results.Step) float64) LineChart {
	chart := LineChart{Title: c.titled(title)}
	var rows, highest, largest float64
	for _, r := range c.busiest() {
		rows, largest = max(rows, float64(r.Rows)), max(largest, totalBytes(r))
		for _, step := range r.Growth {
			if y := figure(step); known(y) {
				highest = max(highest, y)
			}
		}
	}
	const intervals = 4
	top := intervals * roundUp(max(highest, intervals)/intervals)
	for _, r := range c.busiest() {
		var points []string
		for _, step := range r.Growth {
			if y := figure(step); known(y) {
				points = append(points, share(float64(step.Rows), rows)+","+share(top-y, top))
			}
		}
		if len(points) > 1 {
			chart.Lines = append(chart.Lines, Line{r.Key, strings.Join(points, " ")})
		}
	}
	for i := range intervals + 1 {
		part := float64(i) / intervals
		chart.XTicks = append(chart.XTicks, Tick{share(part, 1), short(part * rows)})
		chart.YTicks = append(chart.YTicks, Tick{share(part, 1), short(part * top)})
	}
	if cache := value(c.CacheBytes); cache < largest {
		chart.CacheAt = share(cache, largest)
	}
	return chart
}

// roundUp returns the next round number at or above x.
func roundUp(x float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(x)))
	round := []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10}
	i, _ := slices.BinarySearch(round, x/decade)
	return round[min(i, len(round)-1)] * decade
}

func short(x float64) string {
	switch {
	case x >= 1e6:
		return fmt.Sprintf("%.3gM", x/1e6)
	case x >= 1e3:
		return fmt.Sprintf("%.3gk", x/1e3)
	}
	return fmt.Sprintf("%.3g", x)
}
