package convert_test

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// fails checks that a run ends in an error with all the given phrases.
func (d *database) fails(tb testing.TB, request convert.Request, options convert.Options, phrases ...string) {
	tb.Helper()
	_, err := convert.Execute(tb.Context(), d.DB, request, options)
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			tb.Fatalf("got %v, want an error with %q", err, phrase)
		}
	}
}

func (d *database) abort(tb testing.TB, request convert.Request) {
	tb.Helper()
	_, err := convert.Abort(tb.Context(), d.DB, request, convert.Options{})
	must(tb, err)
}

// copyOf returns the name of a table's copy.
func (d *database) copyOf(tb testing.TB, table string) string {
	tb.Helper()
	return d.value(tb, "SELECT oid::regclass::text FROM pg_class WHERE relname = '"+table+"' AND starts_with(relnamespace::regnamespace::text, '_kw_new')")
}

func TestPostgresKeepsWhatIsAttachedMeanwhile(t *testing.T) {
	t.Parallel()
	const late = `
		CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := 0; RETURN NEW; END';
		CREATE TRIGGER late BEFORE INSERT OR UPDATE ON b FOR EACH ROW EXECUTE FUNCTION spoil(); ALTER TABLE b ENABLE ALWAYS TRIGGER late;
		CREATE VIEW starred AS SELECT * FROM a; COMMENT ON TABLE a IS 'late'; GRANT SELECT ON b TO pg_monitor; REVOKE ALL ON a FROM pg_monitor`
	db := newDatabase(t, testdb.Postgres, postgresPair, "GRANT SELECT, UPDATE (n) ON a TO pg_monitor")
	db.run(t, widening("a"), at("Prove", func() { db.exec(t, late) }), convert.Converted)
	twin := newDatabase(t, testdb.Postgres, strings.ReplaceAll(postgresPair, "id int", "id bigint"), late)
	equalLines(t, "the schema", db.dump(t), twin.dump(t))
	db.want(t, "SELECT count(*) FROM b WHERE n = a_id", "5000")
}

func TestPostgresDropsNothingOfTheApplicationsWithACopy(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	before := db.dump(t)
	db.run(t, widening("a"), convert.Options{NoSwap: true}, convert.Paused)
	db.exec(t, "CREATE VIEW starred AS SELECT * FROM "+db.copyOf(t, "a"))
	if _, err := convert.Abort(t.Context(), db.DB, widening("a"), convert.Options{}); err == nil || !strings.Contains(err.Error(), "starred") {
		t.Fatalf("got %v", err)
	}
	db.exec(t, "DROP VIEW starred", "INSERT INTO a (id) VALUES (0); INSERT INTO b (a_id) VALUES (0)")
	db.refuses(t, widening("a"), "finish it with --abort")
	db.abort(t, widening("a"))
	equalLines(t, "the schema", db.dump(t), before)
}

// There is no abort after the swap, so the last steps must always have a way to end.
func TestPostgresFinishesWhateverBecameOfTheConstraints(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair, "CREATE TABLE c (a_id int REFERENCES a); CREATE TABLE d (a_id int REFERENCES a)",
		"SET LOCAL session_replication_role = replica; INSERT INTO b VALUES (-7, 0)")
	db.fails(t, widening("a"), convert.Options{Swap: true}, "the swap is done", "(a_id)=(-7)")
	db.exec(t, "DELETE FROM b WHERE a_id = -7", "DROP TABLE c", "ALTER TABLE d DROP CONSTRAINT d_a_id_fkey")
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
	if db.value(t, "SELECT convalidated FROM pg_constraint WHERE conname = 'b_a_id_fkey'") != "true" {
		t.Error("the foreign key is not valid")
	}
}

func TestPostgresAbortsOnARenamedTable(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	before := db.dump(t)
	db.run(t, widening("a"), convert.Options{NoSwap: true}, convert.Paused)
	db.exec(t, "ALTER TABLE a RENAME TO renamed", "ALTER TABLE b RENAME a_id TO other")
	_, err := convert.Abort(t.Context(), db.DB, widening("a"), convert.Options{})
	must(t, err)
	db.exec(t, "ALTER TABLE renamed RENAME TO a", "ALTER TABLE b RENAME other TO a_id")
	equalLines(t, "the schema", db.dump(t), before)
}
