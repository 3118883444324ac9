// Package words writes numbers and lists as they stand in a sentence.
package words

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// Whole spells 1234567 as 1,234,567, with every digit exact.
func Whole[T int | int64](n T) string { return Big(big.NewInt(int64(n))) }

// Big is Whole for a number that may not fit an int64.
func Big(n *big.Int) string { return grouped(n.String()) }

// rounded spells x with so many decimals.
func rounded(x float64, decimals int) string {
	return grouped(strconv.FormatFloat(x, 'f', decimals, 64))
}

// grouped puts commas between the thousands of a number.
func grouped(text string) string {
	whole, _, _ := strings.Cut(text, ".")
	digits := len(strings.TrimLeft(whole, "+-"))
	for comma := len(whole) - 3; digits > 3; comma, digits = comma-3, digits-3 {
		text = text[:comma] + "," + text[comma:]
	}
	return text
}

// Share spells 0.92 as 92%. It shows neither 0% nor 100% for what is only nearly empty or full.
func Share(x float64) string {
	switch {
	case 0 < x && x < 0.01:
		return "<1%"
	case x < 1:
		x = min(x, 0.99)
	}
	return rounded(100*x, 0) + "%"
}

// Bytes spells a size, exactly if it is less than a KiB.
func Bytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	return Size(float64(n))
}

// Size spells a number of bytes in KiB, MiB, GiB or TiB.
func Size(x float64) string {
	switch {
	case x < 1<<20:
		return rounded(x/(1<<10), 0) + " KiB"
	case x < 1<<30:
		return rounded(x/(1<<20), 1) + " MiB"
	case x < 1<<40:
		return rounded(x/(1<<30), 1) + " GiB"
	}
	return rounded(x/(1<<40), 1) + " TiB"
}

// Plural spells "1 row" and "2,000 rows".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Whole(n) + " " + noun
}

// List spells the first few names, and counts the rest.
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), Whole(len(names)-most))
}
