package server

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// OpenSnapshots lists the transactions that may hold a snapshot.
const OpenSnapshots = "SELECT trx_mysql_thread_id AS id, trx_started AS began, trx_query AS statement FROM information_schema.innodb_trx " +
	"WHERE trx_isolation_level IN ('REPEATABLE READ', 'SERIALIZABLE') AND trx_mysql_thread_id <> 0"

// OutlastSnapshots waits for the transactions that are open now. One whose
// snapshot is older than the copy would find rows missing after the swap, with no error.
func OutlastSnapshots(ctx context.Context, s *recipe.Session) error {
	var old []engine.Row
	known := false
	return s.WaitFor(ctx, func() (string, error) {
		// The server refreshes this list only if nobody has read it for 0.1 s.
		// It is fresh if it shows this very query.
		token := strconv.FormatUint(rand.Uint64(), 16) //nolint:gosec // no secret
		err := s.Send(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT")
		if err != nil {
			return "", err
		}
		open, err := engine.Rows(ctx, s.Conn, OpenSnapshots+" /* "+token+" */")
		if err := errors.Join(err, s.Send(ctx, "ROLLBACK")); err != nil {
			return "", err
		}
		own := slices.IndexFunc(open, func(trx engine.Row) bool { return strings.Contains(trx.Text("statement"), token) })
		if own < 0 {
			return "a fresh list of transactions", recipe.Sleep(ctx, rand.N(300*time.Millisecond)) //nolint:gosec // jitter
		}
		open = slices.Delete(open, own, own+1)
		if !known {
			old, known = open, true
		}
		old = slices.DeleteFunc(slices.Clone(old), func(trx engine.Row) bool {
			return !slices.ContainsFunc(open, func(now engine.Row) bool { return describe(now) == describe(trx) })
		})
		if len(old) == 0 {
			return "", nil
		}
		return describe(old[0]), nil
	})
}

// OutlastPrepared waits for the XA transactions that are prepared now. On MariaDB they lose their
// metadata locks, so a trigger or a foreign key can be added without having seen their writes.
func OutlastPrepared(ctx context.Context, s *recipe.Session) error {
	var old []string
	return s.WaitFor(ctx, func() (string, error) {
		rows, err := engine.Rows(ctx, s.Conn, "XA RECOVER FORMAT = 'SQL'")
		prepared := recipe.Map(rows, func(trx engine.Row) string { return trx.Text("data") })
		if old != nil {
			prepared = slices.DeleteFunc(prepared, func(id string) bool { return !slices.Contains(old, id) })
		}
		if old = prepared; len(old) == 0 {
			return "", err
		}
		return "the prepared XA transaction " + old[0], err
	})
}

// describe names a transaction. No two get the same words, unless one connection began both within a second.
func describe(trx engine.Row) string {
	return fmt.Sprintf("the transaction that connection %s began at %s", trx.Text("id"), trx.Text("began"))
}
