package convert_test

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// By default MySQL 9.6 runs cascades above InnoDB. A REPLACE then deletes other
// rows from the copies than from the originals.
func TestMySQLNeedsInnoDBsOwnForeignKeys(t *testing.T) {
	t.Parallel()
	build := func(t *testing.T, options string) *database {
		server := testdb.Private(t, "mysql", "KEYWRIGHT_MYSQL_VERSION=9.6", "KEYWRIGHT_NO_DOCKER=1", "KEYWRIGHT_MYSQL_OPTIONS="+options)
		return newDatabase(t, server.Engine(), "CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 0), (2, 0)",
			"CREATE TABLE c (id int PRIMARY KEY, t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE)", "INSERT INTO c VALUES (1, 1), (2, 2)")
	}
	request := convert.Request{Table: "t", To: convert.BigInt}
	t.Run("off", func(t *testing.T) { build(t, "").refuses(t, request, "innodb_native_foreign_keys") })
	t.Run("on", func(t *testing.T) {
		d := build(t, "--innodb-native-foreign-keys=ON")
		var want []string
		d.runToEnd(t, request, convert.Options{Observe: func(e convert.Event) {
			if e.Title == "Swap the tables" && e.Kind == convert.Started {
				d.exec(t, "REPLACE INTO t VALUES (1, 1)")
				want = d.lines(t, "SELECT * FROM c")
			}
		}})
		equalLines(t, "the children", d.lines(t, "SELECT * FROM c"), want)
	})
}

// The servers are real ones, which give another product's version.
func TestRefusesAServerThatOnlySpeaksTheProtocol(t *testing.T) {
	t.Parallel()
	refused := func(t *testing.T, d *database, product string) {
		t.Helper()
		d.exec(t, "CREATE TABLE t (id int PRIMARY KEY)")
		_, err := convert.Execute(t.Context(), d.DB, convert.Request{Table: "t", To: convert.BigInt}, convert.Options{})
		if err == nil || !strings.Contains(err.Error(), product) {
			t.Errorf("got %v, want a refusal that names %s", err, product)
		}
	}
	t.Run("TiDB", func(t *testing.T) {
		refused(t, newDatabase(t, testdb.Private(t, "mariadb", "KEYWRIGHT_NO_DOCKER=1", "KEYWRIGHT_MARIADB_OPTIONS=--version=8.0.11-TiDB-v8.5.1").Engine()), "TiDB")
	})
	for product, version := range map[string]string{"YugabyteDB": "PostgreSQL 15.2-YB-2025.1.0.0-b0 on x86_64", "CockroachDB": "CockroachDB CCL v25.2.0"} {
		t.Run(product, func(t *testing.T) {
			d := newDatabase(t, testdb.Postgres.With("postgres", "search_path=public,pg_catalog"))
			d.exec(t, "CREATE FUNCTION public.version() RETURNS text LANGUAGE sql AS $$SELECT '"+version+"'$$")
			d.reconnect() // a prepared statement would keep the real function
			refused(t, d, product)
		})
	}
}
