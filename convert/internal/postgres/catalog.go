package postgres

import "github.com/keywright/keywright/convert/internal/recipe"

// The queries in this file take one argument: the columns to convert, as JSON.
// They run with an empty search path, so every name that they print is qualified.

// changed has those columns, and the same ones in each table's partitions and heirs.
const changed = `changed AS (
	WITH RECURSIVE reached (rel, name) AS (
		SELECT c.oid, wanted."column" FROM json_to_recordset($1::json) AS wanted (schema text, "table" text, "column" text)
		JOIN pg_namespace n ON nspname = wanted.schema JOIN pg_class c ON relnamespace = n.oid AND relname = wanted."table"
		UNION SELECT inhrelid, name FROM reached JOIN pg_inherits ON inhparent = rel
	)
	SELECT rel, attnum FROM reached JOIN pg_attribute ON attrelid = rel AND attname = name
)`

// tablesQuery fills a member for each member of the family.
var tablesQuery = `WITH ` + changed + `
	SELECT c.oid::bigint AS id, format('%s/%s/0', c.tableoid, c.oid) AS key, nspname AS schema, relname AS name,
		relkind <> 'r' OR relispartition OR reloftype <> 0
			OR EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent)) AS special,
		` + reactions("c.oid") + ` AS reactions,
		has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE') AS "mayRead", has_table_privilege(c.oid, 'UPDATE') AS "mayUpdate",
		ARRAY(SELECT pubname FROM pg_publication_tables WHERE schemaname = nspname AND tablename = relname ORDER BY 1) AS publications,
		ARRAY(SELECT rulename FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '2' ORDER BY 1) AS "updateRules",
		ARRAY(SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend LEFT JOIN pg_class holder ON holder.oid = objid
			WHERE refclassid = 'pg_type'::regclass AND refobjid IN (reltype_id, array_id) AND deptype = 'n'
				AND (classid = 'pg_type'::regclass OR classid = 'pg_class'::regclass AND holder.relkind <> 'v') ORDER BY 1) AS "storedIn",
		ARRAY(SELECT json_build_object('name', tgname, 'enabled', tgenabled, 'onUpdate', tgtype & 16 > 0, 'source', prosrc,
				'transitions', array_remove(ARRAY[tgoldtable, tgnewtable], NULL))
			FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid
			WHERE tgrelid = c.oid AND NOT tgisinternal AND NOT starts_with(proname, '` + recipe.Prefix + `') ORDER BY tgname) AS triggers,
		ARRAY(SELECT json_build_object('name', attname, 'expression', format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod)))
			FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
			WHERE attrelid = c.oid AND attgenerated = 's' ORDER BY attnum) AS generated,
		ARRAY(SELECT json_build_object('name', conname, 'certain', convalidated AND ` + constant + `, 'condition', CASE contype WHEN 'c' THEN pg_get_expr(conbin, conrelid)
				ELSE (SELECT format('%I IS NOT NULL', attname) FROM pg_attribute WHERE attrelid = conrelid AND attnum = conkey[1]) END)
			FROM pg_constraint k WHERE conrelid = c.oid AND (contype = 'c' OR contype = 'n' AND NOT convalidated)
				AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false' AND conname <> '` + proofName + `' ORDER BY conname) AS checks
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	CROSS JOIN LATERAL (SELECT oid AS reltype_id, typarray AS array_id FROM pg_type WHERE oid = c.reltype) AS row_type
	WHERE c.oid IN (SELECT rel FROM changed)`

// constant is true of a check that calls only the server's own immutable
// functions. Any other, such as now(), may since have changed its answer.
const constant = `strpos(conbin::text, '{SQLVALUEFUNCTION') = 0 AND NOT EXISTS (
	SELECT FROM regexp_matches(conbin::text, 'funcid ([0-9]+)', 'g') AS called (ids) JOIN pg_proc f ON f.oid = ids[1]::oid
	WHERE provolatile <> 'i' OR f.oid >= 16384)`

// reactions returns an expression that changes when a table gains or loses one
// of the user's triggers, rules or generated columns, or when a trigger is turned on or off.
func reactions(table string) string {
	return `concat(ARRAY(SELECT concat(t.oid, tgenabled, tgtype) FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid
			WHERE tgrelid = ` + table + ` AND NOT tgisinternal AND NOT starts_with(proname, '` + recipe.Prefix + `') ORDER BY 1),
		ARRAY(SELECT oid FROM pg_rewrite WHERE ev_class = ` + table + ` ORDER BY 1),
		ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = ` + table + ` AND attgenerated = 's' ORDER BY 1))`
}

// dependants finds the columns, and all that dropping them would drop or would be
// blocked by. A view stands for its rule. The search stops at a leaf, which is
// an object that is never dropped.
const dependants = `WITH RECURSIVE ` + changed + `, walk (class, id, sub, depth, leaf) AS (
	SELECT 'pg_class'::regclass::oid, rel, attnum::int, 0, false FROM changed
	UNION
	SELECT next.class, next.id, d.objsubid, depth + 1, d.objsubid > 0 OR COALESCE(relkind = 'm' OR relkind = 'S' AND deptype = 'a', false)
	FROM walk w JOIN pg_depend d ON refclassid = w.class AND refobjid = w.id AND w.sub IN (0, refobjsubid)
	LEFT JOIN pg_rewrite r ON classid = r.tableoid AND r.oid = objid AND rulename = '_RETURN'
	CROSS JOIN LATERAL (SELECT CASE WHEN r.oid IS NULL THEN classid ELSE 'pg_class'::regclass::oid END AS class, COALESCE(ev_class, objid) AS id) next
	LEFT JOIN pg_class c ON c.tableoid = next.class AND c.oid = next.id
	WHERE NOT leaf AND depth < 100 AND (next.class, next.id, d.objsubid) <> (w.class, w.id, w.sub)
), found AS (
	SELECT class, id, sub, max(depth) AS depth, (pg_identify_object(class, id, sub)).identity FROM walk GROUP BY 1, 2, 3
)`

// objectsQuery fills an object for each object found. Each branch of "known"
// handles one kind. An object that no branch handles has no kind, and is an obstacle.
var objectsQuery = dependants + `, known (class, id, sub, kind, rel, other, name, noun, remove, restore, probe, after, detail) AS (
	SELECT class, id, sub, 'column', attrelid, 0::oid, attname, 'COLUMN', NULL, '{}'::text[], NULL,
		` + columnSettings + ` || ` + grants("attacl", "format(' (%I)', attname)", "attrelid::regclass::text") + `,
		json_build_object('notNull', attnotnull, 'inherited', attinhcount > 0, 'default', pg_get_expr(adbin, adrelid))
	FROM found JOIN pg_attribute a ON a.attrelid = id AND a.attnum = sub AND class = 'pg_class'::regclass
	LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum WHERE (id, sub) IN (TABLE changed)

	UNION ALL SELECT class, id, sub, 'default', adrelid, 0, attname, NULL, format('ALTER TABLE %s ALTER %I DROP DEFAULT', adrelid::regclass, attname),
		CASE relkind WHEN 'v' THEN ARRAY[format('ALTER VIEW %s ALTER %I SET DEFAULT %s', adrelid::regclass, attname, pg_get_expr(adbin, adrelid))] END,
		NULL, NULL, NULL
	FROM found JOIN pg_attrdef d ON d.tableoid = class AND d.oid = id JOIN pg_class c ON c.oid = adrelid
	JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE relkind = 'v' OR (adrelid, adnum) IN (TABLE changed)

	UNION ALL SELECT class, id, sub, CASE contype WHEN 'n' THEN 'not null' WHEN 'c' THEN 'check' WHEN 'f' THEN CASE conparentid WHEN 0 THEN 'foreign key' ELSE 'part' END ELSE 'part' END,
		conrelid, confrelid, conname, 'CONSTRAINT',
		CASE WHEN contype = 'n' THEN format('ALTER TABLE %s RENAME CONSTRAINT %I TO ` + recipe.Prefix + `old_%s', conrelid::regclass, conname, id)
			WHEN contype IN ('c', 'f') THEN format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) END,
		CASE WHEN contype IN ('n', 'c', 'f') THEN ARRAY[format('ALTER TABLE %s ADD CONSTRAINT %I %s%s', conrelid::regclass, conname,
			pg_get_constraintdef(id), CASE WHEN convalidated AND contype <> 'n' THEN ' NOT VALID' END)] END,
		CASE contype WHEN 'c' THEN format('SELECT FROM %s WHERE %s', conrelid::regclass, pg_get_expr(conbin, conrelid)) END, ` + partitionForeignKeyName + `,
		json_build_object('valid', convalidated,
			'blocking', contype = 'f' AND EXISTS (SELECT FROM pg_class WHERE oid IN (conrelid, confrelid) AND (relkind = 'p' OR relispartition)), 'unusualTriggers',
			(SELECT string_agg(DISTINCT tgrelid::regclass::text, ' and ') FROM pg_trigger WHERE tgconstraint = id AND tgenabled <> 'O'))
	FROM found JOIN pg_constraint k ON k.tableoid = class AND k.oid = id

	UNION ALL SELECT class, id, sub, 'index', indrelid, 0, i.relname, 'INDEX', NULL, ` + findPartitionIndex + `, NULL,
		` + partitionIndexSettings + ` || ARRAY(SELECT format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', indrelid::regclass, i.relname) WHERE indisreplident
			UNION ALL SELECT format('ALTER TABLE %s CLUSTER ON %I', indrelid::regclass, i.relname) WHERE indisclustered
			UNION ALL SELECT format('ALTER INDEX %s ALTER %s SET STATISTICS %s', identity, attnum, attstattarget)
				FROM pg_attribute WHERE attrelid = id AND attstattarget >= 0),
		json_build_object('valid', indisvalid, 'unique', indisunique, 'blocking', indisexclusion OR NOT indimmediate,
			'constraint', (SELECT CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END FROM pg_constraint
				WHERE conindid = id AND contype IN ('p', 'u')),
			'tablespace', (SELECT spcname FROM pg_tablespace WHERE oid = i.reltablespace),
			'definition', substr(pg_get_indexdef(id), length(format('CREATE %sINDEX %I ON %s%s ',
				CASE WHEN indisunique THEN 'UNIQUE ' END, i.relname, CASE i.relkind WHEN 'I' THEN 'ONLY ' END, indrelid::regclass)) + 1),
			'keys', ARRAY(SELECT pg_get_indexdef(id, part, false) FROM generate_series(1, indnkeyatts) part),
			'where', pg_get_expr(indpred, indrelid),
			'labels', (SELECT json_object_agg(t.attname, own.attname) FROM pg_attribute own JOIN pg_attribute t
				ON t.attrelid = indrelid AND t.attnum = indkey[own.attnum - 1] WHERE own.attrelid = id))
	FROM found JOIN pg_index ON class = 'pg_class'::regclass AND indexrelid = id JOIN pg_class i ON i.oid = id

	UNION ALL SELECT class, id, sub, CASE deptype WHEN 'i' THEN 'identity' ELSE 'sequence' END, refobjid, 0, attname, 'SEQUENCE',
		CASE deptype WHEN 'i' THEN format('ALTER SEQUENCE %s RENAME TO ` + recipe.Prefix + `old_%s', identity, id) ELSE format('ALTER SEQUENCE %s OWNED BY NONE', identity) END,
		CASE deptype WHEN 'a' THEN ARRAY[format('ALTER SEQUENCE %s OWNED BY %s.%I', identity, refobjid::regclass, attname)] END,
		NULL, CASE deptype WHEN 'i' THEN ` + relationGrants("s", "'SEQUENCE ' || identity") + ` END,
		json_build_object('always', attidentity = 'a', 'sequence', json_build_object('name', identity, 'oldName',
			format('%s.` + recipe.Prefix + `old_%s', relnamespace::regnamespace, id), 'start', seqstart, 'step', seqincrement,
			'min', seqmin, 'max', seqmax, 'cache', seqcache, 'cycles', seqcycle))
	FROM found JOIN pg_sequence ON class = 'pg_class'::regclass AND seqrelid = id JOIN pg_class c ON c.oid = id
	JOIN pg_depend ON classid = class AND objid = id AND refclassid = class AND deptype IN ('a', 'i')
	JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid

	UNION ALL SELECT class, id, sub, 'view', id, 0, relname, 'VIEW', 'DROP VIEW ' || identity,
		ARRAY[format('CREATE VIEW %s%s AS %s', identity, ' WITH (' || array_to_string(reloptions, ', ') || ')', body),
			format('ALTER VIEW %s OWNER TO %s', identity, relowner::regrole)], body,
		` + relationGrants("r", "identity") + ` || ARRAY(
			SELECT unnest(` + grants("attacl", "format(' (%I)', attname)", "identity") + `) FROM pg_attribute WHERE attrelid = id
			UNION ALL SELECT format('COMMENT ON COLUMN %s.%I IS %L', identity, attname, col_description(id, attnum))
				FROM pg_attribute WHERE attrelid = id AND col_description(id, attnum) IS NOT NULL),
		json_build_object('visible', pg_table_is_visible(id))
	FROM found JOIN pg_class c ON c.tableoid = class AND c.oid = id AND sub = 0 AND relkind = 'v' AND relpersistence = 'p',
		rtrim(btrim(pg_get_viewdef(id)), ';') AS body

	UNION ALL SELECT class, id, sub, CASE WHEN own THEN 'part' ELSE 'trigger' END, tgrelid, 0, tgname, CASE WHEN NOT own THEN 'TRIGGER' END,
		CASE WHEN NOT own THEN 'DROP TRIGGER ' || identity END, CASE WHEN NOT own THEN ARRAY[pg_get_triggerdef(id)] END,
		CASE WHEN NOT own AND tgqual IS NOT NULL THEN format('SELECT FROM %1$s AS old, %1$s AS new WHERE %2$s', tgrelid::regclass,
			substring(pg_get_triggerdef(id) FROM ' WHEN ([(].*[)]) EXECUTE FUNCTION ')) END,
		CASE WHEN NOT own AND tgenabled <> 'O' OR NOT tgisinternal AND tgenabled <> (SELECT tgenabled FROM pg_trigger WHERE oid = t.tgparentid) THEN ARRAY[format('ALTER TABLE %s %s TRIGGER %I', tgrelid::regclass,
			CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'O' THEN 'ENABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END, tgname)] END,
		json_build_object('needs', CASE WHEN NOT own AND NOT has_function_privilege(tgfoid, 'EXECUTE') THEN 'EXECUTE ON FUNCTION ' || tgfoid::regprocedure END)
	FROM found JOIN pg_trigger t ON t.tableoid = class AND t.oid = id JOIN pg_proc p ON p.oid = tgfoid,
		LATERAL (SELECT tgisinternal OR tgparentid <> 0 OR starts_with(proname, '` + recipe.Prefix + `') AS own) AS whose

	UNION ALL SELECT class, id, sub, 'policy', polrelid, 0, polname, 'POLICY', 'DROP POLICY ' || identity,
		ARRAY[format('CREATE POLICY %s AS %s FOR %s TO %s%s%s', identity, CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
			CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
			(SELECT string_agg(CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END, ', ') FROM unnest(polroles) AS role),
			' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')],
		format('SELECT FROM %s WHERE %s', polrelid::regclass, concat_ws(' AND ', pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))),
		NULL, NULL
	FROM found JOIN pg_policy p ON p.tableoid = class AND p.oid = id

	UNION ALL SELECT class, id, sub, 'statistics', stxrelid, 0, stxname, 'STATISTICS', 'DROP STATISTICS ' || identity,
		ARRAY[pg_get_statisticsobjdef(id), format('ALTER STATISTICS %s OWNER TO %s', identity, stxowner::regrole)], NULL,
		ARRAY(SELECT format('ALTER STATISTICS %s SET STATISTICS %s', identity, stxstattarget) WHERE stxstattarget >= 0), NULL
	FROM found JOIN pg_statistic_ext x ON x.tableoid = class AND x.oid = id

	UNION ALL SELECT class, id, sub, 'part', 0, 0, typname, NULL, NULL, NULL, NULL, NULL, NULL
	FROM found JOIN pg_type t ON t.tableoid = class AND t.oid = id AND (typtype = 'c' OR typtype = 'b' AND typcategory = 'A')
)
SELECT format('%s/%s/%s', class, id, sub) AS key, id::bigint, depth, name, pg_describe_object(class, id, sub) AS description,
	CASE WHEN NOT EXISTS (SELECT FROM pg_seclabel WHERE classoid = class AND objoid = id AND sub IN (0, objsubid))
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = class AND objid = id AND deptype IN ('e', 'x')) THEN kind END AS kind,
	rel::bigint, other::bigint, remove, restore, probe, detail,
	after || ARRAY(SELECT format('COMMENT ON %s %s IS %L', noun, identity, description) FROM pg_description
		WHERE classoid = class AND objoid = id AND objsubid = sub AND noun IS NOT NULL) AS after,
	kind IN ('column', 'view', 'identity') AND EXISTS (SELECT FROM pg_class c LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = sub,
		aclexplode(NULLIF(CASE sub WHEN 0 THEN relacl ELSE attacl END, '{}')) WHERE c.oid = id AND grantor <> relowner) AS regranted
FROM found LEFT JOIN known USING (class, id, sub) ORDER BY depth, id, sub`

// A change of type gives a partition new indexes, which have names of the server's
// choice and the settings of the parent's. A script finds each by its parent. All get
// a passing name first, since one may have been given the name that another had.
const (
	findPartitionIndex = `ARRAY(SELECT format('DO %L', format('BEGIN EXECUTE format(''ALTER INDEX %%s RENAME TO ` + recipe.Prefix + `index_%s'', '
		'(SELECT indexrelid::regclass FROM pg_index WHERE indrelid = %L::regclass AND pg_partition_root(indexrelid) = %L::regclass)); END',
		id, indrelid::regclass, pg_partition_root(id))) WHERE i.relispartition)`
	partitionIndexSettings = `ARRAY(
		SELECT format('ALTER INDEX %s.` + recipe.Prefix + `index_%s RENAME TO %I', i.relnamespace::regnamespace, id, i.relname) WHERE i.relispartition
		UNION ALL SELECT format('ALTER INDEX %s SET (%s)', identity, array_to_string(i.reloptions, ', '))
			WHERE i.relispartition AND i.relkind = 'i' AND i.reloptions IS NOT NULL
		UNION ALL SELECT format('ALTER INDEX %s SET TABLESPACE %I', identity, spcname) FROM pg_tablespace WHERE i.relispartition AND oid = i.reltablespace)`
)

// partitionForeignKeyName gives a partition's foreign key its own name back, if it had another than its table's.
const partitionForeignKeyName = `ARRAY(
	SELECT format('DO %L', format('DECLARE given text := (SELECT conname FROM pg_constraint WHERE conrelid = %1$L::regclass AND conparentid = '
		'(SELECT oid FROM pg_constraint WHERE conrelid = %2$L::regclass AND conname = %3$L)); '
		'BEGIN IF given <> %4$L THEN EXECUTE format(''ALTER TABLE %%s RENAME CONSTRAINT %%I TO %%I'', %1$L, given, %4$L); END IF; END',
		k.conrelid::regclass, parent.conrelid::regclass, parent.conname, k.conname))
	FROM pg_constraint parent WHERE parent.oid = k.conparentid AND k.contype = 'f' AND parent.conrelid <> k.conrelid
		AND (parent.conname <> k.conname OR parent.conparentid <> 0))`

const columnSettings = `ARRAY(
	SELECT format('ALTER TABLE %s ALTER %I SET STATISTICS %s', attrelid::regclass, attname, attstattarget) WHERE attstattarget >= 0
	UNION ALL SELECT format('ALTER TABLE %s ALTER %I SET (%s)', attrelid::regclass, attname, array_to_string(attoptions, ', '))
		WHERE attoptions IS NOT NULL)`

// grants returns an expression for the GRANT statements that rebuild an access list.
func grants(list, column, object string) string {
	return `ARRAY(SELECT format('GRANT %s ON %s TO %s%s', string_agg(privilege_type || ` + column + `, ', '), ` + object + `,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
		FROM aclexplode(NULLIF(` + list + `, '{}')) WITH ORDINALITY GROUP BY grantee, is_grantable ORDER BY min(ordinality))`
}

// relationGrants is grants for a relation c that is created anew. It first
// revokes whatever default privileges may have granted.
func relationGrants(kind, object string) string {
	return `format('REVOKE ALL ON %s FROM %s', ` + object + `, array_to_string(ARRAY['PUBLIC', relowner::regrole::text] || ARRAY(
			SELECT DISTINCT grantee::regrole::text FROM pg_default_acl, aclexplode(NULLIF(defaclacl, '{}')) WHERE grantee <> 0), ', '))
		|| ` + grants("COALESCE(relacl, acldefault('"+kind+"', relowner))", "''", object)
}

// relationsQuery fills a relation for each of some relations, given as an array.
const relationsQuery = `
	SELECT c.oid::bigint AS id, nspname AS schema, relname AS name, relowner::regrole::text AS owner, relkind = 'v' AS view,
		pg_has_role(relowner, 'USAGE') AS owned, has_schema_privilege(n.oid, 'CREATE') AS "mayCreate",
		has_schema_privilege(relowner, n.oid, 'CREATE') OR current_setting('is_superuser')::bool AS "ownerMayCreate",
		has_any_column_privilege(c.oid, 'REFERENCES') AND has_any_column_privilege(c.oid, 'SELECT') AS "mayReference",
		row_security_active(c.oid) AS "hidesRows",
		ARRAY(SELECT p.oid::regprocedure::text FROM pg_proc p
			WHERE p.oid >= 16384 AND NOT starts_with(proname, '` + recipe.Prefix + `')
				AND (p.oid IN (SELECT tgfoid FROM pg_trigger WHERE tgrelid = c.oid)
					OR (prorettype = reltype OR strpos(lower(prosrc), lower(relname)) > 0)
					AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e'))
			ORDER BY 1) AS functions
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ANY ($1::text::oid[])`

// sessionQuery fills an account.
const sessionQuery = `
	SELECT quote_ident(current_user) AS role, quote_ident(current_database()) AS database, pg_is_in_recovery() AS standby,
		has_database_privilege(current_database(), 'TEMPORARY') AS "mayRehearse",
		current_setting('session_replication_role') = 'replica' AS silent,
		EXISTS (SELECT FROM pg_stat_replication WHERE state IS NULL) AS "blindToReplicas"`

// digest returns an expression that changes whenever DDL touches one of the
// objects, because DDL gives their rows in the catalog a new xmin.
func digest(ids string) string {
	query := "SELECT concat(classid, '/', objid, '/', xmin) FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (ids)"
	for _, source := range [][2]string{
		{"pg_class", "oid"}, {"pg_attribute", "attrelid"}, {"pg_index", "indrelid"}, {"pg_constraint", "conrelid"},
		{"pg_trigger", "tgrelid"}, {"pg_policy", "polrelid"}, {"pg_rewrite", "ev_class"}, {"pg_sequence", "seqrelid"},
		{"pg_statistic_ext", "stxrelid"}, {"pg_description", "objoid"},
	} {
		query += " UNION ALL SELECT concat(" + source[1] + ", '/', xmin) FROM " + source[0] + " WHERE " + source[1] + " = ANY (ids)"
	}
	return "(SELECT encode(sha256(string_agg(line, ',' ORDER BY line)::bytea), 'hex') FROM (SELECT " + recipe.Literal(ids) +
		"::oid[] AS ids) AS given, LATERAL (" + query + ") AS lines (line))"
}
