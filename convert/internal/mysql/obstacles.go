package mysql

import (
	"context"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/retype"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

func (f *family) findObstacles(ctx context.Context, s *recipe.Session, p *recipe.Draft) error {
	for _, t := range f.tables {
		f.checkDefinition(t, p)
		f.checkReferences(t, p)
		for _, name := range []string{t.Copy, t.old} {
			if s.Journal == nil && f.Database.Table(schema.Name{Name: name}) != nil {
				p.Refuse("%s exists, from another conversion of %s: finish or abort that one first", name, t.Table.Name)
			}
		}
	}
	for _, n := range f.neighbours {
		f.checkItems(n.table.Name, slices.DeleteFunc(slices.Clone(n.items), func(item string) bool { return strings.Contains(item, " WITHOUT OVERLAPS)") }), p)
	}
	if err := f.findGrants(ctx, s, p); err != nil {
		return err
	}
	if err := f.checkServer(ctx, s, p); err != nil {
		return err
	}
	parents := f.names()
	if f.mariaDB { // the writers of a neighbour's children can make the RENAME fail half-way
		parents = append(parents, recipe.Map(f.neighbours, func(n *neighbour) string { return n.table.Name.Name })...)
	}
	return f.checkOtherDatabases(ctx, s, p, parents)
}

func (f *family) checkDefinition(t *member, p *recipe.Draft) {
	name := t.Table.Name
	if !strings.EqualFold(t.Table.Storage, "InnoDB") {
		p.Refuse("%s is a %s table, which has no transactions: make it InnoDB first", name, t.Table.Storage)
	}
	if !t.Indexed() && t.Table.Rows.Value > retype.MostUnindexedRows {
		p.Refuse("%s has no index to find its rows by: add a primary key first, or an index on the column to convert", name)
	}
	options := sqltext.MySQL.Fields(t.definition.Options)
	for _, kind := range [][2]string{{"VERSIONING", "is system-versioned"}, {"DATA", "has a DATA DIRECTORY"}} {
		if slices.Contains(options, kind[0]) {
			p.Refuse("%s %s, which a copy would not keep: use ALTER TABLE", name, kind[1])
		}
	}
	f.checkItems(name, t.definition.Items, p)
	for _, g := range t.triggers {
		if g.header == "" {
			p.Refuse("the text of the trigger %s cannot be read: create it again with a plain CREATE TRIGGER", g.name)
		}
	}
	if !f.Back {
		f.checkColumns(t, p)
	} else {
		t.checkCounter(p)
	}
}

// checkCounter keeps a table from going back to a type that its counter has left behind. Each insert would fail.
func (t *member) checkCounter(p *recipe.Draft) {
	next, counted := new(big.Int).SetString(t.definition.Counter, 10)
	for _, c := range t.Changes {
		if _, greatest, bounded := c.Type.Range(); counted && bounded && c.Column.Counter != nil && next.Cmp(greatest) > 0 {
			p.BeforeSwap = append(p.BeforeSwap, fmt.Sprintf("the counter of %s is at %d, which the old type %s cannot hold: "+
				"set it lower with ALTER TABLE ... AUTO_INCREMENT, or keep the new type with --finish", t.Table.Name, next, c.Type.SQL))
		}
	}
}

// checkItems refuses the indexes with which MariaDB alters a table only by copying it, or takes no REPLACE.
func (f *family) checkItems(table schema.Name, items []string, p *recipe.Draft) {
	for _, item := range items {
		if words := sqltext.MySQL.Fields(item); f.mariaDB && words[0] == "UNIQUE" && slices.Contains(words, "HASH") {
			p.Refuse("%s has the unique index %s on long values, with which MariaDB changes no foreign key or counter online: use --format sql", table, indexName(item))
		} else if item[0] != '`' && strings.Contains(item, " WITHOUT OVERLAPS)") {
			p.Refuse("%s has a key WITHOUT OVERLAPS, whose rows cannot be kept in step: use --format sql", table)
		}
	}
}

// checkColumns adds the obstacles that hold for a script too.
func (f *family) checkColumns(t *member, p *recipe.Draft) {
	name := t.Table.Name
	for _, c := range t.Changes {
		if c.Column.Generated && (f.Family.Script || c.NewKind() && passedOn(t.Member, c.Column) == nil) {
			p.Refuse("%s.%s is a generated column: make it a plain one first", name, c.Column.Name)
		} else if _, ok := f.retyped(t, c); !ok {
			p.Refuse("the default of %s.%s is no UUID: drop it first", name, c.Column.Name)
		}
		if c.Column.Type.Kind == schema.Text && c.NewKind() {
			for _, user := range t.users(c.Column) {
				p.Refuse("%s.%s is used as text by %s: drop that first", name, c.Column.Name, user)
			}
		}
	}
}

// users returns the expressions that use a column, and the indexes that do not take its
// value as it is. They would change their meaning if it held bytes.
func (t *member) users(column *schema.Column) []string {
	var users []string
	quoted := quote(column.Name)
	for _, check := range t.definition.Checks {
		if strings.Contains(check.Rule, quoted) {
			users = append(users, "the check "+check.Name)
		}
	}
	for _, c := range t.Table.Columns {
		if (t.Change(c.Name) == nil || passedOn(t.Member, c) == nil) && slices.ContainsFunc(t.definition.Column(c.Name)[1:], func(word string) bool {
			return word[0] != '\'' && strings.Contains(word, quoted)
		}) {
			users = append(users, "an expression in the definition of "+c.Name)
		}
	}
	for _, index := range t.Table.Indexes {
		if slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool {
			return strings.Contains(part.Expression, quoted) || part.Column == column.Name && (part.Prefix > 0 || index.Method == "fulltext")
		}) {
			users = append(users, "the index "+index.Name)
		}
	}
	return users
}

func (f *family) checkReferences(t *member, p *recipe.Draft) {
	for _, key := range t.definition.ForeignKeys {
		if recipe.Ours(key.Parent) || recipe.Ours(key.Name) {
			p.Refuse("%s is part of an unfinished conversion: finish or abort that one first", t.Table.Name)
		}
	}
}

func (f *family) checkServer(ctx context.Context, s *recipe.Session, p *recipe.Draft) error {
	var version, format, collation string
	var logging bool
	var appliers, replicas int
	err := s.Conn.QueryRowContext(ctx, "SELECT VERSION(), @@log_bin, @@global.binlog_format, @@collation_database").
		Scan(&version, &logging, &format, &collation)
	if err != nil {
		return err
	}
	// This is a query of its own, because MariaDB gives 0 for @@log_bin beside an aggregate.
	err = s.Conn.QueryRowContext(ctx, "SELECT COALESCE(SUM(user = 'system user' AND command <> 'Daemon'), 0), "+
		"COALESCE(SUM(command LIKE 'Binlog Dump%'), 0) FROM information_schema.processlist").Scan(&appliers, &replicas)
	if err != nil {
		return err
	}
	// Older servers can be left with half of a RENAME by a crash, or lack what the statements use.
	if oldest := map[bool][]int{false: {8, 0, 22}, true: {10, 6, 0}}[f.mariaDB]; slices.Compare(parseVersion(version), oldest) < 0 {
		p.Refuse("%s %s is too old: a conversion needs %d.%d.%d", s.Engine.Title, version, oldest[0], oldest[1], oldest[2])
	}
	native, err := server.Rows(ctx, s, "SHOW GLOBAL VARIABLES LIKE 'innodb_native_foreign_keys'")
	if err != nil {
		return err
	}
	if len(native) > 0 && native[0][1] != "ON" {
		p.Refuse("innodb_native_foreign_keys is OFF, under which a cascade can change a copy and not its original: " +
			"restart the server with that setting ON for the time of the conversion")
	}
	if logging && format == "STATEMENT" {
		p.Refuse("binlog_format is STATEMENT, under which a replica's copy could differ: set it to ROW or MIXED")
	}
	if appliers > 0 {
		p.Refuse("this server applies another's changes, as a replica or a member of a cluster, and those fire no triggers: " +
			"convert on a primary that replicates from no other")
	}
	f.replicated = replicas+len(s.Options.Replicas) > 0
	if replicas > 0 {
		recipe.AddOnce(&p.Application, "If a reader of the binary log, such as Debezium, takes all tables, exclude those that start with _kw_ before you begin: "+
			"they get every row again. It must still follow their DDL, since a RENAME gives a copy the table's name.")
	}
	if f.mariaDB {
		if _, err := s.Texts(ctx, ownStatistics+"''"); engine.Denied(err) {
			p.Warn("statistics from ANALYZE TABLE ... PERSISTENT are gathered again only if this account may SELECT from mysql.table_stats")
		}
	}
	if replicas > len(s.Options.Replicas) {
		p.Warn("the run pauses only for the replicas that --replica names, and this server has %d", replicas)
	}
	for _, t := range f.tables {
		for _, g := range t.triggers {
			if g.databaseCollation != collation {
				p.Warn("the trigger %s is made again under the database's present collation, %s, and not %s", g.name, collation, g.databaseCollation)
			}
		}
	}
	return nil
}

func parseVersion(text string) []int {
	version := make([]int, 3)
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &version[0], &version[1], &version[2])
	return version
}

// checkOtherDatabases asks InnoDB itself for foreign keys from other databases,
// because the catalog hides the tables that the account has no rights on.
func (f *family) checkOtherDatabases(ctx context.Context, s *recipe.Session, p *recipe.Draft, parents []string) error {
	view := map[bool]string{false: "innodb_foreign", true: "innodb_sys_foreign"}[f.mariaDB]
	keys, err := server.Rows(ctx, s, "SELECT for_name, ref_name FROM information_schema."+view+
		" WHERE CAST(SUBSTRING_INDEX(for_name, '/', 1) AS BINARY) <> CAST(SUBSTRING_INDEX(ref_name, '/', 1) AS BINARY)")
	if engine.Denied(err) && p.Refused() {
		return nil // the plan names the GRANT
	}
	for _, name := range parents {
		parent := schema.Name{Schema: f.Table.Name.Schema, Name: name}
		file := regexp.MustCompile("^" + filePattern(parent.Schema) + "/" + filePattern(name) + "$")
		for _, key := range keys {
			if file.MatchString(key[1]) {
				p.Refuse("%s refers to %s from another database: drop that foreign key for the time of the conversion",
					strings.Replace(key[0], "/", ".", 1), parent)
			}
		}
	}
	return err
}

var unusualCharacter = regexp.MustCompile(`\W`)

// filePattern matches a name as InnoDB may spell it, with "@002d" for "-".
func filePattern(name string) string {
	return unusualCharacter.ReplaceAllStringFunc(name, func(c string) string { return "(?:" + regexp.QuoteMeta(c) + "|@..|@....)" })
}
