package convert_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// The role may read every table, but a policy shows it one row.
func TestPostgresShowsNoHiddenRowInACopyOrALog(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	db := newDatabase(t, testdb.Postgres, "GRANT pg_read_all_data TO "+role, `CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1), (2);
		ALTER TABLE a ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON a USING (id = 1)`)
	before, reader, looks := db.dump(t), db.session(t, "SET ROLE "+role), 0
	options := convert.Options{KeepOld: true, Observe: func(e convert.Event) {
		if e.Kind != convert.Ended {
			return
		}
		db.exec(t, "UPDATE a SET id = id")
		for _, table := range db.rows(t, "SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' AND relname ~ '^(a$|_kw_log)' AND relnamespace <> 'public'::regnamespace") {
			reader.want(t, "SELECT count(*) FROM "+table[0]+" AS r WHERE COALESCE(to_jsonb(r) ->> 'id', to_jsonb(r) ->> 'key1') = '2'", "0")
			looks++
		}
		reader.want(t, "SELECT count(*) FROM a", "1")
	}}
	db.run(t, widening("a"), options, convert.Converted)
	_, err := convert.Revert(t.Context(), db.DB, widening("a"), convert.Options{Observe: options.Observe})
	must(t, err)
	if equalLines(t, "the schema", db.dump(t), before); looks == 0 {
		t.Error("no copy was read")
	}
}

func TestPostgresGivesNoDefaultPrivilegeOnACopyOrALog(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, "CREATE TABLE a (id int PRIMARY KEY)", "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, pg_monitor")
	db.run(t, widening("a"), convert.Options{KeepOld: true, Observe: func(convert.Event) {
		db.want(t, `SELECT count(*) FROM pg_class WHERE relkind = 'r' AND relnamespace::regnamespace::text ~ '^_kw_(new|old|log|back)'
			AND has_table_privilege('pg_monitor', oid, 'SELECT, DELETE')`, "0")
	}}, convert.Converted)
}

// A view is read with its owner's policies, which a copy does not have yet.
func TestPostgresFillsNoMaterializedViewPastAPolicy(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	db := newDatabase(t, testdb.Postgres, `CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (a_id int REFERENCES a); INSERT INTO a VALUES (1), (2);
		ALTER TABLE a ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON a USING (id = 1); CREATE VIEW own AS TABLE a; CREATE MATERIALIZED VIEW unrelated AS TABLE b`,
		"GRANT SELECT ON a, b TO "+role, "ALTER VIEW own OWNER TO "+role, "ALTER MATERIALIZED VIEW unrelated OWNER TO "+role, "CREATE MATERIALIZED VIEW stored AS TABLE own")
	db.refuses(t, widening("a"), "view public.stored might be filled")
	db.exec(t, "DROP MATERIALIZED VIEW stored")
	db.run(t, widening("a"), convert.Options{}, convert.Converted)
}

func TestPostgresFillsAMaterializedViewUnderAnotherTablesPolicy(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	db := newDatabase(t, testdb.Postgres, `CREATE TABLE other (n int); INSERT INTO other VALUES (1), (2); GRANT SELECT ON other TO PUBLIC;
		ALTER TABLE other ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON other USING (n = 1)`).asPostgresOwner(t, role)
	db.exec(t, "CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1); CREATE MATERIALIZED VIEW stored AS SELECT * FROM a, other")
	db.run(t, convert.Request{Table: "a", To: convert.BigInt, Not: []string{"*"}}, convert.Options{}, convert.Converted)
	db.want(t, "SELECT sum(n) FROM stored", "1")
}

func TestPostgresAsksForTheSchemaOfAnotherParent(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	admin := newDatabase(t, testdb.Postgres, "CREATE SCHEMA auth; CREATE TABLE auth.users (name text PRIMARY KEY)", "GRANT SELECT, REFERENCES ON auth.users TO "+role)
	db := admin.asPostgresOwner(t, role)
	db.exec(t, "CREATE TABLE a (id int PRIMARY KEY, name text)")
	admin.exec(t, "ALTER TABLE a ADD FOREIGN KEY (name) REFERENCES auth.users")
	grant := `GRANT USAGE ON SCHEMA "auth" TO ` + role
	db.fails(t, widening("a"), convert.Options{}, grant)
	admin.exec(t, grant)
	db.run(t, widening("a"), convert.Options{}, convert.Converted)
}

func TestPostgresRefusesAtOnceWhatTheSwapCouldNotTake(t *testing.T) {
	t.Parallel()
	for phrase, script := range map[string]string{
		"constraint known on table public.other": `CREATE FUNCTION known(n bigint) RETURNS bool RETURN EXISTS (SELECT FROM a WHERE id = n);
			CREATE TABLE other (n bigint CONSTRAINT known CHECK (known(n)))`,
		"index public.doubled": "CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN n * 2 + (SELECT 0 FROM a LIMIT 1); CREATE TABLE other (n int); CREATE INDEX doubled ON other (twice(n))",
		// The column has the full name of a table.
		"view public.v": "CREATE TABLE public (a int); CREATE VIEW v AS SELECT public.a FROM public, a",
	} {
		newDatabase(t, testdb.Postgres, "CREATE TABLE a (id int PRIMARY KEY)", script).refuses(t, widening("a"), phrase)
	}
}

// A BEGIN ATOMIC function is bound to its table, and a statement to the function that it found when it began.
func TestPostgresLosesNoWriteOfAFunctionThatOutlivesTheSwap(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, "CREATE TABLE a (id int PRIMARY KEY)", "CREATE FUNCTION put(n int) RETURNS void BEGIN ATOMIC INSERT INTO a VALUES (n); END")
	gate, written := db.session(t, "SELECT pg_advisory_lock(7)"), make(chan error, 1)
	var err error
	open := sync.OnceFunc(func() {
		gate.exec(t, "SELECT pg_advisory_unlock(7)")
		err = <-written
	})
	var swapped bool
	db.run(t, widening("a"), convert.Options{KeepOld: true, Observe: func(e convert.Event) {
		switch {
		case e.Kind == convert.Started && e.Title == "Swap the tables":
			go func() {
				_, err := db.ExecContext(t.Context(), "SELECT put(length(pg_advisory_xact_lock(7)::text))")
				written <- err
			}()
			eventually(t, "the statement waits", func() bool {
				return db.value(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'") == "1"
			})
			swapped = true
		case swapped && strings.Contains(e.Reason, "old transaction"):
			open()
		}
	}}, convert.Converted)
	if open(); engine.Code(err) != "40001" {
		t.Errorf("got %v, want 40001, and the table has %s rows", err, db.value(t, "SELECT count(*) FROM a"))
	}
}
