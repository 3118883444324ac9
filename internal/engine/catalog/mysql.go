package catalog

import (
	"context"
	"math/big"
	"regexp"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// The queries serve MariaDB too. None joins two tables of information_schema,
// because MariaDB would compare each row of one with each row of the other.
// MariaDB skips a /*!80013 comment */, and MySQL runs it from that version on.
var mysqlDialect = dialect{
	schemas: `
		SELECT schema_name AS schema_name, is_current AS is_default, is_current AS path_position,
			@@lower_case_table_names <> 0 AS tables_ignore_case
		FROM (
			SELECT schema_name, IF(@@lower_case_table_names = 0, HEX(schema_name) = HEX(DATABASE()), schema_name = DATABASE()) AS is_current
			FROM information_schema.schemata
		) AS s`,

	tables: `
		SELECT table_schema AS table_schema, table_name AS table_name, table_type LIKE '%VIEW' AS is_view, engine AS storage,
			IF(table_type = 'SYSTEM VERSIONED', 'is system-versioned', '') AS pinned
		FROM information_schema.tables WHERE table_type <> 'SEQUENCE' AND {table_schema, table_name}`,

	columns: `
		SELECT table_schema AS table_schema, table_name AS table_name, column_name AS column_name, column_type AS type_sql,
			character_set_name AS charset, collation_name AS collation_name, RIGHT(collation_name, 3) = '_ci' AS ignores_case,
			is_nullable = 'YES' AS is_nullable, column_default AS default_sql, QUOTE(column_default) AS quoted_default,
			extra AS extra, generation_expression <> '' AS is_generated, extra LIKE '%VIRTUAL%' AS is_virtual,
			generation_expression AS expression, extra LIKE '%INVISIBLE%' AS is_invisible, column_comment AS comment,
			privileges NOT LIKE '%select%' AS is_unreadable
		FROM information_schema.columns WHERE {table_schema, table_name} ORDER BY ordinal_position`,

	indexes: `
		SELECT table_schema AS table_schema, table_name AS table_name, index_name AS index_name,
			index_name = 'PRIMARY' AS is_primary, non_unique = 0 AS is_unique, LOWER(index_type) AS method,
			/*!80013 expression AS expression, */ column_name AS column_name, sub_part AS prefix, collation = 'D' AS is_descending
		FROM information_schema.statistics WHERE {table_schema, table_name} ORDER BY seq_in_index`,

	foreignKeys: `
		SELECT table_schema AS table_schema, table_name AS table_name, constraint_name AS key_id, constraint_name AS key_name,
			column_name AS column_name, referenced_table_schema AS parent_schema, referenced_table_name AS parent_name,
			referenced_column_name AS parent_column
		FROM information_schema.key_column_usage
		WHERE referenced_table_name IS NOT NULL AND {table_schema, *}
			AND ({table_schema, table_name} OR {referenced_table_schema, referenced_table_name})
		ORDER BY ordinal_position`,

	columnsIgnoreCase: true,
	types: map[string]schema.Type{
		"tinyint":    {Kind: schema.Integer, Bytes: 1},
		"smallint":   {Kind: schema.Integer, Bytes: 2},
		"mediumint":  {Kind: schema.Integer, Bytes: 3},
		"int":        {Kind: schema.Integer, Bytes: 4},
		"bigint":     {Kind: schema.Integer, Bytes: 8},
		"decimal":    {Kind: schema.Decimal},
		"float":      {Kind: schema.Float, Bytes: 4},
		"double":     {Kind: schema.Float, Bytes: 8},
		"char":       {Kind: schema.Text, Padded: true},
		"varchar":    {Kind: schema.Text},
		"tinytext":   {Kind: schema.Text, Length: 1<<8 - 1},
		"text":       {Kind: schema.Text, Length: 1<<16 - 1},
		"mediumtext": {Kind: schema.Text, Length: 1<<24 - 1},
		"longtext":   {Kind: schema.Text, Length: 1<<32 - 1},
		"binary":     {Kind: schema.Binary, Padded: true},
		"varbinary":  {Kind: schema.Binary},
		"tinyblob":   {Kind: schema.Binary, Length: 1<<8 - 1},
		"blob":       {Kind: schema.Binary, Length: 1<<16 - 1},
		"mediumblob": {Kind: schema.Binary, Length: 1<<24 - 1},
		"longblob":   {Kind: schema.Binary, Length: 1<<32 - 1},
		"uuid":       {Kind: schema.UUID, Bytes: 16},
		"date":       {Kind: schema.Time},
		"time":       {Kind: schema.Time},
		"datetime":   {Kind: schema.Time},
		"timestamp":  {Kind: schema.Time},
		"json":       {Kind: schema.JSON},
		"enum":       {Kind: schema.Enum},
	},
	column:  mysqlColumn,
	details: mysqlOwnDetails,
	sizes:   mysqlSizes,
	// By default MySQL answers with sizes and counters that are up to a day old.
	freshSizes: []engine.Setting{engine.MySQLSetting("information_schema_stats_expiry", "0")},
}

// mysqlUnescape undoes the escaping that MySQL's catalog adds to an expression.
var mysqlUnescape = strings.NewReplacer(`\\`, `\`, `\'`, `'`).Replace

func mysqlColumn(r *reader, t *schema.Table, c *schema.Column, row engine.Row) {
	readExtra(r, t, c, row)
	c.Expression = mysqlUnescape(c.Expression)
	// MySQL shows a default as a bare value, where MariaDB shows it as SQL.
	isExpression := strings.Contains(row.Text("extra"), "DEFAULT_GENERATED")
	isLiteral := c.Type.Kind == schema.Integer || c.Type.Kind == schema.Decimal || c.Type.Kind == schema.Float ||
		c.Type.Kind == schema.Binary && c.Default != "" || strings.HasPrefix(c.Type.SQL, "bit")
	switch {
	case !row.Nullable("default_sql").Valid, c.Type.Kind == schema.Time && strings.HasPrefix(c.Default, "CURRENT_TIMESTAMP"):
	case isExpression:
		c.Default = "(" + mysqlUnescape(c.Default) + ")"
	case !isLiteral:
		c.Default = row.Text("quoted_default")
	}
}

var onUpdateClause = regexp.MustCompile(`(?i)on update ([^ ,]+)`)

// readExtra reads AUTO_INCREMENT and ON UPDATE from the catalog's column "extra".
func readExtra(r *reader, t *schema.Table, c *schema.Column, row engine.Row) {
	extra := row.Text("extra")
	if match := onUpdateClause.FindStringSubmatch(extra); match != nil {
		c.OnUpdate = match[1]
	}
	if strings.Contains(extra, "auto_increment") {
		counter := r.counter(schema.AutoIncrement, t.Name)
		if _, greatest, bounded := c.Type.Range(); bounded {
			counter.Max = greatest
		}
		feed(counter, t, c)
	}
}

const (
	mysqlRules = `
		SELECT constraint_schema AS table_schema, table_name AS table_name, constraint_name AS key_name,
			update_rule AS on_update, delete_rule AS on_delete
		FROM information_schema.referential_constraints WHERE {constraint_schema, table_name}`
	mysqlPartitions = `
		SELECT table_schema AS table_schema, table_name AS table_name, CONCAT_WS(',', partition_expression, subpartition_expression) AS expression
		FROM information_schema.partitions WHERE partition_name IS NOT NULL AND {table_schema, table_name}`
	mysqlTriggers = `
		SELECT event_object_schema AS table_schema, event_object_table AS table_name, 'trigger' AS kind,
			trigger_schema AS dependant_schema, trigger_name AS dependant_name
		FROM information_schema.triggers WHERE {event_object_schema, event_object_table}`
	mysqlViews = `
		SELECT table_schema AS view_schema, table_name AS view_name, view_definition AS definition
		FROM information_schema.views WHERE {table_schema, *}`
)

// qualifiedName matches `database`.`table`, which is how a stored view names each table.
var qualifiedName = regexp.MustCompile("`((?:[^`]|``)+)`(?:\\.`((?:[^`]|``)+)`)?")

func unquoteMySQL(match []string) schema.Name {
	return schema.Name{Schema: strings.ReplaceAll(match[1], "``", "`"), Name: strings.ReplaceAll(match[2], "``", "`")}
}

// mysqlChecks is MySQL's alone, which joins its catalog's tables by their indexes.
const mysqlChecks = `
	SELECT table_schema AS table_schema, table_name AS table_name, check_clause AS clause
	FROM information_schema.table_constraints JOIN information_schema.check_constraints USING (constraint_schema, constraint_name)
	WHERE constraint_type = 'CHECK' AND {table_schema, table_name}`

// mysqlOwnDetails also reads the checks, which came with MySQL 8.0.16.
func mysqlOwnDetails(ctx context.Context, r *reader) error {
	const unknownTable = "1109"
	rows, err := r.query(ctx, mysqlChecks)
	if err != nil && engine.Code(err) != unknownTable {
		return err
	}
	r.eachTable(rows, func(t *schema.Table, row engine.Row) { t.Checks = append(t.Checks, mysqlUnescape(row.Text("clause"))) })
	return mysqlDetails(ctx, r)
}

func mysqlDetails(ctx context.Context, r *reader) error {
	rows, err := r.queryAll(ctx, mysqlRules, mysqlPartitions, mysqlTriggers, mysqlViews, "SHOW GRANTS")
	if err != nil {
		return err
	}
	rules, partitions, triggers, views, grants := rows[0], rows[1], rows[2], rows[3], rows[4]

	r.eachTable(rules, func(t *schema.Table, row engine.Row) {
		for _, key := range t.ForeignKeys {
			if key.Name == row.Text("key_name") {
				key.OnUpdate, key.OnDelete = row.Text("on_update"), row.Text("on_delete")
			}
		}
	})
	r.eachTable(partitions, func(t *schema.Table, row engine.Row) {
		if t.Partitions++; t.Partitions == 1 {
			for _, match := range qualifiedName.FindAllStringSubmatch(row.Text("expression"), -1) {
				t.PartitionKey = append(t.PartitionKey, unquoteMySQL(match).Schema) // the first part of the name
			}
		}
	})
	r.addDependants(triggers)
	for _, view := range views {
		for _, match := range qualifiedName.FindAllStringSubmatch(view.Text("definition"), -1) {
			if t := r.table(unquoteMySQL(match)); t != nil {
				addDependant(t, schema.View, view.Name("view"))
			}
		}
	}
	for _, t := range r.db.Tables {
		for _, index := range t.Indexes {
			index.Clustered = index.Primary && t.Storage == "InnoDB"
			for i, part := range index.Parts {
				index.Parts[i].Expression = mysqlUnescape(part.Expression)
			}
		}
	}
	reportHidden(r, grants)
	return nil
}

const (
	mysqlTableSizes = `
		SELECT table_schema AS table_schema, table_name AS table_name, table_rows AS row_count, data_length AS bytes,
			index_length AS index_bytes, auto_increment AS next_value, @@auto_increment_increment AS step
		FROM information_schema.tables WHERE table_type NOT LIKE '%VIEW' AND {table_schema, table_name}`
	// InnoDB lists each partition as a table of its own, named table#p#partition.
	mysqlIndexSizes = `
		SELECT database_name AS table_schema, SUBSTRING_INDEX(SUBSTRING_INDEX(table_name, '#p#', 1), '#P#', 1) AS table_name,
			index_name AS index_name, stat_value * @@innodb_page_size AS bytes
		FROM mysql.innodb_index_stats WHERE stat_name = 'size' AND {database_name, *}`
)

func mysqlSizes(ctx context.Context, r *reader) error {
	rows, err := r.query(ctx, mysqlTableSizes)
	if err != nil {
		return err
	}
	r.eachTable(rows, func(t *schema.Table, row engine.Row) {
		t.Rows, t.Bytes, t.IndexBytes = row.Estimate("row_count"), row.Estimate("bytes"), row.Estimate("index_bytes")
		if c := r.counters[t.Name]; c != nil {
			c.Next, c.Step = row.Big("next_value"), row.Number("step")
			switch {
			case c.Next != nil:
			case t.Rows == schema.Estimated(0): // MySQL shows NULL until the first number is given
				c.Next = big.NewInt(1)
			default:
				r.gap(schema.Positions, t.Name, "the server does not show the table's AUTO_INCREMENT")
			}
		}
	})

	rows, err = r.query(ctx, mysqlIndexSizes)
	if engine.Denied(err) {
		r.gap(schema.IndexSizes, schema.Name{}, "the user may not read the size of each index; GRANT SELECT ON mysql.innodb_index_stats to it")
	} else if err != nil {
		return err
	}
	r.eachTable(rows, func(t *schema.Table, row engine.Row) {
		if index := indexNamed(t, row.Text("index_name")); index != nil {
			index.Bytes = schema.Estimated(index.Bytes.Value + row.Number("bytes"))
		}
	})
	for _, t := range r.db.Tables {
		if key := t.PrimaryKey(); key != nil && key.Clustered {
			key.Bytes = t.Bytes
		}
	}
	return nil
}

// reportHidden records the gaps that the lines of SHOW GRANTS imply. MySQL's
// catalog silently leaves out whatever the user has no privilege on.
func reportHidden(r *reader, rows []engine.Row) {
	grants := make(engine.Grants, len(rows))
	for i, row := range rows {
		grants[i] = row.Texts()[0]
	}
	for _, database := range r.db.Schemas {
		object, all := schema.Name{Schema: database}, r.engine.Quote(database)+".*"
		if !grants.Has(database, "", "SELECT") && len(r.scope.Tables) == 0 {
			r.gap(schema.Structure, object, "the user sees only the tables and columns that it has a privilege on; GRANT SELECT ON "+all+" to it")
		}
		if !grants.Has(database, "", "TRIGGER") || !grants.Has(database, "", "SHOW VIEW") {
			r.gap(schema.Dependants, object, "the user may not see triggers or the text of views; GRANT TRIGGER, SHOW VIEW ON "+all+" to it")
		}
	}
}
