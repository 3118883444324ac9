// Package sequences_test runs package sequence against real servers.
package sequences_test

import (
	"cmp"
	"database/sql"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/migrations"
)

func TestMain(m *testing.M) {
	if address := os.Getenv(workerVariable); address != "" {
		work(address)
	}
	m.Run()
}

// engines adds the settings that the package must not depend on.
func engines() []testdb.Engine {
	const hostile = "parseTime=false&clientFoundRows=true&interpolateParams=true&time_zone=%27-11:00%27&sql_mode=%27%27&collation=latin1_swedish_ci"
	return testdb.All(
		testdb.PgBouncer,
		testdb.MySQL.With("mysql-serializable", hostile+"&transaction_isolation=%27SERIALIZABLE%27"),
		testdb.MariaDB.With("mariadb-snapshot", hostile+"&innodb_snapshot_isolation=1&tx_isolation=%27SERIALIZABLE%27"),
		testdb.Postgres.With("postgres-serializable", "default_transaction_isolation=serializable&timezone=Pacific/Kiritimati"),
	)
}

func migrated(tb testing.TB, address string) *sql.DB {
	tb.Helper()
	db := testdb.Connect(tb, address)
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	check(tb, migrations.Up(tb.Context(), db))
	return db
}

// open waits long by default, so that a loaded machine fails no test.
func open(tb testing.TB, db *sql.DB, config sequence.Config) *sequence.Sequence {
	tb.Helper()
	config.MaxWait = cmp.Or(config.MaxWait, time.Minute)
	s, err := sequence.New(tb.Context(), db, config)
	check(tb, err)
	tb.Cleanup(func() { _ = s.Close() })
	return s
}

func take(tb testing.TB, g keys.Generator[int64], n int) []int64 {
	tb.Helper()
	numbers := make([]int64, n)
	for i := range numbers {
		var err error
		numbers[i], err = g.Next(tb.Context())
		check(tb, err)
	}
	return numbers
}

// race starts n calls at once, and returns all their results in order of value.
func race(t *testing.T, n int, call func(i int) ([]int64, error)) []int64 {
	t.Helper()
	results, errs, start := make([][]int64, n), make([]error, n), make(chan struct{})
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			<-start
			results[i], errs[i] = call(i)
		})
	}
	close(start)
	wg.Wait()
	check(t, errors.Join(errs...))
	return slices.Sorted(slices.Values(slices.Concat(results...)))
}

func upTo(n int) []int64 {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = int64(i + 1)
	}
	return numbers
}

func exec(tb testing.TB, db *sql.DB, statement string) {
	tb.Helper()
	_, err := db.ExecContext(tb.Context(), statement)
	check(tb, err)
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Fatalf("got the error %v, want %v", err, want)
	}
}

func wantNumbers(tb testing.TB, got []int64, want ...int64) {
	tb.Helper()
	if !slices.Equal(got, want) {
		tb.Fatalf("got %v, want %v", got, want)
	}
}

func wantDistinct(tb testing.TB, numbers []int64) {
	tb.Helper()
	sorted := slices.Sorted(slices.Values(numbers))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			tb.Fatalf("%d was issued twice", sorted[i])
		}
	}
}

func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited a minute for %s", what)
		}
	}
}

// oddNames would be equal under some collation or conversion.
var oddNames = []string{"a", "A", "a ", "á", "a\x00", "a\xff", "a\xfe", `a'; --\?`, "1", "01", strings.Repeat("x", 254) + "y", strings.Repeat("x", 255)}
