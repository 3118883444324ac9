package bridge

// A column is what a placeholder is compared with, or stored in.
type column struct {
	qualifier, name string
	// inserted says that the placeholder is among the VALUES of an INSERT.
	inserted bool
}

var comparisons = []string{"=", "<>", "!=", "<", "<=", ">", ">=", "<=>"}

// columnOf returns the column that the placeholder at an index is for.
func (s *statement) columnOf(at int) (column, bool) {
	first, last := at, at
	if c, ok := s.columnInList(at); ok {
		return c, true
	}
	for s.is(first-1, "(") && s.is(last+1, ")") && s.name(first-2) == "" { // as in id = (?)
		first, last = first-1, last+1
	}
	switch {
	case s.is(first-1, comparisons...):
		return s.columnEndingAt(first - 2)
	case s.is(first-1, "BETWEEN", "IN"):
		return s.columnBefore(first - 1)
	case s.is(first-1, "AND") && s.is(first-3, "BETWEEN"):
		return s.columnBefore(first - 3)
	case s.is(last+1, comparisons...):
		end := last + 2
		for s.is(end+1, ".") {
			end += 2
		}
		if !s.is(end+1, "(") {
			return s.columnEndingAt(end)
		}
	}
	return column{}, false
}

// columnInList handles a placeholder that is a whole item of a list in parentheses.
func (s *statement) columnInList(at int) (column, bool) {
	list := s.tokens[at].open
	if list < 0 || !s.is(at-1, "(", ",") || !s.is(at+1, ")", ",") {
		return column{}, false
	}
	if s.is(list-1, "IN") {
		return s.columnBefore(list - 1)
	}
	// Otherwise the list is a row, and an earlier list has its columns.
	names, inserted := -1, false
	switch outer := s.tokens[list].open; {
	case outer >= 0 && s.is(outer-1, "IN") && s.is(list-1, "(", ","):
		if names = outer - 2; s.is(names, "NOT") {
			names--
		}
	case s.is(list-1, comparisons...):
		names = list - 2
	case outer < 0 && s.is(list-1, "VALUES", "VALUE", ","):
		for names, inserted = 0, true; names < list && !s.is(names+1, "VALUES", "VALUE"); {
			names++
		}
	}
	if !s.is(names, ")") || s.tokens[names].open < 0 {
		return column{}, false
	}
	ends, item := s.itemEnds(s.tokens[names].open, names), len(s.itemEnds(list, at))-1
	if item >= len(ends) || !inserted && s.name(s.tokens[names].open-1) != "" { // a function's arguments are no row
		return column{}, false
	}
	c, ok := s.columnEndingAt(ends[item])
	c.inserted = inserted
	return c, ok
}

// itemEnds returns the index of the last token of each item of a list, up to an index.
func (s *statement) itemEnds(list, upTo int) []int {
	var ends []int
	for i := list + 1; i < upTo; i++ {
		if s.tokens[i].text == "," && s.tokens[i].open == list {
			ends = append(ends, i-1)
		}
	}
	return append(ends, upTo-1)
}

// columnBefore returns the column before an IN or a BETWEEN.
func (s *statement) columnBefore(operator int) (column, bool) {
	if s.is(operator-1, "NOT") {
		operator--
	}
	return s.columnEndingAt(operator - 1)
}

func (s *statement) columnEndingAt(i int) (column, bool) {
	c := column{name: s.name(i)}
	if s.is(i-1, ".") {
		c.qualifier = s.name(i - 2)
	}
	return c, c.name != ""
}
