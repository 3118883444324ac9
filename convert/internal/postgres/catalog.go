package postgres

import (
	_ "embed"
	"strings"
)

// These queries run with an empty search path, so every name that they print is qualified.
// The argument $1 of the first two lists the columns to convert, as JSON.
var (
	//go:embed tables.sql
	tablesQuery string
	//go:embed objects.sql
	objectsQuery string
	//go:embed functions.sql
	functionsQuery string
	//go:embed definitions.sql
	definitionsQuery string
)

// expand fills in the parts that the queries share.
func expand(query string, version int) string {
	filter := `concat((SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' FROM pg_attribute
		WHERE attrelid = prrelid AND attnum = ANY (prattrs)), ' WHERE (' || pg_get_expr(prqual, prrelid) || ')')`
	if version < 150000 {
		filter = "''"
	}
	return strings.NewReplacer(
		"{tree}", tree, "{storage}", storage, "{filter}", filter,
		"{enable tgenabled}", enable("tgenabled"), "{enable ev_enabled}", enable("ev_enabled"),
		"{grants r identity}", allGrants("relacl", "r", "relowner", "identity"),
		"{grants s 'SEQUENCE ' || identity}", allGrants("relacl", "s", "relowner", "'SEQUENCE ' || identity"),
		"{function grants}", allGrants("proacl", "f", "proowner", "'ROUTINE ' || identity"),
		"{column grants identity}", grants("attacl", "format(' (%I)', attname)", "identity"),
		"{column grants attrelid::regclass::text}", grants("attacl", "format(' (%I)', attname)", "attrelid::regclass::text"),
	).Replace(query)
}

// tree defines "changed", the columns to convert with the same ones in each table's partitions
// and heirs. It also defines "tree", their tables with all that are related to them in that way.
const tree = `reached (rel, name) AS (
	SELECT c.oid, wanted."column" FROM json_to_recordset($1::json) AS wanted (schema text, "table" text, "column" text)
	JOIN pg_namespace n ON nspname = wanted.schema JOIN pg_class c ON relnamespace = n.oid AND relname = wanted."table"
	UNION SELECT inhrelid, name FROM reached JOIN pg_inherits ON inhparent = rel
), changed AS (
	SELECT rel, attnum FROM reached JOIN pg_attribute ON attrelid = rel AND attname = name
), tree (rel) AS (
	SELECT rel FROM changed
	UNION SELECT CASE rel WHEN inhparent THEN inhrelid ELSE inhparent END FROM tree JOIN pg_inherits ON rel IN (inhparent, inhrelid)
)`

// storage gives the clauses of a relation c that say how it is stored.
const storage = `concat(' USING ' || (SELECT quote_ident(amname) FROM pg_am WHERE oid = c.relam),
	' WITH (' || (SELECT string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ')
		FROM (SELECT '', c.reloptions UNION ALL SELECT 'toast.', reloptions FROM pg_class WHERE oid = c.reltoastrelid) AS lists (prefix, options), pg_options_to_table(options)) || ')',
	' TABLESPACE ' || (SELECT quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace))`

// enable gives the words that put a trigger or a rule in a state.
func enable(state string) string {
	return "CASE " + state + " WHEN 'D' THEN 'DISABLE' WHEN 'O' THEN 'ENABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END"
}

// grants returns an expression for the GRANT statements that rebuild an access list.
func grants(list, column, object string) string {
	return `ARRAY(SELECT format('GRANT %s ON %s TO %s%s', string_agg(privilege_type || ` + column + `, ', '), ` + object + `,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
		FROM aclexplode(NULLIF(` + list + `, '{}')) WITH ORDINALITY GROUP BY grantee, is_grantable ORDER BY min(ordinality))`
}

// allGrants is grants for an object that is created anew. It first revokes whatever default privileges may have granted.
func allGrants(list, kind, owner, object string) string {
	return `format('REVOKE ALL ON %s FROM %s', ` + object + `, array_to_string(ARRAY['PUBLIC', ` + owner + `::regrole::text] || ARRAY(
			SELECT DISTINCT grantee::regrole::text FROM pg_default_acl, aclexplode(NULLIF(defaclacl, '{}')) WHERE grantee <> 0), ', '))
		|| ` + grants("COALESCE("+list+", acldefault('"+kind+"', "+owner+"))", "''", object)
}

// relationsQuery fills a relation for each of some relations, given as an array.
const relationsQuery = `
	SELECT c.oid::bigint AS id, nspname AS schema, relname AS name, relowner::regrole::text AS owner, relkind::text AS kind,
		pg_has_role(relowner, 'USAGE') AS owned, has_schema_privilege(n.oid, 'USAGE') AS "mayUseSchema",
		relkind = 'S' OR has_any_column_privilege(c.oid, 'REFERENCES') AND has_any_column_privilege(c.oid, 'SELECT') AS "mayReference",
		relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE') AS "mayLock",
		row_security_active(c.oid) AS "hidesRows",
		(SELECT json_build_object('type', seqtypid::regtype, 'start', seqstart, 'step', seqincrement, 'min', seqmin, 'max', seqmax, 'cache', seqcache, 'cycles', seqcycle,
			'unlogged', relpersistence = 'u')
			FROM pg_sequence WHERE seqrelid = c.oid) AS sequence
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	WHERE c.oid = ANY ($1::text::oid[] || ARRAY(SELECT s.oid FROM json_to_recordset($2::json) AS named ("Schema" text, "Name" text)
		JOIN pg_namespace sn ON sn.nspname = "Schema" JOIN pg_class s ON s.relnamespace = sn.oid AND s.relname = "Name"))`

// accountQuery fills an account. $1 lists schemas, as JSON.
const accountQuery = `
	SELECT quote_ident(current_user) AS role, quote_ident(current_database()) AS database, pg_is_in_recovery() AS standby,
		has_database_privilege(current_database(), 'TEMPORARY') AS "mayRehearse", has_database_privilege(current_database(), 'CREATE') AS "mayCreate",
		ARRAY(SELECT name FROM json_array_elements_text($1::json) AS name WHERE NOT (has_schema_privilege(name, 'CREATE') AND has_schema_privilege(name, 'USAGE'))) AS "closedSchemas",
		EXISTS (SELECT FROM pg_stat_replication WHERE state IS NULL AND application_name <> 'walproposer') AS "blindToReplicas",
		ARRAY(SELECT pubname FROM pg_publication WHERE puballtables ORDER BY 1) AS "allTables",
		ARRAY(SELECT json_build_object('name', slot_name, 'plugin', plugin, 'subscribed', slot_name = (SELECT application_name FROM pg_stat_activity WHERE pid = active_pid))
			FROM pg_replication_slots WHERE database = current_database() ORDER BY slot_name) AS slots`
