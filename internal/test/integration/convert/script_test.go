package convert_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// runScript prints a script and runs it on one connection, until a statement fails.
func (d *database) runScript(tb testing.TB, request convert.Request) error {
	tb.Helper()
	plan, err := convert.Script(tb.Context(), d.DB, request)
	if err != nil || len(plan.Steps) == 0 {
		return err
	}
	db := testdb.Connect(tb, d.address)
	defer db.Close()
	conn, err := db.Conn(tb.Context())
	must(tb, err)
	defer conn.Close()
	for _, statement := range plan.Steps[0].SQL {
		if _, err := conn.ExecContext(tb.Context(), statement); err != nil {
			return errors.Join(err, errors.New(statement))
		}
	}
	return nil
}

// matching gives b.a_id the type of a's key.
var matching = convert.Request{Table: "a", To: convert.Match, Also: []string{"b.a_id"}}

func TestAScriptGivesWhatATwinHas(t *testing.T) {
	usual := []string{"postgres/binary", "postgres/bigint", "mysql/binary", "mariadb/snowflake", "sqlite/binary", "sqlite/snowflake"}
	eachConversion(t, usual, func(t *testing.T, server testdb.Engine, to convert.Target) {
		designs := []*design{shop(40)}
		for seed := uint64(0); *exhaustive && seed < 3; seed++ {
			designs = append(designs, generate(rand.New(rand.NewPCG(seed, 0))))
		}
		for _, d := range designs {
			if server.Name != "postgres" && to == convert.Binary { // a script will not fire triggers
				for _, table := range d.tables {
					table.trigger = false
				}
			}
			trial := newTrial(t, server, d, to)
			must(t, trial.runScript(t, trial.request()))
			must(t, trial.runScript(t, trial.request())) // this takes the counter away, or has nothing to do
			trial.verify(true)
		}
	})
}

func TestAScriptTakesWhatCannotGoOnline(t *testing.T) {
	t.Parallel()
	const id = "'017f22e2-79b0-7cc3-98c4-dc0c0c07398f'"
	for _, c := range []struct {
		name, engines string
		// schema has {type} for the type, which is before in the database and after in its twin.
		schema, before, after string
		request               convert.Request
		rows, query, want     string
	}{
		{"zero dates", "mysql mariadb", `SET sql_mode = '';
			CREATE TABLE a (id {type} AUTO_INCREMENT PRIMARY KEY, seen timestamp NOT NULL DEFAULT '0000-00-00 00:00:00') PARTITION BY HASH (id) PARTITIONS 2`,
			"mediumint unsigned", "bigint unsigned", widening("a"), "INSERT INTO a (id) VALUES (7)", "SELECT CONCAT(id, ' ', seen) FROM a", "7 0000-00-00 00:00:00"},
		{"a unique key in UTF-16", "mysql mariadb", `CREATE TABLE a (n int PRIMARY KEY, token {type} NOT NULL UNIQUE,
			at timestamp NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP)`,
			"char(36) CHARACTER SET utf16", "binary(16)", convert.Request{Table: "a.token", To: convert.Binary},
			"INSERT INTO a (n, token) VALUES (1, " + id + ")", "SELECT CONCAT(HEX(token), YEAR(at)) FROM a", "017F22E279B07CC398C4DC0C0C07398F2020"},
		{"partitions", "postgres", `CREATE TABLE a (id {type} PRIMARY KEY);
			CREATE TABLE b (day int, a_id {type} REFERENCES a, UNIQUE (day, a_id) DEFERRABLE) PARTITION BY RANGE (day);
			CREATE TABLE b_1 PARTITION OF b DEFAULT; CREATE VIEW v AS SELECT a_id FROM b_1; GRANT SELECT ON v TO PUBLIC;
			CREATE TRIGGER quiet BEFORE UPDATE OF a_id ON b FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
			ALTER TABLE b_1 DISABLE TRIGGER quiet; CREATE POLICY mine ON b USING (a_id IS NOT NULL)`,
			"text", "uuid", convert.Request{Table: "a", To: convert.Binary},
			"INSERT INTO a VALUES (" + id + "); INSERT INTO b VALUES (1, " + id + ")", "SELECT count(*) FROM v JOIN a ON id = a_id", "1"},
		{"a partition's own names", "postgres", `CREATE TABLE a (id {type} PRIMARY KEY);
			CREATE TABLE b (day int, a_id {type}) PARTITION BY RANGE (day); CREATE TABLE b_1 PARTITION OF b DEFAULT;
			ALTER TABLE b_1 ADD CONSTRAINT mine FOREIGN KEY (a_id) REFERENCES a; ALTER TABLE b ADD FOREIGN KEY (a_id) REFERENCES a;
			CREATE INDEX "it's 100%" ON b_1 (a_id) WITH (fillfactor = 50); CREATE INDEX ON b (a_id); COMMENT ON INDEX "it's 100%" IS 'kept';
			ALTER TABLE b_1 ADD CONSTRAINT once UNIQUE (day, a_id); ALTER TABLE b ADD UNIQUE (day, a_id); COMMENT ON CONSTRAINT once ON b_1 IS 'kept'`,
			"int", "bigint", widening("a"), "INSERT INTO a VALUES (7)", "SELECT id FROM a", "7"},
		{"a default with a cast", "postgres", `CREATE SEQUENCE s START 3000000000; CREATE TABLE a (id {type} PRIMARY KEY DEFAULT nextval('s')::{type})`,
			"int", "bigint", widening("a"), "SELECT 1", "INSERT INTO a DEFAULT VALUES RETURNING id", "3000000000"},
		{"an heir's own default", "postgres", `CREATE TABLE a (id {type} PRIMARY KEY); CREATE TABLE b () INHERITS (a); ALTER TABLE b ALTER id SET DEFAULT ` + id,
			"text", "uuid", convert.Request{Table: "a", To: convert.Binary}, "INSERT INTO b DEFAULT VALUES", "SELECT count(*) FROM a WHERE id = " + id, "1"},
		{"-1 for none", "mysql mariadb", `CREATE TABLE a (id int unsigned PRIMARY KEY); CREATE TABLE b (a_id {type} NOT NULL DEFAULT -1)`,
			"int", "bigint", matching, "INSERT INTO b VALUES ()", "SELECT a_id FROM b", "-1"},
		{"text in a column of integers", "sqlite", `CREATE TABLE a (id TEXT PRIMARY KEY); CREATE TABLE b (a_id {type})`,
			"INT", "TEXT", matching, "INSERT INTO b VALUES ('x'), (7)", "SELECT group_concat(quote(a_id)) FROM b", "'x','7'"},
		{"a parent that is not unique", "mysql", `SET @x = 0 /*!80400 , restrict_fk_on_non_standard_key = OFF */; CREATE TABLE a (id {type} PRIMARY KEY);
			CREATE TABLE b (a_id {type}, FOREIGN KEY (a_id) REFERENCES a (id)); CREATE TABLE c (a_id {type}, FOREIGN KEY (a_id) REFERENCES b (a_id))`,
			"int", "bigint", widening("a"), "INSERT INTO a VALUES (7)", "SELECT id FROM a", "7"},
		{"heirs", "postgres", `CREATE TABLE a (id {type} PRIMARY KEY); CREATE TABLE b () INHERITS (a); CREATE VIEW v AS SELECT id FROM b`,
			"int", "bigint", widening("a"), "INSERT INTO b VALUES (7)", "SELECT id FROM v", "7"},
	} {
		for _, server := range testdb.All() {
			if !strings.Contains(c.engines, server.Name) {
				continue
			}
			t.Run(c.name+"/"+server.Name, func(t *testing.T) {
				t.Parallel()
				build := func(keyType string) *database {
					db := newDatabase(t, server)
					db.SetMaxOpenConns(1)
					db.exec(t, strings.Split(strings.ReplaceAll(c.schema, "{type}", keyType), ";")...)
					return db
				}
				db, twin := build(c.before), build(c.after)
				db.exec(t, c.rows)
				db.SetMaxOpenConns(0)
				must(t, db.runScript(t, c.request))
				db.want(t, c.query, c.want)
				if c.request.To == convert.BigInt {
					twin.exec(t, c.rows) // for the counter
				}
				equalLines(t, "the schema", db.dump(t), twin.dump(t))
			})
		}
	}
}

// A script may run long after it was printed, or on another database.
func TestAScriptStopsAtAValueThatDoesNotConvert(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, server testdb.Engine) {
		db := newDatabase(t, server, "CREATE TABLE a (id varchar(36) PRIMARY KEY)", "CREATE TABLE b (a_id varchar(36), FOREIGN KEY (a_id) REFERENCES a (id))",
			"INSERT INTO a VALUES ('abcd')")
		before := db.dump(t)
		if err := db.runScript(t, convert.Request{Table: "a", To: convert.Binary}); err == nil {
			t.Error("the script converted 'abcd'")
		}
		equalLines(t, "the schema", db.dump(t), before)
		db.want(t, "SELECT id FROM a", "abcd")
	})
}

func TestAScriptStopsAtAValueThatMatchingWouldAlter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, engines, key, reference, rows, stop string }{
		{"a fraction", "postgres", "numeric(9)", "text", "('1.5')", "not a whole number"},
		{"too many digits", "mysql", "varchar(2)", "int", "(123)", "_kw_guard"},
		{"one number twice", "mariadb", "int", "varchar(9)", "('7'), ('07')", "_kw_guard"},
		{"two cases", "mysql", "varchar(9) COLLATE utf8mb4_general_ci", "varchar(9) COLLATE utf8mb4_bin", "('a'), ('A')", "_kw_guard"},
		{"another alphabet", "mariadb", "varchar(9) CHARSET latin1", "varchar(9) CHARSET utf8mb4", "('ж')", "_kw_guard"},
		{"too few bytes", "mysql", "binary(16)", "varbinary(8)", "('abc')", "_kw_guard"},
		{"no UUID", "mariadb", "uuid", "varchar(36)", "('abc')", "_kw_guard"},
	} {
		for _, server := range testdb.All() {
			if c.engines != server.Name {
				continue
			}
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				db := newDatabase(t, server, "CREATE TABLE a (id "+c.key+" PRIMARY KEY)", "CREATE TABLE b (a_id "+c.reference+" UNIQUE)", "INSERT INTO b VALUES "+c.rows)
				if err := db.runScript(t, matching); err == nil || !strings.Contains(err.Error(), c.stop) {
					t.Errorf("got %v, want a stop at %s", err, c.stop)
				}
				db.exec(t, "DELETE FROM b")
				must(t, db.runScript(t, matching))
			})
		}
	}
}

// The sqlite3 shell goes on after an error, and so does this test.
func TestASQLiteScriptThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, before, instead, of string }{
		{name: "inside a transaction", before: "BEGIN"},
		{name: "a later column", before: "ALTER TABLE a ADD later DEFAULT 1"},
		{name: "a later index", before: "CREATE INDEX later ON b (a_id)"},
		{name: "an index that fails", of: "CREATE INDEX", instead: "SELECT only_the_application_has_this()"},
		{name: "a full disk", of: `INSERT OR ABORT INTO "a"`, instead: "ROLLBACK"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t, testdb.SQLite, "CREATE TABLE a (id text PRIMARY KEY)", "CREATE TABLE b (a_id text REFERENCES a ON DELETE CASCADE)",
				"CREATE INDEX by_a ON b (a_id)", "INSERT INTO a VALUES ('017f22e2-79b0-7cc3-98c4-dc0c0c07398f')", "INSERT INTO b SELECT id FROM a")
			plan, err := convert.Script(t.Context(), db.DB, convert.Request{Table: "a", To: convert.Binary})
			must(t, err)
			db = connect(t, strings.Split(db.address, "?")[0])
			db.SetMaxOpenConns(1)
			db.exec(t, cmp.Or(c.before, "SELECT 1"))
			before := db.dump(t)
			for _, statement := range plan.Steps[0].SQL {
				if c.of != "" && strings.HasPrefix(statement, c.of) {
					statement = c.instead
				}
				_, _ = db.ExecContext(t.Context(), statement)
			}
			equalLines(t, "the schema", db.dump(t), before)
			db.want(t, "SELECT count(*) FROM a JOIN b ON a_id = id WHERE typeof(id) = 'text'", "1")
		})
	}
}
