package mirror

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

var events = []string{"DELETE", "UPDATE", "INSERT"}

// LogTriggers names the triggers that log a table's writes.
func LogTriggers(table string) []string {
	return recipe.Map(events, func(event string) string { return recipe.OwnName("log_"+strings.ToLower(event), table) })
}

// StepTriggers names the triggers that repeat them on its copy.
func StepTriggers(table string) []string {
	return recipe.Map(events, func(event string) string { return recipe.OwnName(strings.ToLower(event), table) })
}

// CreateLogTriggers returns the statements that log the writes to a table, which has this one's columns.
func (t *Table) CreateLogTriggers(on string) (sql []string) {
	for i, name := range LogTriggers(t.Name) {
		sql = append(sql, fmt.Sprintf("CREATE TRIGGER %s AFTER %s ON %s FOR EACH ROW BEGIN %s END", quote(name), events[i], quote(on), t.logWrite(events[i])))
	}
	return sql
}

// StartLogging puts those triggers on a table.
func (t *Table) StartLogging(ctx context.Context, s *recipe.Session, on string) error {
	return t.setTriggers(ctx, s, on, LogTriggers(t.Name), t.CreateLogTriggers(on), nil)
}

// setTriggers creates the triggers that a table lacks, one for each event. After each it drops the one that it replaces.
func (t *Table) setTriggers(ctx context.Context, s *recipe.Session, on string, names, create, replaced []string) error {
	for i, name := range names {
		if err := t.setTrigger(ctx, s, on, name, create[i], replaced[min(i, len(replaced)):min(i+1, len(replaced))]); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) setTrigger(ctx context.Context, s *recipe.Session, on, name, create string, replaced []string) error {
	return t.Server.Ensure(ctx, s, func() (sql []string, err error) {
		have, err := server.TriggerNames(ctx, s, on)
		if !slices.Contains(have, name) {
			sql = []string{create}
		}
		for _, name := range replaced {
			if slices.Contains(have, name) {
				sql = append(sql, "DROP TRIGGER "+quote(name))
			}
		}
		if len(sql) == 0 || err != nil || !t.MariaDB {
			return sql, err
		}
		// MariaDB prepares a statement again only if it is older than a trigger, and dates a trigger from the start
		// of its CREATE. One that is prepared during the CREATE would never open the trigger's tables, and would
		// fail with 1146. So the triggers are dated a little ahead, where that is allowed.
		allowed, err := recipe.Ask[bool](ctx, s, "SELECT @@secure_timestamp = 'NO'")
		if allowed {
			sql = slices.Insert(sql, 0, "SET timestamp = UNIX_TIMESTAMP() + 5")
		}
		return sql, err
	})
}

// missedState is the SQLSTATE with which a trigger finds that its copy cannot take a write.
const missedState = "'45K01'"

func missIf(condition, message string) string {
	return fmt.Sprintf("IF %s THEN SIGNAL SQLSTATE %s SET MESSAGE_TEXT = 'keywright: %s'; END IF;", condition, missedState, message)
}

// copyOf is true of a row of the copy that stands for a trigger's row.
func (t *Table) copyOf(copied, row string) string {
	if t.keyless() {
		return t.sameKey(copied, row) + " AND " + t.holds(copied, row, t.stored())
	}
	return t.sameKey(copied, row)
}

// oneCopyOf is copyOf for an UPDATE or a DELETE, which must take only one of several equal rows.
func (t *Table) oneCopyOf(copied, row string) string {
	return t.copyOf(copied, row) + map[bool]string{true: " LIMIT 1"}[t.keyless()]
}

// CreateStepTriggers returns the triggers that repeat each write on the copy.
func (t *Table) CreateStepTriggers() (sql []string) {
	for i, name := range StepTriggers(t.Name) {
		// The user's triggers may write rows that refer to this one, so ours goes first.
		order := ""
		if first := t.FirstAfter[events[i]]; first != "" {
			order = " PRECEDES " + quote(first)
		}
		sql = append(sql, fmt.Sprintf("CREATE TRIGGER %s AFTER %s ON %s FOR EACH ROW%s kw_step: BEGIN\n  %s\nEND kw_step",
			quote(name), events[i], quote(t.Name), order, strings.Join(t.repeatWrite(events[i]), "\n  ")))
	}
	return sql
}

func (t *Table) repeatWrite(event string) []string {
	table := quote(t.Copy)
	// These are the errors of a unique index, a foreign key, a partition and a check.
	lines := slices.Concat([]string{"DECLARE EXIT HANDLER FOR 1062, 1451, 1452, 1761, 1762, 1526, 3819, 4025, SQLSTATE " + missedState + " BEGIN"}, t.missWrite(event), []string{"END;"})
	if event == "UPDATE" && t.MariaDB {
		lines = append(lines, "IF "+t.notWritten()+" THEN LEAVE kw_step; END IF;")
	}
	for _, c := range t.Table.Columns {
		if misfit := t.misfit("NEW", c); misfit != "" && event != "DELETE" {
			lines = append(lines, missIf(misfit, "a column is about to get a type that cannot hold this value"))
		}
	}
	lines = append(lines, "SET "+server.CopyingVariable+" = CONCAT(NOW(6));")
	switch event {
	case "INSERT":
		lines = slices.Concat(lines, []string{fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s);", table, columnNames(t.stored()), t.values("NEW"))}, t.checkComputed())
	case "UPDATE": // a row that the copy lacks must not move past the proof
		lacking := missIf("NOT EXISTS (SELECT 1 FROM "+t.copied()+" WHERE "+t.copyOf("n", "NEW")+" LOCK IN SHARE MODE)", "the copy that a conversion is making lacks this row")
		lines = slices.Concat(lines, []string{t.updateCopy(), "IF ROW_COUNT() < 1 THEN " + lacking + " END IF;"}, t.checkComputed())
	case "DELETE":
		lines = append(lines, fmt.Sprintf("DELETE FROM %s WHERE %s;", table, t.oneCopyOf(table, "OLD")))
	}
	return append(lines, "SET "+server.CopyingVariable+" = NULL;")
}

// notWritten is true in an AFTER UPDATE trigger if NEW did not reach the table.
// MariaDB fires the trigger also for a row that UPDATE IGNORE has skipped.
func (t *Table) notWritten() string {
	isOld := func(row string) string {
		return all(t.stored(), func(c *schema.Column) string { return t.identical(row, "OLD", c) })
	}
	old := fmt.Sprintf("FROM %s WHERE %s AND (%s) IS TRUE LOCK IN SHARE MODE", t.original(), t.hasKeyOf("OLD"), isOld("o"))
	if t.keyless() { // an equal row may be left
		return fmt.Sprintf("NOT (%s) AND (SELECT COUNT(*) %s) >= GREATEST(1, (SELECT COUNT(*) FROM %s WHERE %s LOCK IN SHARE MODE))", isOld("NEW"), old, t.copied(), t.copyOf("n", "OLD"))
	}
	return fmt.Sprintf("NOT (%s) AND EXISTS (SELECT 1 %s)", isOld("NEW"), old)
}

// triggers reports whether the table has any trigger that repeats writes, and whether it has just those.
func (t *Table) triggers(ctx context.Context, s *recipe.Session) (repeats, inStep bool, err error) {
	have, err := server.TriggerNames(ctx, s, t.Name)
	count := func(names []string) int {
		return len(slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(have, name) }))
	}
	steps := count(StepTriggers(t.Name))
	return steps > 0, steps == len(events) && count(LogTriggers(t.Name)) == 0, err
}

// Behind reports whether the copy is out of step, or has keys in its log.
func (t *Table) Behind(ctx context.Context, s *recipe.Session) (bool, error) {
	if _, inStep, err := t.triggers(ctx, s); !inStep || err != nil {
		return true, err
	}
	return recipe.Ask[bool](ctx, s, "SELECT EXISTS (SELECT 1 FROM "+quote(t.Log)+")")
}

// Join replays most of the log without locks, changes the triggers, and replays the rest.
func (t *Table) Join(ctx context.Context, s *recipe.Session, _ bool) error {
	var repeats bool
	err := s.Retry(ctx, func() (err error) {
		repeats, _, err = t.triggers(ctx, s)
		return err
	})
	if err == nil && !repeats {
		err = t.replay(ctx, s, false)
	}
	if err == nil {
		err = t.setTriggers(ctx, s, t.Name, StepTriggers(t.Name), t.CreateStepTriggers(), LogTriggers(t.Name))
	}
	if err != nil {
		return err
	}
	return t.replay(ctx, s, true)
}
