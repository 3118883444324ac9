package sequences_test

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys/sequence"
)

func nextOf(t *testing.T, db *sql.DB, series string) int64 {
	t.Helper()
	g, err := sequence.NewGapless(t.Context(), db)
	check(t, err)
	tx, err := db.BeginTx(t.Context(), nil)
	check(t, err)
	defer func() { _ = tx.Rollback() }()
	n, err := g.Next(t.Context(), tx, series)
	check(t, errors.Join(err, tx.Commit()))
	return n
}

func stored(t *testing.T, db *sql.DB, query string) (numbers []int64) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		var n int64
		check(t, rows.Scan(&n))
		numbers = append(numbers, n)
	}
	check(t, rows.Err())
	return numbers
}

func TestSixteenWritersLeaveOneToN(t *testing.T) {
	testdb.Each(t, engines(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		exec(t, db, "CREATE TABLE invoices (series INT, number BIGINT)")
		g, err := sequence.NewGapless(t.Context(), db)
		check(t, err)
		write := func(series int, commit bool) error {
			tx, err := db.BeginTx(t.Context(), nil)
			if err != nil {
				return err
			}
			defer func() { _ = tx.Rollback() }()
			n, err := g.Next(t.Context(), tx, fmt.Sprint(series))
			if err == nil {
				_, err = tx.ExecContext(t.Context(), fmt.Sprintf("INSERT INTO invoices VALUES (%d, %d)", series, n))
			}
			if err != nil || !commit {
				return err
			}
			return tx.Commit()
		}
		// Only where the engine itself demands it is a transaction run again.
		attempt := func(op func() error) error { return op() }
		if slices.Contains([]string{"sqlite", "postgres-serializable", "mariadb-snapshot"}, e.Name) {
			attempt = func(op func() error) error { return engine.Retry(t.Context(), op) }
		}
		for series := range 3 {
			race(t, 16, func(int) ([]int64, error) {
				// Each writer's first is the one rolled back, so the series is opened many times.
				for turn := range 3 {
					if err := attempt(func() error { return write(series, turn > 0) }); err != nil {
						return nil, err
					}
				}
				return nil, nil
			})
			wantNumbers(t, stored(t, db, fmt.Sprintf("SELECT number FROM invoices WHERE series = %d ORDER BY number", series)), upTo(32)...)
		}
	})
}

func TestSeriesAreApart(t *testing.T) {
	testdb.Each(t, engines(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		g, err := sequence.NewGapless(t.Context(), db)
		check(t, err)
		tx, err := db.BeginTx(t.Context(), nil)
		check(t, err)
		defer func() { _ = tx.Rollback() }()
		for want := range int64(2) {
			for _, name := range oddNames {
				n, err := g.Next(t.Context(), tx, name)
				check(t, err)
				wantNumbers(t, []int64{n}, want+1)
			}
		}
		for _, name := range []string{"", strings.Repeat("x", 256)} {
			_, err = g.Next(t.Context(), tx, name)
			wantError(t, err, sequence.ErrInvalidName)
		}
		if _, err := g.Next(t.Context(), (*sql.Tx)(nil), "a"); err == nil {
			t.Error("a nil transaction was accepted")
		}
		if e != testdb.SQLite { // which has one writer
			wantNumbers(t, []int64{nextOf(t, db, "b")}, 1)
		}
	})
}

func TestEveryGateExists(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		wantNumbers(t, stored(t, migrated(t, e.DSN(t)), "SELECT gate + 1 FROM keywright_series_gates ORDER BY gate"), upTo(1024)...)
	})
}
