package convert_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/test/testdb"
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

func (d *database) asPostgresRole(t *testing.T, role string) *database {
	t.Helper()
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

	// The dump lists these in the order of the table's columns, which changes.
	want := twin.dump(t)
	for i := range want {
		want[i] = strings.Replace(want[i], `together ON "I""d", region_id`, `together ON region_id, "I""d"`, 1)
	}
	equalLines(t, "the schema", db.dump(t), want)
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

func TestPostgresNamesEveryObstacleAtOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE a (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED);
		CREATE TABLE parted (a_id int REFERENCES a) PARTITION BY RANGE (a_id);
		CREATE TABLE heir () INHERITS (a);
		CREATE DOMAIN positive AS int CHECK (VALUE > 0);
		CREATE TABLE ruled (a_id positive REFERENCES a);
		CREATE RULE quiet AS ON UPDATE TO ruled DO INSTEAD NOTHING;
		CREATE MATERIALIZED VIEW frozen AS SELECT id FROM a;
		CREATE TABLE archive (whole a);
		CREATE TABLE later (a_id int REFERENCES a, n int, CONSTRAINT put_off UNIQUE (a_id) DEFERRABLE);
		CREATE PUBLICATION feed FOR TABLE later;
		INSERT INTO a VALUES (7); INSERT INTO later VALUES (7, -1);
		ALTER TABLE later ADD CONSTRAINT broken CHECK (n > 0) NOT VALID;
		CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO history SELECT now(), OLD.*; RETURN OLD; END';
		CREATE TRIGGER by_position AFTER DELETE ON later FOR EACH ROW EXECUTE FUNCTION keep()`)
	db.refuses(t, widening("a"), "twice", "public.parted is a partitioned", "public.a is a partitioned, inherited", "domain public.positive",
		"rule quiet", "materialized view public.frozen", "column whole of table public.archive", "put_off", "publication feed",
		`constraint broken, such as "7"`, "trigger by_position")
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

func TestPostgresAsAnOwnerWhoIsNoSuperuser(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	admin := newDatabase(t, testdb.Postgres, "GRANT CREATE ON SCHEMA public TO "+role)
	trial := newTrialIn(t, admin.asPostgresRole(t, role), testdb.Postgres, shop(600), convert.BigInt)
	name := admin.value(t, "SELECT current_database()")
	open := admin.value(t, "SELECT has_schema_privilege('public', 'public', 'CREATE')") == "true" // before version 15
	admin.exec(t, "REVOKE CREATE ON SCHEMA public FROM PUBLIC, "+role, "REVOKE TEMPORARY ON DATABASE "+name+" FROM PUBLIC",
		"CREATE VIEW report AS SELECT id FROM parent")
	trial.refuses(t, trial.request(), "GRANT postgres TO "+role, "GRANT TEMPORARY", "CREATE ON SCHEMA")
	admin.exec(t, "DROP VIEW report")

	plan, err := convert.Preview(t.Context(), trial.DB, trial.request(), convert.Options{})
	must(t, err)
	admin.exec(t, plan.Grants...)
	if admin.value(t, "SELECT current_setting('server_version_num')::int >= 150000") == "true" &&
		!strings.Contains(strings.Join(plan.Warnings, "\n"), "GRANT SET ON PARAMETER session_replication_role TO "+role) {
		t.Errorf("the warnings do not name the GRANT that would silence the triggers: %q", plan.Warnings)
	}
	trial.startWriters()
	trial.convert(trial.execute(nil))
	trial.hold()
	if got := admin.value(t, "SELECT string_agg(DISTINCT relowner::regrole::text, ',') FROM pg_class WHERE relnamespace = 'public'::regnamespace"); got != role {
		t.Errorf("the owners are %s", got)
	}
	// The twin is the superuser's.
	admin.exec(t, "REASSIGN OWNED BY "+role+" TO postgres", "DROP OWNED BY "+role)
	if open {
		admin.exec(t, "GRANT CREATE ON SCHEMA public TO PUBLIC")
	}
	trial.database = admin
	trial.verify(true)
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

// Dropping the old column would drop the new object without a word.
func TestPostgresNoticesDDLAtTheLastMoment(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	_, err := convert.Execute(t.Context(), db.DB, widening("a"), at("Swap", func() { db.exec(t, "ALTER TABLE b ADD CONSTRAINT late CHECK (a_id > 0)") }))
	if err == nil || !strings.Contains(err.Error(), "the schema changed") {
		t.Fatalf("got %v", err)
	}
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
	if db.value(t, "SELECT count(*) FROM pg_constraint WHERE conname = 'late' AND convalidated") != "1" {
		t.Error("the late constraint is lost")
	}
}

func TestPostgresSwapsNothingThatIsNotProved(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	db.run(t, widening("a"), convert.Options{NoSwap: true}, convert.Paused)
	db.exec(t, "ALTER TABLE b DISABLE TRIGGER USER")
	if _, err := db.ExecContext(t.Context(), "UPDATE b SET a_id = 2 WHERE n = 1"); err == nil {
		t.Error("a write got past the shadow")
	}
	db.exec(t, "ALTER TABLE b DROP CONSTRAINT _kw_equal", "UPDATE b SET a_id = 2 WHERE n = 1")
	if _, err := convert.Execute(t.Context(), db.DB, widening("a"), convert.Options{Swap: true}); err == nil || !strings.Contains(err.Error(), "no longer proved") {
		t.Errorf("got %v", err)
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

// With no index to build, nothing else would wait for the old snapshot.
func TestPostgresWaitsForOldSnapshots(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, strings.Replace(postgresPair, "id int PRIMARY", "id bigint PRIMARY", 1))
	old, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	must(t, err)
	_, err = old.ExecContext(t.Context(), "SELECT 1")
	must(t, err)
	seen := -1
	read := func() {
		if seen < 0 {
			must(t, old.QueryRowContext(t.Context(), "SELECT count(a_id) FROM b").Scan(&seen))
			must(t, old.Commit())
		}
	}
	db.run(t, widening("a"), convert.Options{Swap: true, Observe: func(e convert.Event) {
		if strings.Contains(e.Reason, "old transaction") {
			read()
		}
	}}, convert.Converted)
	if read(); seen != 5000 {
		t.Errorf("the old transaction saw %d of 5000 values", seen)
	}
}

func TestPostgresRefusesAPooler(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.PgBouncer, "CREATE TABLE a (id int PRIMARY KEY)")
	if _, err := convert.Execute(t.Context(), db.DB, widening("a"), convert.Options{}); err == nil || !strings.Contains(err.Error(), "pooler") {
		t.Errorf("got %v", err)
	}
}

func TestPostgresWithAReplicaAndRestarts(t *testing.T) {
	t.Parallel()
	pair := testdb.PrivatePair(t, "postgres")
	// The pair has no replication slot, so a restart would discard log that the replica still needs.
	connect(t, pair.Primary.Address).exec(t, "ALTER SYSTEM SET wal_keep_size = '256MB'", "SELECT pg_reload_conf()")
	trial := newTrial(t, pair.Primary.Engine(), shop(900), convert.BigInt)
	pair.CatchUp(t)
	replica := connect(t, testdb.WithHost(trial.address, pair.Replica.Host()))
	trial.startWriters()

	replica.exec(t, "SELECT pg_wal_replay_pause()")
	paused := false
	trial.run(t, trial.request(), convert.Options{NoSwap: true, MaxLag: 1, Observe: func(e convert.Event) {
		if strings.Contains(e.Reason, "replica") && !paused {
			paused = true
			trial.hold() // a lag of nothing is reached only at rest
			replica.exec(t, "SELECT pg_wal_replay_resume()")
		}
	}}, convert.Paused)
	if trial.release(); !paused {
		t.Fatal("the copy did not wait for the replica")
	}
	_, err := convert.Abort(t.Context(), trial.DB, trial.request(), convert.Options{})
	must(t, err)

	// A crash makes the outcome of a write unknown, so the writers rest meanwhile.
	crashes := []string{"Fill the shadows of public.child", "Swap the shadows in"}
	once := onceAt(convert.Advanced, convert.Ended)
	trial.convert(func(confirm bool) convert.Outcome {
		crashed := false
		result, err := convert.Execute(t.Context(), trial.DB, trial.request(), convert.Options{Swap: confirm, Observe: func(e convert.Event) {
			if !crashed && (*exhaustive || slices.Contains(crashes, e.Title)) && once(e) {
				crashed = true
				trial.hold()
				pair.Primary.Restart(t)
				trial.SetMaxIdleConns(0)
				trial.SetMaxIdleConns(writers + 1)
				trial.release()
			}
		}})
		if crashed && err != nil {
			return ""
		}
		must(t, err)
		return result.Outcome
	})
	twin := trial.verify(true)
	pair.CatchUp(t)
	trial.compare(replica, twin)
}

// Once the key has moved to the end, x and y would mean each other's column.
func TestPostgresRefusesAViewThatCountsColumns(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair, "CREATE VIEW by_position AS SELECT x, y FROM a AS renamed (x, y)",
		"CREATE VIEW by_name AS SELECT * FROM a NATURAL JOIN b")
	db.refuses(t, widening("a"), "view public.by_position")
	db.exec(t, "DROP VIEW by_position")
	before := db.lines(t, "TABLE by_name")
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
	equalLines(t, "the view", db.lines(t, "SELECT * FROM by_name"), before)
}

// Each transaction holds c while it waits for the others, and some transaction
// always does. Only an attempt that starts with c can succeed.
func TestPostgresLearnsTheOrderOfLocks(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair, "CREATE TABLE c (a_id int REFERENCES a)", "CREATE TABLE d (a_id int REFERENCES a)")
	db.run(t, widening("a"), convert.Options{NoSwap: true}, convert.Paused)
	ctx, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	for range 4 {
		group.Go(func() {
			for ctx.Err() == nil {
				_, err := db.ExecContext(ctx, "SELECT FROM c; SELECT pg_sleep(0.01 + random() / 100); SELECT FROM d; SELECT FROM b LIMIT 1; SELECT FROM a LIMIT 1")
				if err != nil && ctx.Err() == nil {
					t.Error(err)
				}
			}
		})
	}
	db.run(t, widening("a"), convert.Options{Swap: true, Patience: time.Minute}, convert.Converted)
}
