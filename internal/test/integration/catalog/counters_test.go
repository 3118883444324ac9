package catalog_test

import (
	"fmt"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// position describes the counter of a column.
func position(c *schema.Column) string {
	if c.Counter == nil {
		return "none"
	}
	return fmt.Sprintf("%s at %v by %d to %v", c.Counter.Kind, c.Counter.Next, c.Counter.Step, c.Counter.Limit(c.Type))
}

func TestAutoIncrementIsNeverStale(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		d := open(t, e)
		d.db.SetMaxOpenConns(1)
		d.exec(
			"CREATE TABLE big (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY)",
			"CREATE TABLE medium (id MEDIUMINT(5) ZEROFILL AUTO_INCREMENT PRIMARY KEY)",
			"CREATE TABLE tiny (id TINYINT AUTO_INCREMENT PRIMARY KEY)",
			"SELECT auto_increment, table_rows FROM information_schema.tables WHERE table_schema = DATABASE()", // fills the cache
			"INSERT INTO big VALUES (18446744073709551000)", "INSERT INTO tiny VALUES (100)",
		)
		const setting = "SELECT @@information_schema_stats_expiry"
		if d.engine == engine.MySQL {
			d.exec("SET information_schema_stats_expiry = 7777")
			defer func() { equal(t, "the setting afterwards", d.text(setting), "7777") }()
		}
		onPool, err := catalog.Read(t.Context(), d.engine, d.db, catalog.Scope{Sizes: true})
		d.must(err)
		for _, s := range []*schema.Database{onPool, d.read(catalog.Scope{Sizes: true})} {
			equal(t, "positions", each(s.Tables, func(t *schema.Table) string { return position(t.Columns[0]) }), []string{
				"auto-increment at 18446744073709551001 by 1 to 18446744073709551615",
				"auto-increment at 1 by 1 to 16777215",
				"auto-increment at 101 by 1 to 127",
			})
		}
	})
}

func TestPostgresSequences(t *testing.T) {
	t.Parallel()
	d := open(t, testdb.Postgres)
	d.exec(
		"CREATE SCHEMA other", "CREATE SEQUENCE other.shared", "CREATE SEQUENCE idle MAXVALUE 9 CYCLE",
		"CREATE SEQUENCE down INCREMENT -10", "CREATE SEQUENCE late", "CREATE SEQUENCE for_domain",
		"CREATE DOMAIN small AS smallint NOT NULL", "CREATE DOMAIN key AS small DEFAULT nextval('for_domain')",
		"CREATE DOMAIN code AS varchar(7)", "CREATE DOMAIN subcode AS code",
		`CREATE TABLE a (widened serial, always bigint GENERATED ALWAYS AS IDENTITY (MAXVALUE 5000), shared int DEFAULT nextval('other.shared'),
			down smallint DEFAULT nextval('down'), late int DEFAULT nextval('late'::text), keyed key,
			mixed bigint DEFAULT nextval('idle') * 2, code subcode, list bigint[])`,
		"CREATE TABLE b (shared bigint DEFAULT nextval('other.shared'))",
		"ALTER TABLE a ALTER widened TYPE bigint",
		"INSERT INTO a DEFAULT VALUES", "INSERT INTO b DEFAULT VALUES",
		"ALTER TABLE a ALTER always RESTART WITH 700",
	)
	s := d.read(catalog.Scope{Schemas: []string{"public"}, Sizes: true})
	a := d.table(s, "a")
	equal(t, "positions", each(a.Columns, position), []string{
		"sequence at 2 by 1 to 2147483647", // the column is wider than its sequence
		"identity at 700 by 1 to 5000",
		"sequence at 3 by 1 to 2147483647",
		"sequence at -11 by -10 to -32768",
		"sequence at 2 by 1 to 2147483647",
		"sequence at 2 by 1 to 32767",
		"none", "none", "none",
	})
	shared := a.Column("shared").Counter
	equal(t, "shared", shared.Feeds, []schema.ColumnName{{Table: a.Name, Column: "shared"}, {Table: d.table(s, "b").Name, Column: "shared"}})
	equal(t, "unowned", shared.Owner, schema.ColumnName{})
	equal(t, "always", a.Column("always").Counter.Always, true)
	equal(t, "counters", each(s.Counters, func(c *schema.Counter) string { return fmt.Sprint(c.Name, " ", c.Cycles) }), []string{
		"other.shared false", "public.a_always_seq false", "public.a_widened_seq false", "public.down false",
		"public.for_domain false", "public.idle true", "public.late false",
	})
	equal(t, "a domain's NOT NULL", a.Column("keyed").Nullable, false)
	equal(t, "a domain on a domain", a.Column("code").Type,
		schema.Type{SQL: "character varying(7)", Domain: schema.Name{Schema: "public", Name: "subcode"}, Kind: schema.Text, Length: 7})
	equal(t, "an array", a.Column("list").Type, schema.Type{SQL: "bigint[]", Kind: schema.Array})
	equal(t, "rows before ANALYZE", a.Rows.Known, false)
}

func TestPostgresDependants(t *testing.T) {
	t.Parallel()
	d := open(t, testdb.Postgres)
	d.exec(
		"CREATE TABLE t (id int PRIMARY KEY, n int)", "CREATE TABLE heir () INHERITS (t)",
		"CREATE MATERIALIZED VIEW a AS SELECT id, n FROM t", "CREATE VIEW above AS SELECT id FROM a",
		"CREATE POLICY b ON t USING (n > 0)", "CREATE RULE c AS ON DELETE TO t WHERE old.id = 1 DO INSTEAD NOTHING",
		"CREATE TABLE parted (id int) PARTITION BY LIST (id)",
		"CREATE TABLE one PARTITION OF parted FOR VALUES IN (1)", "CREATE TABLE two PARTITION OF parted FOR VALUES IN (2)",
		"ALTER TABLE one ADD FOREIGN KEY (id) REFERENCES t DEFERRABLE", "ALTER TABLE two ADD FOREIGN KEY (id) REFERENCES t DEFERRABLE",
	)
	s := d.read(catalog.Scope{})
	table := d.table(s, "t")
	equal(t, "dependants", each(table.Dependants, func(d schema.Dependant) string { return fmt.Sprint(d.Kind, d.Columns) }),
		[]string{"materialized view[id n]", "policy[n]", "rule[id]"})
	equal(t, "a view on a view", dependants(d.table(s, "a")), []string{"view above"})
	equal(t, "inheritance", d.table(s, "heir").Inherits, []schema.Name{table.Name})
	equal(t, "the partitions' references", references(table.ReferencedBy), []string{"parted[id] -> t[id]"})
	equal(t, "options", table.ReferencedBy[0].Options, "DEFERRABLE")
}

func TestMariaDBSequences(t *testing.T) {
	t.Parallel()
	d := open(t, testdb.MariaDB)
	d.exec("CREATE SEQUENCE down INCREMENT BY -1 NOCACHE", "CREATE SEQUENCE idle",
		"CREATE TABLE t (id SMALLINT DEFAULT NEXTVAL(down), u UUID)", "INSERT INTO t () VALUES ()")
	s := d.read(catalog.Scope{Sizes: true})
	equal(t, "tables", names(s.Tables), []string{"t"})
	equal(t, "counters", len(s.Counters), 2)
	equal(t, "position", position(s.Tables[0].Columns[0]), "sequence at -2 by -1 to -32768")
	equal(t, "uuid", s.Tables[0].Columns[1].Type.Kind, schema.UUID)
}

func TestSQLiteCountsOnlySmallTables(t *testing.T) {
	t.Parallel()
	d := open(t, testdb.SQLite)
	d.exec("CREATE TABLE t (id INTEGER PRIMARY KEY, «autoincrement» INT)",
		"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10002) INSERT INTO t (id) SELECT i FROM n")
	table := d.table(d.read(catalog.Scope{Sizes: true}), "t")
	equal(t, "position", position(table.Columns[0]), "rowid at 10003 by 1 to 9223372036854775807")
	equal(t, "rows before ANALYZE", table.Rows.Known, false)
	d.exec("ANALYZE")
	equal(t, "rows", d.table(d.read(catalog.Scope{Sizes: true}), "t").Rows, schema.Estimated(10002))
}
