package schema

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// Keys is what a sample of one column showed. The zero Keys describes an empty column.
type Keys struct {
	// Count is the number of distinct values that were seen.
	Count int
	// Width is their mean length in bytes. It means something for text and bytes only.
	Width float64
	// Longest is the most characters, or for a binary column bytes, in a value.
	Longest int

	// Least and Greatest are the extremes among whole numbers, or nil.
	// They are values from rows, so no report may show them.
	Least, Greatest *big.Int
	// Snowflakes says that the greatest keys were made by a Snowflake generator.
	Snowflakes bool

	// Versions counts the UUIDs of each version.
	Versions map[Version]int
	// Spellings counts the UUIDs that are stored as text, by how they are written.
	Spellings map[Spelling]int
	// Twins says that one UUID was seen in two spellings.
	Twins bool
	// RecentV7 says that a UUIDv7 from the last week was seen.
	RecentV7 bool
}

// Judge describes the values of a column. Numbers come as decimal text, and
// NULL as nil. Times inside keys are judged against now.
func Judge(column Type, values [][]byte, now time.Time) Keys {
	var keys Keys
	var numbers []*big.Int // in the order of reading, which is quick to sort
	distinct, length := make(map[string]bool, len(values)), 0
	for _, value := range values {
		if value == nil || distinct[string(value)] {
			continue
		}
		distinct[string(value)], length = true, length+len(value)
		if column.Kind == Text {
			keys.Longest = max(keys.Longest, utf8.RuneCount(value))
		} else {
			keys.Longest = max(keys.Longest, len(value))
		}
		if n, ok := WholeNumber(value); ok && column.IsNumber() {
			numbers = append(numbers, n)
		}
	}
	if keys.Count = len(distinct); keys.Count == 0 {
		return keys
	}
	keys.Width = float64(length) / float64(keys.Count)
	if len(numbers) == 0 {
		keys.judgeUUIDs(column, distinct, now)
		return keys
	}
	slices.SortFunc(numbers, (*big.Int).Cmp)
	keys.Least, keys.Greatest = numbers[0], numbers[len(numbers)-1]
	keys.Snowflakes = areSnowflakes(numbers, now)
	return keys
}

// WholeNumber reads decimal text. Most fits 64 bits, which strconv reads several times as fast.
func WholeNumber(text []byte) (*big.Int, bool) {
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return big.NewInt(n), true
	}
	return new(big.Int).SetString(string(text), 10)
}

// UUIDs returns how many of the values are UUIDs.
func (k Keys) UUIDs() int { return sum(k.Versions, func(Version) bool { return true }) }

// TextUUIDs returns how many of the values are UUIDs that are stored as text.
func (k Keys) TextUUIDs() int { return sum(k.Spellings, func(Spelling) bool { return true }) }

// Convertible returns how many of the values are text that a conversion to bytes reads.
func (k Keys) Convertible() int {
	return sum(k.Spellings, func(s Spelling) bool { return slices.Contains(ConvertibleForms, s.Form) })
}

// Random returns how many of the values are UUIDs that land anywhere in an index.
func (k Keys) Random() int { return sum(k.Versions, Version.random) }

// Swapped returns how many of the values are UUIDs with their time fields swapped.
func (k Keys) Swapped() int { return sum(k.Versions, func(v Version) bool { return v.Swapped }) }

// Mostly reports whether n values are at least nine in ten of the sample.
func (k Keys) Mostly(n int) bool { return n > 0 && 10*n >= 9*k.Count }

// Kind names the kind of the column's keys, with the benchmark's names where it has one.
func (k Keys) Kind(c *Column) string {
	switch {
	case k.Snowflakes:
		return "snowflake"
	case c.Counter != nil:
		return "autoinc"
	case k.Count == 0:
		return "empty"
	case k.Mostly(k.UUIDs()):
		return k.uuidKind()
	case k.Greatest != nil:
		return "integer"
	case c.Type.Kind == Text || c.Type.Kind == Binary:
		return string(c.Type.Kind)
	}
	return "other"
}

func (k Keys) uuidKind() string {
	kind := "uuid" // of several versions, or of none
	for version, n := range k.Versions {
		if k.Mostly(n) && version.Number > 0 {
			kind = fmt.Sprintf("uuidv%d", version.Number)
		}
	}
	switch {
	case 2*k.TextUUIDs() > k.Count:
		return kind + "-text"
	case 2*k.Swapped() > k.Count:
		return kind + "-swapped"
	}
	return kind
}

func sum[K comparable](counts map[K]int, wanted func(K) bool) (total int) {
	for key, n := range counts {
		if wanted(key) {
			total += n
		}
	}
	return total
}
