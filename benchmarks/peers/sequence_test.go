//go:build unix

package peers_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/migrations"
)

// onEachEngine gives f a database that has Keywright's tables and a table of counters,
// and the engine's first placeholder.
func onEachEngine(b *testing.B, f func(b *testing.B, db *sql.DB, placeholder string)) {
	for _, engine := range testdb.All() {
		b.Run(engine.Name, func(b *testing.B) {
			db, placeholder := engine.Open(b), "?"
			if engine == testdb.Postgres {
				placeholder = "$1"
			}
			if err := migrations.Up(b.Context(), db); err != nil {
				b.Fatal(err)
			}
			testdb.Exec(b, db, "CREATE TABLE counters (name VARCHAR(60) PRIMARY KEY, n BIGINT)", "INSERT INTO counters VALUES ('first', 0)")
			f(b, db, placeholder)
		})
	}
}

// BenchmarkIdempotent compares a new request with one INSERT, and a repeated one with one SELECT.
func BenchmarkIdempotent(b *testing.B) {
	onEachEngine(b, func(b *testing.B, db *sql.DB, placeholder string) {
		ctx, count := b.Context(), 0
		requests, err := sequence.NewIdempotent(ctx, db, keys.UUIDv7(), sequence.IdempotentConfig{Name: "orders"})
		if err != nil {
			b.Fatal(err)
		}
		fresh := func() string { count++; return fmt.Sprint("request", count) }
		key := func(request string) error { _, err := requests.Key(ctx, request); return err }
		for _, stored := range []int{0, 100_000} {
			storeRequests(b, db, stored)
			b.Run(fmt.Sprint("stored=", stored, "/new"), func(b *testing.B) {
				race(b, func() error { return key(fresh()) }, func() error {
					_, err := db.ExecContext(ctx, "INSERT INTO counters VALUES ("+placeholder+", 0)", fresh())
					return err
				})
			})
			b.Run(fmt.Sprint("stored=", stored, "/repeated"), func(b *testing.B) {
				race(b, func() error { return key("first") }, func() error {
					return db.QueryRowContext(ctx, "SELECT n FROM counters WHERE name = "+placeholder, "first").Scan(new(int64))
				})
			})
		}
	})
}

// storeRequests adds n rows to the requests, and as many to the counters.
func storeRequests(b *testing.B, db *sql.DB, n int) {
	for first := 0; first < n; first += batchSize {
		var requests, counters []string
		for i := first; i < first+batchSize; i++ {
			requests = append(requests, fmt.Sprintf("('0123456789abcdef', %d, 'orders', 'old%d')", int64(1)<<53, i))
			counters = append(counters, fmt.Sprintf("('old%d', 0)", i))
		}
		testdb.Exec(b, db, "INSERT INTO keywright_requests (id, expires_us, scope, request) VALUES "+strings.Join(requests, ", "),
			"INSERT INTO counters VALUES "+strings.Join(counters, ", "))
	}
}

// BenchmarkGapless compares transactions that take numbers with ones that UPDATE a counter and SELECT it.
func BenchmarkGapless(b *testing.B) {
	onEachEngine(b, func(b *testing.B, db *sql.DB, placeholder string) {
		ctx := b.Context()
		series, err := sequence.NewGapless(ctx, db)
		if err != nil {
			b.Fatal(err)
		}
		ours := func(tx *sql.Tx) error { _, err := series.Next(ctx, tx, "first"); return err }
		theirs := func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, "UPDATE counters SET n = n + 1 WHERE name = "+placeholder, "first")
			return errors.Join(err, tx.QueryRowContext(ctx, "SELECT n FROM counters WHERE name = "+placeholder, "first").Scan(new(int64)))
		}
		for _, n := range []int{1, 100} {
			committing := func(take func(*sql.Tx) error) func() error {
				return func() error {
					tx, err := db.BeginTx(ctx, nil)
					if err != nil {
						return err
					}
					return errors.Join(repeat(n, func() error { return take(tx) })(), tx.Commit())
				}
			}
			b.Run(fmt.Sprint("numbers=", n), func(b *testing.B) { race(b, committing(ours), committing(theirs)) })
		}
	})
}
