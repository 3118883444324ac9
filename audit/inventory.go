package audit

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// inventory describes a table's key.
func (s *survey) inventory(t *schema.Table) Table {
	key := t.Key()
	entry := Table{Schema: t.Name.Schema, Table: t.Name.Name, Key: []string{}, Kind: s.kind(t), References: []Reference{}}
	if rows := s.rows(t); rows.Known {
		entry.Rows, entry.RowsExact = &rows.Value, s.isSmall(t)
	}

	var types []string
	total, known := int64(0), len(key) > 0
	for _, c := range key {
		entry.Key, types = append(entry.Key, c.Name), append(types, c.Type.SQL)
		keys := s.seen(c)
		bytes, ok := s.bytesAcross(c, func(holder schema.TableColumn) float64 { return s.width(holder, keys) })
		total, known = total+bytes, known && ok && s.unread[t] == ""
		for _, l := range slices.Concat(s.links.To(c), s.links.Possible(c)) {
			entry.References = append(entry.References, newReference(l))
		}
	}
	entry.Type = strings.Join(types, ", ")
	if known {
		entry.KeyBytes = &total
	}

	for _, c := range t.Columns {
		// Where SQLite's rowid holds Snowflakes, its position is a row's key and no counter.
		if c.Counter == nil || c.Counter.Next == nil || c.Counter.Kind == schema.RowID && entry.Kind == "snowflake" {
			continue
		}
		if h := s.headroom(schema.TableColumn{Table: t, Column: c}); entry.Used == nil || h.used > *entry.Used {
			entry.Used, entry.Counter = &h.used, &Counter{Column: c.Name, Next: h.next, Limit: h.limit}
		}
	}
	return entry
}

func newReference(l schema.Reference) Reference {
	from := l.From
	r := Reference{from.Table.Name.Schema, from.Table.Name.Name, from.Name, from.Type.SQL, l.Inferred(), string(l.Certainty), []string{}}
	for _, evidence := range l.Evidence {
		r.Evidence = append(r.Evidence, string(evidence))
	}
	return r
}

// family returns the key, what refers to it, and last what possibly does.
func (s *survey) family(key schema.TableColumn) []Member {
	members := []Member{{Reference: newReference(schema.Reference{From: key}), Parent: -1}}
	members[0].Inferred = false
	position := map[schema.TableColumn]int{key: 0}
	all := s.links.Family(func(schema.Reference) bool { return true }, key)
	for _, l := range slices.Concat(all, s.links.Possible(key)) {
		if _, listed := position[l.From]; !listed {
			position[l.From] = len(members)
			members = append(members, Member{Reference: newReference(l), Parent: position[l.To]})
		}
	}
	return members
}

// missingFigures says why a table's rows are unknown, if they are.
func (s *survey) missingFigures(t *schema.Table) []NotChecked {
	reason := s.unread[t]
	if reason == "" && !s.rows(t).Known {
		reason = "its number of rows is unknown: " + s.whyNoSize(t)
	}
	if reason == "" {
		return nil
	}
	return []NotChecked{{Rule: inventory, Schema: t.Name.Schema, Table: t.Name.Name, Reason: reason}}
}

func (s *survey) whyNoSize(t *schema.Table) string {
	const stale = "its statistics are missing or stale; run ANALYZE on it"
	if !s.rows(t).Known {
		return stale
	}
	return s.gap(schema.Sizes, s.gap(schema.IndexSizes, stale, t.Name), t.Name)
}

// kind names the kind of a table's primary key, with the benchmark's names where it has one.
func (s *survey) kind(t *schema.Table) string {
	key := t.Key()
	switch {
	case t.PrimaryKey() == nil:
		return "none"
	case len(key) != 1:
		return "composite"
	case s.unread[t] != "":
		return "unknown"
	}
	return s.seen(key[0]).Kind(key[0].Column)
}

// bytesAcross adds up perValue over every place that stores the key's values.
// It reports false if the rows of one of the tables are unknown.
func (s *survey) bytesAcross(key schema.TableColumn, perValue func(schema.TableColumn) float64) (int64, bool) {
	total := 0.0
	for _, c := range s.links.Copies(key) {
		rows := s.rows(c.Table)
		if !rows.Known {
			return 0, false
		}
		total += float64(rows.Value) * float64(timesStored(c)) * perValue(c)
	}
	return int64(total), true
}

// timesStored counts the row, and each index that holds the column. A clustered
// index is the rows themselves, and every other index repeats its columns.
func timesStored(c schema.TableColumn) int {
	holds := func(index *schema.Index) bool {
		return slices.Contains(index.Include, c.Name) ||
			slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool { return part.Column == c.Name })
	}
	inEveryIndex := slices.ContainsFunc(c.Table.Indexes, func(index *schema.Index) bool { return index.Clustered && holds(index) })
	times := 1
	for _, index := range c.Table.Indexes {
		if !index.Clustered && index.Method != "fulltext" && (inEveryIndex || holds(index)) {
			times++
		}
	}
	return times
}

// width returns the bytes that one of the keys takes in the column.
func (s *survey) width(c schema.TableColumn, keys schema.Keys) float64 {
	t := c.Type
	switch {
	case s.engine == engine.SQLite && keys.Greatest != nil: // it stores only the bytes that a number needs
		return float64(keys.Greatest.BitLen()/8 + 1)
	case s.engine == engine.SQLite:
		return keys.Width
	case t.Bytes > 0:
		return float64(t.Bytes)
	case t.Kind == schema.Decimal:
		return keys.Width/2 + 2
	case t.Kind != schema.Text && t.Kind != schema.Binary:
		return 8 // dates and times
	case t.Padded && s.engine != engine.Postgres && (t.Kind == schema.Binary || !strings.HasPrefix(t.Charset, "utf")):
		return float64(t.Length)
	case t.Padded:
		return float64(t.Length) + 1
	}
	return keys.Width + 1 // with a byte for the length
}
