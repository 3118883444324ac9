package probe

import (
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/schema"
)

// recordBytes returns the mean size of a leaf record in the DYNAMIC row format,
// for each index, the primary key first. It is NaN for an index on an expression.
func recordBytes(t shape.Table) []float64 {
	const transaction = 6 + 7 // a row holds its transaction's id and a roll pointer
	var all []schema.IndexPart
	for _, c := range t.Columns {
		all = append(all, schema.IndexPart{Column: c.Name})
	}
	sizes := []float64{fieldBytes(t, all) + transaction}
	for _, index := range t.Indexes {
		parts := slices.Clone(index.Parts)
		for _, part := range t.Primary().Parts {
			if !index.Has(part.Column) {
				parts = append(parts, part)
			}
		}
		sizes = append(sizes, fieldBytes(t, parts))
	}
	return sizes
}

// fieldBytes adds up a record's header, its bits for NULLs, and its fields.
func fieldBytes(t shape.Table, parts []schema.IndexPart) float64 {
	const header = 5
	var bytes, nullable float64
	for _, part := range parts {
		c := t.Column(part.Column)
		if c == nil {
			return math.NaN()
		}
		if c.Nullable {
			nullable++
		}
		bytes += (1 - c.NullShare) * valueBytes(*c, part.Prefix)
	}
	return header + math.Ceil(nullable/8) + bytes
}

var timeType = regexp.MustCompile(`^([a-z]+)(?:\((\d)\))?`)

// valueBytes returns the mean stored size of a value, or of its first prefix characters.
func valueBytes(c shape.Column, prefix int) float64 {
	switch t := c.Type; t.Kind {
	case schema.Text, schema.Binary:
		return stringBytes(c, prefix)
	case schema.Decimal: // nine digits take four bytes, on each side of the point
		side := func(digits int) int { return digits/9*4 + (digits%9+1)/2 }
		return float64(side(t.Precision-t.Scale) + side(t.Scale))
	case schema.Time:
		m := timeType.FindStringSubmatch(t.SQL)
		if m == nil {
			return math.NaN()
		}
		digits, _ := strconv.Atoi(m[2]) // of the fraction of a second
		if m[1] == "year" {
			return 1
		}
		return float64(map[string]int{"date": 3, "time": 3, "timestamp": 4, "datetime": 5}[m[1]] + (digits+1)/2)
	default:
		return float64(max(t.Bytes, 1))
	}
}

func stringBytes(c shape.Column, prefix int) float64 {
	t := c.Type
	fixed := t.Padded && slices.Contains([]string{"", "ascii", "latin1"}, t.Charset) // no length is stored
	sum := 0
	for _, length := range c.Lengths {
		if t.Padded {
			length = int(t.Length)
		}
		if prefix > 0 {
			length = min(length, prefix)
		}
		switch sum += length; {
		case fixed:
		case length > 127:
			sum += 2
		default:
			sum++
		}
	}
	return float64(sum) / float64(max(len(c.Lengths), 1))
}
