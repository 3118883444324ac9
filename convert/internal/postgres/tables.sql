-- The tables of the family, each with its whole tree of partitions and heirs.
WITH RECURSIVE {tree}
SELECT c.oid::bigint AS id, format('%s/%s/0', c.tableoid, c.oid) AS key, nspname AS schema, relname AS name, c.oid::regclass::text AS sql,
	relkind = 'p' AS partitioned, relpersistence = 'u' AS unlogged, COALESCE(pg_partition_root(c.oid)::oid, c.oid)::bigint AS root,
	ARRAY(SELECT inhparent::bigint FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno) AS parents,
	pg_get_expr(relpartbound, c.oid) AS bound,
	concat(' PARTITION BY ' || pg_get_partkeydef(c.oid), {storage}) AS options,
	ARRAY(SELECT format('ALTER TABLE ONLY %s %s ROW LEVEL SECURITY', c.oid::regclass, word)
		FROM (VALUES ('ENABLE', relrowsecurity), ('FORCE', relforcerowsecurity)) AS settings (word, wanted) WHERE wanted) AS security,
	CASE relreplident WHEN 'd' THEN 'DEFAULT' WHEN 'f' THEN 'FULL' ELSE COALESCE(
		(SELECT format('USING INDEX %I', i.relname) FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid AND indisreplident), 'NOTHING') END AS "replicaIdentity",
	-- The primary key, or another index that finds each row by plain columns.
	(SELECT ARRAY(SELECT json_build_object('name', attname, 'equals', format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname))
			FROM generate_series(0, indnkeyatts - 1) AS part JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[part]
			JOIN pg_opclass oc ON oc.oid = indclass[part]
			JOIN pg_amop ON amopfamily = opcfamily AND amoplefttype = opcintype AND amoprighttype = opcintype AND amopstrategy = 3
			JOIN pg_operator op ON op.oid = amopopr ORDER BY part)
		FROM pg_index WHERE indrelid = c.oid AND indisunique AND indimmediate AND indisvalid AND NOT indisexclusion AND indpred IS NULL AND indexprs IS NULL
			AND NOT EXISTS (SELECT FROM generate_series(0, indnkeyatts - 1) AS part JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[part]
				JOIN pg_opclass oc ON oc.oid = indclass[part] WHERE NOT attnotnull OR NOT opcdefault OR indcollation[part] <> attcollation)
			AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated)
		ORDER BY indisprimary DESC, indexrelid LIMIT 1) AS "rowKey",
	pg_table_size(c.oid) AS bytes, pg_indexes_size(c.oid) AS "indexBytes",
	has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE') AS "mayRead",
	has_table_privilege(c.oid, 'INSERT') AND has_table_privilege(c.oid, 'DELETE') AND has_table_privilege(c.oid, 'TRIGGER') AS "mayWrite",
	CASE WHEN relkind = 'f' THEN 'is a foreign table' WHEN relpersistence = 't' THEN 'is a temporary table'
		WHEN reloftype <> 0 THEN 'takes its columns from the type ' || reloftype::regtype
		WHEN starts_with(nspname, '_timescaledb') OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgisinternal AND tgconstraint = 0 AND tgparentid = 0)
			THEN 'is managed by an extension, which would lose track of it' END AS unfit,
	EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = c.oid) AS subscribed,
	c.oid IN (SELECT to_regclass(format('%I.%I', schemaname, tablename)) FROM pg_publication_tables WHERE NOT starts_with(schemaname, '_kw_')) AS published
FROM tree JOIN pg_class c ON c.oid = rel JOIN pg_namespace n ON n.oid = relnamespace ORDER BY nspname, relname
