package clusters_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys/sequence"
)

// A Galera member that is out of touch refuses ROLLBACK too, so a transaction
// stays open on a connection in the pool. Whichever statement of Gapless.Next
// was its last, a write through another member must free the series.
func outliveStrandedTransactions(t *testing.T, members []*testdb.Server) {
	d := newDatabase(t, members)
	d.migrate(t)
	defer logSessionsOnFailure(t, members)
	gapless, err := sequence.NewGapless(t.Context(), d.pools[0])
	must(t, err)
	issueThrough := func(pools ...*sql.DB) {
		for _, pool := range pools {
			eventually(t, "an invoice is numbered", func() error {
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				_, err := numberInvoice(ctx, pool)
				return err
			})
		}
	}
	issueThrough(d.pools[0])

	for statements, numbered := 1, false; !numbered; statements++ {
		stranded := d.open(t, members[0])
		tx, err := stranded.BeginTx(t.Context(), nil)
		must(t, err)
		_, err = gapless.Next(t.Context(), &interruptedTx{tx, statements, func() { rejectQueries(t, d.pools[0], "ALL") }}, "invoices")
		numbered = err == nil
		err = tx.Rollback()
		rejectQueries(t, d.pools[0], "NONE")
		if engine.Code(err) != "1047" {
			t.Fatalf("after %d statements, the rollback was not refused: got %v", statements, err)
		}
		// The BEGIN on the stranded connection would commit whatever was still open there.
		issueThrough(d.pools[1], d.pools[0], stranded)
	}
	must(t, invoicesHaveNoGap(t.Context(), d.pools[0]))
}

// rejectQueries makes a member answer as it does while it is out of touch, or ends that.
func rejectQueries(t *testing.T, member *sql.DB, which string) {
	testdb.Exec(t, member, "SET GLOBAL wsrep_reject_queries = "+which)
}

// An interruptedTx calls interrupt after a number of statements.
type interruptedTx struct {
	*sql.Tx
	left      int
	interrupt func()
}

func (tx *interruptedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	result, err := tx.Tx.ExecContext(ctx, query, args...)
	if tx.left--; tx.left == 0 {
		tx.interrupt()
	}
	return result, err
}
