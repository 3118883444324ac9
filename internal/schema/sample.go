package schema

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// A sample is the distinct values that were seen in a column, by what they could be keys of.
type sample struct {
	numbers []int64  // greatest first
	uuids   []string // as text: newest first, and spelled as the column has them
	words   []string // the first of all other values
	// whole says that the column has no other values.
	whole bool
	// known says, of each UUID that was seen and each value that was asked for, whether the column has it.
	known map[string]bool
}

const mostWords = 100

func newSample(t Type, values [][]byte, whole bool) *sample {
	s := &sample{whole: whole}
	for _, raw := range values {
		value := strings.TrimSpace(string(raw))
		if len(raw) == len(uuid{}) && t.Kind != Text && !printable(string(raw)) {
			value = hex.EncodeToString(raw)
			value = strings.Join([]string{value[:8], value[8:12], value[12:16], value[16:20], value[20:]}, "-")
		}
		switch u, form := parseUUID(value); {
		case value == "" || form != "" && (u == uuid{} || s.known[identity(value)]): // blanks and the nil UUID stand for NULL
		case form != "":
			s.uuids = append(s.uuids, value)
			s.note(value, true)
		default:
			if n, err := strconv.ParseInt(value, 10, 64); err == nil {
				s.numbers = append(s.numbers, n)
			} else if len(s.words) < mostWords && !slices.Contains(s.words, value) {
				s.words = append(s.words, value)
			}
		}
	}
	slices.Sort(s.numbers)
	s.numbers = slices.Compact(s.numbers)
	slices.Reverse(s.numbers)
	return s
}

// identity is the same for every spelling of a value.
func identity(value string) string {
	if u, form := parseUUID(value); form != "" {
		return hex.EncodeToString(u[:])
	}
	return value
}

func (s *sample) note(value string, held bool) {
	if s.known == nil {
		s.known = map[string]bool{}
	}
	s.known[identity(value)] = held
}

func (s *sample) learn(asked []string, found *sample) {
	for _, value := range asked {
		held, _ := found.holds(value)
		s.note(value, held)
	}
}

// holds reports whether the column has the value, and whether that is known.
func (s *sample) holds(value string) (held, known bool) {
	if n, err := strconv.ParseInt(value, 10, 64); err == nil && slices.Contains(s.numbers, n) {
		return true, true
	}
	held, known = s.known[identity(value)]
	return held, known || s.whole
}

func (s *sample) count() int { return len(s.numbers) + len(s.uuids) + len(s.words) }

func (s *sample) mostlyUUIDs() bool { return 2*len(s.uuids) > s.count() }

func (s *sample) allLongerThan(length int64) bool {
	fits := func(value string) bool { return int64(len(value)) <= length }
	return s.count() > 0 && len(s.numbers) == 0 && !slices.ContainsFunc(s.uuids, fits) && !slices.ContainsFunc(s.words, fits)
}

func (s *sample) greatest() int64 {
	if len(s.numbers) == 0 {
		return 0
	}
	return s.numbers[0]
}

// positive returns the numbers above 0. Many applications write 0 or -1 for no row.
func (s *sample) positive() []int64 {
	if i := slices.IndexFunc(s.numbers, func(n int64) bool { return n <= 0 }); i >= 0 {
		return s.numbers[:i]
	}
	return s.numbers
}

// probes returns a few of the values that are of the key's sort.
func (s *sample) probes(key *sample, most int) (values []string) {
	switch {
	case key.mostlyUUIDs():
		return s.uuids[:min(most, len(s.uuids))]
	case len(key.numbers) > 0:
		for _, n := range s.positive()[:min(most, len(s.positive()))] {
			values = append(values, strconv.FormatInt(n, 10))
		}
	}
	return values
}

// tally returns how many of the sample's probes the key has, and of how many that is known.
func (s *sample) tally(key *sample) (found, asked int) {
	for _, value := range s.probes(key, valuesPerColumn) {
		if held, known := key.holds(value); held {
			found, asked = found+1, asked+1
		} else if known {
			asked++
		}
	}
	return found, asked
}
