package mysql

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
)

const transactions = "SELECT trx_mysql_thread_id, trx_started, trx_query FROM information_schema.innodb_trx " +
	"WHERE trx_isolation_level IN ('REPEATABLE READ', 'SERIALIZABLE') AND trx_mysql_thread_id <> 0"

// outlastSnapshots waits for the transactions that are open now. One whose
// snapshot is older than the copy would find rows missing after the swap, with no error.
func outlastSnapshots(ctx context.Context, s *recipe.Session) error {
	var old [][]string
	known := false
	return s.WaitFor(ctx, func() (string, error) {
		// The server refreshes this list only if nobody has read it for 0.1 s.
		// It is fresh if it shows this very query.
		token := strconv.FormatUint(rand.Uint64(), 16) //nolint:gosec // no secret
		err := s.Send(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT")
		if err != nil {
			return "", err
		}
		open, err := readRows(ctx, s, transactions+" /* "+token+" */")
		if err := errors.Join(err, s.Send(ctx, "ROLLBACK")); err != nil {
			return "", err
		}
		own := slices.IndexFunc(open, func(trx []string) bool { return strings.Contains(trx[2], token) })
		if own < 0 {
			return "a fresh list of transactions", recipe.Sleep(ctx, rand.N(300*time.Millisecond)) //nolint:gosec // jitter
		}
		open = slices.Delete(open, own, own+1)
		if !known {
			old, known = open, true
		}
		old = slices.DeleteFunc(slices.Clone(old), func(trx []string) bool {
			return !slices.ContainsFunc(open, func(now []string) bool { return slices.Equal(now[:2], trx[:2]) })
		})
		if len(old) == 0 {
			return "", nil
		}
		return fmt.Sprintf("the transaction that connection %s began at %s", old[0][0], old[0][1]), nil
	})
}
