package sqltext

import "strings"

// Outline returns the tokens outside any parentheses, without spaces and comments.
// Each outermost pair is one [Group]. A parenthesis that has no partner is a [Sign].
func (d Dialect) Outline(sql string) []Token { return d.outline(sql, 0) }

// Open returns the outline of what a group holds. Offsets still count from the start of the whole text.
func (d Dialect) Open(group Token) []Token { return d.outline(group.Inside(), group.Start+1) }

func (d Dialect) outline(sql string, offset int) []Token {
	var tokens []Token
	var open []int // indexes of tokens
	for t := range d.Code(sql) {
		t.Start += offset
		switch last := len(open) - 1; {
		case t.Text == "(":
			open = append(open, len(tokens))
		case t.Text == ")" && last >= 0:
			start := tokens[open[last]].Start
			t = Token{Group, sql[start-offset : t.End()-offset], start}
			tokens, open = tokens[:open[last]], open[:last]
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// Items returns the outline of each item between a group's commas. It leaves out empty items.
func (d Dialect) Items(group Token) [][]Token {
	var items [][]Token
	tokens, start := d.Open(group), 0
	for i := range len(tokens) + 1 {
		if i == len(tokens) || tokens[i].Is(",") {
			if i > start {
				items = append(items, tokens[start:i:i])
			}
			start = i + 1
		}
	}
	return items
}

// Fields cuts SQL at the spaces that are outside quotes and parentheses, so
// "`a b` decimal(9, 2) /*!80023 INVISIBLE */" has five fields.
func (d Dialect) Fields(sql string) []string {
	return d.cut(sql, func(t Token) bool { return t.Kind == Space })
}

// Split cuts SQL at each sign, such as "," or ".", that is outside quotes and
// parentheses. It trims each part, and leaves out empty ones.
func (d Dialect) Split(sql, sign string) []string {
	return d.cut(sql, func(t Token) bool { return t.Text == sign })
}

func (d Dialect) cut(sql string, separates func(Token) bool) []string {
	var parts []string
	start, depth := 0, 0
	add := func(end int) {
		if part := strings.Trim(sql[start:end], " \t\n\v\f\r"); part != "" {
			parts = append(parts, part)
		}
	}
	for t := range d.Lex(sql) {
		switch {
		case t.Text == "(":
			depth++
		case t.Text == ")":
			depth = max(depth-1, 0)
		case depth == 0 && separates(t):
			add(t.Start)
			start = t.End()
		}
	}
	add(len(sql))
	return parts
}
