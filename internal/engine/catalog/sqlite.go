package catalog

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// sqliteTables leaves out SQLite's own tables. It also leaves out a view whose
// table is gone, which has no columns and would make the other queries fail.
const sqliteTables = `(
	SELECT * FROM pragma_table_list
	WHERE type <> 'shadow' AND ncol > 0 AND substr(name, 1, 7) <> 'sqlite_' AND {schema, name COLLATE NOCASE}
) AS t`

// sqliteIsRowID is true of a column c that is another name for the rowid. Any
// other primary key has an index of its own.
const sqliteIsRowID = `c.pk > 0 AND t.type = 'table' AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name, t.schema) WHERE origin = 'pk')`

var sqliteDialect = dialect{
	schemas: `
		SELECT name AS schema_name, name = 'main' AS is_default, 1 AS tables_ignore_case,
			CASE name WHEN 'temp' THEN 1 ELSE seq + 2 END AS path_position
		FROM pragma_database_list`,

	tables: `SELECT t.schema AS table_schema, t.name AS table_name, t.type <> 'table' AS is_view FROM ` + sqliteTables,

	columns: `
		SELECT t.schema AS table_schema, t.name AS table_name, c.name AS column_name, c.type AS type_sql,
			NOT c."notnull" AS is_nullable, c.dflt_value AS default_sql, c.hidden IN (2, 3) AS is_generated,
			c.hidden = 2 AS is_virtual, c.hidden = 1 AS is_invisible, ` + sqliteIsRowID + ` AS is_rowid
		FROM ` + sqliteTables + `, pragma_table_xinfo(t.name, t.schema) AS c ORDER BY c.cid`,

	// The text of an expression or a condition is added by sqliteDetails.
	indexes: `
		SELECT t.schema AS table_schema, t.name AS table_name, i.name AS index_name, i.origin = 'pk' AS is_primary,
			i."unique" AS is_unique, i.origin = 'pk' AND t.wr AS is_clustered, 'btree' AS method,
			CASE WHEN i.partial THEN '…' END AS predicate, c.name AS column_name, c."desc" AS is_descending
		FROM ` + sqliteTables + `, pragma_index_list(t.name, t.schema) AS i, pragma_index_xinfo(i.name, t.schema) AS c
		WHERE c.key ORDER BY c.seqno`,

	// A foreign key that names no columns of its parent means the primary key.
	foreignKeys: `
		SELECT t.schema AS table_schema, t.name AS table_name, f.id AS key_id, f."from" AS column_name,
			t.schema AS parent_schema, f."table" AS parent_name, f.on_update, f.on_delete,
			COALESCE(f."to", (SELECT name FROM pragma_table_info(f."table", t.schema) WHERE pk = f.seq + 1)) AS parent_column
		FROM pragma_table_list AS t, pragma_foreign_key_list(t.name, t.schema) AS f
		WHERE t.type = 'table' AND {t.schema, *} ORDER BY f.seq`,

	columnsIgnoreCase: true,
	// These are the names that say more than their affinity does.
	types: map[string]schema.Type{
		"binary":    {Kind: schema.Binary},
		"bytea":     {Kind: schema.Binary},
		"varbinary": {Kind: schema.Binary},
		"decimal":   {Kind: schema.Decimal},
		"numeric":   {Kind: schema.Decimal},
		"bool":      {Kind: schema.Boolean},
		"boolean":   {Kind: schema.Boolean},
		"date":      {Kind: schema.Time},
		"time":      {Kind: schema.Time},
		"datetime":  {Kind: schema.Time},
		"timestamp": {Kind: schema.Time},
		"json":      {Kind: schema.JSON},
	},
	column:  sqliteColumn,
	details: sqliteDetails,
	sizes:   sqliteSizes,
}

func sqliteColumn(r *reader, t *schema.Table, c *schema.Column, row engine.Row) {
	// SQLite enforces no length, width or sign. It goes by these words, in this order.
	declared := strings.ToLower(c.Type.SQL)
	has := func(word string) bool { return strings.Contains(declared, word) }
	c.Type = schema.Type{SQL: c.Type.SQL, Kind: c.Type.Kind}
	switch {
	case has("int"):
		c.Type.Kind, c.Type.Bytes = schema.Integer, 8
	case has("char"), has("clob"), has("text"):
		c.Type.Kind = schema.Text
	case has("blob"), declared == "":
		c.Type.Kind = schema.Binary
	case has("real"), has("floa"), has("doub"): //nolint:misspell // SQLite looks for these four letters
		c.Type.Kind, c.Type.Bytes = schema.Float, 8
	}
	if row.Flag("is_rowid") {
		c.Nullable = false
		feed(r.counter(schema.RowID, t.Name), t, c)
		t.Indexes = append(t.Indexes, &schema.Index{
			Name: "PRIMARY", Primary: true, Unique: true, Clustered: true, Method: "btree",
			Parts: []schema.IndexPart{{Column: c.Name}},
		})
	}
}

// sqliteDetails reads what SQLite keeps only as the text of CREATE statements.
func sqliteDetails(ctx context.Context, r *reader) error {
	for _, in := range r.db.Schemas {
		rows, err := r.engine.Attempt(ctx, r.q, "SELECT type, name, tbl_name, sql FROM "+r.engine.Quote(in)+".sqlite_master "+
			"WHERE sql IS NOT NULL ORDER BY type <> 'table', rowid")
		if err != nil {
			return err
		}
		for _, row := range rows {
			name, statement := schema.Name{Schema: in, Name: row.Text("name")}, row.Text("sql")
			t := r.table(schema.Name{Schema: in, Name: row.Text("tbl_name")})
			if t != nil {
				t.Definition = append(t.Definition, statement)
			}
			switch {
			case row.Text("type") == "view":
				for _, source := range viewSources(statement) {
					if t := r.table(schema.Name{Schema: in, Name: source}); t != nil {
						addDependant(t, schema.View, name)
					}
				}
			case t == nil:
			case row.Text("type") == "table":
				readCreateTable(t, statement)
			case row.Text("type") == "trigger":
				addDependant(t, schema.Trigger, name)
			case indexNamed(t, name.Name) != nil:
				readCreateIndex(indexNamed(t, name.Name), statement)
			}
		}
	}
	return nil
}

// SQLite keeps no figures as it goes, so they are counted, up to these bounds.
const (
	sqliteMostRowsCounted  = 10_000
	sqliteMostBytesScanned = 64 << 20
)

func sqliteSizes(ctx context.Context, r *reader) error {
	var lookups []lookup
	for _, t := range r.db.Tables {
		lookups = append(lookups, sqliteCount(r, t))
	}
	if err := r.lookUp(ctx, lookups); err != nil {
		return err
	}
	for _, in := range r.db.Schemas {
		if err := sqliteStatistics(ctx, r, in); err != nil {
			return err
		}
		if err := sqliteBytes(ctx, r, in); err != nil {
			return err
		}
	}
	return nil
}

// sqliteCount counts a small table's rows, and finds the greatest rowid.
func sqliteCount(r *reader, t *schema.Table) lookup {
	table, greatest, counter := r.engine.QuoteName(t.Name), "NULL", r.counters[t.Name]
	if counter != nil {
		greatest = fmt.Sprintf("(SELECT COALESCE(MAX(%s), 0) FROM %s)", r.engine.Quote(counter.Owner.Column), table)
	}
	return lookup{
		query: fmt.Sprintf("(SELECT COUNT(*) FROM (SELECT 1 FROM %s LIMIT %d)) AS row_count, %s AS greatest",
			table, sqliteMostRowsCounted+1, greatest),
		use: func(row engine.Row) {
			if row.Number("row_count") <= sqliteMostRowsCounted {
				t.Rows = row.Estimate("row_count")
			}
			if counter != nil {
				counter.Next = successor(row.Big("greatest"))
			}
		},
		failed: func(reason string) {
			r.gap(schema.Sizes, t.Name, reason)
			if counter != nil {
				r.gap(schema.Positions, t.Name, reason)
			}
		},
	}
}

func successor(n *big.Int) *big.Int { return new(big.Int).Add(n, big.NewInt(1)) }

// sqliteStatistics reads the two tables that AUTOINCREMENT and ANALYZE create.
func sqliteStatistics(ctx context.Context, r *reader, in string) error {
	rows, err := r.engine.Attempt(ctx, r.q, "SELECT name, seq FROM "+r.engine.Quote(in)+".sqlite_sequence")
	if err != nil && !engine.MissingTable(err) {
		return err
	}
	for _, row := range rows {
		c, last := r.counters[schema.Name{Schema: in, Name: row.Text("name")}], row.Big("seq")
		if c != nil && c.Next != nil && last != nil && last.Cmp(c.Next) >= 0 {
			c.Next = successor(last)
		}
	}

	rows, err = r.engine.Attempt(ctx, r.q, "SELECT tbl, stat FROM "+r.engine.Quote(in)+".sqlite_stat1")
	if err != nil && !engine.MissingTable(err) {
		return err
	}
	for _, row := range rows {
		t := r.table(schema.Name{Schema: in, Name: row.Text("tbl")})
		first, _, _ := strings.Cut(row.Text("stat"), " ")
		count, _ := strconv.ParseInt(first, 10, 64)
		// A table that was too large to count has outgrown any lower figure.
		if t != nil && count > sqliteMostRowsCounted && (!t.Rows.Known || t.Rows.Value > sqliteMostRowsCounted) {
			t.Rows = schema.Estimated(max(count, t.Rows.Value))
		}
	}
	return nil
}

// sqliteBytes reads dbstat, which visits every page of the file.
func sqliteBytes(ctx context.Context, r *reader, in string) error {
	bytes := int64(1)
	for _, factor := range []string{"page_count", "page_size"} {
		rows, err := r.engine.Attempt(ctx, r.q, "PRAGMA "+r.engine.Quote(in)+"."+factor)
		if err != nil {
			return err
		}
		bytes *= rows[0].Number(factor)
	}
	if limit := cmp.Or(r.scope.ScanLimit, sqliteMostBytesScanned); bytes > limit {
		r.gap(schema.Sizes, schema.Name{Schema: in},
			fmt.Sprintf("SQLite would have to read the whole file to measure its tables, and it has more than %d MiB", limit>>20))
		return nil
	}
	rows, err := r.engine.Attempt(ctx, r.q, "SELECT name, pgsize FROM dbstat(?, 1)", in)
	if engine.MissingTable(err) {
		r.gap(schema.Sizes, schema.Name{Schema: in}, "this build of SQLite lacks the table dbstat")
		return nil
	} else if err != nil {
		return err
	}
	sizes := map[string]schema.Estimate{}
	for _, row := range rows {
		sizes[row.Text("name")] = row.Estimate("pgsize")
	}
	for _, t := range r.db.Tables {
		if t.Name.Schema != in {
			continue
		}
		t.Bytes, t.IndexBytes = sizes[t.Name.Name], schema.Estimated(0)
		for _, index := range t.Indexes {
			if index.Clustered {
				index.Bytes = t.Bytes
			} else {
				addIndexSize(t, index.Name, sizes[index.Name])
			}
		}
	}
	return nil
}
