package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// A SQLiteRebuild makes a table again from an edited CREATE TABLE, which is the
// only way to change a column or a key in SQLite. The original is renamed and not
// the copy, so that the new definition is stored exactly as it is written.
type SQLiteRebuild struct {
	Table *schema.Table
	// Create is the new definition, and Old the original's name meanwhile.
	Create, Old string
	// Values has an expression for each column whose values change.
	Values map[*schema.Column]string
	// DropsCounter says that the key stops being the rowid, and NewRowID that a column starts to be.
	DropsCounter, NewRowID bool
}

// SQLiteSettings keep a rename from rewriting references to the table, and a drop from cascading.
var SQLiteSettings = []string{"PRAGMA foreign_keys = OFF", "PRAGMA legacy_alter_table = ON"}

func quote(name string) string   { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Columns lists the new table's columns, and their values in the old one. The rows
// keep their hidden numbers, which full-text indexes may refer to.
func (r SQLiteRebuild) Columns(withGenerated bool) (columns, values string) {
	var names, expressions []string
	rowIDs := slices.DeleteFunc([]string{"rowid", "_rowid_", "oid"}, func(name string) bool { return r.Table.Column(name) != nil })
	if key := r.Table.PrimaryKey(); (key == nil || !key.Clustered || r.DropsCounter) && !r.NewRowID && len(rowIDs) > 0 {
		names, expressions = []string{rowIDs[0]}, []string{rowIDs[0]}
	}
	for _, c := range r.Table.Columns {
		if value, changes := r.Values[c]; changes {
			names, expressions = append(names, quote(c.Name)), append(expressions, value)
		} else if withGenerated || !c.Generated {
			names, expressions = append(names, quote(c.Name)), append(expressions, quote(c.Name))
		}
	}
	return strings.Join(names, ", "), strings.Join(expressions, ", ")
}

// Copy returns the statements that put a filled copy in the table's place. The first renames the original.
func (r SQLiteRebuild) Copy() []string {
	table := quote(r.Table.Name.Name)
	columns, values := r.Columns(false)
	return []string{
		"ALTER TABLE " + table + " RENAME TO " + r.Old,
		r.Create,
		fmt.Sprintf("INSERT OR ABORT INTO %s (%s) SELECT %s FROM %s", table, columns, values, r.Old),
	}
}

// Differs returns a query that yields the table's name if the copy differs from the original.
func (r SQLiteRebuild) Differs() string {
	columns, values := r.Columns(true)
	return fmt.Sprintf("SELECT %s WHERE (SELECT count(*) FROM %s) <> (SELECT count(*) FROM %s) OR EXISTS (SELECT %s FROM %[2]s EXCEPT SELECT %[5]s FROM %[3]s)",
		literal(r.Table.Name.Name), r.Old, quote(r.Table.Name.Name), values, columns)
}

// Finish returns the statements that drop the original, and give its counter, indexes and triggers to the copy.
func (r SQLiteRebuild) Finish() []string {
	var statements []string
	counts := func(c *schema.Column) bool { return c.Counter != nil && c.Counter.Kind == schema.AutoIncrement }
	if name, old := literal(r.Table.Name.Name), literal(r.Old); !r.DropsCounter && slices.ContainsFunc(r.Table.Columns, counts) {
		statements = []string{ // the counter may be beyond the greatest key
			"DELETE FROM sqlite_sequence WHERE name = " + name + " AND EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = " + old + ")",
			"UPDATE sqlite_sequence SET name = " + name + " WHERE name = " + old,
		}
	}
	return slices.Concat(statements, []string{"DROP TABLE " + r.Old}, r.Table.Definition[1:])
}

// SQLiteScript returns a script that rebuilds the tables in one transaction, unless
// one of the scans finds a row. The sqlite3 shell goes on after an error. So the
// script rolls back unless every check has run and passed, and then has nothing to drop.
func SQLiteScript(scans []string, rebuilds ...SQLiteRebuild) []string {
	// The error of a failed check names one of these columns.
	const (
		noCascades, sameSchema, converts = "foreign_keys_are_off", "schema_is_as_printed", "every_value_converts"
		restored, all                    = "indexes_and_triggers_are_back", "every_check_passes"
	)
	columns := strings.Join([]string{noCascades, sameSchema, converts, restored, all, ""}, " NOT NULL DEFAULT 1, ")
	script := append(slices.Clone(SQLiteSettings), "CREATE TEMP TABLE _kw_passed ("+strings.TrimSuffix(columns, ", ")+")", "BEGIN")
	checks := 0
	check := func(name, condition string) {
		script, checks = append(script, fmt.Sprintf("INSERT INTO _kw_passed (%s) SELECT nullif(%s, 0)", name, condition)), checks+1
	}
	rollBackUnlessPassed := func() {
		script = append(script, fmt.Sprintf("INSERT OR ROLLBACK INTO _kw_passed (%s) SELECT nullif(count(*) = %d, 0) FROM _kw_passed", all, checks))
		checks++
	}
	// Inside another transaction, such as a migration tool's, that setting cannot change.
	check(noCascades, "(SELECT NOT foreign_keys FROM pragma_foreign_keys)")
	for _, r := range rebuilds { // a column or an index that came later would be lost
		check(sameSchema, fmt.Sprintf("(SELECT count(*) FROM pragma_table_xinfo(%s)) = %d AND %s", literal(r.Table.Name.Name), len(r.Table.Columns), r.hasItsObjects()))
	}
	for _, scan := range scans {
		check(converts, "NOT EXISTS ("+scan+")")
	}
	// A full disk can end the transaction. With every rename before that, what follows finds no table to change.
	for _, r := range rebuilds {
		script = append(script, r.Copy()[0])
	}
	for _, r := range rebuilds {
		script = append(script, r.Copy()[1:]...)
		check(converts, "NOT EXISTS ("+r.Differs()+")")
	}
	rollBackUnlessPassed()
	for _, r := range rebuilds {
		script = append(script, r.Finish()...)
		check(restored, r.hasItsObjects())
	}
	rollBackUnlessPassed()
	return append(script, "COMMIT", "DROP TABLE _kw_passed", "PRAGMA legacy_alter_table = OFF", "PRAGMA foreign_keys = ON")
}

// hasItsObjects is true while the table has as many indexes and triggers as when it was read.
func (r SQLiteRebuild) hasItsObjects() string {
	return fmt.Sprintf("(SELECT count(sql) FROM sqlite_master WHERE tbl_name = %s COLLATE NOCASE) = %d", literal(r.Table.Name.Name), len(r.Table.Definition))
}
