package report

import (
	"compress/gzip"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

var update = flag.Bool("update", false, "draw the manual's charts again")

func unpack(t *testing.T, path string) []*Chapter {
	t.Helper()
	packed, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	saved, err := gzip.NewReader(packed)
	if err != nil {
		t.Fatal(err)
	}
	file, err := results.Read(saved)
	if err != nil {
		t.Fatal(err)
	}
	return outline(file)
}

// The manual's charts are drawn from saved runs, each of which holds its command.
func TestTheREADMEChartShowsTheSavedRuns(t *testing.T) {
	for name, want := range map[string]string{
		"fill.svg":         fillChart(unpack(t, "testdata/one-writer.json.gz"), unpack(t, "testdata/fleet.json.gz")),
		"fill-by-rate.svg": rateChart(unpack(t, "testdata/rates.json.gz")),
	} {
		chart := "../../../docs/img/" + name
		if *update {
			if err := os.WriteFile(chart, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(chart); err != nil || strings.ReplaceAll(string(got), "\r", "") != want {
			t.Errorf("%s is not the saved run's chart; run this test with -update (%v)", chart, err)
		}
	}
}

// rateChart has a line for each server: the fill of Snowflakes against the replay's rate.
func rateChart(chapters []*Chapter) string {
	x := func(rate int) float64 { return 70 + 270*math.Log10(float64(rate)/100) }
	y := func(fill float64) float64 { return 250 - 190*fill }
	var svg strings.Builder
	put := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	put(`<svg xmlns="http://www.w3.org/2000/svg" width="780" height="314" viewBox="0 0 780 314" font-family="system-ui, sans-serif" font-size="13" fill="#1c2330">`)
	put(`<title>Leaf fill of a Snowflake primary key, by the rate of a replayed fleet</title>`)
	put(`<rect width="780" height="314" rx="8" fill="#f6f7f9"/>`)
	put(`<text x="20" y="32" font-size="17" font-weight="600">How full do Snowflakes leave the pages, as the rate rises?</text>`)
	for fill := 0.0; fill <= 1; fill += 0.25 {
		put(`<path d="M70 %.0fH610" stroke="#dfe3e9"/><text x="58" y="%.0f" text-anchor="end" fill="#5a6474">%s</text>`, y(fill), y(fill)+4, report.Percent(fill))
	}
	r := chapters[0].busiest().key("snowflake")
	for _, p := range r.FillByRate {
		put(`<text x="%.0f" y="270" text-anchor="middle" fill="#5a6474">%s</text>`, x(p.RowsPerSec), report.Count(float64(p.RowsPerSec)))
	}
	for i, c := range chapters {
		colour, curve := []string{"#0072b2", "#d55e00"}[i], c.busiest().key("snowflake").FillByRate
		var points []string
		for _, p := range curve {
			points = append(points, fmt.Sprintf("%.0f,%.0f", x(p.RowsPerSec), y(p.Fill)))
			put(`<circle cx="%.0f" cy="%.0f" r="4" fill="%s"/>`, x(p.RowsPerSec), y(p.Fill), colour)
		}
		last := curve[len(curve)-1]
		put(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2.5"/>`, strings.Join(points, " "), colour)
		put(`<text x="622" y="%.0f" fill="%s">%s: %s</text>`, y(last.Fill)+4, colour, c.Title, report.Percent(last.Fill))
	}
	put(`<text x="20" y="298" font-size="12" fill="#5a6474">Rows a second of %s together, with ±%g ms of clock skew and %g ms of mean delay.</text>`,
		writers(r), r.Replay.SkewMs, r.Replay.DelayMs)
	put(`</svg>`)
	return svg.String()
}

// fillChart has a column for each server, and a row for 1 and for 16 writers.
func fillChart(alone, chapters []*Chapter) string {
	const left, column, track, row, line = 140, 320, 250, 142, 22
	colours := map[string]string{"autoinc": "#8a93a0", "snowflake": "#0072b2", "snowflake-lanes": "#56b4e9", "uuidv7": "#009e73", "uuidv4": "#d55e00"}
	var svg strings.Builder
	put := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	put(`<svg xmlns="http://www.w3.org/2000/svg" width="780" height="384" viewBox="0 0 780 384" font-family="system-ui, sans-serif" font-size="13" fill="#1c2330">`)
	put(`<title>Leaf fill of the primary key, by kind of key and number of writers</title>`)
	put(`<rect width="780" height="384" rx="8" fill="#f6f7f9"/>`)
	put(`<text x="20" y="32" font-size="17" font-weight="600">How full are the primary key's leaf pages?</text>`)
	for i, c := range chapters {
		x, top := left+i*column, 66
		sixteen := slices.IndexFunc(c.fleets, func(f fleet) bool { return f[0].Writers == 16 })
		for _, f := range []fleet{alone[i].busiest(), c.fleets[sixteen]} {
			heading := c.Title + ", " + writers(f[0])
			if replay := f[0].Replay; replay != nil {
				heading = fmt.Sprintf("%s, %d writers, %s rows/s", engineName(c.Engine), f[0].Writers, report.Count(float64(replay.RowsPerSec)))
			}
			put(`<text x="%d" y="%d" font-weight="600">%s</text>`, x, top, heading)
			for j, r := range f {
				y := top + 10 + j*line
				if i == 0 {
					put(`<text x="%d" y="%d" text-anchor="end">%s</text>`, x-10, y+12, r.Key)
				}
				put(`<rect x="%d" y="%d" width="%d" height="16" rx="3" fill="#dfe3e9"/>`, x, y, track)
				put(`<rect x="%d" y="%d" width="%.0f" height="16" rx="3" fill="%s"/>`, x, y, track*primaryFill(r), colours[r.Key])
				put(`<text x="%d" y="%d">%s</text>`, x+track+8, y+12, report.Percent(primaryFill(r)))
			}
			top += row
		}
	}
	r := chapters[0].Runs[0]
	put(`<text x="20" y="362" font-size="12" fill="#5a6474">%s rows. Replayed: %s rows a second, ±%g ms of clock skew, %g ms of mean delay, in order of arrival.</text>`,
		report.Count(float64(r.Rows)), report.Count(float64(r.Replay.RowsPerSec)), r.Replay.SkewMs, r.Replay.DelayMs)
	put(`</svg>`)
	return svg.String()
}
