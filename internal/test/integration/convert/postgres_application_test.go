package convert_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/test/testdb"
)

// warns checks that a conversion's plan has all the given phrases among its warnings.
func (d *database) warns(tb testing.TB, request convert.Request, phrases ...string) {
	tb.Helper()
	plan, err := convert.Preview(tb.Context(), d.DB, request, convert.Options{})
	must(tb, err)
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(plan.Warnings, "\n"), phrase) {
			tb.Errorf("the warnings lack %q: %q", phrase, plan.Warnings)
		}
	}
}

// PL/pgSQL remembers the type of NEW.id, and of a record's fields, for as long as a connection lasts.
func TestPostgresFunctionsWorkOnOpenConnections(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE orders (id serial PRIMARY KEY);
		CREATE VIEW listed AS SELECT id FROM orders;
		CREATE TABLE log (what bigint);
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN IF NEW.id > 0 THEN INSERT INTO log VALUES (NEW.id); END IF; RETURN NEW; END';
		CREATE TRIGGER note AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION note();
		CREATE FUNCTION total() RETURNS bigint LANGUAGE plpgsql AS
			'DECLARE r record; n bigint := 0; BEGIN FOR r IN TABLE listed LOOP n := n + r.id; END LOOP; RETURN n; END'`)
	db.warns(t, widening("orders"), "public.note()", "public.total()")
	application := connect(t, db.address)
	application.SetMaxOpenConns(1)
	work := func() { application.exec(t, "INSERT INTO orders DEFAULT VALUES", "SELECT total()") }
	db.run(t, widening("orders"), at("Swap", work), convert.Converted)
	work()
	if got := application.value(t, "SELECT concat(total(), ' ', sum(what)) FROM log"); got != "3 3" {
		t.Errorf("got %s", got)
	}
}

// Shadows of one name would become part of the join, and they are NULL until they are filled.
func TestPostgresNaturalJoinsFindTheirRowsThroughout(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE a (a_id int PRIMARY KEY); CREATE TABLE b (a_id int REFERENCES a);
		INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)`)
	db.run(t, widening("a"), at("", func() {
		if db.value(t, "SELECT count(*) FROM a NATURAL JOIN b") != "1" {
			t.Error("the join lost its row")
		}
	}), convert.Converted)
}

func TestPostgresRefusesTriggersThatCopyByPosition(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, "CREATE TABLE a (id int PRIMARY KEY)")
	create := func(name, body string) {
		db.exec(t, fmt.Sprintf(`CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN %s; RETURN NULL; END$$;
			CREATE TRIGGER %[1]s AFTER UPDATE ON a REFERENCING OLD TABLE AS gone NEW TABLE AS fresh FOR EACH ROW EXECUTE FUNCTION %[1]s()`, name, body))
	}
	var phrases []string
	for name, body := range map[string]string{
		"dynamic":    "EXECUTE format('INSERT INTO %I SELECT ($1).*', TG_TABLE_NAME || '_history') USING OLD",
		"star":       "INSERT INTO history SELECT * FROM gone",
		"alias":      "INSERT INTO history SELECT 'U', now(), n.* FROM fresh n",
		"abridged":   "INSERT INTO history TABLE fresh",
		"read_again": "INSERT INTO history SELECT * FROM public.a WHERE id = NEW.id",
	} {
		create(name, body)
		phrases = append(phrases, "trigger "+name)
	}
	db.refuses(t, widening("a"), phrases...)
	db.exec(t, "DROP FUNCTION dynamic, star, alias, abridged, read_again CASCADE")
	create("by_name", "INSERT INTO history SELECT count(*), 2 * max(id), to_jsonb(NEW.*) FROM fresh; INSERT INTO totals SELECT * FROM another")
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
}

// The rows met these checks when they were written, and the copy writes them again.
func TestPostgresFindsRowsThatNoLongerMeetAValidCheck(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE FUNCTION allowed(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT true';
		CREATE TABLE a (id int PRIMARY KEY, n int CONSTRAINT by_function CHECK (allowed(n)),
			due timestamptz CONSTRAINT by_call CHECK (due >= now()) CONSTRAINT by_keyword CHECK (due >= CURRENT_TIMESTAMP));
		INSERT INTO a VALUES (1, 1, now());
		CREATE OR REPLACE FUNCTION allowed(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT false'`)
	db.refuses(t, widening("a"), "constraint by_function", "constraint by_call", "constraint by_keyword")
}

// The first round has nothing to do to the key, but writers are told to bring their own after it.
func TestPostgresLetsWritersBringKeysToAWideIdentity(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE a (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY); CREATE TABLE b (n int, a_id int)`)
	request := convert.Request{Table: "a", To: convert.Snowflake, Also: []string{"b.a_id"}}
	result, err := convert.Execute(t.Context(), db.DB, request, convert.Options{})
	must(t, err)
	if advice := strings.Join(result.Plan.Application, "\n"); result.Outcome != convert.Paused || !strings.Contains(advice, "Recycle") {
		t.Errorf("the run ended %s, with the advice: %s", result.Outcome, advice)
	}
	db.exec(t, "INSERT INTO a DEFAULT VALUES", "INSERT INTO a VALUES (1::bigint << 60)")
	db.run(t, request, convert.Options{Swap: true}, convert.Converted)
}

func TestPostgresKeepsADefaultThatSharesTheIdentity(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE a (id int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, root int REFERENCES a DEFAULT currval('a_id_seq'),
			CONSTRAINT _kw_mine CHECK (id > 0))`)
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
	if db.value(t, "SELECT count(*) FROM pg_constraint WHERE conname = '_kw_mine'") != "1" {
		t.Error("the check is lost")
	}
	db.exec(t, "SELECT nextval('a_id_seq'); INSERT INTO a (id) VALUES (1)")
}

// A trigger gives the key, a session skips ordinary triggers, and a cascade reaches rows that are not filled yet.
func TestPostgresFollowsEveryKindOfWrite(t *testing.T) {
	t.Parallel()
	const script = `
		CREATE TABLE a (id int PRIMARY KEY, n int);
		CREATE TABLE b (a_id int REFERENCES a ON UPDATE CASCADE ON DELETE SET NULL, n int);
		CREATE FUNCTION shift() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := NEW.id + 1000; RETURN NEW; END';
		INSERT INTO a SELECT n, n FROM generate_series(1, 200) n; INSERT INTO b TABLE a;
		CREATE TRIGGER "~~last" BEFORE INSERT OR UPDATE ON a FOR EACH ROW EXECUTE FUNCTION shift()`
	db, twin := newDatabase(t, testdb.Postgres, script), newDatabase(t, testdb.Postgres, script)
	n := 0
	db.run(t, widening("a"), at("", func() {
		n += 10
		for _, d := range []*database{db, twin} {
			d.exec(t, fmt.Sprintf(`UPDATE a SET n = 0 WHERE id = %d; DELETE FROM a WHERE id = %[1]d + 1;
				INSERT INTO a (id, n) VALUES (%[1]d + 2, -1);
				SET LOCAL session_replication_role = replica;
				INSERT INTO a (id, n) VALUES (-%[1]d, -2); UPDATE b SET a_id = -%[1]d WHERE n = %[1]d + 3`, n))
		}
	}), convert.Converted)
	for _, query := range []string{"SELECT id, n FROM a", "SELECT a_id, n FROM b"} {
		equalLines(t, query, db.lines(t, query), twin.lines(t, query))
	}
}

// The parent is not converted, but its rows are read when the foreign key is validated.
func TestPostgresAsksToSeeTheRowsThatAPolicyHides(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	admin := newDatabase(t, testdb.Postgres, "GRANT CREATE ON SCHEMA public TO "+role)
	db := admin.asPostgresRole(t, role)
	db.exec(t, `CREATE TABLE a (id bigint PRIMARY KEY); CREATE TABLE b (a_id int REFERENCES a);
		INSERT INTO a VALUES (1), (2); INSERT INTO b TABLE a;
		ALTER TABLE a ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY few ON a USING (id = 1)`)
	db.refuses(t, widening("a"), "ALTER ROLE "+role+" BYPASSRLS")
	db.exec(t, "ALTER TABLE a NO FORCE ROW LEVEL SECURITY",
		"ALTER TABLE b ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY few ON b USING (a_id = 1)")
	db.refuses(t, widening("a"), "ALTER ROLE "+role+" BYPASSRLS")
	admin.exec(t, "ALTER ROLE "+role+" BYPASSRLS")
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
	if got := admin.value(t, "SELECT sum(a_id) FROM b"); got != "3" {
		t.Errorf("the keys add up to %s", got)
	}
}

// The driver passes the database's own bytes on, unless it is told otherwise.
func TestPostgresKeepsDefinitionsInAnotherEncoding(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	u, err := url.Parse(address)
	must(t, err)
	name := strings.TrimPrefix(u.Path, "/")
	connect(t, testdb.Address(t, "postgres")).exec(t, "DROP DATABASE "+name, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
	db := connect(t, address)
	db.exec(t, `CREATE TABLE a (id int PRIMARY KEY, city text); INSERT INTO a VALUES (1, E'Z\u00fcrich');
		CREATE VIEW local AS SELECT id FROM a WHERE city = E'Z\u00fcrich'`)
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
	if db.value(t, "SELECT count(*) FROM local") != "1" {
		t.Error("the view has lost its row")
	}
}
