package mirror

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A pageWork is work on the pages from one number up to, but not including, another.
type pageWork func(ctx context.Context, s *recipe.Session, from, to int64) error

// walkPages returns a walk over the pages that the table has now. That needs no index, and reads the
// table in order. A row that moves meanwhile, or is written beyond them, is logged or repeated by its writer.
func (t *Table) walkPages(ctx context.Context, s *recipe.Session, name string, work pageWork) (walk recipe.Walk, err error) {
	var end int64
	err = s.Retry(ctx, func() error {
		end, err = pagesOf(ctx, s, t.Name)
		return err
	})
	return recipe.Walk{Name: name, Total: end, First: 16,
		Next: func(_ context.Context, _ *recipe.Session, after recipe.Mark, size int64) (recipe.Mark, error) {
			from, err := number(after, 0)
			if from+size >= end {
				return nil, err
			}
			return recipe.Mark{strconv.FormatInt(from+size, 10)}, err
		},
		Work: func(ctx context.Context, s *recipe.Session, r recipe.Range) error {
			from, err := number(r.After, 0)
			to, _ := number(r.Last, end) // Next has just written it
			if err != nil || from >= to {
				return err
			}
			return work(ctx, s, from, to)
		}}, err
}

func pagesOf(ctx context.Context, s *recipe.Session, table schema.Name) (int64, error) {
	return recipe.Ask[int64](ctx, s, "SELECT pg_relation_size($1::text::regclass) / current_setting('block_size')::int", quoteName(table))
}

// number returns the number that a mark is, or another if there is no mark.
func number(mark recipe.Mark, otherwise int64) (int64, error) {
	if mark == nil {
		return otherwise, nil
	}
	return strconv.ParseInt(strings.Join(mark, " "), 10, 64)
}

func onPages[T int64 | string](from, to T) string {
	return fmt.Sprintf("o.ctid >= '(%v,0)' AND o.ctid < '(%v,0)'", from, to)
}

// Copied names the table that lists the ranges of pages which have been copied, each with the
// file that they were in. A copy has no index yet that could tell a row is there already.
func Copied(home string) schema.Name { return schema.Name{Schema: home, Name: "copied"} }

// CopiedColumns are the columns of that table.
var CopiedColumns = []string{"name", "file", "first", "last"}

// CreateCopied returns the statement that creates the table of copied ranges.
func CreateCopied(home string) string {
	return "CREATE TABLE IF NOT EXISTS " + quoteName(Copied(home)) + " (name text, file oid, first bigint, last bigint, PRIMARY KEY (name, last))"
}

// Shown returns examples of the statements that copy and that compare a range.
func (t *Table) Shown() (fill, compare string) {
	pages := onPages("<page>", "<next page>")
	return t.insert(pages), t.compare(pages, "true")
}

// Fill copies the pages. It starts again if VACUUM FULL or the like moves the rows meanwhile.
func (t *Table) Fill(ctx context.Context, s *recipe.Session) error {
	ranges := quoteName(Copied(t.Home))
	own := ranges + " WHERE name = " + recipe.Literal(t.Own("log").Name)
	for filled := int64(0); !t.Filled; {
		var file, done, stale int64
		err := s.Conn.QueryRowContext(ctx, "SELECT f::bigint, (SELECT count(*) FROM "+own+"), (SELECT count(*) FROM "+own+" AND file <> f) FROM pg_relation_filenode("+
			class(quoteName(t.Name))+") AS f").Scan(&file, &done, &stale)
		if err != nil || file == filled {
			return err
		}
		if stale > 0 {
			s.Journal.Position, done = recipe.Position{}, 0
			if err := s.Save(ctx); err != nil {
				return err
			}
			if err := server.Patiently(ctx, s, "TRUNCATE ONLY "+quoteName(t.Copy), "DELETE FROM "+own); err != nil {
				return err
			}
		}
		var hints hinter
		walk, err := t.walkPages(ctx, s, "copy "+t.Title(), func(ctx context.Context, s *recipe.Session, from, to int64) (err error) {
			// This comes first, because a batch that has committed must not fail and be tried again.
			if err := hints.follow(ctx, s, t); err != nil {
				return err
			}
			skipped := [][2]int64{{to, to}}
			if done > 0 {
				skipped, err = engine.Collect(ctx, s.Conn, "SELECT first, last FROM "+own+" AND last > $1 AND first < $2 UNION ALL SELECT $2, $2 ORDER BY 1",
					[]any{from, to}, func(r *[2]int64) []any { return []any{&r[0], &r[1]} })
			}
			var statements []string
			for _, skip := range skipped {
				if from < skip[0] {
					statements = append(statements, t.insert(onPages(from, skip[0])),
						fmt.Sprintf("INSERT INTO %s VALUES (%s, %d, %d, %d)", ranges, recipe.Literal(t.Own("log").Name), file, from, skip[0]))
				}
				from = skip[1]
			}
			if err != nil || len(statements) == 0 {
				return err
			}
			return t.write(func(first []string) error { return server.AtOnce(ctx, s, append(first, statements...)...) })
		})
		if err == nil {
			err = s.Walk(ctx, walk)
		}
		if err != nil {
			return err
		}
		filled, s.Journal.Position = file, recipe.Position{}
	}
	return nil
}
