package convert_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

//go:embed testdata/postgres_everything.sql
var postgresEverything string

// newPostgresRole creates a role with no privileges. Call it before creating the databases that it is used in.
func newPostgresRole(t *testing.T) string {
	t.Helper()
	admin, role := testdb.Connect(t, testdb.Address(t, "postgres")), "keywright_test_"+strings.ToLower(rand.Text()[:12])
	admin.SetMaxIdleConns(0)
	testdb.Exec(t, admin, "CREATE ROLE "+role+" LOGIN PASSWORD 'throwaway'")
	t.Cleanup(func() {
		_, err := admin.ExecContext(context.Background(), "DROP ROLE "+role)
		must(t, err)
	})
	return role
}

// asPostgresOwner returns the database as a role sees it that may create tables and schemas in it.
func (d *database) asPostgresOwner(t *testing.T, role string) *database {
	t.Helper()
	d.exec(t, "GRANT CREATE ON SCHEMA public TO "+role, "GRANT CREATE ON DATABASE "+d.value(t, "SELECT current_database()")+" TO "+role)
	u, err := url.Parse(d.address)
	must(t, err)
	u.User = url.UserPassword(role, "throwaway")
	return connect(t, u.String())
}

// run runs a conversion, and checks its outcome.
func (d *database) run(tb testing.TB, request convert.Request, options convert.Options, want convert.Outcome) {
	tb.Helper()
	result, err := convert.Execute(tb.Context(), d.DB, request, options)
	must(tb, err)
	if result.Outcome != want {
		tb.Fatalf("the run ended %s, want %s", result.Outcome, want)
	}
}

func widening(table string) convert.Request { return convert.Request{Table: table, To: convert.BigInt} }

func TestPostgresKeepsEveryDependant(t *testing.T) {
	t.Parallel()
	script := strings.ReplaceAll(postgresEverything, "{app}", newPostgresRole(t))
	db := newDatabase(t, testdb.Postgres, script)
	twin := newDatabase(t, testdb.Postgres, strings.NewReplacer(
		`"I""d" int `, `"I""d" bigint `, `up?" int `, `up?" bigint `, "order_id smallint", "order_id bigint",
		"order_id int ", "order_id bigint ", "detail_id int,", "detail_id bigint,",
	).Replace(script))
	db.run(t, widening("Or'der"), convert.Options{Swap: true}, convert.Converted)

	equalLines(t, "the schema", db.dump(t), twin.dump(t))
	for _, d := range []*database{db, twin} {
		d.exec(t, `UPDATE "Or'der" SET "$kw$ up?" = 8 WHERE "I""d" = 5`)
	}
	for _, query := range []string{
		`SELECT "I""d", region_id, "$kw$ up?", code FROM "Or'der"`, `SELECT n, order_id, order_code FROM "Sales; dept".line`,
		"SELECT detail_id, body FROM remark", "TABLE detail", "TABLE totals", "TABLE fired", `TABLE "Sales; dept".top`,
		`SELECT last_value, is_called FROM "Or'der_I""d_seq"`,
	} {
		equalLines(t, query, db.lines(t, query), twin.lines(t, query))
	}
}

//go:embed testdata/postgres_relatives.sql
var postgresRelatives string

// The way back must end where the way there began.
func TestPostgresKeepsPartitionsHeirsAndAllThatIsBuiltOnThem(t *testing.T) {
	t.Parallel()
	build := func(key string) *database {
		return newDatabase(t, testdb.Postgres, strings.ReplaceAll(postgresRelatives, "KEYTYPE", key))
	}
	db, narrow, wide, request := build("int"), build("int"), build("bigint"), convert.Request{Table: "artist", With: []string{"label"}, To: convert.BigInt}
	round := 100
	same := func(twin *database) {
		t.Helper()
		round++
		for _, d := range []*database{db, narrow, wide} {
			d.exec(t, strings.ReplaceAll(`INSERT INTO artist (id, name) VALUES (#, 'new #'); INSERT INTO play VALUES (#, 1, '2021-01-01'); UPDATE play SET day = '2020-02-02' WHERE artist = #;
				INSERT INTO old_note (artist, body) VALUES (#, 'x'); UPDATE note SET body = '#' WHERE artist = 1; DELETE FROM play WHERE artist = # - 100; INSERT INTO sink VALUES (#)`, "#", fmt.Sprint(round)))
		}
		for _, from := range []string{"artist", "label", "play_2020_a", "play", "ONLY note", "old_note", "adopted", "booking", "shown", "ranking", "on_top", "sunk"} {
			equalLines(t, from, db.lines(t, "SELECT * FROM "+from+" AS r"+fmt.Sprint(round)), twin.lines(t, "SELECT * FROM "+from))
		}
	}
	db.run(t, request, convert.Options{NoSwap: true}, convert.Paused)
	same(narrow)
	refresh := func() {
		for _, twin := range []*database{narrow, wide} {
			twin.exec(t, "REFRESH MATERIALIZED VIEW ranking")
		}
	}
	refresh()
	db.run(t, request, convert.Options{KeepOld: true}, convert.Converted)
	same(wide)
	refresh()
	_, err := convert.Revert(t.Context(), db.DB, convert.Request{Table: "label"}, readsNoRows(t))
	must(t, err)
	same(narrow)
	equalLines(t, "the schema after the way back", db.dump(t), narrow.dump(t))
	refresh()
	db.run(t, request, convert.Options{}, convert.Converted)
	same(wide)
	equalLines(t, "the schema", db.dump(t), wide.dump(t))
	db.want(t, "SELECT count(DISTINCT tablename) FROM pg_stats WHERE tablename IN ('artist', 'play', 'play_2020_a', 'ranking')", "4")
}

func TestPostgresNamesEveryObstacleAtOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE a (id int PRIMARY KEY);
		CREATE DOMAIN positive AS int CHECK (VALUE > 0);
		CREATE TABLE ruled (a_id positive REFERENCES a);
		CREATE TABLE archive (whole a);
		CREATE TYPE shape AS (a_id int); CREATE TABLE typed OF shape (a_id REFERENCES a);
		CREATE FUNCTION narrow(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
		CREATE TABLE computed (a_id int REFERENCES a, n int GENERATED ALWAYS AS (narrow(a_id)) STORED);
		CREATE MATERIALIZED VIEW frozen AS SELECT narrow(id) FROM a;
		ALTER TABLE a ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`)
	db.refuses(t, widening("a"), "domain public.positive", "column whole of table public.archive", "from the type public.shape",
		"table public.computed would not work", "materialized view public.frozen would not work", "policies of public.a hide")
}

func TestPostgresFindsWhatUUIDsWouldBreak(t *testing.T) {
	t.Parallel()
	const id = "0198c1de-7a3b-7c00-8f00-0123456789ab"
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE a (id text PRIMARY KEY DEFAULT gen_random_uuid()::text CONSTRAINT long CHECK (length(id) > 3));
		CREATE TABLE b (a_id varchar(36) REFERENCES a DEFAULT '', CONSTRAINT shouts CHECK (a_id::text = upper(a_id::text)));
		CREATE INDEX for_like ON a (id text_pattern_ops);
		CREATE VIEW plain AS SELECT id FROM a;
		CREATE VIEW zeros AS SELECT id FROM plain WHERE id LIKE '0%';
		CREATE POLICY mine ON a USING (id = current_setting('app.id'));
		INSERT INTO a VALUES ('`+id+`'), (upper('`+id+`')), ('guest');
		INSERT INTO b VALUES (upper('`+id+`'))`)
	request := convert.Request{Table: "a", To: convert.Binary}
	db.refuses(t, request, "constraint long on", "default of column a_id", "index public.for_like", "view public.zeros", "policy mine",
		`not UUIDs, such as "guest"`, "several spellings, which its index a_pkey", "constraint shouts once converted")

	db.exec(t, `ALTER TABLE a DROP CONSTRAINT long; ALTER TABLE b DROP CONSTRAINT shouts, ALTER a_id DROP DEFAULT;
		DROP INDEX for_like; DROP VIEW zeros; DROP POLICY mine ON a; DELETE FROM a WHERE id IN ('guest', '`+id+`')`)
	db.run(t, request, convert.Options{Swap: true}, convert.Converted)
	db.exec(t, "INSERT INTO a DEFAULT VALUES")
	if got := db.value(t, "SELECT concat(pg_typeof(a_id), ' ', a_id) FROM b JOIN plain ON id = a_id"); got != "uuid "+id {
		t.Errorf("got %s", got)
	}
}

func TestPostgresNamesEachMissingGrant(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	admin := newDatabase(t, testdb.Postgres)
	db := admin.asPostgresOwner(t, role)
	db.exec(t, postgresPair)
	admin.exec(t, "REVOKE CREATE ON SCHEMA public FROM PUBLIC, "+role, "REVOKE ALL ON DATABASE "+admin.value(t, "SELECT current_database()")+" FROM "+role,
		"REVOKE TEMPORARY ON DATABASE "+admin.value(t, "SELECT current_database()")+" FROM PUBLIC", "CREATE VIEW report AS SELECT id FROM a")
	db.refuses(t, widening("a"), "GRANT postgres TO "+role, "CREATE ON DATABASE", "CREATE ON SCHEMA")
	admin.exec(t, "DROP VIEW report")
	plan, err := convert.Preview(t.Context(), db.DB, widening("a"), convert.Options{})
	must(t, err)
	admin.exec(t, plan.Grants...)
	db.warns(t, widening("a"), "GRANT SET ON PARAMETER deadlock_timeout TO "+role)
	db.run(t, widening("a"), convert.Options{}, convert.Converted)
	admin.want(t, "SELECT string_agg(DISTINCT relowner::regrole::text, ',') FROM pg_class WHERE relnamespace = 'public'::regnamespace", role)
}

func TestPostgresCounters(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE spent (id serial PRIMARY KEY); SELECT setval('spent_id_seq', 2147483647);
		CREATE TABLE altered (id serial PRIMARY KEY); ALTER TABLE altered ALTER id TYPE bigint; SELECT setval('altered_id_seq', 2147483647);
		CREATE TABLE unused (id int GENERATED ALWAYS AS IDENTITY (INCREMENT -1) PRIMARY KEY);
		CREATE TABLE strict (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY)`)
	for table, want := range map[string]string{"spent": "2147483648", "altered": "2147483648", "unused": "-1"} {
		db.run(t, widening(table), convert.Options{}, convert.Converted)
		db.run(t, widening(table), convert.Options{}, convert.Unchanged)
		if got := db.value(t, "INSERT INTO "+table+" DEFAULT VALUES RETURNING id"); got != want {
			t.Errorf("%s: the next key is %s, want %s", table, got, want)
		}
	}

	// Old and new writers must both work between the two rounds, and an abort must put ALWAYS back.
	request, before := convert.Request{Table: "strict", To: convert.Snowflake}, db.dump(t)
	db.run(t, request, convert.Options{}, convert.Paused)
	db.exec(t, "INSERT INTO strict DEFAULT VALUES", "INSERT INTO strict VALUES (1::bigint << 60)")
	_, err := convert.Abort(t.Context(), db.DB, request, convert.Options{})
	must(t, err)
	equalLines(t, "the schema after an abort", db.dump(t), before)
	db.run(t, request, convert.Options{}, convert.Paused)
	db.run(t, request, convert.Options{Swap: true}, convert.Converted)
	if _, err := db.ExecContext(t.Context(), "INSERT INTO strict DEFAULT VALUES"); err == nil {
		t.Error("the counter is still there")
	}
}

const postgresPair = `
	CREATE TABLE a (id int PRIMARY KEY, n int);
	CREATE TABLE b (a_id int REFERENCES a, n int);
	INSERT INTO a SELECT n, n FROM generate_series(1, 5000) n; INSERT INTO b TABLE a`

// at returns options that confirm the swap, and run f as the step with this title starts.
func at(title string, f func()) convert.Options {
	return convert.Options{Swap: true, Observe: func(e convert.Event) {
		if e.Kind == convert.Started && strings.HasPrefix(e.Title, title) {
			f()
		}
	}}
}

// readsNoRows returns options under which a run must not copy or compare anything.
func readsNoRows(t *testing.T) convert.Options {
	return convert.Options{Observe: func(e convert.Event) {
		if e.Kind == convert.Advanced {
			t.Errorf("rows were read in the step: %s", e.Title)
		}
	}}
}

// session returns a connection of its own, on which some statements have run.
func (d *database) session(tb testing.TB, statements ...string) *database {
	tb.Helper()
	session := connect(tb, d.address)
	session.SetMaxOpenConns(1)
	session.exec(tb, statements...)
	return session
}

// Each of these would go with the old tables.
func TestPostgresNoticesDDLAtTheLastMoment(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	for _, c := range [][2]string{
		{"CREATE VIEW late AS SELECT id FROM a", "view late has come to depend"},
		{"CREATE TABLE later (a_id bigint REFERENCES a)", "later has come to depend"},
		{"ALTER TABLE b ADD CONSTRAINT latest CHECK (a_id > 0)", "latest on table public.b would be lost"},
	} {
		db.fails(t, widening("a"), at("Swap", func() { db.exec(t, c[0]) }), c[1], "nothing was swapped")
	}
	db.abort(t, widening("a"))
	db.run(t, widening("a"), convert.Options{}, convert.Converted)
	db.want(t, "SELECT count(*) FROM late, pg_constraint WHERE id = 1 AND conname IN ('latest', 'later_a_id_fkey') AND convalidated", "2")
}

// Each write gets past the copy: after the proof, or just before the swap.
func TestPostgresSwapsNothingThatIsNotProved(t *testing.T) {
	t.Parallel()
	for name, meddling := range map[string]string{
		"no trigger":  "ALTER TABLE b DISABLE TRIGGER USER; UPDATE b SET a_id = 2 WHERE n = 1; ALTER TABLE a DISABLE TRIGGER USER; UPDATE a SET n = -1 WHERE id = 7",
		"on again":    "ALTER TABLE a DISABLE TRIGGER _kw_log; INSERT INTO a VALUES (0, 0); ALTER TABLE a ENABLE ALWAYS TRIGGER _kw_log",
		"only logged": "UPDATE a SET n = -1 WHERE id = 7; RESET ALL",
		"truncated":   "TRUNCATE a, b; INSERT INTO a VALUES (1, 2)",
		"rewritten":   "CLUSTER a USING a_pkey; ALTER TABLE a SET WITHOUT CLUSTER; DELETE FROM b WHERE n < 100; CREATE INDEX backwards ON b (n DESC); CLUSTER b USING backwards; DROP INDEX backwards; DELETE FROM b WHERE n < 200",
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, testdb.Postgres, postgresPair)
			const rows = "SELECT a::text FROM a UNION ALL SELECT 'b' || b FROM b"
			var want []string
			db.run(t, widening("a"), at("Swap", func() {
				if want == nil {
					db.exec(t, meddling)
					want = db.lines(t, rows)
				}
			}), convert.Converted)
			equalLines(t, "the rows", db.lines(t, rows), want)
		})
	}
}

// Each change to a copy stands for a fault in the statements that filled it.
func TestPostgresProofFindsEachKindOfDifference(t *testing.T) {
	t.Parallel()
	for _, meddling := range []string{"SET t = 'A'", "SET t = NULL", "SET x = 1.00", "SET f = '-0'", "SET id = -1", "DELETE", "INSERT"} {
		db := newDatabase(t, testdb.Postgres, "CREATE TABLE a (id int PRIMARY KEY, t text, x numeric, f float); INSERT INTO a VALUES (1, 'a', 1.0, 0), (2, 'a', 1.0, 0)")
		if len(meddling)%2 == 0 { // the proof then goes by key
			db.exec(t, "ANALYZE a")
		}
		want := db.lines(t, "SELECT a::text FROM a")
		db.run(t, widening("a"), at("Prove", func() {
			statement := map[string]string{"DELETE": "DELETE FROM @ WHERE id = 1", "INSERT": "INSERT INTO @ VALUES (3)"}[meddling]
			db.exec(t, strings.Replace(cmp.Or(statement, "UPDATE @ "+meddling+" WHERE id = 1"), "@", db.copyOf(t, "a"), 1))
		}), convert.Converted)
		equalLines(t, meddling, db.lines(t, "SELECT a::text FROM a"), want)
	}
}

func TestPostgresFillsRowsThatMovedBehindTheCursor(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair, "CREATE INDEX backwards ON b (n DESC)")
	moved := false
	db.run(t, convert.Request{Table: "a", To: convert.BigInt, Not: []string{"*.n"}}, convert.Options{Swap: true, Observe: func(e convert.Event) {
		if e.Kind == convert.Advanced && strings.HasSuffix(e.Title, ".b") && !moved {
			moved = true
			db.exec(t, "CLUSTER b USING backwards")
		}
	}}, convert.Converted)
	if got := db.value(t, "SELECT count(*) FROM b WHERE a_id = n"); got != "5000" || !moved {
		t.Errorf("%s rows kept their value", got)
	}
}

// A snapshot is a transaction in REPEATABLE READ. A session cannot hold one, since pgx closes a connection that goes back to its pool in a transaction.
type snapshot struct{ *sql.Tx }

// snapshot begins one. It has its snapshot from its first statement on.
func (d *database) snapshot(tb testing.TB, first string) snapshot {
	tb.Helper()
	tx, err := d.BeginTx(tb.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	must(tb, err)
	_, err = tx.ExecContext(tb.Context(), first)
	must(tb, err)
	return snapshot{tx}
}

func (s snapshot) value(tb testing.TB, query string) (value string) {
	tb.Helper()
	must(tb, s.QueryRowContext(tb.Context(), query).Scan(&value))
	return value
}

// The snapshot is from before the copy. The transaction that the run waits for hands it on to a new one, and ends.
func TestPostgresWaitsForOldSnapshots(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	old, waits := db.snapshot(t, "SELECT 1"), 0
	db.run(t, widening("a"), convert.Options{Observe: func(e convert.Event) {
		if waits == 2 || !strings.Contains(e.Reason, "process "+old.value(t, "SELECT pg_backend_pid()")+" ") {
			return
		}
		ending := old
		if waits++; waits == 1 {
			old = db.snapshot(t, "SET TRANSACTION SNAPSHOT '"+old.value(t, "SELECT pg_export_snapshot()")+"'")
		}
		must(t, ending.Commit())
	}}, convert.Converted)
	if waits < 2 {
		t.Errorf("the run did not wait, and the old snapshot finds %s of 5000 rows", old.value(t, "SELECT count(*) FROM b"))
	}
}

func TestPostgresRefusesAPooler(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.PgBouncer, "CREATE TABLE a (id int PRIMARY KEY)")
	if _, err := convert.Execute(t.Context(), db.DB, widening("a"), convert.Options{}); err == nil || !strings.Contains(err.Error(), "pooler") {
		t.Errorf("got %v", err)
	}
}
