package mirror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
)

// logTrigger is the name of the trigger on the original.
const logTrigger = recipe.Prefix + "log"

// LogColumns names the log's columns. An entry's xact is the transaction that wrote
// the row, or NULL if a proof found it wrong. Its gain is the rows that the table gained: 1, 0 or -1.
func (t *Table) LogColumns() []string {
	return append([]string{"xact", "gain"}, strings.Split(t.eachKey(" ", func(_ Column, logged string) string { return logged }), " ")...)
}

// CreateLog returns the statements that create the log and its functions. They can be repeated.
func (t *Table) CreateLog() []string {
	keys := t.eachKey(", ", func(c Column, logged string) string { return logged + " " + c.Type })
	sql := []string{
		fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (xact xid8, gain smallint, %s)", t.log(), keys),
		"ALTER TABLE " + t.log() + " REPLICA IDENTITY FULL", // a publication of all tables allows no DELETE without one
		t.function("note", "() RETURNS trigger SECURITY DEFINER", t.note()),
		t.function("replay", "(_kw_places tid[]) RETURNS bigint SET search_path = "+t.Path+" SET row_security = off "+
			"SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_tidscan = on SET jit = off", t.replay()),
		t.function("remember", "(place tid) RETURNS bool SET search_path = pg_catalog, pg_temp", t.remember()),
		t.function("commit", "() RETURNS trigger SECURITY DEFINER SET search_path = pg_catalog, pg_temp", t.atCommit()),
	}
	if t.HidesRows {
		sql = append(sql, "ALTER TABLE "+t.log()+" ENABLE ROW LEVEL SECURITY")
	}
	return sql
}

// Retire returns the statement after which the original takes no more writes.
func (t *Table) Retire() string {
	return t.function("note", "() RETURNS trigger",
		"BEGIN RAISE serialization_failure USING MESSAGE = 'could not serialize access, because keywright has swapped the table since this statement began'; END")
}

func (t *Table) function(role, signature, body string) string {
	return "CREATE OR REPLACE FUNCTION " + quoteName(t.Own(role)) + signature + " LANGUAGE plpgsql AS " + server.Body(body)
}

// note logs a row's key. It has no search path of its own, which would slow each write, so it qualifies every name.
func (t *Table) note() string {
	entry := func(gain, row string) string {
		return fmt.Sprintf("(pg_catalog.pg_current_xact_id(), '%s', %s)", gain, t.keyOf(row))
	}
	same := t.eachKey(" AND ", func(c Column, _ string) string { return c.in("OLD") + " " + c.Equals + " " + c.in("NEW") })
	return fmt.Sprintf(`BEGIN
  IF TG_OP %[1]s 'INSERT' THEN %[2]s %[3]s;
  ELSIF TG_OP %[1]s 'DELETE' THEN %[2]s %[4]s;
  ELSIF %[5]s THEN %[2]s %[6]s;
  ELSE %[2]s %[4]s, %[3]s;
  END IF;
  RETURN NULL;
END`, Equals, "INSERT INTO "+t.log()+" VALUES", entry("1", "NEW"), entry("-1", "OLD"), same, entry("0", "NEW"))
}

// replay gives the keys of some entries the rows that the original has, and removes the
// entries. It returns 0 if the copy has gained as many rows as they say the original did.
func (t *Table) replay() string {
	// OFFSET keeps the planner from any plan but one lookup for each entry.
	places := func(row, from, where string) string {
		return fmt.Sprintf("%s.ctid = ANY (ARRAY(SELECT f.place FROM %s AS l, LATERAL (SELECT %[1]s.ctid AS place FROM %[3]s WHERE %[4]s OFFSET 0) AS f WHERE l.ctid = ANY (_kw_places)))",
			row, t.log(), from, where)
	}
	logged := places("o", t.original(), t.eachKey(" AND ", func(c Column, logged string) string { return c.in("o") + " " + c.Equals + " l." + logged }))
	statements := []string{
		"DELETE FROM " + t.copied() + " WHERE " + places("n", t.copied(), t.copyHas("l")), "GET DIAGNOSTICS _kw_removed = ROW_COUNT",
		t.insert(logged), "GET DIAGNOSTICS _kw_added = ROW_COUNT",
	}
	if len(t.Deferred) > 0 { // a failure must come now, where it is caught
		statements = append(statements, "SET CONSTRAINTS "+strings.Join(recipe.Map(t.Deferred, func(name string) string { return quote(t.Copy.Schema) + "." + quote(name) }), ", ")+" IMMEDIATE")
	}
	// An UPDATE keeps a generated value whose function has since been replaced. The copy computes it anew.
	if generated := slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return !c.Generated }); len(generated) > 0 {
		statements = append(statements, server.Require("NOT EXISTS (SELECT FROM "+t.original()+" WHERE "+logged+" AND "+t.differs("true")+")", "22000",
			"a generated column of "+t.Title()+" would change, because its expression no longer gives the stored value: "+strings.Join(recipe.Map(generated, func(c Column) string { return c.Name }), " or ")))
	}
	return "DECLARE _kw_removed bigint; _kw_added bigint; _kw_gain bigint; BEGIN\n  " + strings.Join(statements, ";\n  ") + ";\n  " +
		"WITH done AS (DELETE FROM " + t.log() + " AS l WHERE l.ctid = ANY (_kw_places) RETURNING l.gain) SELECT COALESCE(sum(done.gain), 0) INTO _kw_gain FROM done;\n  " +
		"RETURN _kw_added - _kw_removed - _kw_gain;\nEND"
}

// A transaction keeps the places of its entries in a setting, up to this many bytes.
// Looking them up in the log would make serializable transactions conflict with each other.
const mostRemembered = 4000

func (t *Table) setting() string { return recipe.Literal("keywright." + t.Own("logged").Name) }

// remember notes an entry's place, and returns true for a transaction's first. The
// application may have made all constraints immediate, so it defers the trigger again.
func (t *Table) remember() string {
	return fmt.Sprintf(`DECLARE known text := COALESCE(current_setting(%[1]s, true), ''); first bool := known = ''; BEGIN
  IF first THEN SET CONSTRAINTS %[2]s DEFERRED; END IF;
  IF octet_length(known) < %[3]d THEN known := set_config(%[1]s, known || ' ' || place::text, true); END IF;
  RETURN first;
END`, t.setting(), quoteName(t.Own("step")), mostRemembered)
}

// atCommit replays a transaction's entries. Its argument, if it has one, is the last
// transaction that replayed for the run. A writer that cannot see that one's rows has to try again.
func (t *Table) atCommit() string {
	return fmt.Sprintf(`DECLARE known text := current_setting(%[1]s, true); places tid[] := string_to_array(ltrim(known), ' '); BEGIN
  IF octet_length(known) >= %[2]d THEN places := ARRAY(SELECT ctid FROM %[3]s WHERE xact = pg_current_xact_id()); END IF;
  known := set_config(%[1]s, '', true);
  BEGIN
    IF %[4]s(places) <> 0 THEN RAISE data_exception; END IF;
  EXCEPTION WHEN OTHERS THEN
    IF SQLSTATE = '40001' AND current_setting('transaction_isolation') = 'serializable' THEN RAISE; END IF;
    IF NOT pg_visible_in_snapshot(TG_ARGV[0]::xid8, pg_current_snapshot()) THEN
      RAISE serialization_failure USING MESSAGE = 'could not serialize access, because keywright has copied a row since this transaction began';
    END IF;
  END;
  RETURN NULL;
END`, t.setting(), mostRemembered, t.log(), quoteName(t.Own("replay")))
}

// StartLogging returns the statements that put the trigger on the original. They can be repeated.
func (t *Table) StartLogging() []string {
	table := quoteName(t.Name)
	return []string{
		fmt.Sprintf("CREATE OR REPLACE TRIGGER %s AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION %s()", logTrigger, table, quoteName(t.Own("note"))),
		"ALTER TABLE ONLY " + table + " ENABLE ALWAYS TRIGGER " + logTrigger,
	}
}

func (t *Table) leaveStep() string {
	return "DROP TRIGGER IF EXISTS " + t.Own("step").Name + " ON " + t.log()
}

// EnterStep returns the statements that replay the whole log, and put the copy in step. The original must be locked.
func (t *Table) EnterStep(insist bool) []string {
	trigger := t.Own("step").Name
	create := recipe.Literal(fmt.Sprintf("CREATE CONSTRAINT TRIGGER %s AFTER INSERT ON %s DEFERRABLE INITIALLY DEFERRED FOR EACH ROW "+
		"WHEN (CASE WHEN NEW.xact IS NOT NULL THEN %s(NEW.ctid) END) EXECUTE FUNCTION %s(", trigger, t.log(), quoteName(t.Own("remember")), quoteName(t.Own("commit"))))
	if insist {
		create += " || quote_literal(pg_current_xact_id()::text)"
	}
	return append([]string{
		fmt.Sprintf("SELECT %s(ARRAY(SELECT ctid FROM %s))", quoteName(t.Own("replay")), t.log()),
		t.leaveStep(), server.Do("EXECUTE " + create + " || ')'"), "ALTER TABLE " + t.log() + " ENABLE ALWAYS TRIGGER " + trigger,
	}, t.StartLogging()...)
}

// inStep is true while both triggers are at work.
func (t *Table) inStep() string {
	return "(SELECT count(*) FROM " + t.triggers() + " AND tgenabled = 'A') = 2"
}

func (t *Table) triggers() string {
	return fmt.Sprintf("pg_trigger WHERE (tgrelid = %s AND tgname = '%s' OR tgrelid = %s)", class(quoteName(t.Name)), logTrigger, class(t.log()))
}

func class(name string) string { return "to_regclass(" + recipe.Literal(name) + ")" }

// Stamp returns an expression that changes when either table is truncated or
// rewritten, when a column comes or goes, and when one of the triggers is switched.
func (t *Table) Stamp() string {
	return fmt.Sprintf("(pg_relation_filenode(%s) || ' ' || pg_relation_filenode(%s) || ' ' || concat(ARRAY(SELECT xmin::text FROM %s ORDER BY oid), "+
		"ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = %[1]s AND attnum > 0 AND NOT attisdropped ORDER BY 1)))",
		class(quoteName(t.Name)), class(quoteName(t.Copy)), t.triggers())
}

// Current is true while the copy is in step, and its log is empty.
func (t *Table) Current() string { return t.inStep() + " AND NOT EXISTS (SELECT FROM " + t.log() + ")" }
