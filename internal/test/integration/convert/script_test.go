package convert_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/test/testdb"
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
