package report

import "fmt"

// Charts are laid out in percentages and drawn by the page's CSS. That way they
// reflow on a phone with their text at full size, and need no script.

// A BarChart has groups of horizontal bars on one scale. One without bars is not drawn.
type BarChart struct {
	Title  string
	Unit   Unit
	Full   float64 // the value of a bar of full length; default the largest
	Groups []BarGroup
}

// A BarGroup is bars under one heading, which may be empty.
type BarGroup struct {
	Heading string
	Bars    []Bar
}

// A Bar is one figure. If Low is below High, a whisker spans that range.
type Bar struct {
	Label            string
	Colour           Colour
	Value, Low, High float64
}

// Add appends a bar, and starts a new group when the heading changes. It skips
// a bar whose value is not Known.
func (c *BarChart) Add(heading string, bar Bar) {
	if !Known(bar.Value) {
		return
	}
	if len(c.Groups) == 0 || c.Groups[len(c.Groups)-1].Heading != heading {
		c.Groups = append(c.Groups, BarGroup{Heading: heading})
	}
	group := &c.Groups[len(c.Groups)-1]
	group.Bars = append(group.Bars, bar)
}

// A drawnBar is a Bar in percentages of its track.
type drawnBar struct{ Text, Width, WhiskerFrom, WhiskerLength string }

func drawBar(c BarChart, b Bar) drawnBar {
	full := c.Full
	for _, group := range c.Groups {
		for _, other := range group.Bars {
			full = max(full, other.Value, other.High)
		}
	}
	drawn := drawnBar{Text: c.Unit(b.Value), Width: share(b.Value, full)}
	if b.Low < b.High {
		drawn.WhiskerFrom, drawn.WhiskerLength = share(b.Low, full), share(b.High-b.Low, full)
	}
	return drawn
}

// share spells x as a percentage of whole, from 0 to 100.
func share(x, whole float64) string {
	if whole <= 0 {
		return "0"
	}
	return fmt.Sprintf("%.1f", 100*min(max(x/whole, 0), 1))
}
