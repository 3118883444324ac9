package convert_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/test/testdb"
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

func TestPostgresNeverFiresATriggerThatIsAddedMeanwhile(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair,
		"CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := 0; RETURN NEW; END'")
	db.fails(t, widening("a"), at("Fill the shadows of public.b", func() {
		db.exec(t, "CREATE TRIGGER late BEFORE UPDATE ON b FOR EACH ROW EXECUTE FUNCTION spoil(); ALTER TABLE b ENABLE ALWAYS TRIGGER late")
	}), "triggers or rules of public.b have changed")
	// A batch that turns the trigger off must not turn it on again.
	db.fails(t, widening("a"), at("Fill the shadows of public.b", func() { db.exec(t, "ALTER TABLE b DISABLE TRIGGER late") }), "have changed")
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
	if got := db.value(t, "SELECT concat(count(*), (SELECT tgenabled FROM pg_trigger WHERE tgname = 'late')) FROM b WHERE n = a_id"); got != "5000D" {
		t.Errorf("got %s", got)
	}
}

func TestPostgresNamesAViewThatKeepsTheShadowsFromGoing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	before := db.dump(t)
	db.run(t, widening("a"), convert.Options{NoSwap: true}, convert.Paused)
	db.exec(t, "CREATE VIEW starred AS SELECT * FROM a")
	db.refuses(t, widening("a"), "view public.starred")
	// The abort stops halfway, after the child.
	if _, err := convert.Abort(t.Context(), db.DB, widening("a"), convert.Options{}); err == nil || !strings.Contains(err.Error(), "starred") {
		t.Fatalf("got %v", err)
	}
	db.exec(t, "DROP VIEW starred", "INSERT INTO a (id) VALUES (0); INSERT INTO b (a_id) VALUES (0)")
	db.refuses(t, widening("a"), "finish it with --abort")
	_, err := convert.Abort(t.Context(), db.DB, widening("a"), convert.Options{})
	must(t, err)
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

// An index that is built concurrently waits for an old snapshot, and is left invalid if it is cut off there.
func TestPostgresAfterAHalfBuiltIndex(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	before := db.dump(t)
	cutOff := func() {
		old, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
		must(t, err)
		defer old.Rollback() //nolint:errcheck // it has only read
		_, err = old.ExecContext(t.Context(), "SELECT 1")
		must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := convert.Execute(ctx, db.DB, widening("a"), convert.Options{})
			ended <- err
		}()
		eventually(t, "the build waits", func() bool {
			return db.value(t, `SELECT count(pg_terminate_backend(pid)) FROM pg_stat_progress_create_index
				WHERE datname = current_database() AND phase = 'waiting for old snapshots'`) == "1"
		})
		if err := <-ended; err == nil || db.value(t, "SELECT count(*) FROM pg_index WHERE NOT indisvalid") != "1" {
			t.Fatalf("the build was not cut off: %v", err)
		}
	}
	cutOff()
	_, err := convert.Abort(t.Context(), db.DB, widening("a"), convert.Options{})
	must(t, err)
	equalLines(t, "the schema", db.dump(t), before)
	cutOff()
	db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
	if got := db.value(t, "SELECT string_agg(concat(indexrelid::regclass, indisvalid), ' ') FROM pg_index WHERE indrelid = 'a'::regclass"); got != "a_pkeyt" {
		t.Errorf("the indexes are %s", got)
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
