package mysql

// A copy computes its stored generated columns itself. The result can depend on the
// session, as DATE(created_at) does on its time zone, and so on when it is computed.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// computedState is the SQLSTATE of a write after which a copy has other generated values than its original.
const computedState = "'45K01'"

// checkComputed returns the lines that end a trigger with an error, if the row's
// generated values are not the same in both tables.
func (t *member) checkComputed() []string {
	if len(t.computed()) == 0 {
		return nil
	}
	same := joinColumns(t.computed(), " AND ", func(c *schema.Column) string { return identical("n", "o", c) })
	return []string{fmt.Sprintf("IF EXISTS (SELECT 1 FROM %s JOIN %s ON %s WHERE %s AND NOT (%s) LOCK IN SHARE MODE) THEN "+
		"SIGNAL SQLSTATE %s SET MESSAGE_TEXT = 'keywright: a generated column would get another value in the copy that a conversion is making'; END IF;",
		t.original(), t.copied(), t.sameKey("n", "NEW"), t.hasKeyOf("NEW"), same, computedState)}
}

// restingTimes returns the TIMESTAMPs that generated columns use, and a condition
// which is true in a trigger if an UPDATE changed neither. MySQL computes a column
// again only if the statement sets one that it uses, so the trigger must not set these.
func (t *member) restingTimes() (times []*schema.Column, condition string) {
	if t.mariaDB || len(t.computed()) == 0 {
		return nil, ""
	}
	var unchanged []string
	for _, c := range t.stored() {
		if !t.inLocalTime("NEW", c) || c.OnUpdate != "" {
			continue
		}
		for _, user := range t.Table.Columns {
			if user.Generated && strings.Contains(t.definition.Column(user.Name).String(), quote(c.Name)) {
				recipe.AddOnce(&times, c)
				recipe.AddOnce(&unchanged, fmt.Sprintf("UNIX_TIMESTAMP(%s) <=> UNIX_TIMESTAMP(%s)", field("NEW", c), field("OLD", c)))
				recipe.AddOnce(&unchanged, identical("NEW", "OLD", user))
			}
		}
	}
	return times, strings.Join(unchanged, " AND ")
}

// updateCopy returns the statement of a trigger that repeats an UPDATE.
func (t *member) updateCopy() string {
	table := quote(t.copy)
	update := func(columns []*schema.Column) string {
		set := joinColumns(columns, ", ", func(c *schema.Column) string { return field(table, c) + " = " + t.value("NEW", c) })
		return fmt.Sprintf("UPDATE %s%s SET %s WHERE %s;", table, t.byKey(), set, t.sameKey(table, "OLD"))
	}
	times, resting := t.restingTimes()
	others := slices.DeleteFunc(t.stored(), func(c *schema.Column) bool { return slices.Contains(times, c) })
	if len(times) == 0 || len(others) == 0 {
		return update(t.stored())
	}
	return fmt.Sprintf("IF %s THEN %s ELSE %s END IF;", resting, update(others), update(t.stored()))
}
