-- The user's own functions in SQL and PL/pgSQL, or else all that have one of the names in $1.
SELECT proname AS name, p.oid::regprocedure::text AS signature, pronargs - pronargdefaults AS required, provariadic <> 0 AS variadic,
	CASE WHEN own THEN prosrc END AS source,
	ARRAY(SELECT json_build_object('type', format_type(COALESCE(NULLIF(typbasetype, 0), t.oid), NULL), 'name',
			(SELECT named FROM unnest(proargnames, proargmodes) AS a (named, mode) WHERE COALESCE(mode, 'i') IN ('i', 'b', 'v') OFFSET place - 1 LIMIT 1))
		FROM unnest(proargtypes::oid[]) WITH ORDINALITY AS given (type, place) JOIN pg_type t ON t.oid = type ORDER BY place) AS parameters,
	ARRAY(SELECT DISTINCT relname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE tgfoid = p.oid AND tgenabled <> 'D' AND own) AS fires
FROM pg_proc p JOIN pg_language l ON l.oid = prolang,
	LATERAL (SELECT p.oid >= 16384 AND lanname IN ('sql', 'plpgsql')
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e') AS own) AS whose
WHERE NOT starts_with(pronamespace::regnamespace::text, '_kw_')
	AND CASE WHEN $1::text = '' THEN own ELSE NOT own AND proname IN (SELECT json_array_elements_text(NULLIF($1, '')::json)) END
ORDER BY 2
