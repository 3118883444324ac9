-- Lists some relations, and all that belongs to them, less what a conversion adds.
-- Each object has its key in the catalog, a description that stays the same when
-- it is created again, and its properties. The placeholders are arrays of names.
-- Of a neighbour, it lists only what the swap creates again.
WITH named AS (
	SELECT to_regclass(name)::oid AS rel FROM unnest({relations}) AS name
), neighbours AS (
	SELECT to_regclass(name)::oid AS rel FROM unnest({neighbours}) AS name
), relations AS (
	SELECT c.oid AS rel, c.*, CASE relkind WHEN 'v' THEN 'view ' WHEN 'S' THEN 'sequence ' WHEN 'i' THEN 'index ' WHEN 'I' THEN 'index '
		WHEN 'm' THEN 'materialized view ' ELSE 'table ' END || c.oid::regclass AS title, c.oid IN (TABLE neighbours) AS neighbour
	FROM pg_class c WHERE NOT starts_with(relname, '_kw_place_') AND relkind <> 't' AND c.oid = ANY (ARRAY(
		TABLE named UNION ALL TABLE neighbours
		UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = ANY (ARRAY(TABLE named))
		UNION ALL SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (ARRAY(TABLE named))
			AND classid = refclassid AND deptype IN ('a', 'i')))
), objects (class, id, sub, object, privileges, properties) AS (
	SELECT 'pg_class'::regclass::oid, rel, 0, title,
		COALESCE(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)),
		jsonb_build_object('owner', relowner::regrole, 'persistence', relpersistence, 'access method', relam, 'tablespace', reltablespace,
			'options', ARRAY(SELECT unnest(reloptions) ORDER BY 1), 'replica identity', relreplident,
			'row security', ARRAY[relrowsecurity, relforcerowsecurity],
			'parents', ARRAY(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = rel ORDER BY inhseqno))
		|| CASE
			WHEN relkind IN ('i', 'I') THEN (SELECT jsonb_build_object('definition', pg_get_indexdef(rel), 'validity', indisvalid,
				'clustering', indisclustered, 'replica identity', indisreplident,
				'statistics targets', ARRAY(SELECT attstattarget FROM pg_attribute WHERE attrelid = rel ORDER BY attnum))
				FROM pg_index WHERE indexrelid = rel)
			-- A bound that is the limit of an integer type moves with the type.
			WHEN relkind = 'S' THEN (SELECT jsonb_build_object('start', seqstart, 'increment', seqincrement, 'cache', seqcache, 'cycling', seqcycle,
				'minimum', CASE WHEN seqmin NOT IN (-32768, -2147483648, -9223372036854775808) THEN seqmin END,
				'maximum', CASE WHEN seqmax NOT IN (32767, 2147483647, 9223372036854775807) THEN seqmax END,
				'column', (SELECT min(pg_describe_object(refclassid, refobjid, refobjsubid)) FROM pg_depend
					WHERE classid = 'pg_class'::regclass AND objid = rel AND deptype IN ('a', 'i')))
				FROM pg_sequence WHERE seqrelid = rel)
			ELSE jsonb_build_object('definition', CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(rel) WHEN relkind = 'p' THEN pg_get_partkeydef(rel) END,
				'condition', pg_get_expr(relpartbound, rel), 'options for TOAST', (SELECT reloptions FROM pg_class WHERE oid = relations.reltoastrelid),
				'publications', ARRAY(SELECT concat(pubname, regexp_replace({filter}, '::\w+|[()]', '', 'g')) FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = rel ORDER BY 1),
				'order of columns', ARRAY(SELECT attname FROM pg_attribute
					WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped AND attname <> '_kw_place' ORDER BY attnum))
		END
	FROM relations WHERE NOT neighbour

	-- The types in a view follow from its definition.
	UNION ALL SELECT 'pg_class'::regclass, rel, attnum, format('column %I of %s', attname, title), attacl,
		jsonb_build_object('NOT NULL', attnotnull, 'identity', attidentity, 'generation', attgenerated, 'inheritance', attislocal,
			'statistics target', attstattarget, 'options', attoptions,
			'default', (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = rel AND adnum = attnum))
		|| CASE WHEN relkind IN ('v', 'm') THEN '{}' ELSE jsonb_build_object('type', format_type(atttypid, atttypmod),
			'collation', NULLIF(attcollation, 0)::regcollation, 'storage', attstorage, 'compression', attcompression) END
	FROM relations JOIN pg_attribute a ON attrelid = rel
	WHERE relkind NOT IN ('i', 'I', 'S') AND (atthasdef OR NOT neighbour) AND attnum > 0 AND NOT attisdropped AND attname <> '_kw_place'

	-- A partitioned table gets its foreign keys after the swap, from those of its partitions.
	UNION ALL SELECT k.tableoid, k.oid, 0, format('constraint %I on %s', conname, title), NULL,
		jsonb_build_object('definition', replace(pg_get_constraintdef(k.oid), ' NOT VALID', ''), 'validity', convalidated,
			'state of triggers', ARRAY(SELECT DISTINCT tgenabled FROM pg_trigger WHERE tgconstraint = k.oid AND tgisinternal AND tgenabled <> 'O' ORDER BY 1))
	FROM relations JOIN pg_constraint k ON conrelid = rel
	WHERE NOT starts_with(conname, '_kw_place') AND (contype = 'f' AND relkind <> 'p' OR contype <> 'f' AND NOT neighbour)
		AND NOT EXISTS (SELECT FROM pg_constraint parent WHERE parent.oid = k.conparentid AND parent.conrelid = rel)

	UNION ALL SELECT t.tableoid, t.oid, 0, format('trigger %I on %s', tgname, title), NULL,
		jsonb_build_object('definition', pg_get_triggerdef(t.oid), 'state', tgenabled)
	FROM relations JOIN pg_trigger t ON tgrelid = rel WHERE (NOT tgisinternal OR tgconstraint = 0) AND tgname <> '_kw_log'

	UNION ALL SELECT p.tableoid, p.oid, 0, 'function ' || p.oid::regprocedure, COALESCE(proacl, acldefault('f', proowner)),
		jsonb_build_object('owner', proowner::regrole, 'definition', pg_get_functiondef(p.oid))
	FROM unnest({functions}) AS name JOIN pg_proc p ON p.oid = to_regprocedure(name)

	UNION ALL SELECT p.tableoid, p.oid, 0, format('policy %I on %s', polname, title), NULL,
		jsonb_build_object('command', polcmd, 'permissiveness', polpermissive, 'roles', ARRAY(SELECT unnest(polroles)::regrole ORDER BY 1),
			'condition', pg_get_expr(polqual, rel), 'check', pg_get_expr(polwithcheck, rel))
	FROM relations JOIN pg_policy p ON polrelid = rel

	UNION ALL SELECT r.tableoid, r.oid, 0, format('rule %I on %s', rulename, title), NULL,
		jsonb_build_object('definition', pg_get_ruledef(r.oid), 'state', ev_enabled)
	FROM relations JOIN pg_rewrite r ON ev_class = rel WHERE rulename <> '_RETURN'

	-- Their definition lists the columns in the order of the table, so only the expressions after those are taken.
	UNION ALL SELECT x.tableoid, x.oid, 0, format('statistics object %s.%I', stxnamespace::regnamespace, stxname), NULL,
		jsonb_build_object('owner', stxowner::regrole, 'kinds', stxkind, 'statistics target', stxstattarget,
			'columns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum = ANY (stxkeys) ORDER BY 1),
			'definition', substring(pg_get_statisticsobjdef(x.oid) FROM ' ON (?:"[^"]*"|[^("])*(.*)'))
	FROM relations JOIN pg_statistic_ext x ON stxrelid = rel WHERE NOT neighbour
)
SELECT format('%s/%s/%s', class, id, sub) AS key, object, properties || jsonb_build_object(
	'comment', (SELECT description FROM pg_description WHERE objoid = id AND classoid = class AND objsubid = sub),
	-- Who has granted a privilege is left out, since the swap grants each as the owner.
	'grants', (SELECT string_agg(granted, ', ' ORDER BY granted) FROM (
		SELECT concat(privilege_type, ' to ', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
			CASE WHEN bool_or(is_grantable) THEN ' with grant option' END)
		FROM aclexplode(NULLIF(privileges, '{}')) GROUP BY grantee, privilege_type) AS grants (granted))) AS properties
FROM objects
