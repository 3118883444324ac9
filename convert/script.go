package convert

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// Script returns a plan for SQL that converts at once, and blocks the application
// while it runs. The plan has one step, or none if there is nothing to convert.
// It changes nothing. If there are obstacles, the error is a [*RefusedError].
//
// A script takes some things that [Execute] does not, such as the target [Match],
// and a key other than the primary one, which the request names as TABLE.COLUMN.
func Script(ctx context.Context, db *sql.DB, request Request) (*Plan, error) {
	s, err := openRun(ctx, db, Options{})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	database, err := s.Recipe.Read(ctx, s.Session, request, true)
	if err != nil {
		return nil, fmt.Errorf("read the schema: %w", err)
	}
	journals, err := s.ReadJournals(ctx, database)
	if err != nil {
		return nil, err
	}
	graph, unseen, err := s.findReferences(ctx, database)
	if err != nil {
		return nil, err
	}
	f, err := recipe.FindFamily(database, graph, s.Engine, request, true)
	if err != nil {
		return nil, err
	}
	p := s.newDraft(&survey{request: request, table: f.Table.Name})
	describe(p, f)
	p.Warnings = append(p.Warnings, unseen...)
	p.RefuseUndecided()
	p.Application = nil // that advice is for a conversion online
	checkOverlap(p, recipe.NewJournal(request, f, p), journals)
	var statements []string
	if !p.Refused() && s.hasWork(f) {
		if statements, err = s.Recipe.Script(ctx, s.Session, f, p); err != nil {
			return nil, fmt.Errorf("write the script: %w", err)
		}
		p.Add(recipe.Task{Phase: Swap, Title: "Change the columns", SQL: statements})
	}
	if p.Refused() {
		return nil, &RefusedError{Plan: p.Plan}
	}
	switch {
	case len(f.Members) == 0:
	case f.DropsCounter:
		p.Warn("Every writer must supply the key from then on, since an INSERT without one will fail.")
	case f.To == Snowflake:
		p.Warn("This only widens the columns. Once no writer relies on the counter, the same command prints the script that takes it away.")
	}
	return p.Plan, nil
}
