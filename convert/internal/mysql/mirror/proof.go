package mirror

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// logRows returns the statement that logs the keys of some rows of the original, "o", or of the copy, "n".
func (t *Table) logRows(row, from, where string) string {
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM %s WHERE %s", quote(t.Log), t.entry(func(c *schema.Column) string {
		if row == "n" && t.Recodes(c) {
			return recode(field(row, c), c.Type)
		}
		return field(row, c)
	}), from, where)
}

// wrong is true of a pair whose row of the copy is missing or has other values.
func (t *Table) wrong() string { return "(" + t.paired(t.stored(), t.computed()) + ") IS NOT TRUE" }

// comparison returns the statement that logs the wrong rows of a range. Without a key, it
// is a query that finds a row which one table has more often than the other.
func (t *Table) comparison(original, copied string) string {
	if !t.keyless() {
		return t.logRows("o", t.pairs(), original+" AND "+t.wrong())
	}
	digest := func(value func(*schema.Column) string) string {
		return "SHA2(CONCAT_WS(',', " + joinColumns(slices.Concat(t.stored(), t.computed()), ", ", func(c *schema.Column) string {
			switch c.Type.Kind {
			case schema.Integer: // whatever its width
				return "COALESCE(" + value(c) + " + 0, '-')"
			case schema.Float: // with all its digits
				return "COALESCE(" + value(c) + " + 0e0, '-')"
			default:
				return "COALESCE(SHA2(CAST(" + value(c) + " AS BINARY), 256), '-')"
			}
		}) + "), 256)"
	}
	return fmt.Sprintf("SELECT 1 FROM (SELECT %s AS digest, 1 AS times FROM %s WHERE %s UNION ALL SELECT %s, -1 FROM %s WHERE %s) both_tables GROUP BY digest HAVING SUM(times) <> 0 LIMIT 1",
		digest(func(c *schema.Column) string { return t.Value("o", c) }), t.original(), original,
		digest(func(c *schema.Column) string { return field("n", c) }), t.copied(), copied)
}

// Comparison compares each range in one statement.
func (t *Table) Comparison(context.Context, *recipe.Session) (recipe.Walk, error) {
	walk := t.walk("", t.compare)
	if t.Roams || t.Loop != nil {
		walk.Name, walk.Next = "whole", func(context.Context, *recipe.Session, recipe.Mark, int64) (recipe.Mark, error) { return nil, nil }
	}
	if t.Loop != nil { // Count compares the rows
		walk.Work = func(context.Context, *recipe.Session, recipe.Range) error { return nil }
	}
	return walk, nil
}

func (t *Table) compare(ctx context.Context, s *recipe.Session, r recipe.Range) error {
	original, copied := t.within("o", r), t.within("n", r)
	if !t.keyless() {
		return s.Send(ctx, t.comparison(original, copied))
	}
	if differs, err := s.Texts(ctx, t.comparison(original, copied)); len(differs) == 0 || err != nil {
		return err
	}
	return s.Send(ctx, t.logRows("o", t.original(), original), t.logRows("n", t.copied(), copied))
}

// Count counts both tables whole, so that no row can lie outside the ranges.
// In a loop, it counts and compares each table of that.
func (t *Table) Count(ctx context.Context, s *recipe.Session) (equal bool, err error) {
	tables := t.Loop
	if tables == nil {
		tables = []*Table{t}
	}
	// Under READ COMMITTED, MySQL takes a snapshot for each COUNT(*).
	if err := s.Send(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return false, err
	}
	var differing []*Table
	err = s.Transaction(ctx, func() error {
		for _, table := range tables {
			if equal, err := recipe.Ask[bool](ctx, s, table.equality(t.Loop != nil)); err != nil {
				return err
			} else if !equal {
				differing = append(differing, table)
			}
		}
		return nil
	})
	for _, table := range differing {
		if err == nil && t.Loop != nil {
			err = table.compare(ctx, s, recipe.Range{})
		}
		if err == nil {
			err = s.Send(ctx, table.logRows("n", table.copied(), table.surplus()))
		}
	}
	return differing == nil && err == nil, err
}

// equality returns a query for whether the copy has as many rows as its original, and if asked, the same ones.
func (t *Table) equality(rows bool) string {
	counts := fmt.Sprintf("SELECT (SELECT COUNT(*) FROM %s) = (SELECT COUNT(*) FROM %s)", quote(t.Name), quote(t.Copy))
	switch {
	case !rows:
		return counts
	case t.keyless():
		return "SELECT NOT EXISTS (" + t.comparison("TRUE", "TRUE") + ")"
	}
	return counts + " AND NOT EXISTS (SELECT 1 FROM " + t.pairs() + " WHERE " + t.wrong() + ")"
}

// surplus is true of a row of the copy that has no original. Bytes do not say how
// their text was spelled, so each spelling is looked up.
func (t *Table) surplus() string {
	var lookups []string
	for _, spelling := range []string{"LOWER(" + dashed + ")", dashed, "LOWER(HEX(%s))", "HEX(%s)", "CONCAT('{', LOWER(" + dashed + "), '}')", "CONCAT('{', " + dashed + ", '}')"} {
		match := t.matchKey("o", "n", func(row string, c *schema.Column) string {
			switch {
			case t.ToBytes(c):
				return spell(spelling, field(row, c), c.Type)
			case t.Recodes(c):
				return recode(field(row, c), c.Type)
			}
			return field(row, c)
		})
		recipe.AddOnce(&lookups, "NOT EXISTS (SELECT 1 FROM "+t.original()+" WHERE "+match+")")
	}
	return strings.Join(lookups, " AND ")
}
