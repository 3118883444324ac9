package report

import (
	"fmt"
	"math"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/keywright/keywright/internal/words"
)

// Missing is shown for a figure that could not be measured. In arithmetic such
// a figure is NaN, so whatever is computed from it is missing too.
const Missing = "–"

// Value returns an optional figure, or NaN if it is absent.
func Value[T int64 | float64](figure *T) float64 {
	if figure == nil {
		return math.NaN()
	}
	return float64(*figure)
}

// Known reports whether x is a real figure: neither NaN nor infinite.
func Known(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A Unit spells a figure. Each Unit of this package gives Missing for one that
// is not Known.
type Unit func(float64) string

var english = message.NewPrinter(language.English)

func spell(format string, x float64) string {
	if !Known(x) {
		return Missing
	}
	return english.Sprintf(format, x)
}

// Count spells 1234567 as 1,234,567.
func Count(x float64) string { return spell("%.0f", x) }

// Tenths spells 12.34 as 12.3.
func Tenths(x float64) string { return spell("%.1f", x) }

// Percent spells 0.92 as 92%.
func Percent(x float64) string { return spell("%.0f%%", 100*x) }

// Times spells a ratio as 1.37×.
func Times(x float64) string { return spell("%.2f×", x) }

// Size spells a number of bytes in KiB, MiB, GiB or TiB.
func Size(x float64) string {
	if !Known(x) {
		return Missing
	}
	return words.Size(x)
}

// Digits spells a figure with three significant digits, and at most three decimals.
func Digits(x float64) string {
	decimals := 0
	for limit := 100.0; x < limit && decimals < 3; limit /= 10 {
		decimals++
	}
	return spell(fmt.Sprintf("%%.%df", decimals), x)
}

// Short spells 1500000 as 1.5M, for the axis of a chart.
func Short(x float64) string {
	switch {
	case !Known(x):
		return Missing
	case x >= 1e9:
		return fmt.Sprintf("%.3gG", x/1e9)
	case x >= 1e6:
		return fmt.Sprintf("%.3gM", x/1e6)
	case x >= 1e3:
		return fmt.Sprintf("%.3gk", x/1e3)
	}
	return fmt.Sprintf("%.3g", x)
}
