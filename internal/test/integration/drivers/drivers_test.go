// Package drivers_test runs Keywright's own statements through each PostgreSQL
// driver, and through a pooler.
package drivers_test

import (
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	_ "github.com/lib/pq"
	_ "github.com/uptrace/bun/driver/pgdriver"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

// Each job uses a pool as an application would at start-up.
var jobs = []struct {
	name string
	run  func(*testing.T, *sql.DB) error
}{
	{"migrate", func(t *testing.T, db *sql.DB) error { return migrations.Up(t.Context(), db) }},
	{"lease", func(t *testing.T, db *sql.DB) error {
		registry, err := sqlregistry.New(t.Context(), db, sqlregistry.Config{})
		if err != nil {
			return err
		}
		g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: registry})
		if err != nil {
			return err
		}
		_, err = g.Next(t.Context())
		return errors.Join(err, g.Close())
	}},
	{"count", func(t *testing.T, db *sql.DB) error {
		s, err := sequence.New(t.Context(), db, sequence.Config{Name: "orders"})
		if err != nil {
			return err
		}
		_, err = s.Next(t.Context())
		return errors.Join(err, s.Close())
	}},
	{"read the schema", func(t *testing.T, db *sql.DB) error {
		return engine.Postgres.ReadOnly(t.Context(), db, time.Minute, func(tx *engine.ReadTx) error {
			s, err := catalog.Read(t.Context(), engine.Postgres, tx, catalog.Scope{Sizes: true})
			if err == nil && (len(s.Tables) == 0 || s.Tables[0].PrimaryKey() == nil || !s.Tables[0].Bytes.Known) {
				t.Errorf("read %+v", s)
			}
			return err
		})
	}},
}

func must(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

func TestOtherDrivers(t *testing.T) {
	for _, driver := range []string{"pg", "postgres"} { // as bun's pgdriver and lib/pq register themselves
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			db, err := sql.Open(driver, testdb.Postgres.DSN(t))
			must(t, "open", err)
			defer db.Close()
			if _, err := sqlregistry.New(t.Context(), db, sqlregistry.Config{}); !errors.Is(err, keys.ErrNotMigrated) {
				t.Errorf("before the migration: %v", err)
			}
			for _, job := range jobs {
				must(t, job.name, job.run(t, db))
			}
		})
	}
}

// pooled returns the address of a database behind PgBouncer, with pgx in the given mode.
func pooled(t *testing.T, address, mode string) string {
	u, err := url.Parse(address)
	must(t, "parse", err)
	query := u.Query()
	query.Del("default_query_exec_mode")
	if mode != "" {
		query.Set("default_query_exec_mode", mode)
	}
	u.RawQuery = query.Encode()
	return u.String()
}

// Each new pool prepares statements that the pooler's connection to the server
// may already have. A newer PgBouncer keeps track of them, and then all works.
func TestPgBouncerWithTheDriversDefaults(t *testing.T) {
	t.Parallel()
	address := testdb.PgBouncer.DSN(t)
	for _, job := range jobs {
		must(t, job.name+", in the mode that the error advises", job.run(t, testdb.Connect(t, pooled(t, address, "exec"))))
		for range 3 {
			err := job.run(t, testdb.Connect(t, pooled(t, address, "")))
			t.Logf("%s: %v", job.name, err)
			if err != nil && !strings.Contains(err.Error(), "default_query_exec_mode=exec") {
				t.Errorf("%s: the error does not name the setting", job.name)
			}
		}
	}
}
