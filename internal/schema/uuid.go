package schema

import (
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"
)

const clockSlack = 24 * time.Hour // how far ahead the clock of a key's maker may be

// Recently is the age of the oldest key that [Keys.RecentV7] counts.
const Recently = 7 * 24 * time.Hour

// A Version is a UUID's version, and the order in which its bytes are stored.
type Version struct {
	// Number is 0 for 16 bytes that have no valid version, such as a ULID or a hash.
	Number int
	// Swapped says that the bytes are in the order of MySQL's UUID_TO_BIN(u, 1).
	Swapped bool
}

// random is true of version 4, and of the hashes in versions 3 and 5.
func (v Version) random() bool { return 3 <= v.Number && v.Number <= 5 }

// A Spelling is a way of writing a UUID as text.
type Spelling struct {
	Form Form
	// Lower and Upper say that it has letters of that case.
	Lower, Upper bool
}

// A Form is the punctuation of a UUID's text.
type Form string

// The forms.
const (
	Hyphens   Form = "with hyphens"
	NoHyphens Form = "without hyphens"
	Braces    Form = "in braces"
	URN       Form = "as a URN"
)

// ConvertibleForms are the forms that a conversion to bytes reads, on every engine.
// A URN is not among them: PostgreSQL's uuid would refuse the application's next write.
var ConvertibleForms = []Form{Hyphens, NoHyphens, Braces}

// Mask returns the form as a pattern for LIKE, with _ for each hex digit.
func (f Form) Mask() string { return masks[f] }

const grouped = "________-____-____-____-____________"

var masks = map[Form]string{Hyphens: grouped, NoHyphens: strings.Repeat("_", 32), Braces: "{" + grouped + "}", URN: "urn:uuid:" + grouped}

type uuid [16]byte

// parseUUID returns the UUID that the text spells, and its form. The form is "" for other text.
func parseUUID(text string) (u uuid, form Form) {
	for form, mask := range masks {
		if len(text) != len(mask) {
			continue
		}
		var digits []byte
		for i := range len(mask) {
			if mask[i] == '_' {
				digits = append(digits, text[i])
			} else if !strings.EqualFold(text[i:i+1], mask[i:i+1]) {
				return uuid{}, ""
			}
		}
		if _, err := hex.Decode(u[:], digits); err == nil {
			return u, form
		}
	}
	return uuid{}, ""
}

func (k *Keys) judgeUUIDs(column Type, values map[string]bool, now time.Time) {
	k.Versions, k.Spellings = map[Version]int{}, map[Spelling]int{}
	seen := map[uuid]bool{}
	alsoVersion4 := 0 // values that read as swapped, and as a plain version 4 too
	for value := range values {
		u, form := parseUUID(value)
		version := versionOf(u, now)
		switch {
		case len(value) == len(u) && column.Kind != Text && !printable(value):
			u = uuid([]byte(value))
			version = storedVersionOf(u, now)
			if version.Swapped && versionOf(u, now).Number == 4 {
				alsoVersion4++
			}
		case form == "":
			continue
		case column.Kind == UUID: // stored in 16 bytes, and only shown as text
		case form == NoHyphens && version.Number == 0:
			continue // 32 hex digits could as well be an MD5 sum
		default:
			digits := value[strings.LastIndex(value, ":")+1:]
			k.Spellings[Spelling{
				Form:  form,
				Lower: strings.ContainsAny(digits, "abcdef"),
				Upper: strings.ContainsAny(digits, "ABCDEF"),
			}]++
		}
		k.Versions[version]++
		k.Twins = k.Twins || seen[u]
		seen[u] = true
		k.RecentV7 = k.RecentV7 || version == Version{Number: 7} && timeOf(u).After(now.Add(-Recently))
	}
	// A few random UUIDs in a thousand have a believable time when swapped. They
	// count as version 4, unless some other value is surely swapped.
	if alsoVersion4 > 0 && alsoVersion4 == k.Swapped() {
		maps.DeleteFunc(k.Versions, func(v Version, _ int) bool { return v.Swapped })
		k.Versions[Version{Number: 4}] += alsoVersion4
	}
}

func printable(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
}

// versionOf returns the version that the bytes claim, if the rest of them agrees.
func versionOf(u uuid, now time.Time) Version {
	number := int(u[6] >> 4)
	if u[8]>>6 != 0b10 || number < 1 || number == 2 || number > 8 {
		return Version{}
	}
	if hasTime(number) && (timeOf(u).Year() < 1995 || timeOf(u).After(now.AddDate(1, 0, 0))) {
		return Version{}
	}
	return Version{Number: number}
}

// storedVersionOf reads the bytes in both orders, and takes the reading that
// chance explains less well. A believable time is the strongest sign.
func storedVersionOf(stored uuid, now time.Time) Version {
	plain := versionOf(stored, now)
	swapped := versionOf(uuid(slices.Concat(stored[4:8], stored[2:4], stored[0:2], stored[8:])), now)
	swapped.Swapped = true
	switch {
	case hasTime(plain.Number):
		return plain
	case hasTime(swapped.Number), swapped.Number == 4 && plain.Number != 4:
		return swapped
	}
	return plain
}

func hasTime(version int) bool { return version == 1 || version == 6 || version == 7 }

// timeOf returns the time in a UUID of version 1, 6 or 7, to the second.
func timeOf(u uuid) time.Time {
	const gregorianToUnix = 12_219_292_800 // seconds from 1582-10-15 to 1970
	high := binary.BigEndian.Uint64(u[:8])
	var ticks uint64 // of 100 ns
	switch u[6] >> 4 {
	case 1:
		ticks = high&0xfff<<48 | high>>16&0xffff<<32 | high>>32
	case 6:
		ticks = high>>16<<12 | high&0xfff
	default:
		return time.Unix(int64(high>>16)/1000, 0)
	}
	return time.Unix(int64(ticks/1e7)-gregorianToUnix, 0)
}
