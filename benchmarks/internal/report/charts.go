package report

import (
	"slices"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

var colours = map[string]report.Colour{
	"snowflake": report.Blue, "snowflake-lanes": report.SkyBlue,
	"uuidv7": report.Green, "uuidv4": report.Red,
	"uuidv7-text": report.Pink, "uuidv4-text": report.Orange,
}

func bar(r *run, figure float64) report.Bar {
	return report.Bar{Label: r.Key, Colour: colours[r.Key], Value: figure}
}

// outOf fixes the value of a bar of full length.
func outOf(full float64, chart report.BarChart) report.BarChart {
	chart.Full = full
	return chart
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

func (c *Chapter) byKey(title string, u report.Unit, figure func(*run) float64) report.BarChart {
	chart := report.BarChart{Title: c.titled(title), Unit: u}
	for _, r := range c.busiest() {
		chart.Add("", bar(r, figure(r)))
	}
	return chart
}

// timings shows a timing of every run, with its range.
func (c *Chapter) timings(title string, u report.Unit, timing func(*run) results.Samples) report.BarChart {
	chart := report.BarChart{Title: title, Unit: u}
	for _, f := range c.fleets {
		for _, r := range f {
			samples := timing(r)
			b := bar(r, samples.Median())
			if samples.Repeated() {
				b.Low, b.High = slices.Min(samples), slices.Max(samples)
			}
			chart.Add(c.heading(f), b)
		}
	}
	return chart
}

func (c *Chapter) byWriters(title string, u report.Unit, figure func(*run) float64) report.BarChart {
	chart := report.BarChart{Title: title, Unit: u}
	for _, f := range c.fleets {
		for _, r := range f {
			chart.Add(c.heading(f), bar(r, figure(r)))
		}
	}
	return chart
}

func (c *Chapter) indexSizes() report.BarChart {
	chart := report.BarChart{Title: c.titled("Size of each secondary index"), Unit: report.Size}
	for _, index := range c.busiest()[0].Indexes {
		for _, r := range c.busiest() {
			if !index.Primary {
				chart.Add(indexName(index), bar(r, report.Value(counterpart(index, r.Storage).Bytes)))
			}
		}
	}
	return chart
}

// overGrowth has a line for each key, over the rows in the table.
func (c *Chapter) overGrowth(title string, figure func(r *run, step int) float64) report.LineChart {
	chart := report.LineChart{Title: c.titled(title), XLabel: "rows in the table"}
	var rows, largest float64
	for _, r := range c.busiest() {
		rows, largest = max(rows, float64(r.Rows)), max(largest, totalBytes(r))
		line := report.Line{Label: r.Key, Colour: colours[r.Key]}
		for i, step := range r.Growth {
			line.Points = append(line.Points, report.Point{X: float64(step.Rows), Y: figure(r, i)})
		}
		chart.Add(line)
	}
	if cache := report.Value(c.CacheBytes); cache < largest {
		chart.Marker = rows * cache / largest
		chart.XLabel += "; at the dashed line the largest is about the cache's size"
	}
	return chart
}
