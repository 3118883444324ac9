package postgres

import (
	"fmt"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// A generatedColumn is a stored generated column. On a table with a BEFORE UPDATE
// trigger, such as the one that fills the shadows, every UPDATE computes it again.
// The result differs from the stored value if a function or a text search
// configuration has changed since the row was written.
type generatedColumn struct {
	// Expression ends in a cast to the column's type.
	Name, Expression string
}

// asText returns an expression that compares exactly, for a value of any type or NULL.
func asText(value string) string { return "ROW(" + value + ")::text" }

// wouldChange says why the copy cannot go on.
func (t *member) wouldChange(g generatedColumn) string {
	return fmt.Sprintf("the copy would change the generated column %s.%s, whose expression no longer gives the stored value: "+
		"restore the function or configuration that it uses, or accept the new values by setting a column that it reads to itself", t.Table.Name, g.Name)
}

// checkGenerated adds the scans for stored values that the copy would change.
func (t *member) checkGenerated(p *recipe.Plan) {
	for _, g := range t.Generated {
		findRows(p, t.wouldChange(g)+" in the rows that differ",
			quote(t.Changes[0].Column.Name), t.sql()+" WHERE "+asText(quote(g.Name))+" <> "+asText(g.Expression))
	}
}

// update returns a statement that makes assignments in the rows of some pages
// whose shadows differ. It fails if that changes a generated value. Nothing locks
// a function, so only the rows that were written can show this.
func (t *member) update(assignments, pages string) string {
	update := "UPDATE " + t.sql() + " SET " + assignments
	if len(t.Generated) == 0 {
		return fmt.Sprintf("%s WHERE %s AND (%s)", update, pages, t.differs(""))
	}
	var stored, changed []string
	for i, g := range t.Generated {
		value := asText(quote(g.Name))
		stored = append(stored, fmt.Sprintf("%s AS _kw_stored_%d", value, i))
		changed = append(changed, fmt.Sprintf("WHEN %s <> _kw_stored_%d THEN %s", value, i, recipe.Literal(t.wouldChange(g))))
	}
	update += fmt.Sprintf(" FROM (SELECT ctid AS _kw_place, %s FROM %s WHERE %s) AS _kw_rows WHERE ctid = _kw_place AND (%s) RETURNING CASE %s END",
		strings.Join(stored, ", "), t.sql(), pages, t.differs(""), strings.Join(changed, " "))
	// A column may have the name of one of PL/pgSQL's own variables, such as "found".
	return "DO " + body("#variable_conflict use_column\nDECLARE _kw_problem text; BEGIN WITH _kw_filled (problem) AS ("+update+") SELECT min(problem) INTO _kw_problem FROM _kw_filled; "+
		"IF _kw_problem IS NOT NULL THEN RAISE EXCEPTION USING MESSAGE = _kw_problem; END IF; END")
}
