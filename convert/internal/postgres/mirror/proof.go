package mirror

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
)

func (t *Table) logKeys() string {
	return "INSERT INTO " + t.log() + " (" + strings.Join(t.LogColumns()[2:], ", ") + ") SELECT "
}

// compare returns the statement that logs the wrong rows among some of the original's. Their copies meet another condition.
func (t *Table) compare(original, copied string) string {
	return t.logKeys() + t.keyOf("o") + " FROM " + t.original() + " WHERE " + original + " AND " + t.differs(copied)
}

// Comparison looks each row of some pages up in the copy. Where the rows lie in
// the order of an integer key, it reads both tables along that key, which is quicker.
func (t *Table) Comparison(ctx context.Context, s *recipe.Session) (recipe.Walk, error) {
	compare := func(ctx context.Context, s *recipe.Session, unwanted, original, copied string) error {
		return server.Unfit(server.AtOnce(ctx, s, "SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL "+unwanted+" = off", t.compare(original, copied)))
	}
	rows, err := t.orderedRows(ctx, s)
	if rows == 0 || err != nil {
		walk, failure := t.walkPages(ctx, s, "by page", func(ctx context.Context, s *recipe.Session, from, to int64) error {
			return compare(ctx, s, "enable_mergejoin", onPages(from, to), "true")
		})
		return walk, cmp.Or(err, failure)
	}
	key := t.Key[0]
	within := func(row string, r recipe.Range) (string, error) {
		after, err := number(r.After, 0)
		last, _ := number(r.Last, math.MaxInt64) // Next has just written it
		if r.After == nil {
			return fmt.Sprintf("%s <= %d", key.in(row), last), nil
		}
		return fmt.Sprintf("%s > %d AND %[1]s <= %[3]d", key.in(row), after, last), err
	}
	return recipe.Walk{Name: "by key", Total: rows, First: 2000,
		Next: func(ctx context.Context, s *recipe.Session, after recipe.Mark, size int64) (recipe.Mark, error) {
			rest, err := within("o", recipe.Range{After: after})
			if err != nil {
				return nil, err
			}
			return s.Texts(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY 1 OFFSET %d LIMIT 1", key.in("o"), t.original(), rest, size-1))
		},
		Work: func(ctx context.Context, s *recipe.Session, r recipe.Range) error {
			original, _ := within("o", r) // Next has read the same mark
			copied, _ := within("n", r)
			return compare(ctx, s, "enable_nestloop", original, copied)
		}}, nil
}

// orderedRows estimates the table's rows if its statistics show them in the order of an integer key. Otherwise it returns 0.
func (t *Table) orderedRows(ctx context.Context, s *recipe.Session) (int64, error) {
	if len(t.Key) != 1 || !slices.Contains([]string{"smallint", "integer", "bigint"}, t.Key[0].Type) {
		return 0, nil
	}
	return recipe.Ask[int64](ctx, s, "SELECT COALESCE(max(GREATEST(reltuples, 0)), 0)::bigint FROM pg_class, pg_stats WHERE oid = "+class(quoteName(t.Name))+
		" AND schemaname = $1 AND tablename = $2 AND attname = $3 AND abs(correlation) > 0.9", t.Name.Schema, t.Name.Name, t.Key[0].Name)
}

// logSurplus returns the statement that logs the keys which only the copy has.
func (t *Table) logSurplus() string {
	keys := t.eachKey(", ", func(c Column, _ string) string {
		if c.Change != nil {
			return "n." + quote(c.Name) + "::text::" + c.Type
		}
		return "n." + quote(c.Name)
	})
	return t.logKeys() + keys + " FROM " + t.copied() + " WHERE NOT EXISTS (SELECT FROM " + t.original() + " WHERE " + t.copyHas("o") + ")"
}

// Count counts both tables in one statement.
func (t *Table) Count(ctx context.Context, s *recipe.Session) (bool, error) {
	equal, err := recipe.Ask[bool](ctx, s, "SELECT (SELECT count(*) FROM "+t.original()+") = (SELECT count(*) FROM "+t.copied()+")")
	if equal || err != nil {
		return equal, err
	}
	return false, server.Unfit(s.Send(ctx, t.logSurplus()))
}
