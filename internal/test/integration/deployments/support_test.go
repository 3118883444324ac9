// Package deployments_test runs leases and sequences as teams deploy them:
// through failovers, on full pools, and beside the last release.
package deployments_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func migrated(t *testing.T, address string) *sql.DB {
	t.Helper()
	db := testdb.Connect(t, address)
	must(t, migrations.Up(t.Context(), db))
	return db
}

func registry(t *testing.T, db *sql.DB, config sqlregistry.Config) *sqlregistry.Registry {
	t.Helper()
	r, err := sqlregistry.New(t.Context(), db, config)
	must(t, err)
	return r
}

func generator(t *testing.T, config keys.SnowflakeConfig) *keys.Snowflake {
	t.Helper()
	g, err := keys.NewSnowflake(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { _ = g.Close() })
	return g
}

// open waits long, so that a loaded machine fails no test.
func open(t *testing.T, db *sql.DB, config sequence.Config) *sequence.Sequence {
	t.Helper()
	config.MaxWait = time.Minute
	s, err := sequence.New(t.Context(), db, config)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

// A ledger fails the test when a key comes twice.
type ledger[K comparable] map[K]bool

func (l ledger[K]) draw(t *testing.T, g keys.Generator[K], n int) []K {
	t.Helper()
	drawn := make([]K, n)
	must(t, g.Fill(t.Context(), drawn))
	l.add(t, drawn...)
	return drawn
}

func (l ledger[K]) add(t *testing.T, drawn ...K) {
	t.Helper()
	repeats := 0
	for _, key := range drawn {
		if l[key] {
			repeats++
		}
		l[key] = true
	}
	if repeats > 0 {
		t.Fatalf("%d of %d keys are repeats", repeats, len(drawn))
	}
}
