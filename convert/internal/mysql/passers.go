package mysql

// MySQL has no partial index. Its stand-in is a unique index on a virtual column that
// passes a key on or is NULL, as IF(open, user_id, NULL) does. That expression serves for
// bytes as it does for text, so the column is converted with the key.

import (
	"slices"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// addPassers adds those columns to a family and to its plan.
func addPassers(f *recipe.Family, p *recipe.Draft) {
	for _, m := range f.Members {
		for _, c := range m.Table.Columns {
			source := passedOn(m, c)
			if source == nil || m.Change(c.Name) != nil {
				continue
			}
			m.Changes = append(m.Changes, recipe.Change{Column: c, Type: source.Type})
			p.Columns = append(p.Columns, recipe.PlannedColumn{Table: m.Table.Name.String(), Column: c.Name, From: c.Type.SQL, To: source.Type.SQL})
			name := schema.TableColumn{Table: m.Table, Column: c}.FullName()
			p.LookAlikes = slices.DeleteFunc(p.LookAlikes, func(other string) bool { return other == name })
			p.References = slices.DeleteFunc(p.References, func(l recipe.LookAlike) bool { return l.Column == name })
		}
	}
}

// passedOn returns the change from text to bytes of the column that c passes on, or nil.
func passedOn(m *recipe.Member, c *schema.Column) *recipe.Change {
	if !c.Virtual || c.Type.Kind != schema.Text {
		return nil
	}
	conditions, results := branches(c.Expression)
	results = slices.DeleteFunc(results, func(t sqltext.Token) bool { return t.Is("NULL") })
	if len(results) != 1 || results[0].Text != quote(results[0].Name()) {
		return nil
	}
	source := m.Change(results[0].Name())
	if source == nil || source.Column.Type.Kind != schema.Text || source.Type.Kind != schema.Binary || source.Column.Type.Length > c.Type.Length {
		return nil
	}
	for t := range sqltext.MySQL.Code(conditions) {
		if m.Change(t.Name()) != nil {
			return nil
		}
	}
	return source
}

// branches takes an IF apart, or a CASE with one WHEN, if each result is one token.
func branches(expression string) (condition string, results []sqltext.Token) {
	const d = sqltext.MySQL
	tokens := d.Outline(expression)
	for len(tokens) == 1 && tokens[0].IsGroup() {
		tokens = d.Open(tokens[0])
	}
	text := func(tokens []sqltext.Token) string { return expression[tokens[0].Start:tokens[len(tokens)-1].End()] }
	if len(tokens) == 2 && tokens[0].Is("IF") && tokens[1].IsGroup() {
		if items := d.Items(tokens[1]); len(items) == 3 && len(items[1]) == 1 && len(items[2]) == 1 {
			return text(items[0]), slices.Concat(items[1], items[2])
		}
	}
	then := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Is("THEN") })
	if then < 2 || !tokens[0].Is("CASE") || !tokens[len(tokens)-1].Is("END") {
		return "", nil
	}
	switch rest := tokens[then+1 : len(tokens)-1]; {
	case len(rest) == 1:
		results = rest
	case len(rest) == 3 && rest[1].Is("ELSE"):
		results = []sqltext.Token{rest[0], rest[2]}
	}
	return text(tokens[1:then]), results
}
