-- Lists some relations, and all that belongs to them, less what a conversion adds.
-- Each object has its key in the catalog, a description that stays the same when
-- it is created again, and its properties. The placeholder is an array of names.
WITH named AS (
	SELECT to_regclass(name)::oid AS rel FROM unnest({relations}) AS name
), relations AS (
	SELECT c.oid AS rel, c.*, CASE relkind WHEN 'v' THEN 'view ' WHEN 'S' THEN 'sequence ' WHEN 'i' THEN 'index ' ELSE 'table ' END
		|| c.oid::regclass AS title
	FROM pg_class c WHERE NOT starts_with(relname, '_kw_index_') AND relkind <> 't' AND c.oid = ANY (ARRAY(
		TABLE named
		UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = ANY (ARRAY(TABLE named))
		UNION ALL SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (ARRAY(TABLE named))
			AND classid = refclassid AND deptype IN ('a', 'i')))
), objects (class, id, sub, object, privileges, properties) AS (
	SELECT 'pg_class'::regclass::oid, rel, 0, title,
		COALESCE(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)),
		jsonb_build_object('owner', relowner::regrole, 'persistence', relpersistence, 'access method', relam, 'tablespace', reltablespace,
			'options', ARRAY(SELECT unnest(reloptions) ORDER BY 1), 'replica identity', relreplident,
			'row security', ARRAY[relrowsecurity, relforcerowsecurity])
		|| CASE relkind
			WHEN 'i' THEN (SELECT jsonb_build_object('definition', pg_get_indexdef(rel), 'validity', indisvalid,
				'clustering', indisclustered, 'replica identity', indisreplident,
				'statistics targets', ARRAY(SELECT attstattarget FROM pg_attribute WHERE attrelid = rel ORDER BY attnum))
				FROM pg_index WHERE indexrelid = rel)
			-- A bound that is the limit of an integer type moves with the type.
			WHEN 'S' THEN (SELECT jsonb_build_object('start', seqstart, 'increment', seqincrement, 'cache', seqcache, 'cycling', seqcycle,
				'minimum', CASE WHEN seqmin NOT IN (-32768, -2147483648, -9223372036854775808) THEN seqmin END,
				'maximum', CASE WHEN seqmax NOT IN (32767, 2147483647, 9223372036854775807) THEN seqmax END,
				'column', (SELECT min(pg_describe_object(refclassid, refobjid, refobjsubid)) FROM pg_depend
					WHERE classid = 'pg_class'::regclass AND objid = rel AND deptype IN ('a', 'i')))
				FROM pg_sequence WHERE seqrelid = rel)
			ELSE jsonb_build_object('definition', CASE relkind WHEN 'v' THEN pg_get_viewdef(rel) END,
				'order of columns', ARRAY(SELECT attname FROM pg_attribute
					WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped AND NOT starts_with(attname, '_kw_new_') ORDER BY attnum))
		END
	FROM relations

	-- The types in a view follow from its definition.
	UNION ALL SELECT 'pg_class'::regclass, rel, attnum, format('column %I of %s', attname, title), attacl,
		jsonb_build_object('NOT NULL', attnotnull, 'identity', attidentity, 'generation', attgenerated,
			'statistics target', attstattarget, 'options', attoptions,
			'default', (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = rel AND adnum = attnum))
		|| CASE relkind WHEN 'v' THEN '{}' ELSE jsonb_build_object('type', format_type(atttypid, atttypmod),
			'collation', NULLIF(attcollation, 0)::regcollation, 'storage', attstorage, 'compression', COALESCE(to_jsonb(a) ->> 'attcompression', '')) END
	FROM relations JOIN pg_attribute a ON attrelid = rel
	WHERE relkind NOT IN ('i', 'S') AND attnum > 0 AND NOT attisdropped AND NOT starts_with(attname, '_kw_new_')

	UNION ALL SELECT k.tableoid, k.oid, 0, format('constraint %I on %s', conname, title), NULL,
		jsonb_build_object('definition', regexp_replace(pg_get_constraintdef(k.oid), ' NOT VALID$', ''), 'validity', convalidated)
	FROM relations JOIN pg_constraint k ON conrelid = rel WHERE conname <> '_kw_equal'

	-- The names of a foreign key's triggers hold their OIDs.
	UNION ALL SELECT t.tableoid, t.oid, 0, format('trigger %s on %s', CASE WHEN NOT tgisinternal THEN quote_ident(tgname)
			ELSE (SELECT format('%s of %I', tgfoid::regproc, conname) FROM pg_constraint WHERE oid = tgconstraint) END, title), NULL,
		jsonb_build_object('definition', CASE WHEN NOT tgisinternal THEN pg_get_triggerdef(t.oid) END, 'state', tgenabled,
			'deferral', ARRAY[tgdeferrable, tginitdeferred])
	FROM relations JOIN pg_trigger t ON tgrelid = rel WHERE right(tgname, 8) <> '_kw_sync'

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
	FROM relations JOIN pg_statistic_ext x ON stxrelid = rel
)
SELECT format('%s/%s/%s', class, id, sub) AS key, object, properties || jsonb_build_object(
	'comment', (SELECT description FROM pg_description WHERE objoid = id AND classoid = class AND objsubid = sub),
	-- Who has granted a privilege is left out, since the swap grants each as the owner.
	'grants', (SELECT string_agg(granted, ', ' ORDER BY granted) FROM (
		SELECT concat(privilege_type, ' to ', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
			CASE WHEN bool_or(is_grantable) THEN ' with grant option' END)
		FROM aclexplode(NULLIF(privileges, '{}')) GROUP BY grantee, privilege_type) AS grants (granted))) AS properties
FROM objects
