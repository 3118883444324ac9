// Package urls_test connects to real servers with addresses that were written for other clients.
package urls_test

import (
	"database/sql"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/migrations"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, address string) (*sql.DB, error) {
	source, err := dsn.Parse(address)
	if err != nil {
		return nil, err
	}
	return source.Open(t.Context())
}

func ask(t *testing.T, address, query string) (answer string) {
	t.Helper()
	db := testdb.Connect(t, address)
	must(t, db.QueryRowContext(t.Context(), query).Scan(&answer))
	must(t, db.Close())
	return answer
}

// bare returns the URL of a new database, without any parameter.
func bare(t *testing.T, e testdb.Engine) string {
	address, _, _ := strings.Cut(e.DSN(t), "?")
	return address
}

func asJDBC(t *testing.T, address, scheme string) string {
	u, err := url.Parse(address)
	must(t, err)
	password, _ := u.User.Password()
	return "jdbc:" + scheme + "://" + u.Host + u.Path + "?user=" + u.User.Username() + "&password=" + password
}

func TestOtherClientsSettingsDoNoHarm(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		address := bare(t, e)
		addresses := []string{
			address + "?reconnect=true&pool=5&encoding=utf8&timeout=5000&checkout_timeout=5",
			address + "?connection_limit=5&pool_timeout=10&connect_timeout=30&socket_timeout=30",
		}
		if e == testdb.Postgres {
			addresses = append(addresses,
				address+"?keepalives=1&keepalives_idle=30&gssencmode=disable",
				asJDBC(t, address, "postgresql")+"&ApplicationName=shop&tcpKeepAlive=true&reWriteBatchedInserts=true&targetServerType=primary")
		} else {
			addresses = append(addresses,
				asJDBC(t, address, e.Name)+"&useUnicode=true&characterEncoding=UTF-8&autoReconnect=true&rewriteBatchedStatements=true")
		}
		for _, address := range addresses {
			t.Run("", func(t *testing.T) { must(t, migrations.Up(t.Context(), testdb.Connect(t, address))) })
		}
	})
}

func TestSchemaIsWhereTheTablesGo(t *testing.T) {
	address := bare(t, testdb.Postgres)
	testdb.Exec(t, testdb.Connect(t, address), `CREATE SCHEMA "My, Shop"`, "CREATE SCHEMA jobs")
	must(t, migrations.Up(t.Context(), testdb.Connect(t, address+"?schema=My,%20Shop")))
	if got := ask(t, address, "SELECT string_agg(schemaname, ' ') FROM pg_tables WHERE tablename = 'keywright_nodes'"); got != "My, Shop" {
		t.Errorf("the tables are in %q", got)
	}
	if got := ask(t, asJDBC(t, address, "postgresql")+"&currentSchema=jobs,public", "SELECT current_schema()"); got != "jobs" {
		t.Errorf("from JDBC, the schema is %q", got)
	}
	if _, err := open(t, address+"?schema=missing"); err == nil || !strings.Contains(err.Error(), `"missing" cannot be selected`) {
		t.Errorf("with no such schema: got %v", err)
	}
}

func TestSchemaThroughAPooler(t *testing.T) {
	address := bare(t, testdb.PgBouncer) + "?pgbouncer=true"
	testdb.Exec(t, testdb.Connect(t, address), "CREATE SCHEMA jobs")
	must(t, migrations.Up(t.Context(), testdb.Connect(t, address+"&schema=public")))
	// A pooler passes search_path on only if the server reports it, as PostgreSQL 18 does.
	db, err := open(t, address+"&schema=jobs")
	if err != nil {
		if !strings.Contains(err.Error(), "ALTER ROLE") {
			t.Errorf("the refusal names no remedy: %v", err)
		}
		return
	}
	must(t, db.Close())
	if got := ask(t, address+"&schema=jobs", "SELECT current_schema()"); got != "jobs" {
		t.Errorf("the schema is %q", got)
	}
}

func TestNothingStaysPreparedForAPooler(t *testing.T) {
	address := bare(t, testdb.Postgres)
	const count = "SELECT COUNT(*) FROM pg_prepared_statements" // it counts itself
	for query, want := range map[string]string{
		"": "1", "pgbouncer=false": "1", "pgbouncer=true&default_query_exec_mode=cache_statement": "1",
		"pgbouncer=true": "0", "prepared_statements=false": "0", "prepareThreshold=0": "0",
	} {
		if got := ask(t, address+"?"+query, count); got != want {
			t.Errorf("with %q, %s statements are prepared; want %s", query, got, want)
		}
	}
}

func TestUnpreparedWorksThroughAPooler(t *testing.T) {
	source, err := dsn.Parse(bare(t, testdb.PgBouncer))
	must(t, err)
	var wg sync.WaitGroup
	for range 8 {
		db, err := source.Unprepared().Open(t.Context())
		must(t, err)
		wg.Go(func() {
			defer db.Close()
			if err := migrations.Up(t.Context(), db); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}
