package schema

import (
	"slices"
	"strings"
)

// A Search finds references by names and by values. Its caller reads the database:
// it gives [Search.Sampled] the values of each table's [Search.Columns], then gives
// [Search.Answered] the answers to [Search.Questions], and then takes [Search.Graph].
// Where a table cannot be read, names alone decide.
type Search struct {
	db      *Database
	names   nameIndex
	guesses map[TableColumn][]Reference
	// keys are where values begin, and holders are the columns that may refer to them.
	keys, holders []TableColumn
	wanted        map[TableColumn]bool
	isKey         map[TableColumn]bool
	labels        map[TableColumn]bool
	samples       map[TableColumn]*sample
	// placed has the keys that are great enough to be told by their position.
	placed []placedKey
}

// NewSearch starts a search from what the names suggest.
func NewSearch(db *Database) *Search {
	g := declared(db)
	s := &Search{
		db: db, names: indexNames(g), guesses: map[TableColumn][]Reference{}, wanted: map[TableColumn]bool{},
		isKey: map[TableColumn]bool{}, labels: map[TableColumn]bool{}, samples: map[TableColumn]*sample{},
	}
	for _, t := range db.Tables {
		if Scaffolding(t.Name.Name) || strings.HasPrefix(t.Name.Name, "keywright_") {
			continue
		}
		key, _ := identifier(t)
		for _, column := range t.Columns {
			c := TableColumn{t, column}
			if Scaffolding(c.Name) || !slices.Contains([]Kind{Integer, Decimal, Float, Text, Binary, UUID}, c.Type.Kind) {
				continue
			}
			s.wanted[c] = s.wanted[c] || c == key || c.Type.Kind == Integer
			if c.hasForeignKey() {
				continue
			}
			if c.Counter == nil {
				s.guesses[c] = s.names.guesses(c)
			}
			if c == key && s.begins(c) {
				s.keys, s.isKey[c] = append(s.keys, c), true
				if c.Counter == nil && c.Type.Kind == Integer { // its values may yet show that it repeats another key
					s.holders = append(s.holders, c)
				}
			} else if c.Counter == nil {
				s.holders = append(s.holders, c)
				// Text that may be far longer than a UUID is costly to read, and seldom a key.
				fitsUUID := !c.Type.IsNumber() && c.Type.Kind != Float && (c.Type.Length == 0 || 16 <= c.Type.Length && c.Type.Length <= 255)
				s.wanted[c] = s.wanted[c] || fitsUUID || len(s.guesses[c]) > 0
				if label := typeColumn(c); label != nil {
					s.wanted[c], s.labels[TableColumn{t, label}] = true, true
				}
			}
		}
	}
	return s
}

// References finds what refers to each key by foreign keys and names alone.
func References(db *Database) *Graph { return NewSearch(db).Graph() }

func (c TableColumn) hasForeignKey() bool {
	return slices.ContainsFunc(c.Table.ForeignKeys, func(fk *ForeignKey) bool {
		return slices.ContainsFunc(fk.Columns, func(name string) bool { return c.Table.Column(name) == c.Column })
	})
}

// begins reports whether a table's identifier has values of its own. Those of
// user_stats.user_id and of redirect.rd_from begin elsewhere.
func (s *Search) begins(key TableColumn) bool {
	thing, suffix := splitID(key.Name)
	if len(s.guesses[key]) > 0 {
		return false
	}
	return key.Counter != nil || key.Type.Kind != Integer || len(thing) == 0 ||
		suffix != "" && strings.Contains(strings.Join(s.names.words[key.Table], ""), thing[len(thing)-1])
}

// Columns returns the columns of the table whose values are evidence.
func (s *Search) Columns(t *Table) []*Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool {
		return !s.wanted[TableColumn{t, c}] && !s.labels[TableColumn{t, c}] || c.Virtual
	})
}

// NamesTables reports whether the column may name a table in each row, as subject_type
// does for subject_id. Each of its distinct values is then evidence.
func (s *Search) NamesTables(c TableColumn) bool { return s.labels[c] }

// Sampled records values of a column: those of the newest rows, and its greatest.
// Numbers come as decimal text. Whole says that the column has no others.
func (s *Search) Sampled(c TableColumn, values [][]byte, whole bool) {
	s.samples[c] = newSample(c.Type, values, whole)
}

// Numbers returns the distinct whole numbers that were seen in a column, greatest
// first. They are values from rows, so no report may show them.
func (s *Search) Numbers(c TableColumn) []int64 { return s.sample(c).numbers }

// A Question asks which of the values a key has. Each is a whole number or a UUID, as text.
type Question struct {
	Key    TableColumn
	Values []string
}

// The bounds on questions. A column of UUIDs that no name explains is put to every
// key of UUIDs, so where there are many such columns each gets fewer values.
const (
	valuesPerColumn = 8
	uuidsPerKey     = 2000
)

// Questions returns what the samples leave open, with one question for each key.
func (s *Search) Questions() []Question {
	s.placeKeys()
	var questions []Question
	index := map[TableColumn]int{}
	ask := func(key, c TableColumn, most int) {
		known := s.sample(key)
		for _, value := range s.sample(c).probes(known, most) {
			if _, answered := known.holds(value); answered {
				continue
			}
			if _, begun := index[key]; !begun {
				index[key], questions = len(questions), append(questions, Question{Key: key})
			}
			questions[index[key]].Values = append(questions[index[key]].Values, value)
		}
	}
	var unexplained []TableColumn
	for _, c := range s.holders {
		for _, r := range s.guesses[c] {
			ask(r.To, c, valuesPerColumn)
		}
		for _, m := range s.byPosition(c) {
			ask(m.key, c, valuesPerColumn)
		}
		if len(s.sample(c).uuids) > 0 && !slices.ContainsFunc(s.guesses[c], func(r Reference) bool { return r.Certainty == Likely }) {
			unexplained = append(unexplained, c)
		}
	}
	for _, key := range s.keys {
		if s.sample(key).mostlyUUIDs() {
			for _, c := range unexplained {
				if s.near(c, key) {
					ask(key, c, max(1, min(valuesPerColumn, uuidsPerKey/len(unexplained))))
				}
			}
		}
	}
	return questions
}

// Answered records which of a question's values the key has, as the key spells them.
func (s *Search) Answered(q Question, found [][]byte) {
	s.samples[q.Key].learn(q.Values, newSample(q.Key.Type, found, false))
}

// Graph returns the references, by all the evidence so far.
func (s *Search) Graph() *Graph {
	s.placeKeys()
	g := declared(s.db)
	decided := make([][]Reference, len(s.holders))
	votes := map[Name][]TableColumn{}
	for i, c := range s.holders {
		decided[i] = s.decide(c)
		for _, r := range decided[i] {
			if r.Certainty == Likely && r.Has(ByValues) && r.To.Table != c.Table { // one parent_id says nothing of another
				votes[namesakeOf(c)] = append(votes[namesakeOf(c)], r.To)
			}
		}
	}
	for i, c := range s.holders {
		for _, r := range s.followNamesakes(c, decided[i], votes) {
			g.add(r)
		}
	}
	return g
}

// near reports whether values alone may tie the column to the key. Each tenant's schema has keys of its own.
func (s *Search) near(c, key TableColumn) bool {
	return key.Table.Name.Schema == c.Table.Name.Schema || slices.Contains(s.db.SearchPath, key.Table.Name.Schema)
}
