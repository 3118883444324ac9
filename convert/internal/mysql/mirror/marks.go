package mirror

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// A mark is a row's key, as one SQL literal for each column. The server writes
// the literals, so no value passes through the driver's types.

// plainLiteral matches every literal of a mark. A mark is checked with it,
// because the journal stores marks and must not be able to inject SQL.
var plainLiteral = regexp.MustCompile(`^(-?[\d.]+|(_\w+ )?X'[[:xdigit:]]*'|'[-\w:. ]*')$`)

// firstBatch is the number of rows in a step's first batch.
const firstBatch = 400

// walk returns a walk along the key.
func (t *Table) walk(name string, work func(context.Context, *recipe.Session, recipe.Range) error) recipe.Walk {
	return recipe.Walk{Name: name, Total: t.Table.Rows.Value, First: firstBatch, Next: t.next, Work: work}
}

// next returns the key of the last of size original rows after a mark, or nil if there are fewer.
func (t *Table) next(ctx context.Context, s *recipe.Session, after recipe.Mark, size int64) (recipe.Mark, error) {
	if err := t.checkMark(after); err != nil || len(t.order()) == 0 {
		return nil, err
	}
	var literals, names, order []string
	for i, part := range t.order() {
		c := t.Table.Column(part.Column)
		switch field := field("o", c); {
		case c.Type.Kind == schema.Binary:
			literals = append(literals, "CONCAT('X''', HEX("+field+"), '''')")
		case c.Type.Kind == schema.Text:
			literals = append(literals, "CONCAT('_"+c.Type.Charset+" X''', HEX("+field+"), '''')")
		case numeric(c.Type):
			literals = append(literals, "CAST("+field+" + 0 AS CHAR)")
		default:
			literals = append(literals, "QUOTE(CAST("+field+" AS CHAR))")
		}
		names = append(names, field("o", c))
		// A leading ENUM that has come to its last value is constant. To order by it, the servers would sort all the rows that are left.
		if order != nil || i >= len(after)-1 || compare(field("o", c), c.Type, !part.Descending, false, after[i]) != "FALSE" {
			order = append(order, field("o", c)+map[bool]string{true: " DESC"}[part.Descending])
		}
	}
	marks, err := server.Rows(ctx, s, fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NOT NULL AND %s ORDER BY %s LIMIT 1 OFFSET %d",
		strings.Join(literals, ", "), t.original(), names[0], t.within("o", recipe.Range{After: after}), strings.Join(order, ", "), size-1))
	if len(marks) == 0 {
		return nil, err
	}
	return marks[0], t.checkMark(marks[0])
}

var numericType = regexp.MustCompile(`^(enum|set|bit|year)\b`)

// numeric reports whether an index sorts a type by number. That includes ENUM.
func numeric(t schema.Type) bool {
	return t.Kind == schema.Integer || t.Kind == schema.Decimal || t.Kind == schema.Boolean || numericType.MatchString(t.SQL)
}

func (t *Table) checkMark(m recipe.Mark) error {
	for _, literal := range m {
		if len(m) != len(t.order()) || !plainLiteral.MatchString(literal) {
			return fmt.Errorf("%.100q is not a key of %s", m, t.Name)
		}
	}
	return nil
}

// within is true of the rows in a range. The first has those whose column is NULL.
func (t *Table) within(row string, r recipe.Range) string {
	switch {
	case r.After == nil && r.Last == nil:
		return "TRUE"
	case r.Last == nil:
		return t.beyond(row, r.After, true)
	case r.After != nil:
		return t.beyond(row, r.After, true) + " AND " + t.beyond(row, r.Last, false)
	case t.keyless():
		return "(" + row + "." + quote(t.order()[0].Column) + " IS NULL OR " + t.beyond(row, r.Last, false) + ")"
	}
	return t.beyond(row, r.Last, false)
}

// beyond is true of the rows after a mark, or else of the rest. It spells the
// comparison out, because the servers use no index for (a, b) > (1, 2).
func (t *Table) beyond(row string, m recipe.Mark, after bool) string {
	var ways []string
	equal := ""
	for i, part := range t.order() {
		c := t.Table.Column(part.Column)
		ways = append(ways, equal+compare(field(row, c), c.Type, after != part.Descending, !after && i == len(m)-1, m[i]))
		equal += field(row, c) + " = " + m[i] + " AND "
	}
	return "(" + strings.Join(ways, " OR ") + ")"
}

// compare is true if a column is greater than a value, or else less. An index serves
// only equality on an ENUM, so for that it lists the numbers of the values.
func compare(column string, of schema.Type, greater, orEqual bool, value string) string {
	if !strings.HasPrefix(of.SQL, "enum(") {
		return column + map[bool]string{false: " <", true: " >"}[greater] + map[bool]string{false: " ", true: "= "}[orEqual] + value
	}
	var numbers []string
	bound, _ := strconv.Atoi(value) // checkMark has seen that it is one
	for n := range len(sqltext.MySQL.Split(strings.TrimSuffix(of.SQL[len("enum("):], ")"), ",")) + 1 {
		if n == bound && orEqual || n != bound && n > bound == greater {
			numbers = append(numbers, strconv.Itoa(n))
		}
	}
	if numbers == nil {
		return "FALSE"
	}
	return column + " IN (" + strings.Join(numbers, ", ") + ")"
}
