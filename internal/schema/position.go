package schema

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// leastPosition is the least number that is evidence. Smaller ones are in every key.
const leastPosition = 1000

// leastPlainPosition is the least that makes a column likely if it is neither looked up nor named
// like an ID. Below it, such a column more often just numbers the rows of a table of the key's size.
const leastPlainPosition = 100_000_000

// A placedKey is an integer key, with its greatest value.
type placedKey struct {
	TableColumn
	position int64
}

// measures are words in the names of numbers that are no keys.
var measures = strings.Fields("count len length size bytes amount price total sum score position order at time timestamp date created updated hash crc checksum random")

// placeKeys lists the keys that can be told by their position. It leaves out one that
// only repeats another, as artist_meta.id does, since it would rival that one for every column.
func (s *Search) placeKeys() {
	s.placed = nil
	for _, key := range s.keys {
		if position := s.sample(key).greatest(); key.Type.IsNumber() && position >= leastPosition {
			s.placed = append(s.placed, placedKey{key, position})
		}
	}
	s.placed = slices.DeleteFunc(slices.Clone(s.placed), func(key placedKey) bool {
		return key.Counter == nil && len(s.byValues(key.TableColumn)) > 0
	})
}

// lookedUp reports whether the column leads an index or is in a unique one, as references are.
// The later columns of other indexes are more often there to sort or filter by.
func (c TableColumn) lookedUp() bool {
	return slices.ContainsFunc(c.Table.Indexes, func(index *Index) bool {
		i := slices.IndexFunc(index.Parts, func(part IndexPart) bool { return part.Column == c.Name })
		return i == 0 || i > 0 && index.Unique
	})
}

// A match is a key whose greatest value is near a column's.
type match struct {
	key TableColumn
	// chance is about how often a column that refers to no key would come as near to one.
	chance float64
}

// The most chance that a likely and a possible match may have.
const (
	likelyChance   = 0.05
	possibleChance = 0.15
)

// byPosition returns the column's matches, best first. The more keys there are of
// about that size, the nearer one must be, unless the column's table is named after it.
func (s *Search) byPosition(c TableColumn) (matches []match) {
	values := s.sample(c).positive()
	if c.Type.Kind != Integer || len(values) == 0 || values[0] < leastPosition || len(values) < 3 && values[0] < leastPosition*leastPosition {
		return nil
	}
	if name := words(c.Name); len(name) == 0 || slices.Contains(measures, name[len(name)-1]) {
		return nil
	}
	// A count has a few great values among many small ones, and its greatest is near some key's by chance.
	likeCount := len(values) >= 20 && values[9] < values[0]/2
	var similar []placedKey
	for _, key := range s.placed {
		if key.position/3 < values[0] && values[0]/3 < key.position && key.TableColumn != c && s.near(c, key.TableColumn) {
			similar = append(similar, key)
		}
	}
	for _, key := range similar {
		// Within a factor of 3 either way, sizes span 2.2 in natural logarithms. No match is nearer than 10 keys.
		chance := (math.Abs(float64(key.position-values[0])) + 10) / float64(key.position) / 2.2
		if chance > possibleChance {
			continue
		}
		mentioned := s.names.mentions(c.Table, key.TableColumn)
		if !mentioned {
			chance *= float64(len(similar))
		}
		if s.isKey[c] || !c.NamedLikeID() && (likeCount || !c.lookedUp()) {
			chance *= 10
			if !s.isKey[c] && values[0] < leastPlainPosition {
				chance = max(chance, possibleChance)
			}
		}
		if chance <= possibleChance && (mentioned || !s.isKey[c]) {
			matches = append(matches, match{key.TableColumn, chance})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.chance, b.chance) })
	return matches
}
