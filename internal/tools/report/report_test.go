package report

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestTextStaysTextInEveryField(t *testing.T) {
	const text = "<img src=x> [a](b) \x1b[2J"
	bars, lines := BarChart{Title: text, Unit: Count}, LineChart{Title: text, XLabel: text}
	bars.Add(text, Bar{Label: text, Colour: text, Value: 1})
	lines.Add(Line{Label: text, Points: []Point{{1, 1}, {2, 2}}})
	d := Document{Kicker: text, Title: text, Command: text, Footer: text, Chapters: []Chapter{{
		Title: text, Subtitle: text, Setup: text, SummaryTitle: text, Summary: []string{text, text}, Notes: []string{text},
		Details: []Details{{Title: text, Terms: map[string][]string{text: {text}}, Code: []string{text}}},
		Sections: []Section{{
			Title: text, Intro: text, Bars: []BarChart{bars}, Lines: []LineChart{lines},
			Table: Table{Header: []string{text}, Rows: [][]Cell{{{text, text}}}},
			Items: []Item{{Title: text, Text: text, Code: "one\n" + text}},
		}},
	}}}
	for name, c := range map[string]struct {
		write     func(io.Writer) error
		forbidden []string
	}{
		"text":     {d.WriteText, []string{"\x1b"}},
		"markdown": {d.WriteMarkdown, []string{"\x1b", "<img", " [a]"}},
		"html":     {d.WriteHTML, []string{"<img"}},
	} {
		var out strings.Builder
		if err := c.write(&out); err != nil {
			t.Fatal(err)
		}
		outsideCode := strings.Replace(out.String(), "\n    one\n    "+Printable(text), "", 1)
		for _, part := range c.forbidden {
			if strings.Contains(outsideCode, part) || !strings.Contains(outsideCode, "img src=x") {
				t.Errorf("the %s has %q, or lost the text:\n%s", name, part, &out)
			}
		}
	}
}

func TestMarkdownEscapesAllOfItsSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"_x_ __y__ ~~z~~ *a*":         `\_x\_ \_\_y\_\_ \~\~z\~\~ \*a\*`,
		"`c` [a](b) ![a](b) <b> &lt;": "\\`c\\` \\[a](b) !\\[a](b) &lt;b> &amp;lt;",
		`$x$ @all #12 a\`:             `\$x\$ \@all \#12 a\\`,
		"www.a.org http://a.org":      `www\.a.org http\://a.org`,
		"    code":                    "code",
		"- a":                         `\- a`,
		"> a":                         `\> a`,
		"12. a":                       `12\. a`,
		"1) a":                        `1\) a`,
		"1.5 order_items.é_1 (a-b)":   "1.5 order_items.é_1 (a-b)",
	} {
		if got := escapeMarkdown(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestUnits(t *testing.T) {
	got := []string{Count(1234567), Percent(0.92), Times(1.374), Size(2048), Size(3 << 29), Digits(0.12345), Digits(123.4), Short(1.5e6)}
	if want := []string{"1,234,567", "92%", "1.37×", "2 KiB", "1.5 GiB", "0.123", "123", "1.5M"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for i, unit := range []Unit{Count, Tenths, Percent, Times, Size, Digits, Short} {
		if unit(Value[int64](nil)) != Missing || unit(math.Inf(1)) != Missing {
			t.Errorf("unit %d spells a missing figure", i)
		}
	}
}

func TestALogarithmicAxis(t *testing.T) {
	chart := LineChart{LogX: true}
	chart.Add(Line{Points: []Point{{0, 1}, {100, 100}, {1000, 50}, {3000, math.NaN()}, {10000, 0}}})
	drawn := drawLines(chart)
	if want := []tick{{"0.0", "100"}, {"50.0", "1k"}, {"100.0", "10k"}}; !slices.Equal(drawn.XTicks, want) || drawn.Points[0] != "0.0,0.0 50.0,50.0 100.0,100.0" {
		t.Errorf("got %+v", drawn)
	}
}
