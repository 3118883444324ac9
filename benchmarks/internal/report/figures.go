package report

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

// missing stands for a figure that could not be measured. In arithmetic such a
// figure is NaN, so whatever is computed from it is missing too.
const missing = "–"

var english = message.NewPrinter(language.English)

func value[T int64 | float64](figure *T) float64 {
	if figure == nil {
		return math.NaN()
	}
	return float64(*figure)
}

func known(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A unit spells a known figure.
type unit func(float64) string

func (u unit) of(x float64) string {
	if !known(x) {
		return missing
	}
	return u(x)
}

var (
	count   unit = func(x float64) string { return english.Sprintf("%.0f", x) }
	percent unit = func(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) }
	times   unit = func(x float64) string { return english.Sprintf("%.2f×", x) }
	tenths  unit = func(x float64) string { return fmt.Sprintf("%.1f", x) }
	size    unit = func(x float64) string {
		if x < 1<<20 {
			return english.Sprintf("%.0f KiB", x/(1<<10))
		}
		return english.Sprintf("%.1f MiB", x/(1<<20))
	}
	// millis keeps three significant digits.
	millis unit = func(x float64) string {
		decimals := 0
		for limit := 100.0; x < limit && decimals < 3; limit /= 10 {
			decimals++
		}
		return fmt.Sprintf("%.*f", decimals, x)
	}
)

// A Cell is a figure, and what is said beside it in smaller type.
type Cell struct{ Text, Aside string }

// relative shows a figure with its ratio to the baseline's.
func relative(u unit, x, baseline float64) Cell {
	if !known(x / baseline) {
		return Cell{Text: u.of(x)}
	}
	return Cell{u(x), times(x / baseline)}
}

// spread shows a timing's median, with its range.
func spread(u unit, s results.Samples) Cell {
	if !s.Repeated() {
		return Cell{Text: u.of(s.Median())}
	}
	return Cell{u(s.Median()), u(slices.Min(s)) + "–" + u(slices.Max(s))}
}

// versus shows a timing's ratio to the baseline's, and calls a tie a tie.
func versus(s, baseline results.Samples) Cell {
	cell := Cell{Text: times.of(s.Median() / baseline.Median())}
	if s.Repeated() && baseline.Repeated() && !s.Differs(baseline) {
		cell.Aside = "tie"
	}
	return cell
}

func engineName(engine string) string {
	if name, ok := map[string]string{"mysql": "MySQL", "mariadb": "MariaDB", "postgres": "PostgreSQL", "sqlite": "SQLite"}[engine]; ok {
		return name
	}
	return engine
}

// writers spells who wrote a run's rows.
func writers(run *results.Run) string {
	text := fmt.Sprint(run.Writers)
	if run.Replay != nil {
		text += " replayed"
	}
	if run.Writers == 1 {
		return text + " writer"
	}
	return text + " writers"
}
