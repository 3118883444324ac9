package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// Script alters each table in place. Neither server lets a column of a foreign key
// change its type, so those are dropped and added again. Nothing can be rolled
// back, so the script first makes sure that every value converts.
func (r *converter) Script(ctx context.Context, s *recipe.Session, found *recipe.Family, p *recipe.Plan) ([]string, error) {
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
	sql = append(sql, "SET NAMES utf8mb4", "SET @keywright_mode = @@sql_mode, @keywright_checks = @@foreign_key_checks",
		"SET sql_mode = '"+server.SQLMode+",STRICT_ALL_TABLES', foreign_key_checks = "+map[bool]string{false: "1", true: "0"}[f.DropsCounter])
	for _, t := range f.tables {
		sql = append(sql, t.guards()...)
	}
	drops, adds := f.dropAndAddKeys()
	sql = append(sql, drops...)
	for _, t := range f.tables {
		sql = append(sql, t.unhex()...)
		changes, defaults := f.modifications(t)
		sql = append(sql, alter(t.name, changes...))
		if len(defaults) > 0 {
			sql = append(sql, alter(t.name, defaults...))
		}
	}
	p.Warn("The script copies the tables, and blocks writes while it does. Run it as a file, so that it stops at the first error.")
	if len(adds) > 0 {
		sql = append(append(sql, "SET foreign_key_checks = 0"), adds...) // the rows satisfied them before
		p.Warn("Stop writes for the whole script, since it drops foreign keys and adds them again.")
	}
	return append(sql, "SET sql_mode = @keywright_mode, foreign_key_checks = @keywright_checks"), nil
}

// checkAlterable adds the obstacles that only a script has.
func (f *family) checkAlterable(t *member, p *recipe.Plan) {
	if slices.Contains(sqltext.MySQL.Fields(t.definition.Options), "VERSIONING") {
		p.Refuse("%s is system-versioned, so a change of type would alter its history", t.Table.Name)
	}
	for _, c := range t.Changes {
		if c.NewKind() && strings.Contains(t.definition.Options, quote(c.Column.Name)) {
			p.Refuse("%s is partitioned by %s, whose values would change", t.Table.Name, c.Column.Name)
		}
		if t.toBytes(c.Column) && slices.ContainsFunc(f.Database.Gaps, func(g schema.Gap) bool { return g.Subject == schema.Dependants }) {
			p.Refuse("this account cannot see whether rewriting the rows of %s would fire a trigger: it needs TRIGGER and SHOW VIEW", t.Table.Name)
		}
	}
}

// guards returns statements that fail if a value would not survive the change.
func (t *member) guards() []string {
	var scans []string
	for _, scan := range t.uuidScans() {
		scans = append(scans, scan.Query)
	}
	for _, c := range t.Changes {
		from := "SELECT 1 FROM " + quote(t.name) + " WHERE " + quote(c.Column.Name)
		switch old := c.Column.Type; {
		case !c.Type.IsNumber():
		case old.Kind == schema.Text:
			scans = append(scans, from+" NOT REGEXP '^-?[0-9]+$' LIMIT 1")
			fallthrough
		case c.NewKind() || old.Unsigned != c.Type.Unsigned:
			if least, greatest, bounded := c.Type.Range(); bounded {
				scans = append(scans, fmt.Sprintf("SELECT 1 FROM %s WHERE CAST(%s AS DECIMAL(65)) NOT BETWEEN %d AND %d LIMIT 1", quote(t.name), quote(c.Column.Name), least, greatest))
			}
		}
	}
	var sql []string
	for _, scan := range scans {
		sql = append(sql, "CREATE TEMPORARY TABLE _kw_guard (bad bigint PRIMARY KEY, CONSTRAINT every_value_converts CHECK (bad = 0))\n"+
			"  SELECT COUNT(*) AS bad FROM ("+scan+") AS found", "DROP TEMPORARY TABLE _kw_guard")
	}
	return sql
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

// unhex returns the statements that put the 16 bytes of each UUID in the place of
// its text. Meanwhile the column is of latin1, which holds both as they are.
func (t *member) unhex() []string {
	var changes, assignments []string
	for _, c := range t.Table.Columns {
		switch {
		case t.toBytes(c):
			changes = append(changes, "MODIFY "+quote(c.Name)+" varchar(45) CHARACTER SET latin1 COLLATE latin1_bin"+map[bool]string{false: " NOT NULL"}[c.Nullable])
			assignments = append(assignments, field("o", c)+" = "+t.value("o", c))
		case c.OnUpdate != "": // or it would be set to the present time
			assignments = append(assignments, field("o", c)+" = "+field("o", c))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return []string{alter(t.name, changes...), "UPDATE " + quote(t.name) + " o SET " + strings.Join(assignments, ", ")}
}
