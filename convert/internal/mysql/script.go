package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// Script alters each table in place. Neither server lets a column of a foreign key
// change its type, so those are dropped and added again. Nothing can be rolled
// back, so the script first makes sure that every value converts.
func (r *converter) Script(ctx context.Context, s *recipe.Session, found *recipe.Family, p *recipe.Draft) ([]string, error) {
	f, err := r.load(ctx, s, found)
	if err != nil {
		return nil, err
	}
	for _, t := range f.tables {
		f.checkColumns(t, p)
		f.checkAlterable(t, p)
	}
	if err := f.checkOtherDatabases(ctx, s, p, f.names()); err != nil && !engine.Denied(err) {
		return nil, err
	}
	var sql []string
	if r.used != "" {
		sql = append(sql, "USE "+quote(r.used))
	}
	// Strict mode refuses a value that does not fit. The server's usual mode would also refuse a table with zero dates.
	sql = append(sql, "SET NAMES utf8mb4", "SET @keywright_mode = @@sql_mode, @keywright_checks = @@foreign_key_checks, @keywright_safe = @@sql_safe_updates",
		"SET sql_mode = '"+server.SQLMode+",STRICT_ALL_TABLES', sql_safe_updates = 0, foreign_key_checks = "+map[bool]string{false: "1", true: "0"}[f.DropsCounter]+f.restrictKeys("OFF"))
	for _, t := range f.tables {
		sql = append(sql, t.guards()...)
	}
	drops, adds := f.dropAndAddKeys()
	sql = append(sql, drops...)
	for _, t := range f.tables {
		sql = append(sql, t.unhex()...)
		changes, defaults := f.modifications(t)
		sql = append(sql, alter(t.Name, changes...))
		if len(defaults) > 0 {
			sql = append(sql, alter(t.Name, defaults...))
		}
	}
	for _, n := range f.notes() {
		if n.Kind == sequenceNote {
			sql = append(sql, moveSequence(n)...)
		}
	}
	p.Warn("The script copies the tables. Stop writes until it ends, since they could get between its statements.")
	p.Warn("Run it as a file, so that it stops at the first error.")
	if len(adds) > 0 {
		sql = append(append(sql, "SET foreign_key_checks = 0"), adds...) // the rows satisfied them before
	}
	return append(sql, "SET sql_mode = @keywright_mode, foreign_key_checks = @keywright_checks, sql_safe_updates = @keywright_safe"+f.restrictKeys("DEFAULT")), nil
}

// checkAlterable adds the obstacles that only a script has.
func (f *family) checkAlterable(t *member, p *recipe.Draft) {
	for _, c := range t.Changes {
		if t.ToBytes(c.Column) && slices.ContainsFunc(f.Database.Gaps, func(g schema.Gap) bool { return g.Subject == schema.Dependants }) {
			p.Refuse("this account cannot see whether rewriting the rows of %s would fire a trigger: it needs TRIGGER and SHOW VIEW", t.Table.Name)
		}
	}
}

// guards returns statements that fail if a value would not survive the change.
func (t *member) guards() []string {
	var scans []string
	for _, scan := range t.Scans(false) {
		scans = append(scans, scan.Query)
	}
	for _, c := range t.Changes {
		for _, condition := range misfits(c) {
			scans = append(scans, "SELECT 1 FROM "+quote(t.Name)+" WHERE "+condition+" LIMIT 1")
		}
	}
	for _, index := range t.Table.Indexes {
		names := recipe.Map(index.Columns(), quote)
		if values := recipe.Map(index.Columns(), t.compared); index.Unique && !slices.Equal(values, names) {
			scans = append(scans, fmt.Sprintf("SELECT 1 FROM %s WHERE %s IS NOT NULL GROUP BY %s HAVING COUNT(*) > 1 LIMIT 1",
				quote(t.Name), strings.Join(names, " IS NOT NULL AND "), strings.Join(values, ", ")))
		}
	}
	var sql []string
	for _, scan := range scans {
		sql = append(sql, "CREATE TEMPORARY TABLE _kw_guard (bad bigint PRIMARY KEY, CONSTRAINT every_value_converts CHECK (bad = 0))\n"+
			"  SELECT COUNT(*) AS bad FROM ("+scan+") AS found", "DROP TEMPORARY TABLE _kw_guard")
	}
	return sql
}

// misfits returns conditions that are true of a value that the new type would reject or alter.
func misfits(c recipe.Change) (conditions []string) {
	name, old, next := quote(c.Column.Name), c.Column.Type, c.Type
	add := func(applies bool, format string, args ...any) {
		if applies {
			conditions = append(conditions, fmt.Sprintf(format, args...))
		}
	}
	least, greatest, bounded := next.Range()
	add(bounded && old.Kind == schema.Text, "%s NOT REGEXP '^-?[0-9]+$'", name)
	add(bounded && (c.NewKind() || old.Unsigned != next.Unsigned), "CAST(%s AS DECIMAL(65)) NOT BETWEEN %d AND %d", name, least, greatest)
	add(next.Kind == schema.Text && c.NewKind(), "CHAR_LENGTH(%s) > %d", name, next.Length)
	add(next.Kind == schema.Text && !c.NewKind() && old.Charset != next.Charset,
		"HEX(CONVERT(CONVERT(%s USING %s) USING %s)) <> HEX(%[1]s)", name, next.Charset, old.Charset)
	add(next.Kind == schema.Binary && !c.NewKind() && next.Padded, "LENGTH(%s) <> %d", name, next.Length)
	add(next.Kind == schema.UUID && c.NewKind(), "%s IS NOT NULL AND CAST(%[1]s AS UUID) IS NULL", name) // MariaDB's own type
	return conditions
}

// compared returns a column as an index will compare it, where texts that differ now may become equal.
func (t *member) compared(column string) string {
	switch c := t.Change(column); {
	case c == nil || c.Column.Type.Kind != schema.Text:
	case c.Type.IsNumber():
		return "CAST(" + quote(column) + " AS DECIMAL(65))"
	case c.Type.Kind == schema.UUID:
		return "CAST(" + quote(column) + " AS UUID)"
	case c.Type.Kind == schema.Text && c.Type.Collation != c.Column.Type.Collation:
		return "CONVERT(" + quote(column) + " USING " + c.Type.Charset + ") COLLATE " + c.Type.Collation
	}
	return quote(column)
}

// dropAndAddKeys returns the statements for each foreign key that has a changed column at either end.
func (f *family) dropAndAddKeys() (drops, adds []string) {
	changed := func(table schema.Name, columns []string) bool {
		return slices.ContainsFunc(columns, func(name string) bool { return f.Member(table).Change(name) != nil })
	}
	f.eachForeignKey(func(name schema.Name, key foreignKey) {
		table := f.Database.Table(name)
		if f.DropsCounter || !slices.ContainsFunc(table.ForeignKeys, func(k *schema.ForeignKey) bool {
			return k.Name == key.Name && (changed(k.Table, k.Columns) || changed(k.Parent, k.ParentColumns))
		}) {
			return
		}
		if keep := keepIndexes(table); len(keep) > 0 {
			recipe.AddOnce(&drops, alter(name.Name, keep...))
		}
		drops = append(drops, alter(name.Name, "DROP FOREIGN KEY "+quote(key.Name)))
		adds = append(adds, alter(name.Name, addKey(key, key.Name, key.Parent)))
	})
	return drops, adds
}

// restrictKeys returns one more setting for a SET, if a foreign key's parent is not unique.
// MySQL 8.4 keeps such a key, but by default will not alter its tables or add it again.
func (f *family) restrictKeys(value string) string {
	loose := func(t *member) bool {
		return slices.ContainsFunc(t.Table.ReferencedBy, func(k *schema.ForeignKey) bool {
			return !slices.ContainsFunc(t.Table.Indexes, func(i *schema.Index) bool { return i.Unique && slices.Equal(i.Columns(), k.ParentColumns) })
		})
	}
	if f.mariaDB || !slices.ContainsFunc(f.tables, loose) {
		return ""
	}
	return " /*!80400 , restrict_fk_on_non_standard_key = " + value + " */" // older servers skip the comment
}

// unhex returns the statements that put the 16 bytes of each UUID in the place of
// its text. Meanwhile the column is of latin1, which holds both as they are.
func (t *member) unhex() []string {
	var changes, assignments []string
	for _, c := range t.Table.Columns {
		switch {
		case t.ToBytes(c):
			changes = append(changes, "MODIFY "+quote(c.Name)+" varchar(45) CHARACTER SET latin1 COLLATE latin1_bin"+map[bool]string{false: " NOT NULL"}[c.Nullable])
			assignments = append(assignments, "o."+quote(c.Name)+" = "+t.Value("o", c))
		case c.OnUpdate != "": // or it would be set to the present time
			assignments = append(assignments, "o."+quote(c.Name)+" = o."+quote(c.Name))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return []string{alter(t.Name, changes...), "UPDATE " + quote(t.Name) + " o SET " + strings.Join(assignments, ", ")}
}
