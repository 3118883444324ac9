package migrations_test

import (
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

var servers = []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}

// atMigration1 leaves a database as Up did before there was a second migration.
func atMigration1(t *testing.T, db *sql.DB) {
	t.Helper()
	must(t, migrations.Up(t.Context(), db))
	exec(t, db, "DROP TABLE keywright_server, keywright_reaches, keywright_sequence_notes", "DELETE FROM keywright_schema_version WHERE version_id > 1")
}

func wantSays(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error that says %q", err, text)
	}
}

func TestARoleThatMayNotCreateTablesIsToldHowToUpgrade(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		owner, limited := testdb.Connect(t, address), withoutDDL(t, address)
		atMigration1(t, owner)
		wantSays(t, migrations.Up(t.Context(), limited), "migration 2 is due: run 'keywright migrate up'")
		_, err := sqlregistry.New(t.Context(), limited, sqlregistry.Config{})
		if wantSays(t, err, "migration 2"); !errors.Is(err, keys.ErrNotMigrated) {
			t.Errorf("%v is not ErrNotMigrated", err)
		}
		must(t, migrations.Up(t.Context(), owner))
		must(t, migrations.Up(t.Context(), limited))
	})
}

func TestAnotherToolsTablesAreLeftToItInAnUpgrade(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db := e.Open(t)
		tool := newGoose(t, e, db)
		_, err := tool.UpTo(t.Context(), 1)
		must(t, err)
		wantSays(t, migrations.Up(t.Context(), db), "the tables of migration 2 are missing")
		if applied, _, err := migrations.Status(t.Context(), db); applied != 1 || err != nil {
			t.Errorf("Status gives %d, %v", applied, err)
		}
		_, err = tool.Up(t.Context())
		must(t, err)
		must(t, migrations.Up(t.Context(), db))
		wantCurrent(t, db, true)
	})
}

// Services with a schema of their own can share the tables in public.
func TestAnUpgradePutsNewTablesBesideTheOthers(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	shared := testdb.Connect(t, address)
	atMigration1(t, shared)
	exec(t, shared, "CREATE SCHEMA web")
	must(t, migrations.Up(t.Context(), testdb.Connect(t, address+"&search_path=web,public")))
	wantCurrent(t, shared, true)
}
