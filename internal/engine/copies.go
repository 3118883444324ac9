package engine

import (
	"context"

	"github.com/keywright/keywright/internal/schema"
)

// MayRead reports whether the table exists and the session may SELECT from it.
// It does no harm to a transaction that q is in.
func (e *Engine) MayRead(ctx context.Context, q Querier, table schema.Name) (bool, error) {
	if e.mayRead != "" {
		rows, err := Rows(ctx, q, e.Bind(e.mayRead), e.QuoteName(table))
		return len(rows) > 0, err
	}
	_, err := Rows(ctx, q, "SELECT 1 FROM "+e.QuoteName(table)+" WHERE 1 = 0")
	if MissingTable(err) || Denied(err) {
		return false, nil
	}
	return err == nil, err
}

// OtherCopies returns the tables of this name that the search path does not lead
// to, up to 200 of them. It leaves out those that the session may not read, or
// would have to wait for. An engine without a search path has none.
func (e *Engine) OtherCopies(ctx context.Context, q Querier, table string) ([]schema.Name, error) {
	if e.otherCopies == "" {
		return nil, nil
	}
	rows, err := Rows(ctx, q, e.Bind(e.otherCopies), table)
	copies := make([]schema.Name, len(rows))
	for i, row := range rows {
		copies[i] = schema.Name{Schema: row.Text("table_schema"), Name: table}
	}
	return copies, err
}
