package mirror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// A copy computes its stored generated columns itself. The result can depend on the
// session, as DATE(created_at) does on its time zone, and so on when it is computed.

// checkComputed returns the lines that make a trigger miss its write, if the row's
// generated values are not the same in both tables.
func (t *Table) checkComputed() []string {
	if len(t.computed()) == 0 {
		return nil
	}
	differs := fmt.Sprintf("EXISTS (SELECT 1 FROM %s JOIN %s ON %s WHERE %s AND NOT (%s) LOCK IN SHARE MODE)",
		t.original(), t.copied(), t.sameKey("n", "NEW"), t.hasKeyOf("NEW"), t.holds("n", "o", t.computed()))
	if t.keyless() {
		differs = fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s WHERE %s AND %s LOCK IN SHARE MODE)", t.copied(), t.copyOf("n", "NEW"), t.holds("n", "NEW", t.computed()))
	}
	return []string{missIf(differs, "a generated column would get another value in the copy that a conversion is making")}
}

// ComputedScans look for generated values that the copy has otherwise, although it has the same inputs.
func (t *Table) ComputedScans() (scans []recipe.Scan) {
	for _, c := range t.computed() {
		if !t.keyless() {
			scans = append(scans, recipe.Scan{
				Query: fmt.Sprintf("SELECT COALESCE(CAST(%s AS CHAR), 'NULL') FROM %s WHERE %s AND NOT (%s) LIMIT 3",
					field("o", c), t.pairs(), t.paired(t.stored()), t.identical("n", "o", c)),
				Problem: fmt.Sprintf("the generated column %s.%s would change, because its expression does not give in UTC the values that it holds", t.Table.Name, c.Name),
			})
		}
	}
	return scans
}

// restingTimes returns the TIMESTAMPs that generated columns use, and a condition
// which is true in a trigger if an UPDATE changed neither. MySQL computes a column
// again only if the statement sets one that it uses, so the trigger must not set these.
func (t *Table) restingTimes() (times []*schema.Column, condition string) {
	if t.MariaDB || len(t.computed()) == 0 {
		return nil, ""
	}
	var unchanged []string
	for _, c := range t.stored() {
		if !t.inLocalTime("NEW", c) || c.OnUpdate != "" {
			continue
		}
		for _, user := range t.Table.Columns {
			if user.Generated && strings.Contains(t.Definition.Column(user.Name).String(), quote(c.Name)) {
				recipe.AddOnce(&times, c)
				recipe.AddOnce(&unchanged, t.identical("NEW", "OLD", c), t.identical("NEW", "OLD", user))
			}
		}
	}
	return times, strings.Join(unchanged, " AND ")
}

// updateCopy returns the statement of a trigger that repeats an UPDATE.
func (t *Table) updateCopy() string {
	table := quote(t.Copy)
	update := func(columns []*schema.Column) string {
		set := joinColumns(columns, ", ", func(c *schema.Column) string { return field(table, c) + " = " + t.Value("NEW", c) })
		return fmt.Sprintf("UPDATE %s%s SET %s WHERE %s;", table, t.byKey(), set, t.oneCopyOf(table, "OLD"))
	}
	times, resting := t.restingTimes()
	others := slices.DeleteFunc(t.stored(), func(c *schema.Column) bool { return slices.Contains(times, c) })
	if len(times) == 0 || len(others) == 0 {
		return update(t.stored())
	}
	return fmt.Sprintf("IF %s THEN %s ELSE %s END IF;", resting, update(others), update(t.stored()))
}
