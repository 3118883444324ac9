// Package grants_test proves the privileges that docs/databases.md lists: each
// feature works with its own, and fails when any one of them is taken away.
package grants_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/migrations"
)

// manual is the block that the page shows. A comment begins each feature.
const manual = `
-- Leases, and keywright nodes repair and layout
GRANT SELECT, INSERT, UPDATE ON keywright_namespaces TO app;
GRANT SELECT, INSERT, UPDATE ON keywright_nodes TO app;
GRANT SELECT, INSERT, UPDATE ON keywright_server TO app;
GRANT SELECT, INSERT, UPDATE ON keywright_reaches TO app;

-- The listing of keywright nodes
GRANT SELECT ON keywright_namespaces TO app;
GRANT SELECT ON keywright_nodes TO app;

-- migrations.Status, and migrations.Up when the tables are up to date
GRANT SELECT ON keywright_schema_version TO app;

-- Sequence
GRANT SELECT, INSERT, UPDATE ON keywright_sequences TO app;
GRANT SELECT, INSERT, UPDATE ON keywright_sequence_notes TO app;
GRANT SELECT, INSERT, UPDATE ON keywright_server TO app;

-- Idempotent; only Prune needs DELETE
GRANT SELECT, INSERT, UPDATE, DELETE ON keywright_requests TO app;

-- Gapless; on PostgreSQL, leave out the last line
GRANT SELECT, INSERT, UPDATE ON keywright_series TO app;
GRANT SELECT, INSERT, UPDATE ON keywright_series_gates TO app;
`

// features are in the manual's order. Each uses all of its feature, under a fresh name.
var features = []func(ctx context.Context, db *sql.DB, name string) error{
	useLeases, listNodes, checkMigrations, useSequence, useIdempotent, useGapless,
}

var servers = []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}

var grant = regexp.MustCompile(`GRANT (.*) ON (\w+) TO app;`)

func TestEachFeatureNeedsExactlyItsGrants(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		r := newRole(t, e)
		must(t, migrations.Up(t.Context(), r.owner))
		for i, section := range strings.Split(strings.TrimSpace(manual), "\n\n") {
			var privileges []string
			for _, m := range grant.FindAllStringSubmatch(section, -1) {
				for verb := range strings.SplitSeq(m[1], ", ") {
					if e != testdb.Postgres || m[2] != "keywright_series_gates" {
						privileges = append(privileges, verb+" ON "+m[2])
					}
				}
			}
			title, _, _ := strings.Cut(section, "\n")
			r.needsExactly(title, privileges, func(db *sql.DB) error {
				use := func() error { return features[i](t.Context(), db, rand.Text()) }
				if !strings.Contains(section, "UPDATE ON keywright_server") {
					return use()
				}
				// The record of the server is written only when it is missing, or names another.
				testdb.Exec(t, r.owner, "DELETE FROM keywright_server")
				err := use()
				testdb.Exec(t, r.owner, "UPDATE keywright_server SET incarnation = 'another'")
				return errors.Join(err, use())
			})
		}
	})
}

func TestMigrationsNeedTheirGrants(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		r := newRole(t, e)
		up := []string{"CREATE ON *", "SELECT ON *", "INSERT ON *"}
		down := []string{"DROP ON *", "DELETE ON *"}
		if e == testdb.Postgres {
			up, down = []string{"CREATE ON SCHEMA public"}, nil                   // the role then owns the tables
			testdb.Exec(t, r.owner, "REVOKE CREATE ON SCHEMA public FROM PUBLIC") // as from PostgreSQL 15 on
		}
		if r.try(func(db *sql.DB) error { return migrations.Up(t.Context(), db) }) == nil {
			t.Error("Up needed no grant")
		}
		r.grant(up...)
		must(t, r.try(func(db *sql.DB) error { return migrations.Up(t.Context(), db) }))
		r.grant(down...)
		must(t, r.try(func(db *sql.DB) error { return migrations.Down(t.Context(), db) }))
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A role starts with no privilege on the tables of a database of its own.
type role struct {
	t       *testing.T
	owner   *sql.DB
	name    string
	address string
}

func newRole(t *testing.T, e testdb.Engine) role {
	name := "keywright_" + strings.ToLower(rand.Text()[:12])
	server := testdb.Connect(t, testdb.Address(t, e.Name))
	t.Cleanup(func() { // after the database is dropped, with the grants in it
		if _, err := server.ExecContext(context.Background(), "DROP USER "+name); err != nil {
			t.Error(err)
		}
	})
	address := e.DSN(t)
	r := role{t: t, owner: testdb.Connect(t, address), name: name}
	if e == testdb.Postgres {
		testdb.Exec(t, r.owner, "CREATE USER "+name+" PASSWORD 'throwaway'")
	} else {
		// MySQL admits an account to a database only with some privilege there.
		testdb.Exec(t, r.owner, "CREATE USER "+name+" IDENTIFIED BY 'throwaway'", "CREATE TABLE orders (id BIGINT PRIMARY KEY)")
		r.grant("SELECT ON orders")
	}
	u, err := url.Parse(address)
	must(t, err)
	u.User = url.UserPassword(name, "throwaway")
	r.address = u.String()
	return r
}

func (r role) grant(privileges ...string) {
	for _, p := range privileges {
		testdb.Exec(r.t, r.owner, "GRANT "+p+" TO "+r.name)
	}
}

func (r role) revoke(privileges ...string) {
	for _, p := range privileges {
		testdb.Exec(r.t, r.owner, "REVOKE "+p+" FROM "+r.name)
	}
}

// try runs use on new sessions, which have the present privileges.
func (r role) try(use func(*sql.DB) error) error {
	db := testdb.Connect(r.t, r.address)
	defer db.Close()
	return use(db)
}

func (r role) needsExactly(feature string, privileges []string, use func(*sql.DB) error) {
	r.grant(privileges...)
	if err := r.try(use); err != nil {
		r.t.Errorf("%s: %v", feature, err)
	}
	for _, p := range privileges {
		r.revoke(p)
		if r.try(use) == nil {
			r.t.Errorf("%s: it works without %s", feature, p)
		}
		r.grant(p)
	}
	r.revoke(privileges...)
}
