package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// triggerEvents is in the order in which the triggers are made. A row can then reach
// the copy only once all later changes to it will.
var triggerEvents = []string{"DELETE", "UPDATE", "INSERT"}

func syncName(table, event string) string { return recipe.OwnName(strings.ToLower(event), table) }

// syncTrigger returns the trigger that repeats one kind of write on the copy.
//
// A copy that has drifted may refuse a write that the original took. Until the
// copy is proved equal that error is dropped, and the row is mended later. After
// that it fails the application's statement, so no write can be missed.
func (f *family) syncTrigger(t *member, event string) string {
	table := quote(t.copy)
	insert := func(row string) string {
		return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, columnNames(t.stored()), t.values(row))
	}
	lines := slices.Concat([]string{"DECLARE EXIT HANDLER FOR 1062, 1451, 1452, 1761, 1762, SQLSTATE " + computedState + " BEGIN"},
		missWrite(f.flag), []string{"END;"})
	for _, c := range t.stored() {
		if t.toBytes(c) && event != "DELETE" {
			lines = append(lines, fmt.Sprintf("IF %s THEN SIGNAL SQLSTATE '22000' SET MESSAGE_TEXT = "+
				"'keywright: a column that is being converted to BINARY(16) takes only UUIDs'; END IF;", malformed(field("NEW", c))))
		}
	}
	if event == "UPDATE" && f.mariaDB {
		lines = append(lines, "IF "+t.notWritten()+" THEN LEAVE kw_sync; END IF;")
	}
	lines = append(lines, "SET "+server.CopyingVariable+" = CONCAT(NOW(6));")
	if event != "INSERT" {
		// The row is copied first. It could otherwise move behind the batches, and
		// a search for a missing row would lock the gap against other writers. A row
		// that breaks a rule cannot be copied, and must still be open to correction.
		ignored, copyRow := "1048, 1452, 4025", insert("OLD")+t.keepExisting()
		if len(t.computed()) > 0 { // an upsert would compute them again
			ignored, copyRow = ignored+", 1062", insert("OLD")
		}
		lines = append(lines, "BEGIN DECLARE CONTINUE HANDLER FOR "+ignored+" BEGIN END; "+copyRow+"; END;")
	}
	switch event {
	case "INSERT":
		lines = slices.Concat(lines, []string{insert("NEW") + ";"}, t.checkComputed())
	case "UPDATE":
		lines = slices.Concat(lines, []string{t.updateCopy()}, t.checkComputed())
	case "DELETE":
		lines = append(lines, fmt.Sprintf("DELETE FROM %s WHERE %s;", table, t.sameKey(table, "OLD")))
	}
	lines = append(lines, "SET "+server.CopyingVariable+" = NULL;")

	// The user's triggers may write rows that refer to this one, so ours goes first.
	order := ""
	if i := slices.IndexFunc(t.triggers, func(g trigger) bool { return g.timing == "AFTER" && g.event == event }); i >= 0 {
		order = " PRECEDES " + quote(t.triggers[i].name)
	}
	return fmt.Sprintf("CREATE TRIGGER %s AFTER %s ON %s FOR EACH ROW%s kw_sync: BEGIN\n  %s\nEND kw_sync",
		quote(syncName(t.name, event)), event, quote(t.name), order, strings.Join(lines, "\n  "))
}

// notWritten is true in an AFTER UPDATE trigger if NEW did not reach the table.
// MariaDB fires the trigger also for a row that UPDATE IGNORE has skipped.
func (t *member) notWritten() string {
	isOld := func(row string) string {
		return joinColumns(t.stored(), " AND ", func(c *schema.Column) string { return identical(row, "OLD", c) })
	}
	return fmt.Sprintf("NOT (%s) AND EXISTS (SELECT 1 FROM %s WHERE %s AND (%s) IS TRUE LOCK IN SHARE MODE)", isOld("NEW"), t.original(), t.hasKeyOf("OLD"), isOld("o"))
}

// postdate returns the statement that dates the next triggers a little ahead, where
// that is needed and allowed. MariaDB prepares a statement again only if it is older
// than a trigger, and dates a trigger from the start of its CREATE. A statement that
// is prepared during the CREATE would never open the copy, and would fail with 1146.
func (r *converter) postdate(ctx context.Context, s *recipe.Session) ([]string, error) {
	if !r.mariaDB {
		return nil, nil
	}
	if allowed, err := recipe.Ask[bool](ctx, s, "SELECT @@secure_timestamp = 'NO'"); !allowed {
		return nil, err
	}
	return []string{"SET timestamp = UNIX_TIMESTAMP() + 5"}, nil
}

func (f *family) syncStep(t *member) recipe.Step {
	statements := mapTo(triggerEvents, func(event string) string { return f.syncTrigger(t, event) })
	return recipe.Step{Phase: recipe.Prepare, Title: "Repeat the writes to " + t.name + " on its copy", SQL: statements,
		Run: func(ctx context.Context, s *recipe.Session) error {
			names := mapTo(triggerEvents, func(event string) string { return syncName(t.name, event) })
			return f.Ensure(ctx, s, func() ([]string, error) {
				have, err := triggerNames(ctx, s, t.name)
				var missing []string
				for i, name := range names {
					if !slices.Contains(have, name) {
						missing = append(missing, statements[i])
					}
				}
				if len(missing) == 0 || err != nil {
					return nil, err
				}
				first, err := f.postdate(ctx, s)
				return append(first, missing...), err
			})
		}}
}
