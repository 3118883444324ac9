-- The seeds, and all that dropping them would drop or would be blocked by. For a script
-- the seeds are the columns to convert, and otherwise whole tables. A view stands for
-- its rule. The search stops at a leaf, which is never dropped. Each branch of "known"
-- handles one kind. An object that no branch handles has no kind, and is an obstacle.
WITH RECURSIVE {tree}, seeds (rel, attnum) AS (
	SELECT rel, attnum::int FROM changed WHERE NOT $2
	UNION ALL SELECT rel, 0 FROM tree WHERE $2
	UNION ALL SELECT rel, attnum FROM tree JOIN pg_attribute ON attrelid = rel AND attnum > 0 AND NOT attisdropped WHERE $2
), walk (class, id, sub, depth, leaf) AS (
	SELECT 'pg_class'::regclass::oid, rel, attnum, 0, $2 AND attnum > 0 FROM seeds
	UNION
	SELECT next.class, next.id, d.objsubid, depth + 1, d.objsubid > 0 OR COALESCE(relkind IN ('r', 'p', 'f') OR relkind = 'S' AND deptype = 'a', false)
	FROM walk w JOIN pg_depend d ON refclassid = w.class AND refobjid = w.id AND w.sub IN (0, refobjsubid)
	LEFT JOIN pg_rewrite r ON classid = r.tableoid AND r.oid = objid AND rulename = '_RETURN'
	CROSS JOIN LATERAL (SELECT CASE WHEN r.oid IS NULL THEN classid ELSE 'pg_class'::regclass::oid END AS class, COALESCE(ev_class, objid) AS id) next
	LEFT JOIN pg_class c ON c.tableoid = next.class AND c.oid = next.id
	WHERE NOT leaf AND depth < 100 AND (next.class, next.id, d.objsubid) <> (w.class, w.id, w.sub) AND relkind IS DISTINCT FROM 't'
		AND NOT (deptype = 'i' AND classid = 'pg_trigger'::regclass)
), found AS MATERIALIZED (
	SELECT class, id, sub, depth, identity FROM (SELECT class, id, sub, max(depth) AS depth FROM walk GROUP BY 1, 2, 3) AS reached, pg_identify_object(class, id, sub)
), known (class, id, sub, kind, rel, other, name, noun, remove, restore, after, detail) AS (
	SELECT class, id, sub, 'table', id, 0::oid, relname, 'TABLE', NULL, '{}'::text[], {grants r identity}, NULL::json
	FROM found JOIN pg_class c ON c.tableoid = class AND c.oid = id WHERE sub = 0 AND (id, sub) IN (TABLE seeds)

	UNION ALL SELECT class, id, sub, CASE WHEN (id, sub) IN (TABLE seeds) THEN 'column' WHEN relkind IN ('v', 'm') THEN 'part' END, attrelid, 0, attname,
		CASE WHEN relkind NOT IN ('v', 'm') THEN 'COLUMN' END, NULL, NULL,
		CASE WHEN relkind NOT IN ('v', 'm') THEN ARRAY(
			SELECT format('ALTER TABLE ONLY %s ALTER %I SET STATISTICS %s', attrelid::regclass, attname, attstattarget) WHERE attstattarget >= 0
			UNION ALL SELECT format('ALTER TABLE ONLY %s ALTER %I SET (%s)', attrelid::regclass, attname, array_to_string(attoptions, ', ')) WHERE attoptions IS NOT NULL
		) || {column grants attrelid::regclass::text} END,
		json_build_object('number', attnum, 'type', format_type(atttypid, atttypmod), 'notNull', attnotnull, 'inherited', attinhcount > 0, 'local', attislocal,
			'collation', CASE WHEN attcollation <> typcollation THEN attcollation::regcollation END, 'default', pg_get_expr(adbin, adrelid),
			'generated', CASE attgenerated WHEN 's' THEN 'STORED' WHEN 'v' THEN 'VIRTUAL' END,
			'settings', ARRAY(SELECT 'STORAGE ' || CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END WHERE attstorage <> typstorage
				UNION ALL SELECT 'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' ELSE 'lz4' END WHERE attcompression <> ''))
	FROM found JOIN pg_attribute a ON a.attrelid = id AND a.attnum = sub AND class = 'pg_class'::regclass
	JOIN pg_class c ON c.oid = id JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum

	-- A default is set with its column, unless it names something that is replaced.
	UNION ALL SELECT class, id, sub, CASE WHEN attgenerated = '' AND late THEN 'default' WHEN (adrelid, adnum) IN (TABLE seeds) THEN 'part' END, adrelid, 0, attname, NULL,
		format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT', adrelid::regclass, attname),
		ARRAY[format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT %s', adrelid::regclass, attname, pg_get_expr(adbin, adrelid))], NULL, NULL
	FROM found JOIN pg_attrdef d ON d.tableoid = class AND d.oid = id JOIN pg_class c ON c.oid = adrelid JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum,
		LATERAL (SELECT relkind = 'v' OR EXISTS (SELECT FROM pg_depend JOIN walk w ON (w.class, w.id) = (refclassid, refobjid) AND NOT leaf
			WHERE classid = d.tableoid AND objid = d.oid AND deptype = 'n' AND refobjsubid = 0) AS late) AS timing

	-- A foreign key of a partitioned table is repeated on each partition, as an inherited key. One to a partitioned table has parts.
	UNION ALL SELECT class, id, sub, kind, k.conrelid, k.confrelid, k.conname, CASE WHEN kind <> 'part' OR k.contype <> 'f' THEN 'CONSTRAINT' END,
		format('ALTER TABLE %s DROP CONSTRAINT %I', k.conrelid::regclass, k.conname),
		ARRAY[format('ALTER TABLE %s ADD CONSTRAINT %I %s', k.conrelid::regclass, k.conname, pg_get_constraintdef(id))], NULL,
		json_build_object('valid', k.convalidated, 'local', k.conislocal, 'parent', k.conparentid::bigint, 'comment', obj_description(id, 'pg_constraint'),
			'enforced', to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false',
			'condition', pg_get_expr(k.conbin, k.conrelid),
			-- A check that calls more than the server's own immutable functions, such as now(), may since have changed its answer.
			'certain', strpos(k.conbin::text, '{SQLVALUEFUNCTION') = 0 AND NOT EXISTS (
				SELECT FROM regexp_matches(k.conbin::text, 'funcid ([0-9]+)', 'g') AS called (ids) JOIN pg_proc f ON f.oid = ids[1]::oid WHERE provolatile <> 'i' OR f.oid >= 16384),
			'unusualTriggers', (SELECT string_agg(DISTINCT tgrelid::regclass::text, ' and ') FROM pg_trigger WHERE tgconstraint = id AND tgisinternal AND tgenabled <> 'O'),
			-- This gives a partition's foreign key its own name back, if it had another than its table's.
			'afterAlter', ARRAY(SELECT format('DO %L', format('DECLARE given text := (SELECT conname FROM pg_constraint WHERE conrelid = %1$L::regclass AND conparentid = '
				'(SELECT oid FROM pg_constraint WHERE conrelid = %2$L::regclass AND conname = %3$L)); '
				'BEGIN IF given <> %4$L THEN EXECUTE format(''ALTER TABLE %%s RENAME CONSTRAINT %%I TO %%I'', %1$L, given, %4$L); END IF; END',
				k.conrelid::regclass, parent.conrelid::regclass, parent.conname, k.conname))
				WHERE kind = 'inherited key' AND (parent.conname <> k.conname OR parent.conparentid <> 0)))
	FROM found JOIN pg_constraint k ON k.tableoid = class AND k.oid = id AND k.conrelid <> 0 LEFT JOIN pg_constraint parent ON parent.oid = k.conparentid,
		LATERAL (SELECT CASE WHEN k.contype = 'n' THEN 'not null' WHEN k.contype = 'c' THEN 'check' WHEN k.contype <> 'f' THEN 'part'
			WHEN k.conparentid = 0 THEN 'foreign key' WHEN parent.conrelid <> k.conrelid THEN 'inherited key' ELSE 'part' END AS kind) AS kinds

	UNION ALL SELECT class, id, sub, 'index', indrelid, 0, i.relname, 'INDEX', NULL,
		ARRAY(SELECT format('SET LOCAL default_tablespace = %L', spcname) WHERE spcname IS NOT NULL
			UNION ALL SELECT CASE WHEN k.oid IS NULL OR i.relkind = 'i' AND NOT indisexclusion THEN pg_get_indexdef(id)
				ELSE format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s', indrelid::regclass, conname, pg_get_constraintdef(k.oid)) END
			UNION ALL SELECT 'SET LOCAL default_tablespace = ''''' WHERE spcname IS NOT NULL),
		ARRAY(SELECT format('ALTER TABLE %s CLUSTER ON %I', indrelid::regclass, i.relname) WHERE indisclustered
			UNION ALL SELECT format('ALTER INDEX %s ALTER %s SET STATISTICS %s', identity, attnum, attstattarget) FROM pg_attribute WHERE attrelid = id AND attstattarget >= 0),
		json_build_object('valid', indisvalid OR i.relkind = 'I', 'unique', indisunique, 'deferred', condeferred,
			'alone', i.relkind = 'I' OR indisexclusion,
			'adopt', CASE WHEN k.oid IS NOT NULL AND i.relkind = 'i' AND NOT indisexclusion THEN format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s USING INDEX %I%s%s',
				indrelid::regclass, conname, CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, i.relname,
				CASE WHEN condeferrable THEN ' DEFERRABLE' END, CASE WHEN condeferred THEN ' INITIALLY DEFERRED' END) END,
			'attach', (SELECT format('ALTER INDEX %s ATTACH PARTITION %s', inhparent::regclass, identity) FROM pg_inherits WHERE inhrelid = id),
			'keys', ARRAY(SELECT pg_get_indexdef(id, part, false) FROM generate_series(1, indnkeyatts) part), 'condition', pg_get_expr(indpred, indrelid),
			-- ALTER TYPE gives a partition new indexes, with names of the server's choice and the settings of the parent's. A script
			-- finds each by its parent. All get a passing name first, since one may have been given the name that another had.
			'refind', CASE WHEN i.relispartition THEN format('DO %L', format('BEGIN EXECUTE format(''ALTER INDEX %%s RENAME TO _kw_index_%s'', '
				'(SELECT indexrelid::regclass FROM pg_index WHERE indrelid = %L::regclass AND pg_partition_root(indexrelid) = %L::regclass)); END',
				id, indrelid::regclass, pg_partition_root(id))) END,
			'afterAlter', ARRAY(SELECT format('ALTER INDEX %s._kw_index_%s RENAME TO %I', i.relnamespace::regnamespace, id, i.relname) WHERE i.relispartition
				UNION ALL SELECT format('ALTER INDEX %s SET (%s)', identity, array_to_string(i.reloptions, ', ')) WHERE i.relispartition AND i.relkind = 'i' AND i.reloptions IS NOT NULL
				UNION ALL SELECT format('ALTER INDEX %s SET TABLESPACE %I', identity, spcname) WHERE i.relispartition AND spcname IS NOT NULL
				UNION ALL SELECT format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', indrelid::regclass, i.relname) WHERE indisreplident))
	FROM found JOIN pg_index ON class = 'pg_class'::regclass AND indexrelid = id JOIN pg_class i ON i.oid = id
	LEFT JOIN pg_constraint k ON conrelid = indrelid AND conindid = id AND contype IN ('p', 'u', 'x') LEFT JOIN pg_tablespace space ON space.oid = i.reltablespace

	UNION ALL SELECT class, id, sub, CASE deptype WHEN 'i' THEN 'identity' ELSE 'sequence' END, refobjid, id, attname, CASE deptype WHEN 'i' THEN 'SEQUENCE' END,
		CASE deptype WHEN 'a' THEN format('ALTER SEQUENCE %s OWNED BY NONE', identity) END,
		CASE deptype WHEN 'a' THEN ARRAY[format('ALTER SEQUENCE %s OWNED BY %s.%I', identity, refobjid::regclass, attname)] END,
		CASE deptype WHEN 'i' THEN {grants s 'SEQUENCE ' || identity} END, json_build_object('always', attidentity = 'a')
	FROM found JOIN pg_class c ON c.tableoid = class AND c.oid = id AND relkind = 'S'
	JOIN pg_depend ON classid = class AND objid = id AND refclassid = class AND deptype IN ('a', 'i') JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid

	UNION ALL SELECT class, id, sub, lower(noun), id, 0, relname, noun, format('DROP %s %s', noun, identity),
		ARRAY[format('CREATE %s %s%s AS %s%s', noun, identity, {storage}, rtrim(btrim(pg_get_viewdef(id)), ';'), CASE relkind WHEN 'm' THEN ' WITH NO DATA' END),
			format('ALTER %s %s OWNER TO %s', noun, identity, relowner::regrole)],
		{grants r identity} || ARRAY(
			SELECT unnest({column grants identity}) FROM pg_attribute WHERE attrelid = id
			UNION ALL SELECT format('ALTER TABLE %s ALTER %I SET STATISTICS %s', identity, attname, attstattarget) FROM pg_attribute WHERE attrelid = id AND attnum > 0 AND attstattarget >= 0
			UNION ALL SELECT format('COMMENT ON COLUMN %s.%I IS %L', identity, attname, col_description(id, attnum))
				FROM pg_attribute WHERE attrelid = id AND col_description(id, attnum) IS NOT NULL),
		json_build_object('populated', relkind = 'm' AND relispopulated)
	FROM found JOIN pg_class c ON c.tableoid = class AND c.oid = id AND sub = 0 AND relkind IN ('v', 'm') AND relpersistence = 'p',
		LATERAL (SELECT CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'MATERIALIZED VIEW' END AS noun) AS nouns

	UNION ALL SELECT class, id, sub, 'function', 0, 0, proname, 'ROUTINE', NULL,
		ARRAY[pg_get_functiondef(id), format('ALTER ROUTINE %s OWNER TO %s', identity, proowner::regrole)], {function grants},
		json_build_object('owner', proowner::regrole, 'needs', CASE WHEN NOT pg_has_role(proowner, 'USAGE') THEN proowner::regrole::text END)
	FROM found JOIN pg_proc p ON p.tableoid = class AND p.oid = id AND prokind IN ('f', 'p')

	UNION ALL SELECT class, id, sub, CASE WHEN own THEN 'part' ELSE 'trigger' END, tgrelid, 0, tgname, CASE WHEN NOT own THEN 'TRIGGER' END,
		'DROP TRIGGER ' || identity, CASE WHEN NOT own THEN ARRAY[pg_get_triggerdef(id)] END,
		CASE WHEN NOT own AND tgenabled <> 'O' OR tgenabled <> (SELECT tgenabled FROM pg_trigger WHERE oid = t.tgparentid)
			THEN ARRAY[format('ALTER TABLE %s %s TRIGGER %I', tgrelid::regclass, {enable tgenabled}, tgname)] END,
		json_build_object('needs', CASE WHEN NOT own AND NOT has_function_privilege(tgfoid, 'EXECUTE') THEN 'EXECUTE ON FUNCTION ' || tgfoid::regprocedure END)
	FROM found JOIN pg_trigger t ON t.tableoid = class AND t.oid = id JOIN pg_proc p ON p.oid = tgfoid,
		LATERAL (SELECT tgisinternal OR tgparentid <> 0 OR starts_with(pronamespace::regnamespace::text, '_kw_') AS own) AS whose

	UNION ALL SELECT class, id, sub, 'rule', ev_class, 0, rulename, 'RULE', 'DROP RULE ' || identity, ARRAY[rtrim(pg_get_ruledef(id), ';')],
		CASE WHEN ev_enabled <> 'O' THEN ARRAY[format('ALTER TABLE %s %s RULE %I', ev_class::regclass, {enable ev_enabled}, rulename)] END, NULL
	FROM found JOIN pg_rewrite r ON r.tableoid = class AND r.oid = id

	UNION ALL SELECT class, id, sub, 'policy', polrelid, 0, polname, 'POLICY', 'DROP POLICY ' || identity,
		ARRAY[format('CREATE POLICY %s AS %s FOR %s TO %s%s%s', identity, CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
			CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
			(SELECT string_agg(CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END, ', ') FROM unnest(polroles) AS role),
			' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')], NULL, NULL
	FROM found JOIN pg_policy p ON p.tableoid = class AND p.oid = id

	UNION ALL SELECT class, id, sub, 'statistics', stxrelid, 0, stxname, 'STATISTICS', NULL,
		ARRAY[pg_get_statisticsobjdef(id), format('ALTER STATISTICS %s OWNER TO %s', identity, stxowner::regrole)],
		ARRAY(SELECT format('ALTER STATISTICS %s SET STATISTICS %s', identity, stxstattarget) WHERE stxstattarget >= 0),
		json_build_object('owner', stxowner::regrole, 'needs', CASE WHEN NOT pg_has_role(stxowner, 'USAGE') THEN stxowner::regrole::text END)
	FROM found JOIN pg_statistic_ext x ON x.tableoid = class AND x.oid = id

	UNION ALL SELECT class, id, sub, 'publication', prrelid, 0, pubname, NULL, format('ALTER PUBLICATION %I DROP TABLE ONLY %s', pubname, prrelid::regclass),
		ARRAY[format('ALTER PUBLICATION %I ADD TABLE ONLY %s%s', pubname, prrelid::regclass, {filter})], NULL,
		json_build_object('needs', CASE WHEN NOT pg_has_role(pubowner, 'USAGE') THEN pubowner::regrole::text END)
	FROM found JOIN pg_publication_rel r ON r.tableoid = class AND r.oid = id JOIN pg_publication p ON p.oid = prpubid

	UNION ALL SELECT class, id, sub, 'part', 0, 0, typname, NULL, NULL, NULL, NULL, NULL
	FROM found JOIN pg_type t ON t.tableoid = class AND t.oid = id AND (typtype = 'c' OR typtype = 'b' AND typcategory = 'A')
)
SELECT format('%s/%s/%s', class, id, sub) AS key, id::bigint, name, identity, noun, pg_describe_object(class, id, sub) AS description,
	CASE WHEN kind IN ('table', 'view', 'materialized view', 'index', 'function', 'statistics', 'identity') THEN (parse_ident(identity, false))[1] END AS schema,
	CASE WHEN NOT EXISTS (SELECT FROM pg_seclabel WHERE classoid = class AND objoid = id AND sub IN (0, objsubid))
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = class AND objid = id AND deptype IN ('e', 'x')) THEN kind END AS kind,
	rel::bigint, other::bigint, remove, restore, detail,
	after || ARRAY(SELECT format('COMMENT ON %s %s IS %L', noun, identity, description) FROM pg_description
		WHERE classoid = class AND objoid = id AND objsubid = sub AND noun IS NOT NULL) AS after,
	kind IN ('table', 'column', 'view', 'materialized view', 'identity') AND EXISTS (SELECT FROM pg_class c LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = sub,
		aclexplode(NULLIF(CASE sub WHEN 0 THEN relacl ELSE attacl END, '{}')) WHERE c.oid = id AND grantor <> relowner) AS regranted
FROM found LEFT JOIN known USING (class, id, sub) ORDER BY CASE WHEN kind NOT IN ('table', 'column') THEN depth END NULLS FIRST, id, sub
