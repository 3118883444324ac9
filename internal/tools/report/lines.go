package report

import (
	"math"
	"slices"
	"strings"
)

// A LineChart has lines over one pair of axes. One without lines is not drawn.
type LineChart struct {
	Title  string
	XLabel string
	LogX   bool    // the x axis has a tick at each power of ten, and needs x > 0
	Marker float64 // the x of a dashed line; 0 for none
	Lines  []Line
}

// A Line is one series.
type Line struct {
	Label  string
	Colour Colour
	Points []Point
}

// A Point is a place on a Line.
type Point struct{ X, Y float64 }

// Add appends a line without its points that are not Known. It skips a line
// that is left with fewer than two.
func (c *LineChart) Add(line Line) {
	line.Points = slices.DeleteFunc(slices.Clone(line.Points), func(p Point) bool {
		return !Known(p.X+p.Y) || c.LogX && p.X <= 0
	})
	if len(line.Points) > 1 {
		c.Lines = append(c.Lines, line)
	}
}

// A plot is a LineChart in a square of 100 by 100, with y downward.
type plot struct {
	XTicks, YTicks []tick
	Marker         string
	Points         []string // one entry for each line
}

// A tick is a label at a percentage of its axis.
type tick struct{ At, Text string }

const intervals = 4 // between the ticks of a linear axis

func drawLines(c LineChart) plot {
	first, last, highest := math.Inf(1), 0.0, 0.0
	for _, line := range c.Lines {
		for _, p := range line.Points {
			first, last, highest = min(first, p.X), max(last, p.X), max(highest, p.Y)
		}
	}
	top := intervals * roundUp(max(highest, intervals)/intervals)
	drawn := plot{XTicks: linearTicks(last), YTicks: linearTicks(top)}
	across := func(x float64) string { return share(x, last) }
	if c.LogX {
		from, to := math.Floor(math.Log10(first)), math.Ceil(math.Log10(last))
		across = func(x float64) string { return share(math.Log10(x)-from, to-from) }
		drawn.XTicks = nil
		for power := from; power <= to; power++ {
			x := math.Pow(10, power)
			drawn.XTicks = append(drawn.XTicks, tick{across(x), Short(x)})
		}
	}
	if c.Marker > 0 {
		drawn.Marker = across(c.Marker)
	}
	for _, line := range c.Lines {
		var points []string
		for _, p := range line.Points {
			points = append(points, across(p.X)+","+share(top-p.Y, top))
		}
		drawn.Points = append(drawn.Points, strings.Join(points, " "))
	}
	return drawn
}

func linearTicks(end float64) (ticks []tick) {
	for i := range intervals + 1 {
		part := float64(i) / intervals
		ticks = append(ticks, tick{share(part, 1), Short(part * end)})
	}
	return ticks
}

// roundUp returns the next round number at or above x.
func roundUp(x float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(x)))
	round := []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10}
	i, _ := slices.BinarySearch(round, x/decade)
	return round[min(i, len(round)-1)] * decade
}
