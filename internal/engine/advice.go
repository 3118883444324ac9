package engine

import (
	"context"

	"github.com/keywright/keywright/internal/schema"
)

// A Change is what a column needs.
type Change struct {
	Table  schema.Name
	Column *schema.Column
	// Type is a wider type of the same kind. Empty keeps the column's own.
	Type string
	// DropCounter says that the column should stop numbering new rows.
	DropCounter bool
}

// Advise tells a user how to make a change. A statement that can be run as it
// stands comes last, after "run: ". It keeps the rest of the column's
// definition, or is left out.
func (e *Engine) Advise(ctx context.Context, q Querier, c Change) string {
	return e.advise(ctx, e, q, c)
}
