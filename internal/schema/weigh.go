package schema

import (
	"cmp"
	"slices"
	"strings"
)

var noSample = new(sample)

func (s *Search) sample(c TableColumn) *sample { return cmp.Or(s.samples[c], noSample) }

// decide returns the references from a column that has no foreign key.
func (s *Search) decide(c TableColumn) []Reference {
	if typed, complete := s.byTypeColumn(c); complete {
		return typed
	} else if typed != nil {
		return append(typed, s.byValues(c)...)
	}
	// Of the names' guesses, the first that the values bear out wins, or else the first that they allow.
	var named []Reference
	firm := false // the name alone makes it likely
	for _, guess := range s.guesses[c] {
		r, allowed := s.weigh(guess)
		if allowed && (named == nil || r.Has(ByValues) && !firm || r.Certainty == Likely && named[0].Certainty == Possible) {
			named, firm = []Reference{r}, r.Certainty == Likely && guess.Certainty == Likely && !r.Has(ByRole)
		}
	}
	if firm && named[0].Has(ByValues) {
		return named
	}
	for _, r := range s.byValues(c) {
		i := slices.IndexFunc(named, func(other Reference) bool { return other.To == r.To })
		switch {
		case i < 0 && firm && c.Type.IsNumber(): // two keys may be at one position by chance
			r.Certainty = Possible
			named = append(named, r)
		case i < 0:
			if r.Certainty == Likely && len(named) > 0 && !named[0].Has(ByValues) {
				named[0].Certainty = Possible
			}
			named = append(named, r)
		case !named[i].Has(ByValues):
			named[i] = named[i].borneOut()
		}
	}
	return named
}

// followNamesakes lets a column whose own signs are weak refer to the key that values
// have shown for most other columns of its name. The votes are those keys, by name.
func (s *Search) followNamesakes(c TableColumn, own []Reference, votes map[Name][]TableColumn) []Reference {
	if c.Type.Kind != Integer || s.isKey[c] || slices.ContainsFunc(own, func(r Reference) bool { return r.Certainty == Likely }) {
		return own
	}
	keys := votes[namesakeOf(c)]
	key := majority(keys)
	if key.Column == nil || key.Type.Kind != Integer {
		return own
	}
	r, allowed := s.weigh(Reference{c, key, Likely, []Evidence{ByNamesakes}})
	if !allowed {
		return own
	}
	// Its values must be none, or else of about the key's size and not known to be missing from it.
	positive := s.sample(c).positive()
	found, asked := s.sample(c).tally(s.sample(key))
	fits := len(positive) == 0 || positive[0] >= s.sample(key).greatest()/2 && 2*found >= asked
	if (len(keys) < 2 && !c.NamedLikeID() || !fits) && !r.Has(ByValues) {
		r.Certainty = Possible
	}
	return append([]Reference{r}, slices.DeleteFunc(own, func(other Reference) bool { return other.To == key })...)
}

func (r Reference) borneOut() Reference {
	r.Certainty, r.Evidence = Likely, append(slices.Clip(r.Evidence), ByValues)
	return r
}

// weigh holds a guess against the values. It reports false if they contradict it.
func (s *Search) weigh(r Reference) (Reference, bool) {
	values, key := s.sample(r.From), s.sample(r.To)
	found, asked := values.tally(key)
	exist := 2*found > asked
	// A text client_id is more often another service's key than a number of ours in the wrong type.
	alike := r.From.Type.Kind == r.To.Type.Kind || r.To.Type.IsNumber() && (r.From.Type.IsNumber() || r.From.Type.Kind == Float)
	label := typeColumn(r.From)
	// A column that a large table leaves empty, and that could not hold half of a key, is a relic.
	unused := values != noSample && !values.whole && values.count() == 0
	relic := unused && r.From.Type.Kind == Text && r.From.Type.Length > 0 && key.allLongerThan(2*r.From.Type.Length)
	if relic || !alike && !exist || label != nil && len(s.sample(TableColumn{r.From.Table, label}).words) == 0 {
		r.Certainty = Possible
	}
	switch positive := values.positive(); {
	case r.To.Type.IsNumber():
		position := key.greatest()
		if counter := r.To.Counter; counter != nil && counter.Next != nil && counter.Next.IsInt64() {
			position = max(position, counter.Next.Int64())
		}
		// The slack is for the rows that arrive between the reading of one table and of the other.
		beyond := len(positive) > 0 && key.count() > 0 && float64(positive[len(positive)/2]) > 1.1*float64(position)+100
		if beyond || r.From.Type.Kind != Float && !r.From.Type.IsNumber() && 10*len(values.numbers) < 9*values.count() {
			return r, false
		}
		// A name such as last_user could also be a count's, but then not of millions.
		if exist && len(positive) >= 5 && positive[0] >= leastPosition &&
			(positive[0] >= key.greatest()/2 || !r.From.NamedLikeID() && r.Has(ByName) && positive[0] >= leastPosition*leastPosition) {
			r = r.borneOut()
		}
	case !key.mostlyUUIDs():
	case found > 0:
		r = r.borneOut()
	case asked > 0:
		r.Certainty = Possible // the rows may all be orphans
	case len(values.uuids) == 0 && values.count() > 0:
		return r, false
	}
	return r, true
}

// byTypeColumn returns a reference to each table that the column's type column
// names, as "User", "users", "Admin::User" and `App\Models\User` all name users.
// Complete says that it found a table for each of those names.
func (s *Search) byTypeColumn(c TableColumn) (found []Reference, complete bool) {
	label := typeColumn(c)
	if label == nil {
		return nil, false
	}
	names := s.sample(TableColumn{c.Table, label}).words
	for _, name := range names {
		thing := words(strings.NewReplacer("::", "_", `\`, "_", ".", "_", "/", "_").Replace(name))
		for i := range thing {
			tail := strings.Join(thing[i:], "")
			var key TableColumn
			if keys := s.names.named(c.Table, tail); keys != nil {
				key = keys[0]
			} else if i == 0 {
				ending, _ := s.names.nearest(c.Table, s.names.endings[tail])
				usual, _ := s.names.usualKey(c.Table, thing, "id")
				key = cmp.Or(usual, ending)
			}
			if key.Column == nil {
				continue
			}
			r := Reference{c, key, Likely, []Evidence{ByTypeColumn}}
			holdsNumbers := c.Type.IsNumber() || key.Type.IsNumber() && len(s.sample(c).numbers) > 0
			if holdsNumbers != key.Type.IsNumber() || !s.near(c, key) {
				r.Certainty = Possible
			}
			found = append(found, r)
			break
		}
	}
	return found, found != nil && len(found) == len(names)
}

// byValues returns the references that the values show, whatever the column's name.
func (s *Search) byValues(c TableColumn) (found []Reference) {
	values := s.sample(c)
	if len(values.uuids) > 0 && !s.isKey[c] {
		for _, key := range s.keys {
			if known := s.sample(key); known.mostlyUUIDs() && s.near(c, key) {
				if n, _ := values.tally(known); n > 0 { // no UUID is there by chance
					found = append(found, Reference{c, key, Likely, []Evidence{ByValues}})
				}
			}
		}
		return found
	}
	near := slices.DeleteFunc(s.byPosition(c), func(m match) bool {
		n, asked := values.tally(s.sample(m.key))
		return 2*n <= asked
	})
	for _, m := range near {
		// The best match stands alone, unless another is nearly as good.
		if m.chance > 3*near[0].chance {
			break
		}
		r := Reference{c, m.key, Possible, []Evidence{ByValues}}
		if m.chance <= likelyChance && (len(near) == 1 || near[1].chance > 3*near[0].chance) {
			r.Certainty = Likely
		}
		found = append(found, r)
	}
	return found
}
