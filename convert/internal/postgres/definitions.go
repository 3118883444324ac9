package postgres

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

//go:embed definitions.sql
var definitionsQuery string

// An intent says that the swap gives a property of an object a new value. The
// key and the property are those of definitionsQuery.
type intent struct {
	Key, Property string
	Value         json.RawMessage
}

func intend[T string | bool | []string | *string](key, property string, value T) intent {
	text, _ := json.Marshal(value) // these types always encode
	return intent{key, property, text}
}

// intents returns all that the swap is meant to change.
func (x *facts) intents() []intent {
	var intents []intent
	for _, t := range x.tables {
		if _, order := t.columnOrders(); x.mayReorder {
			intents = append(intents, intend(t.Key, "order of columns", order))
		}
		for _, c := range x.on(t, "column") {
			// Neither bigint nor uuid has a collation, or a choice of storage.
			intents = append(intents, intend(c.Key, "type", t.Change(c.Name).Type.SQL), intend(c.Key, "collation", (*string)(nil)),
				intend(c.Key, "storage", "p"), intend(c.Key, "compression", ""))
			if match := uuidConstant.FindStringSubmatch(strings.ReplaceAll(strings.ToLower(c.Detail.Default), "-", "")); match != nil {
				intents = append(intents, intend(c.Key, "default", recipe.Literal(strings.Join(match[1:], "-"))))
			}
			if x.family.To == recipe.Snowflake && slices.ContainsFunc(x.on(t, "identity"), func(o *object) bool { return o.Name == c.Name }) {
				intents = append(intents, intend(c.Key, "identity", "d"))
			}
		}
	}
	for _, o := range x.of("check", "foreign key") {
		intents = append(intents, intend(o.Key, "validity", false)) // until the Finish phase
	}
	return intents
}

// uuidConstant matches a constant without its hyphens, in the groups that the server prints.
var uuidConstant = regexp.MustCompile(`^'\{?(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})\}?'::uuid$`)

// wording matches what the server words differently when it reads SQL again for
// other types: casts, the labels that it derives from them, brackets and spaces.
// Its first group is a quoted text or name, which must stay as it is.
const wording = `('[^']*'|"[^"]*")|[()\s]|\mint8\(| AS (?:\w+|(?:"[^"]*")+)` +
	`|::(?:\w|\.|"[^"]*")+(?:\([\d,]+\))?(?: varying| precision| with(?:out)? time zone)?(?:\([\d,]+\))?(?:\[\])?`

// queryWording is wording for a definition that holds a query. There the
// server also names a column's table, or leaves it out, depending on whether the
// column is cast: in a join with USING, and in ORDER BY.
const queryWording = wording + `|(?:\m[[:alpha:]_]\w*|(?:"[^"]*")+)\.`

// compareDefinitions returns two statements for the swap's transaction. The first
// notes the definitions of all the relations that the swap alters. The second
// reads them again, and fails on any difference but the intended ones. The server
// compares them, so that it never waits for the client while it holds the locks.
func (x *facts) compareDefinitions() (before, after string) {
	var names []string
	for _, id := range slices.Sorted(maps.Keys(x.relations)) {
		names = append(names, recipe.Literal(quoteName(x.relations[id].name())))
	}
	query := strings.Replace(definitionsQuery, "{relations}", "ARRAY["+strings.Join(names, ", ")+"]", 1)
	intents, _ := json.Marshal(x.intents()) // each value is JSON already
	plain := func(value string) string {
		return fmt.Sprintf(`regexp_replace(COALESCE(%s, 'NULL'), CASE WHEN was ~ '\mSELECT\M' THEN %s ELSE %s END, '\1', 'g')`,
			value, recipe.Literal(queryWording), recipe.Literal(wording))
	}
	before = "SELECT FROM set_config('keywright.definitions', (SELECT jsonb_agg(d)::text FROM (" + query + ") AS d), true)"
	return before, "DO " + body(`DECLARE differences text; BEGIN
		WITH intended AS (
			SELECT intent ->> 'Key' AS key, jsonb_object_agg(intent ->> 'Property', intent -> 'Value') AS changes
			FROM jsonb_array_elements(`+recipe.Literal(string(intents))+`) AS intent GROUP BY 1
		), expected AS (
			SELECT object, properties || COALESCE(changes, '{}') AS properties
			FROM jsonb_to_recordset(current_setting('keywright.definitions')::jsonb) AS (key text, object text, properties jsonb)
			LEFT JOIN intended USING (key)
		), actual AS (SELECT object, properties FROM (`+query+`) AS d)
		SELECT string_agg(CASE WHEN a.object IS NULL THEN object || ' would be lost' WHEN e.object IS NULL THEN object || ' would be added'
			ELSE format('the %s of %s would change from %s to %s', property, object, COALESCE(was, 'none'), COALESCE(becomes, 'none'))
			END, '; ' ORDER BY object, property) INTO differences
		FROM (TABLE expected EXCEPT ALL TABLE actual) AS e FULL JOIN (TABLE actual EXCEPT ALL TABLE expected) AS a USING (object)
		LEFT JOIN jsonb_object_keys(e.properties || a.properties) AS property ON true,
		LATERAL (SELECT e.properties ->> property AS was, a.properties ->> property AS becomes) AS pair
		WHERE property IS NULL OR was IS DISTINCT FROM becomes
			AND (property NOT IN ('definition', 'default', 'condition', 'check') OR `+plain("was")+` <> `+plain("becomes")+`);
		IF differences IS NOT NULL THEN RAISE EXCEPTION 'the swap would change more than it should, so nothing was swapped: %', differences; END IF;
	END`)
}
