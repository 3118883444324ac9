package catalog

import (
	"context"
	"math/big"
	"slices"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// The queries read pg_catalog, which every role may read in full, unlike
// information_schema. They name a partition by the root of its tree.
var postgresDialect = dialect{
	schemas: `
		SELECT nspname AS schema_name, nspname !~ '^(pg_|` + schema.ScaffoldingPrefix + `)' AND nspname <> 'information_schema' AS is_default,
			array_position(array_remove(current_schemas(true), 'pg_catalog'), nspname) AS path_position
		FROM pg_namespace`,

	tables: `
		SELECT nspname AS table_schema, relname AS table_name, relkind NOT IN ('r', 'p') AS is_view,
			relispartition AS is_partition, relrowsecurity AND row_security_active(c.oid) AS row_security, leaves.partitions
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		LEFT JOIN (
			SELECT pg_partition_root(oid) AS root, count(*) AS partitions FROM pg_class
			WHERE relispartition AND relkind IN ('r', 'f') GROUP BY 1
		) leaves ON leaves.root = c.oid
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND {nspname, relname}`,

	// A domain can rest on another, so "domains" follows each down to its base type.
	// Given a table, pg_get_expr waits for its lock; only a generated column needs one.
	columns: `
		WITH RECURSIVE domains AS (
			SELECT oid, typbasetype AS base, typtypmod AS modifier, typnotnull AS not_null,
				oid IN (SELECT contypid FROM pg_constraint) AS checked
			FROM pg_type WHERE typtype = 'd'
			UNION ALL
			SELECT d.oid, typbasetype, typtypmod, not_null OR typnotnull, checked OR t.oid IN (SELECT contypid FROM pg_constraint)
			FROM domains d JOIN pg_type t ON t.oid = d.base AND typtype = 'd'
		), bases AS (
			SELECT d.* FROM domains d JOIN pg_type t ON t.oid = d.base AND typtype <> 'd'
		)
		SELECT n.nspname AS table_schema, c.relname AS table_name, attname AS column_name,
			format_type(t.oid, COALESCE(b.modifier, atttypmod)) AS type_sql, t.typcategory::text AS category, t.typname AS base_name,
			dn.nspname AS domain_schema, d.typname AS domain_name,
			b.not_null OR b.checked OR d.typdefault IS NOT NULL AS domain_rules,
			NULLIF(collname, 'default') AS collation_name,
			t.typname = 'citext' OR NOT collisdeterministic AS ignores_case,
			NOT attnotnull AND b.not_null IS NOT TRUE AS is_nullable,
			CASE WHEN attgenerated = '' THEN COALESCE(pg_get_expr(adbin, 0), pg_get_expr(d.typdefaultbin, 0)) END AS default_sql,
			CASE WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END AS expression,
			attgenerated <> '' AS is_generated, attgenerated = 'v' AS is_virtual, attidentity::text AS identity, description AS comment,
			NOT (has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, attnum, 'SELECT')) AS is_unreadable,
			sn.nspname AS sequence_schema, s.relname AS sequence_name
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		LEFT JOIN bases b ON b.oid = atttypid
		JOIN pg_type t ON t.oid = COALESCE(b.base, atttypid)
		LEFT JOIN pg_type d ON d.oid = b.oid
		LEFT JOIN pg_namespace dn ON dn.oid = d.typnamespace
		LEFT JOIN pg_collation co ON co.oid = attcollation
		LEFT JOIN pg_attrdef ad ON adrelid = c.oid AND adnum = attnum
		LEFT JOIN pg_description ON objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = attnum
		LEFT JOIN pg_class s ON s.relkind = 'S' AND s.oid = ` + postgresSequenceOfColumn + `
		LEFT JOIN pg_namespace sn ON sn.oid = s.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND {n.nspname, c.relname}
		ORDER BY c.oid, attnum`,

	indexes: `
		SELECT nspname AS table_schema, c.relname AS table_name, i.relname AS index_name,
			indisprimary AS is_primary, indisunique AS is_unique, amname AS method, NOT indisvalid AS is_invalid, indisexclusion OR NOT indimmediate AS is_special,
			indexrelid IN (SELECT conindid FROM pg_constraint WHERE contype = 'u') AS is_constraint,
			pg_get_expr(indpred, indrelid) AS predicate, attname AS column_name,
			CASE WHEN indkey[part] = 0 THEN pg_get_indexdef(indexrelid, part + 1, false) END AS expression,
			indoption[part] & 1 = 1 AS is_descending, part >= indnkeyatts AS is_included,
			indclass[part] IN (SELECT oid FROM pg_opclass WHERE NOT opcdefault) OR indcollation[part] <> attcollation AS is_tailored
		FROM pg_index JOIN pg_class c ON c.oid = indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
		JOIN pg_class i ON i.oid = indexrelid JOIN pg_am am ON am.oid = i.relam
		CROSS JOIN generate_series(0, indnatts - 1) AS part
		LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[part]
		WHERE {nspname, c.relname}
		ORDER BY indexrelid, part`,

	// Where each partition declares the same foreign key, DISTINCT ON keeps one.
	foreignKeys: `
		WITH keys AS (
			SELECT DISTINCT ON (child, columns, parent, parent_columns, own_name) * FROM (
				SELECT oid, conname, confupdtype, confdeltype,
					concat_ws(' ', CASE WHEN confmatchtype = 'f' THEN 'MATCH FULL' END, CASE WHEN condeferrable THEN 'DEFERRABLE' END,
						CASE WHEN condeferred THEN 'INITIALLY DEFERRED' END, CASE WHEN NOT convalidated THEN 'NOT VALID' END) AS options,
					COALESCE(pg_partition_root(conrelid), conrelid) AS child, COALESCE(pg_partition_root(confrelid), confrelid) AS parent,
					CASE WHEN COALESCE(pg_partition_root(conrelid), conrelid) = conrelid THEN conname END AS own_name,
					ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey)
						ORDER BY array_position(conkey, attnum)) AS columns,
					ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey)
						ORDER BY array_position(confkey, attnum)) AS parent_columns
				FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
			) declared ORDER BY child, columns, parent, parent_columns, own_name, conname
		), actions (code, action) AS (
			VALUES ('a', 'NO ACTION'), ('r', 'RESTRICT'), ('c', 'CASCADE'), ('n', 'SET NULL'), ('d', 'SET DEFAULT')
		)
		SELECT cn.nspname AS table_schema, c.relname AS table_name, keys.oid::text AS key_id, conname AS key_name, options,
			pn.nspname AS parent_schema, p.relname AS parent_name, columns[pair] AS column_name, parent_columns[pair] AS parent_column,
			(SELECT action FROM actions WHERE code = confupdtype::text) AS on_update,
			(SELECT action FROM actions WHERE code = confdeltype::text) AS on_delete
		FROM keys JOIN pg_class c ON c.oid = child JOIN pg_namespace cn ON cn.oid = c.relnamespace
		JOIN pg_class p ON p.oid = parent JOIN pg_namespace pn ON pn.oid = p.relnamespace
		CROSS JOIN generate_series(1, cardinality(columns)) AS pair
		WHERE {cn.nspname, c.relname} OR {pn.nspname, p.relname}
		ORDER BY keys.oid, pair`,

	types: map[string]schema.Type{
		"smallint":          {Kind: schema.Integer, Bytes: 2},
		"integer":           {Kind: schema.Integer, Bytes: 4},
		"bigint":            {Kind: schema.Integer, Bytes: 8},
		"numeric":           {Kind: schema.Decimal},
		"real":              {Kind: schema.Float, Bytes: 4},
		"double precision":  {Kind: schema.Float, Bytes: 8},
		"boolean":           {Kind: schema.Boolean},
		"text":              {Kind: schema.Text},
		"character varying": {Kind: schema.Text},
		"character":         {Kind: schema.Text, Padded: true},
		"bpchar":            {Kind: schema.Text},
		"bytea":             {Kind: schema.Binary},
		"uuid":              {Kind: schema.UUID, Bytes: 16},
		"json":              {Kind: schema.JSON},
		"jsonb":             {Kind: schema.JSON},
	},
	column:  postgresColumn,
	details: postgresDetails,
	sizes:   postgresSizes,
}

// postgresSequenceOfColumn finds an identity column's sequence, or the sequence
// of a default that is a bare nextval. Schemas from before version 8.1 name the
// sequence in a string, so pg_depend does not record it.
const postgresSequenceOfColumn = `CASE
	WHEN attidentity <> '' THEN (
		SELECT min(objid) FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass
			AND refobjid = c.oid AND refobjsubid = attnum AND deptype = 'i')
	WHEN attgenerated <> '' THEN NULL
	WHEN COALESCE(pg_get_expr(adbin, 0), pg_get_expr(d.typdefaultbin, 0)) ~ '^[(]?nextval[(]''.*''::regclass[)]([)]::[a-z ]+)?$' THEN (
		SELECT min(refobjid) FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND deptype = 'n'
			AND classid = CASE WHEN ad.oid IS NULL THEN 'pg_type'::regclass ELSE 'pg_attrdef'::regclass END
			AND objid = COALESCE(ad.oid, d.oid))
	WHEN pg_get_expr(adbin, 0) LIKE 'nextval((''%''::text)::regclass)' THEN (
		SELECT min(oid) FROM pg_class WHERE relkind = 'S' AND split_part(pg_get_expr(adbin, 0), '''', 2)
			IN (oid::regclass::text, relnamespace::regnamespace::text || '.' || quote_ident(relname)))
	END`

func postgresColumn(r *reader, t *schema.Table, c *schema.Column, row engine.Row) {
	switch {
	case row.Text("category") == "A":
		c.Type = schema.Type{SQL: c.Type.SQL, Domain: c.Type.Domain, Kind: schema.Array}
	case row.Text("category") == "E":
		c.Type.Kind = schema.Enum
	case row.Text("category") == "D":
		c.Type.Kind = schema.Time
	case row.Text("base_name") == "citext":
		c.Type.Kind = schema.Text
	}
	if sequence := row.Name("sequence"); sequence.Name != "" {
		kind := schema.Sequence
		if row.Text("identity") != "" {
			kind = schema.Identity
		}
		counter := r.counter(kind, sequence)
		counter.Always = counter.Always || row.Text("identity") == "a"
		feed(counter, t, c)
	}
}

const postgresDependants = `
	WITH users (catalog, id, kind, namespace, name, own_table) AS (
		SELECT r.tableoid, r.oid, CASE WHEN rulename <> '_RETURN' THEN 'rule' WHEN relkind = 'm' THEN 'materialized view' ELSE 'view' END,
			relnamespace, CASE rulename WHEN '_RETURN' THEN relname ELSE rulename END, CASE rulename WHEN '_RETURN' THEN ev_class END
		FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class
		UNION ALL SELECT tableoid, oid, 'trigger', NULL, tgname, NULL FROM pg_trigger WHERE NOT tgisinternal
		UNION ALL SELECT tableoid, oid, 'policy', NULL, polname, NULL FROM pg_policy
		UNION ALL SELECT tableoid, oid, 'function', pronamespace, proname, NULL FROM pg_proc
		UNION ALL SELECT r.tableoid, r.oid, 'publication', NULL, pubname, NULL FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid
	)
	SELECT DISTINCT n.nspname AS table_schema, relname AS table_name, kind,
		COALESCE(un.nspname, n.nspname) AS dependant_schema, name AS dependant_name, attname AS column_name
	FROM users JOIN pg_depend ON classid = catalog AND objid = id AND refclassid = 'pg_class'::regclass AND refobjid IS DISTINCT FROM own_table
	JOIN pg_class c ON c.oid = COALESCE(pg_partition_root(refobjid), refobjid) JOIN pg_namespace n ON n.oid = relnamespace
	LEFT JOIN pg_namespace un ON un.oid = namespace
	LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
	WHERE {n.nspname, relname} ORDER BY column_name`

// A column of a partition key is recorded as a part of its own table.
const postgresPartitionKeys = `
	SELECT DISTINCT nspname AS table_schema, relname AS table_name, attname AS column_name
	FROM pg_partitioned_table JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = partrelid AND refobjid = partrelid AND deptype = 'i'
	JOIN pg_attribute ON attrelid = partrelid AND attnum = objsubid
	JOIN pg_class c ON c.oid = pg_partition_root(partrelid) JOIN pg_namespace n ON n.oid = relnamespace
	WHERE {nspname, relname} ORDER BY column_name`

// Given a table, pg_get_expr waits for its lock. So the checks of a table that is locked exclusively are left out.
const postgresChecks = `
	SELECT nspname AS table_schema, relname AS table_name, pg_get_expr(conbin, conrelid) AS clause
	FROM pg_constraint JOIN pg_class c ON c.oid = COALESCE(pg_partition_root(conrelid), conrelid) JOIN pg_namespace n ON n.oid = relnamespace
	WHERE contype = 'c' AND conislocal AND {nspname, relname}
		AND conrelid NOT IN (SELECT relation FROM pg_locks WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock')
	ORDER BY conname`

const postgresPinned = `
	SELECT nspname AS table_schema, relname AS table_name, 'takes its columns from the type ' || reloftype::regtype AS pinned
	FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE reloftype <> 0 AND {nspname, relname}
	UNION ALL SELECT nspname, c.relname, format('has whole rows stored in %s.%I', attrelid::regclass, attname)
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_type t ON t.oid = c.reltype
	JOIN pg_depend ON refclassid = t.tableoid AND refobjid IN (t.oid, typarray) AND classid = c.tableoid
	JOIN pg_class holder ON holder.oid = objid AND holder.relkind IN ('r', 'p', 'm')
	JOIN pg_attribute ON attrelid = objid AND attnum = objsubid WHERE {nspname, c.relname}`

const postgresParents = `
	SELECT n.nspname AS table_schema, c.relname AS table_name, pn.nspname AS parent_schema, p.relname AS parent_name
	FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid JOIN pg_namespace n ON n.oid = c.relnamespace
	JOIN pg_class p ON p.oid = inhparent JOIN pg_namespace pn ON pn.oid = p.relnamespace
	WHERE NOT c.relispartition AND {n.nspname, c.relname} ORDER BY inhseqno`

// postgresSequences lists every sequence, because a column may draw on one in any schema.
const postgresSequences = `
	SELECT sn.nspname AS sequence_schema, s.relname AS sequence_name,
		seqstart AS start_value, seqmin AS min_value, seqmax AS max_value, seqincrement AS step, seqcycle AS cycles,
		n.nspname AS table_schema, c.relname AS table_name, attname AS column_name,
		has_schema_privilege(sn.oid, 'USAGE') AND has_sequence_privilege(seqrelid, 'SELECT') AS may_select,
		has_sequence_privilege(seqrelid, 'USAGE') AS may_use, seqrelid::text AS id,
		s.relpersistence = 'u' AND pg_is_in_recovery() AS is_absent
	FROM pg_sequence JOIN pg_class s ON s.oid = seqrelid JOIN pg_namespace sn ON sn.oid = s.relnamespace
	LEFT JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = seqrelid AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
	LEFT JOIN pg_class c ON c.oid = refobjid LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
	LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid`

func postgresDetails(ctx context.Context, r *reader) error {
	rows, err := r.queryAll(ctx, postgresDependants, postgresPartitionKeys, postgresParents, postgresSequences, postgresChecks, postgresPinned)
	if err != nil {
		return err
	}
	dependants, partitionKeys, parents, sequences, checks, pinned := rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]

	r.addChecks(checks)
	r.eachTable(pinned, func(t *schema.Table, row engine.Row) { t.Pinned = row.Text("pinned") })
	r.addDependants(dependants)
	r.eachTable(partitionKeys, func(t *schema.Table, row engine.Row) {
		t.PartitionKey = append(t.PartitionKey, row.Text("column_name"))
	})
	r.eachTable(parents, func(t *schema.Table, row engine.Row) { t.Inherits = append(t.Inherits, row.Name("parent")) })

	var positions []lookup
	for _, row := range sequences {
		name := row.Name("sequence")
		inScope := len(r.scope.Tables) == 0 && slices.Contains(r.db.Schemas, name.Schema)
		if !inScope && r.counters[name] == nil && r.table(row.Name("table")) == nil {
			continue
		}
		c := r.counter(schema.Sequence, name)
		c.Owner = schema.ColumnName{Table: row.Name("table"), Column: row.Text("column_name")}
		describeSequence(c, row)
		if r.scope.Sizes {
			positions = append(positions, postgresPosition(r, c, row)...)
		}
	}
	return r.lookUp(ctx, positions)
}

// postgresPosition returns the lookup of a sequence's next number, or records why there is none.
func postgresPosition(r *reader, c *schema.Counter, sequence engine.Row) []lookup {
	unknown := func(reason string) { r.gap(schema.Positions, c.Name, reason) }
	needsSelect := "the role may not read the sequence; GRANT SELECT ON SEQUENCE " + r.engine.QuoteName(c.Name) + " to it"
	l := lookup{failed: unknown, use: func(row engine.Row) {
		switch c.Next = row.Big("last_value"); {
		case c.Next == nil:
			unknown(needsSelect)
		case row.Flag("is_called"):
			c.Next.Add(c.Next, big.NewInt(c.Step))
		}
	}}
	switch {
	case sequence.Flag("is_absent"):
		unknown("an unlogged sequence cannot be read on a replica")
		return nil
	case sequence.Flag("may_select"):
		l.query = "last_value, is_called FROM " + r.engine.QuoteName(c.Name)
	case sequence.Flag("may_use"): // the function yields NULL until the sequence is used, and again after a RESTART
		l.query = "pg_sequence_last_value(" + sequence.Text("id") + ") AS last_value, true AS is_called"
	default:
		unknown(needsSelect)
		return nil
	}
	return []lookup{l}
}

// postgresSizesQuery has a row for each table and index, summed over its partitions.
//
// The size functions would wait for a table that is locked exclusively, so such
// a table gets the size that its last ANALYZE saw. Rows are estimated as the
// planner does it: the rows to a page at that time, times the pages now.
const postgresSizesQuery = `
	WITH locked AS (
		SELECT relation FROM pg_locks WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock'
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
	), parts AS MATERIALIZED (
		SELECT nspname, t.relname, i.relname AS index_name, p.oid, p.reltuples, p.relpages::bigint * current_setting('block_size')::bigint AS seen_bytes,
			p.oid IN (SELECT relation FROM locked) OR COALESCE(indrelid IN (SELECT relation FROM locked), false) AS is_locked
		FROM pg_class p LEFT JOIN pg_index ON indexrelid = p.oid
		LEFT JOIN pg_class i ON i.oid = COALESCE(pg_partition_root(indexrelid), indexrelid)
		JOIN pg_class t ON t.oid = COALESCE(pg_partition_root(COALESCE(indrelid, p.oid)), indrelid, p.oid)
		JOIN pg_namespace n ON n.oid = t.relnamespace
		WHERE p.relkind IN ('r', 'p', 'm', 'i', 'I') AND {nspname, t.relname}
	), measured AS MATERIALIZED (
		SELECT *, CASE WHEN is_locked THEN NULLIF(seen_bytes, 0) ELSE pg_table_size(oid) END AS bytes,
			CASE WHEN is_locked THEN NULLIF(seen_bytes, 0) WHEN index_name IS NULL THEN pg_relation_size(oid) END AS row_bytes
		FROM parts
	), estimated AS (
		SELECT *, CASE WHEN row_bytes = 0 THEN 0 WHEN reltuples >= 0 AND seen_bytes > 0 THEN reltuples::float8 * row_bytes / seen_bytes END AS row_count
		FROM measured
	)
	SELECT nspname AS table_schema, relname AS table_name, index_name,
		CASE WHEN count(bytes) = count(*) THEN sum(bytes)::bigint END AS bytes,
		CASE WHEN count(row_count) = count(*) THEN sum(row_count)::bigint END AS row_count
	FROM estimated GROUP BY 1, 2, 3`

func postgresSizes(ctx context.Context, r *reader) error {
	rows, err := r.query(ctx, postgresSizesQuery)
	if err != nil {
		return err
	}
	r.eachTable(rows, func(t *schema.Table, row engine.Row) {
		if row.Text("index_name") == "" {
			t.Rows, t.Bytes, t.IndexBytes = row.Estimate("row_count"), row.Estimate("bytes"), schema.Estimated(0)
		}
	})
	r.eachTable(rows, func(t *schema.Table, row engine.Row) {
		if name := row.Text("index_name"); name != "" {
			addIndexSize(t, name, row.Estimate("bytes"))
		}
	})
	return nil
}
