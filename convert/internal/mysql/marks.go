package mysql

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// A mark is a row's key, as one SQL literal for each column. The server writes
// the literals, so no value passes through the driver's types. A nil mark is
// the start or the end of the table.
type mark = []string

// plainLiteral matches every literal that marks returns. A mark is checked with it,
// because the journal stores marks and must not be able to inject SQL.
var plainLiteral = regexp.MustCompile(`^(-?[\d.]+|(_\w+ )?X'[[:xdigit:]]*'|'[-\w:. ]*')$`)

// marks returns the keys of some rows, in the key's order. Row is "o" or "n".
func (t *member) marks(ctx context.Context, s *recipe.Session, row, from, where string, offset, limit int64) ([]mark, error) {
	literals := joinColumns(t.keyColumns(), ", ", func(c *schema.Column) string {
		field := field(row, c)
		switch kind := c.Type.Kind; {
		case kind == schema.Binary || row == "n" && t.toBytes(c):
			return "CONCAT('X''', HEX(" + field + "), '''')"
		case kind == schema.Text:
			return "CONCAT('_" + c.Type.Charset + " X''', HEX(" + field + "), '''')"
		case numeric(c.Type):
			return "CAST(" + field + " + 0 AS CHAR)"
		}
		return "QUOTE(CAST(" + field + " AS CHAR))"
	})
	var order []string
	for _, part := range t.key.Parts {
		order = append(order, row+"."+quote(part.Column)+map[bool]string{true: " DESC"}[part.Descending])
	}
	marks, err := readRows(ctx, s, fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d OFFSET %d",
		literals, from, where, strings.Join(order, ", "), limit, offset))
	for _, m := range marks {
		if err == nil {
			err = t.checkMark(m)
		}
	}
	return marks, err
}

var numericType = regexp.MustCompile(`^(enum|set|bit|year)\b`)

// numeric reports whether an index sorts a type by number. That includes ENUM.
func numeric(t schema.Type) bool {
	return t.Kind == schema.Integer || t.Kind == schema.Decimal || t.Kind == schema.Boolean || numericType.MatchString(t.SQL)
}

func (t *member) checkMark(m mark) error {
	for _, literal := range m {
		if len(m) != len(t.key.Parts) || !plainLiteral.MatchString(literal) {
			return fmt.Errorf("%.100q is not a key of %s", m, t.name)
		}
	}
	return nil
}

// endOfBatch returns the key of the last of size original rows after a mark, or
// nil if there are fewer.
func (t *member) endOfBatch(ctx context.Context, s *recipe.Session, after mark, size int64) (mark, error) {
	marks, err := t.marks(ctx, s, "o", t.original(), t.between("o", after, nil), size-1, 1)
	if len(marks) == 0 {
		return nil, err
	}
	return marks[0], err
}

// between is true of the rows after one mark, up to and including another.
func (t *member) between(row string, after, last mark) string {
	conditions := []string{"TRUE"}
	if after != nil {
		conditions = append(conditions, t.beyond(row, after, ">", "<", ""))
	}
	if last != nil {
		conditions = append(conditions, t.beyond(row, last, "<", ">", "="))
	}
	return strings.Join(conditions[min(1, len(conditions)-1):], " AND ")
}

// beyond spells out a comparison of whole keys, because the servers use no index
// for (a, b) > (1, 2). The second operator is for a descending column.
func (t *member) beyond(row string, m mark, ascending, descending, orEqual string) string {
	var ways []string
	equal := ""
	for i, part := range t.key.Parts {
		field, operator := row+"."+quote(part.Column), ascending
		if part.Descending {
			operator = descending
		}
		if i == len(m)-1 {
			operator += orEqual
		}
		ways = append(ways, equal+field+" "+operator+" "+m[i])
		equal += field + " = " + m[i] + " AND "
	}
	return "(" + strings.Join(ways, " OR ") + ")"
}

// among is true of the rows with these keys.
func (t *member) among(row string, marks []mark) string {
	return "(" + strings.Join(mapTo(marks, func(m mark) string {
		var equal []string
		for i, part := range t.key.Parts {
			equal = append(equal, row+"."+quote(part.Column)+" = "+m[i])
		}
		return strings.Join(equal, " AND ")
	}), " OR ") + ")"
}
