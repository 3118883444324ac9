package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// odd has a space, every engine's quote, a dot, and the signs of a placeholder.
const odd = "It's a \"q`.? $1 {a, b}"

func createAwkward(d *database) {
	counted := pick(d, "INT AUTO_INCREMENT PRIMARY KEY", "serial PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT")
	d.exec(
		`CREATE TABLE «Order» («ID» `+counted+`, «select» VARCHAR(36) DEFAULT 'it''s, (x' NOT NULL, parent INT,
			price INT, doubled INT GENERATED ALWAYS AS (price * 2) STORED,
			FOREIGN KEY (parent) REFERENCES «Order» («ID») ON DELETE SET NULL)`,
		`CREATE TABLE «`+odd+`» («a b» INT NOT NULL, «`+odd+`» INT NOT NULL, PRIMARY KEY («`+odd+`», «a b»))`,
		`CREATE TABLE «group» (x INT, y INT, FOREIGN KEY (y, x) REFERENCES «`+odd+`» («`+odd+`», «a b») ON UPDATE CASCADE)`,
		`CREATE UNIQUE INDEX «By Name» ON «Order» («select», price DESC)`,
		`CREATE VIEW «My View» AS SELECT «ID», x FROM «Order» JOIN «group» ON x = price`,
		`CREATE TABLE hen (id INT PRIMARY KEY, egg_id INT`+pick(d, "", "", " REFERENCES EGG")+`)`,
		`CREATE TABLE egg (id INT PRIMARY KEY, hen_id INT, FOREIGN KEY (hen_id) REFERENCES hen (id))`,
		`INSERT INTO «Order» (price) VALUES (1), (2), (3)`,
		`DELETE FROM «Order» WHERE price = 3`,
	)
	closeCycle := `ALTER TABLE hen ADD FOREIGN KEY (egg_id) REFERENCES egg (id)`
	d.exec(pick(d, []string{
		closeCycle,
		`CREATE TRIGGER «On Insert» BEFORE INSERT ON hen FOR EACH ROW SET NEW.egg_id = NULL`,
		`CREATE TABLE parted (id INT PRIMARY KEY, n INT, KEY parted_n (n)) PARTITION BY HASH (id) PARTITIONS 3`,
		`INSERT INTO parted VALUES (1, 1), (2, 2), (3, 3), (4, 4)`,
		"ANALYZE TABLE parted, «Order»",
	}, []string{
		closeCycle,
		`CREATE TRIGGER «On Insert» BEFORE UPDATE ON hen FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()`,
		`CREATE TABLE parted (id INT PRIMARY KEY, n INT) PARTITION BY RANGE (id)`,
		`CREATE INDEX parted_n ON parted (n)`,
		`CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (2)`,
		`CREATE TABLE high PARTITION OF parted DEFAULT PARTITION BY HASH (id)`,
		`CREATE TABLE high0 PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 0)`,
		`CREATE TABLE high1 PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 1)`,
		`INSERT INTO parted VALUES (1, 1), (2, 2), (3, 3), (4, 4)`,
		"ANALYZE parted, «Order»",
	}, []string{
		`CREATE TRIGGER «On Insert» BEFORE INSERT ON HEN BEGIN SELECT 1; END`,
		`CREATE TABLE parted (id INT PRIMARY KEY, n INT) WITHOUT ROWID`,
		`CREATE INDEX parted_n ON parted (n)`,
		`INSERT INTO parted VALUES (1, 1), (2, 2), (3, 3), (4, 4)`,
	})...)
}

func TestAwkwardSchema(t *testing.T) {
	testdb.Each(t, testdb.All(testdb.PgBouncer, testdb.MySQL.With("mysql-ansi", "sql_mode=%27ANSI%27")), func(t *testing.T, e testdb.Engine) {
		d := open(t, e)
		createAwkward(d)
		s := d.read(catalog.Scope{Sizes: true})
		equal(t, "tables", names(s.Tables), []string{odd, "Order", "egg", "group", "hen", "parted"})
		equal(t, "views", names(s.Views), []string{"My View"})
		equal(t, "gaps", s.Gaps, nil)
		checkColumns(d, s)
		checkKeys(d, s)
		checkSizes(d, s)
		checkScopes(d, s)
	})
}

func checkColumns(d *database, s *schema.Database) {
	order := d.table(s, "Order")
	equal(d, "columns", each(order.Columns, func(c *schema.Column) string {
		return fmt.Sprint(c.Name, " ", c.Type.Kind, " ", c.Nullable, " ", c.Generated, " ", c.Counter != nil)
	}), []string{
		"ID integer false false true", "select text false false false", "parent integer true false false",
		"price integer true false false", "doubled integer true true false",
	})
	equal(d, "width", order.Column("ID").Type.Bytes, pick(d, 4, 4, 8))
	equal(d, "length", order.Column("select").Type.Length, pick[int64](d, 36, 36, 0))
	equal(d, "default, run", d.text("SELECT "+order.Column("select").Default), "it's, (x")
	equal(d, "no default", order.Column("price").Default, "")
	equal(d, "expression, run", d.text("SELECT "+order.Column("doubled").Expression+" FROM (SELECT 21 AS price) AS t"), "42")
	equal(d, "id finds ID", order.Column("id") != nil, pick(d, true, false, true))

	for _, t := range s.Tables { // every name works as it was read
		columns := each(t.Columns, func(c *schema.Column) string { return c.Name })
		var count int
		query := "SELECT COUNT(*) FROM (SELECT " + d.engine.QuoteList(columns) + " FROM " + d.engine.QuoteName(t.Name) + " WHERE 1 = ?) AS t"
		d.must(d.db.QueryRowContext(d.Context(), d.engine.Bind(query), 0).Scan(&count))
	}
}

func checkKeys(d *database, s *schema.Database) {
	order, group, hen := d.table(s, "Order"), d.table(s, "group"), d.table(s, "hen")
	equal(d, "composite key", d.table(s, odd).PrimaryKey().Columns(), []string{odd, "a b"})
	equal(d, "no key", group.PrimaryKey(), nil)
	equal(d, "key", order.Indexes[0].Columns(), []string{"ID"})
	equal(d, "clustered", order.Indexes[0].Clustered, pick(d, true, false, true))
	index := order.Indexes[1]
	equal(d, "index", fmt.Sprint(index.Name, " ", index.Unique, " ", index.Method), "By Name true btree")
	equal(d, "parts", index.Parts, []schema.IndexPart{{Column: "select"}, {Column: "price", Descending: true}})

	equal(d, "self-reference", references(order.ForeignKeys), []string{"Order[parent] -> Order[ID]"})
	equal(d, "self-reference, inward", order.ReferencedBy, order.ForeignKeys)
	equal(d, "on delete", order.ForeignKeys[0].OnDelete, "SET NULL")
	equal(d, "composite reference", references(group.ForeignKeys), []string{fmt.Sprintf("group[y x] -> %s[%[1]s a b]", odd)})
	equal(d, "on update", group.ForeignKeys[0].OnUpdate, "CASCADE")
	equal(d, "cycle", references(append(hen.ForeignKeys, hen.ReferencedBy...)), []string{"hen[egg_id] -> egg[id]", "egg[hen_id] -> hen[id]"})

	equal(d, "view", dependants(order), []string{"view My View"})
	equal(d, "view", dependants(group), []string{"view My View"})
	equal(d, "trigger", dependants(hen), []string{"trigger On Insert"})
	equal(d, "no dependant", dependants(d.table(s, "egg")), nil)
}

func checkSizes(d *database, s *schema.Database) {
	order, parted := d.table(s, "Order"), d.table(s, "parted")
	id := order.Column("ID")
	equal(d, "counters", s.Counters, []*schema.Counter{id.Counter})
	equal(d, "kind", id.Counter.Kind, pick(d, schema.AutoIncrement, schema.Sequence, schema.AutoIncrement))
	equal(d, "next, after a delete", id.Counter.Next.String(), "4")
	equal(d, "limit", id.Counter.Limit(id.Type).String(), pick(d, "2147483647", "2147483647", "9223372036854775807"))
	equal(d, "owner", id.Counter.Owner, schema.ColumnName{Table: order.Name, Column: "ID"})
	equal(d, "rows", order.Rows, schema.Estimated(2))

	equal(d, "partitions", parted.Partitions, pick(d, 3, 3, 0))
	equal(d, "partition key", parted.PartitionKey, pick(d, []string{"id"}, []string{"id"}, nil))
	equal(d, "rows of all partitions", parted.Rows, schema.Estimated(4))
	equal(d, "indexes", len(parted.Indexes), 2)
	var apart int64
	for _, index := range parted.Indexes {
		if index.Bytes.Value < pick[int64](d, 3*16384, 3*8192, 4096) {
			d.Errorf("%s has %v bytes, less than a page for each partition", index.Name, index.Bytes)
		}
		if index.Clustered {
			equal(d, "bytes", parted.Bytes, index.Bytes)
		} else {
			apart += index.Bytes.Value
		}
	}
	equal(d, "index bytes", parted.IndexBytes, schema.Estimated(apart))
}

func checkScopes(d *database, all *schema.Database) {
	s := d.read(catalog.Scope{Tables: []schema.Name{{Name: odd}, d.table(all, "Order").Name, {Name: "absent"}, {Schema: "absent", Name: "hen"}}})
	equal(d, "named tables", names(s.Tables), []string{odd, "Order"})
	equal(d, "a reference from outside", references(d.table(s, odd).ReferencedBy), references(d.table(all, "group").ForeignKeys))
	equal(d, "a view from outside", dependants(d.table(s, "Order")), []string{"view My View"})
	equal(d, "rows, not asked for", d.table(s, "Order").Rows.Known, false)

	s = d.read(catalog.Scope{Tables: []schema.Name{{Name: "HEN"}}, Brief: true})
	equal(d, "HEN finds hen", len(s.Tables) == 1, s.TablesIgnoreCase)

	s = d.read(catalog.Scope{Schemas: []string{"absent"}, Sizes: true})
	equal(d, "an absent schema", len(s.Schemas)+len(s.Tables)+len(s.Counters), 0)
}

func TestExpressionsAndConditions(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.Postgres, testdb.SQLite}, func(t *testing.T, e testdb.Engine) {
		d := open(t, e)
		d.exec(
			"CREATE TABLE t (id INT, name VARCHAR(20) "+pick(d, "COLLATE utf8mb4_general_ci", `COLLATE "C"`, "/* COLLATE x, */ COLLATE nocase")+")",
			"CREATE INDEX a ON t (id, (replace(name, 'a', ',')) DESC)",
			"CREATE INDEX b ON t "+pick(d, "(name(5))", "(name) INCLUDE (id) WHERE id > 5", "(name) WHERE id > 5 -- few"),
		)
		table := d.table(d.read(catalog.Scope{}), "t")
		a, b, name := table.Indexes[0], table.Indexes[1], table.Column("name").Type
		equal(t, "columns", a.Columns(), nil)
		equal(t, "expression, run", d.text("SELECT "+a.Parts[1].Expression+" FROM (SELECT 'cab' AS name) AS t"), "c,b")
		equal(t, "descending", a.Parts[1].Descending, true)
		equal(t, "prefix", b.Parts, []schema.IndexPart{{Column: "name", Prefix: pick(d, 5, 0, 0)}})
		equal(t, "condition", strings.Trim(b.Where, "()"), pick(d, "", "id > 5", "id > 5"))
		equal(t, "included", b.Include, pick(d, nil, []string{"id"}, nil))
		equal(t, "collation", name.Collation, pick(d, "utf8mb4_general_ci", "C", "NOCASE"))
		equal(t, "ignores case", name.IgnoresCase, pick(d, true, false, true))
	})
}

func TestViewOfADroppedTable(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.SQLite}, func(t *testing.T, e testdb.Engine) {
		d := open(t, e)
		d.exec("CREATE TABLE gone (id INT)", "CREATE TABLE kept (id INT)", "CREATE VIEW broken AS SELECT * FROM gone", "DROP TABLE gone")
		equal(t, "tables", names(d.read(catalog.Scope{Sizes: true}).Tables), []string{"kept"})
	})
}
