package audit

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/words"
)

// findFullColumns goes by the values, so it sees the columns that an application numbers.
func findFullColumns(s *survey, out *outcome) {
	for c := range s.columns() {
		if c.Type.Kind != schema.Integer || c.Type.Bytes >= 8 || !c.Indexed() && !c.NamedLikeID() || s.counterNearsEnd(c) {
			continue
		}
		if reason := s.unweighed[c.Table]; reason != "" {
			if c.Counter == nil && len(s.links.From(c)) == 0 {
				out.skip(c.Table, reason)
			}
			continue
		}
		_, greatest, _ := c.Type.Range()
		limit := greatest.Int64()
		values := slices.DeleteFunc(slices.Clone(s.search.Numbers(c)), func(n int64) bool { return isPlaceholder(n, limit) })
		if !s.fillsUp(c, values, limit) || s.followsKey(c, values[0]) {
			continue
		}
		exact := float64(values[0]) / float64(limit)
		used := roughShare(exact)
		f := Finding{Severity: severityAt(exact), Used: &used}
		f.Message = fmt.Sprintf("Its values reach %s of what %s holds. No counter of its own warns of that, and a value above %s will be refused.",
			words.Share(*f.Used), c.Type.SQL, words.Big(greatest))
		if c.Type.Bytes <= 2 && s.isSmall(c.Table) {
			f.lower("It is a small table, whose numbers may be fixed codes.")
		}
		out.add(c, f, s.remedies().Widen(c))
	}
}

// roughShare rounds down to whole percent, since the exact share would give a row's value away.
func roughShare(share float64) float64 { return math.Floor(100*share) / 100 }

// counterNearsEnd reports whether key-exhaustion has the column already.
func (s *survey) counterNearsEnd(c schema.TableColumn) bool {
	return c.Counter != nil && (c.Counter.Next == nil || c.Counter.Cycles || s.headroom(c).used > warnAt)
}

// followsKey reports whether the column is full because the key that it refers to
// is. The finding is then that key's, or a narrow-reference.
func (s *survey) followsKey(c schema.TableColumn, greatest int64) bool {
	return slices.ContainsFunc(s.links.From(c), func(l schema.Reference) bool {
		keys := s.search.Numbers(l.To)
		if len(keys) == 0 { // the table in between is empty
			keys = s.search.Numbers(s.links.Root(l.To))
		}
		return len(keys) > 0 && keys[0] >= greatest-greatest/10
	})
}

// isPlaceholder reports whether the number is of the sort that stands for "last" or "never".
func isPlaceholder(n, limit int64) bool {
	return n == limit || n > 9 && strings.Trim(strconv.FormatInt(n, 10), "9") == ""
}

// notCounted matches the names of numbers that use their whole range from the start.
var notCounted = regexp.MustCompile(`(?i)hash|crc|checksum|expir|(^|_)(ip|ipv4|port|colou?r)($|_)`)

// fillsUp reports whether the values, greatest first, are past half of the range and on their way to its end.
func (s *survey) fillsUp(c schema.TableColumn, values []int64, limit int64) bool {
	high := 0
	for high < len(values) && values[high] > limit/2 {
		high++
	}
	isKey := slices.ContainsFunc(c.Table.Indexes, func(index *schema.Index) bool {
		return index.Unique && slices.Equal(index.Columns(), []string{c.Name})
	})
	switch {
	case high == 0 || !c.NamedLikeID() && notCounted.MatchString(c.Name):
		return false
	case c.Counter != nil: // a row or two that were numbered far from the counter, on purpose
		return high >= 3
	case isKey:
		return !areRandom(values, limit)
	case c.Type.Bytes <= 2: // a few codes
		return high >= 10
	case c.NamedLikeID():
		return true
	}
	isTime := 1e9 < values[0] && values[0] < s.now.AddDate(1, 0, 0).Unix()
	rises := values[len(values)/2] > values[0]-values[0]/10 // the newest rows are all near the greatest
	return high >= 3 && rises && !isTime
}

// areRandom reports whether distinct keys were drawn from the whole range. They then
// lie far apart, and the greatest is about as far from the limit as from the next.
func areRandom(values []int64, limit int64) bool {
	const enough = 20
	if len(values) < enough {
		return false
	}
	var gaps []int64
	for i := 1; i < enough; i++ {
		gaps = append(gaps, values[i-1]-values[i])
	}
	slices.Sort(gaps)
	usual := gaps[len(gaps)/2]
	return usual > 10 && gaps[0] < usual/2 && limit-values[0] < 20*usual
}
