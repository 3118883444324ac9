package audit

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/words"
)

// couldHoldUUIDs goes by the type. In SQLite any column but a rowid holds anything.
func (s *survey) couldHoldUUIDs(t schema.Type) bool {
	switch t.Kind {
	case schema.Text:
		return t.Length == 0 || t.Length >= 32
	case schema.Binary:
		return t.Length == 0 || t.Length >= 16
	}
	return t.Kind == schema.UUID || s.engine == engine.SQLite && t.Kind != schema.Integer
}

// uuidKeys yields the keys that hold UUIDs. It leaves out a key that only
// repeats another, so that a family is reported once, where its values begin.
func (s *survey) uuidKeys(out *outcome) iter.Seq2[schema.TableColumn, schema.Keys] {
	return func(yield func(schema.TableColumn, schema.Keys) bool) {
		for c := range s.columns() {
			if !s.couldHoldUUIDs(c.Type) || !s.isKey(c) || s.repeatsKey(c) {
				continue
			}
			if keys, ok := s.keys(c, out); ok && keys.Mostly(keys.UUIDs()) && !yield(c, keys) {
				return
			}
		}
	}
}

func (s *survey) repeatsKey(c schema.TableColumn) bool {
	return slices.ContainsFunc(s.links.From(c), func(l schema.Reference) bool { return l.To.Type.Kind == c.Type.Kind })
}

// among spells "all 40 keys" or "950 of 1,000 sampled keys".
func (s *survey) among(n int, c schema.TableColumn) string {
	total, noun := s.seen(c).Count, "sampled key"
	if s.isSmall(c.Table) {
		noun = "key"
	}
	if n == total && n > 1 {
		return "all " + words.Plural(total, noun)
	}
	return fmt.Sprintf("%s of %s", words.Whole(n), words.Plural(total, noun))
}

func findTextUUIDs(s *survey, out *outcome) {
	for c, keys := range s.uuidKeys(out) {
		if !keys.Mostly(keys.TextUUIDs()) {
			continue
		}
		f := Finding{Severity: Warning}
		f.Message = fmt.Sprintf("In %s, a UUID is stored as text, in %.0f bytes where 16 would do.", s.among(keys.TextUUIDs(), c), s.width(c, keys))
		saved, known := s.bytesAcross(c, func(holder schema.TableColumn) float64 { return max(s.width(holder, keys)-16, 0) })
		if known {
			f.SavesBytes = &saved
			f.Message += fmt.Sprintf(" That wastes an estimated %s in its rows, its indexes and %s.", words.Bytes(saved), words.Plural(len(s.links.Copies(c))-1, "referring column"))
		} else {
			out.skip(c.Table, "the saving is unknown, because this table or one that refers to it has no fresh statistics; run ANALYZE")
		}
		out.add(c, f, s.remedies().StoreUUIDs(c, keys))
	}
}

func findRandomKeys(s *survey, out *outcome) {
	for _, t := range s.tables {
		key := t.Key()
		if len(key) == 0 || !s.couldHoldUUIDs(key[0].Type) || len(key) > 1 && s.repeatsKey(key[0]) {
			continue // rows that are grouped under a parent's key are that parent's matter
		}
		c := key[0]
		keys, ok := s.keys(c, out)
		if !ok || !keys.Mostly(keys.UUIDs()) || 2*keys.Random() <= keys.Count {
			continue
		}
		f := Finding{Severity: Info, Message: fmt.Sprintf("In %s, the UUID is random, so each insert lands on any page of the index.", s.among(keys.Random(), c))}
		bytes, cache := s.primaryIndexBytes(c), s.server.CacheBytes
		switch {
		case keys.RecentV7:
			f.Message += " Keys from the last week include UUIDv7, so the writers may have moved on already."
		case !bytes.Known || cache <= 0:
			out.skip(t, "the index's size is unknown, so it was not weighed against the cache: "+s.whyNoSize(t))
		default:
			f.Message += fmt.Sprintf(" The index takes an estimated %s, and the cache (%s) has %s.", words.Bytes(bytes.Value), s.server.CacheSetting, words.Bytes(cache))
			if 2*bytes.Value > cache {
				f.Severity = Warning
				f.Message += " As it outgrows the cache, more and more inserts have to read a page first."
			} else {
				f.Message += " That costs little until it nears the cache's size."
			}
		}
		if !keys.RecentV7 {
			f.Message += " UUIDv7 for new rows would fit the same column."
		}
		out.add(c, f, s.remedies().Bench(t))
	}
}

// primaryIndexBytes returns the size of the index that starts with the key.
func (s *survey) primaryIndexBytes(key schema.TableColumn) schema.Estimate {
	t, rows := key.Table, s.rows(key.Table)
	switch index := t.PrimaryKey(); {
	case !rows.Known && s.engine.Name == engine.MySQL.Name: // its sizes are as stale as its rows
		return schema.Estimate{}
	case index.Bytes.Known:
		return index.Bytes
	case index.Clustered && t.Bytes.Known:
		return t.Bytes
	case rows.Known: // it holds at least the keys
		return schema.Estimated(rows.Value * int64(s.width(key, s.seen(key))))
	}
	return schema.Estimate{}
}

func findSwappedUUIDs(s *survey, out *outcome) {
	for c, keys := range s.uuidKeys(out) {
		// Chance makes one hash in sixteen look like a swapped version 4.
		swapped := keys.Swapped()
		if 4*swapped < keys.Count || swapped == 1 && keys.Versions[schema.Version{Number: 4, Swapped: true}] == 1 {
			continue
		}
		f := Finding{Severity: Warning, Message: fmt.Sprintf("In %s, the bytes are in the order of UUID_TO_BIN(u, 1). "+
			"A program that reads them as they are, as Keywright's UUID type does, sees other UUIDs than those that were stored.", s.among(swapped, c))}
		switch {
		case keys.Versions[schema.Version{Number: 7, Swapped: true}] > 0:
			f.Message += " The swap also ruins the order of version 7."
		case keys.Versions[schema.Version{Number: 1, Swapped: true}] == keys.Count:
			f.Message += " These are of version 1, which the swap puts in order of time."
		}
		out.add(c, f, s.remedies().Unswap(c, keys))
	}
}

func findMixedSpellings(s *survey, out *outcome) {
	for c, keys := range s.uuidKeys(out) {
		counts := spellingsApart(keys, c.Type.IgnoresCase)
		if len(counts) < 2 {
			continue
		}
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, words.Whole(counts[name])+" "+name)
		}
		f := Finding{Severity: Warning, Message: fmt.Sprintf("The sampled UUIDs are spelled in several ways that this column tells apart: %s. "+
			"A lookup in one spelling misses a row in another, and one UUID can be the key of two rows.", strings.Join(parts, ", "))}
		if keys.Twins {
			f.Severity = Error
		}
		out.add(c, f, s.remedies().Respell(c, keys))
	}
}

// spellingsApart counts the spellings that the column's collation tells apart.
func spellingsApart(keys schema.Keys, ignoresCase bool) map[string]int {
	var lower, upper bool
	for spelling := range keys.Spellings {
		lower, upper = lower || spelling.Lower, upper || spelling.Upper
	}
	counts := map[string]int{}
	for spelling, n := range keys.Spellings {
		name := string(spelling.Form)
		switch {
		case ignoresCase || !lower || !upper:
		case spelling.Lower && spelling.Upper:
			name = "in mixed case " + name
		case spelling.Upper:
			name = "in upper case " + name
		default:
			name = "in lower case " + name
		}
		counts[name] += n
	}
	return counts
}
