package postgres

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
)

// An intent says that the swap gives a property of an object a new value. The
// key and the property are those of definitionsQuery.
type intent struct {
	Key, Property string
	Value         json.RawMessage
}

func intend[T string | bool | *string](key, property string, value T) intent {
	text, _ := json.Marshal(value) // these types always encode
	return intent{key, property, text}
}

// asBefore is the value of an intent that any value meets.
const asBefore = "as before the conversion"

// intents returns all that the swap is meant to change.
func (x *facts) intents() (intents []intent) {
	for _, c := range x.of(kindColumn) {
		t := x.tableOf(c.Rel)
		change := t.Change(c.Name)
		if change == nil {
			continue
		}
		intents = append(intents, intend(c.Key, "type", change.Type.SQL))
		if x.back {
			for _, property := range []string{"collation", "storage", "compression", "default"} {
				intents = append(intents, intend(c.Key, property, asBefore))
			}
			continue
		}
		// Neither bigint nor uuid has a collation, or a choice of storage.
		intents = append(intents, intend(c.Key, "collation", (*string)(nil)), intend(c.Key, "storage", "p"), intend(c.Key, "compression", ""))
		if match := uuidConstant.FindStringSubmatch(strings.ReplaceAll(strings.ToLower(c.Detail.Default), "-", "")); match != nil {
			intents = append(intents, intend(c.Key, "default", recipe.Literal(strings.Join(match[1:], "-"))))
		}
		if slices.ContainsFunc(x.on(x.tableOf(t.Root), kindIdentity), func(o *object) bool { return o.Name == c.Name && x.letsWritersIn(o) }) {
			intents = append(intents, intend(c.Key, "identity", map[bool]string{true: "d"}[t.ID == t.Root || x.Version >= 170000]))
		}
	}
	for _, o := range x.of(kindForeignKey, kindInheritedKey) {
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

// definitions returns the query for all that the swap alters. Rename gives the names to look for.
func (x *facts) definitions(rename func(...string) []string) string {
	array := func(names []string) string {
		return "ARRAY[" + strings.Join(recipe.Map(names, recipe.Literal), ", ") + "]::text[]"
	}
	identities := func(kinds ...kind) []string {
		return rename(recipe.Map(x.of(kinds...), func(o *object) string { return o.Identity })...)
	}
	var neighbours []string
	for _, id := range slices.Sorted(maps.Keys(x.Relations)) {
		if !x.isReplaced(id) && slices.ContainsFunc(x.Objects, func(o *object) bool { return o.Rel == id }) {
			neighbours = append(neighbours, quoteName(x.Relations[id].name()))
		}
	}
	return strings.NewReplacer("{relations}", array(identities(kindTable, kindView, kindMaterialized)), "{neighbours}", array(neighbours),
		"{functions}", array(identities(kindFunction))).Replace(expand(definitionsQuery, x.Version))
}

func asTheyAre(names ...string) []string { return names }

// withoutPath returns statements that run one with an empty search path, under which the server qualifies every name.
func withoutPath(statement string) []string {
	return []string{"SELECT FROM set_config('keywright.path', current_setting('search_path'), true)", "SET LOCAL search_path = ''",
		statement, "SELECT FROM set_config('search_path', current_setting('keywright.path'), true)"}
}

// compareDefinitions returns statements for the swap's transaction. The first note the
// definitions of all that the swap alters, before it takes its locks. Unchanged is true
// if nothing has altered them since. The last read the definitions again, and fail on any
// difference but the intended ones. The server compares them, so that it never waits
// for the client while it holds the locks.
func (x *facts) compareDefinitions() (note []string, unchanged string, compare []string) {
	ids := make([]int64, len(x.Objects))
	for i, o := range x.Objects {
		ids[i] = o.ID
	}
	// Only these can change while the swap holds its weak locks.
	digest := strings.ReplaceAll("concat(ARRAY(SELECT relacl::text FROM pg_class WHERE oid = ANY (?) ORDER BY oid), "+
		"ARRAY(SELECT attacl::text FROM pg_attribute WHERE attrelid = ANY (?) AND attacl IS NOT NULL ORDER BY attrelid, attnum), "+
		"ARRAY(SELECT xmin::text FROM pg_proc WHERE oid = ANY (?) ORDER BY oid))", "?", "'"+server.IDs(slices.Compact(ids))+"'::oid[]")
	query := x.definitions(asTheyAre)
	note = withoutPath("SELECT FROM set_config('keywright.digest', " + digest + ", true) AS a, " +
		"set_config('keywright.definitions', (SELECT jsonb_agg(d)::text FROM (" + query + ") AS d), true) AS b")
	return note, digest + " = current_setting('keywright.digest')", withoutPath("DO " + server.Body("DECLARE differences text := ("+
		x.differences("current_setting('keywright.definitions')::jsonb", query, "true")+"); BEGIN "+
		"IF differences IS NOT NULL THEN RAISE EXCEPTION 'the swap would change more than it should, so nothing was swapped: %', differences; END IF; END"))
}

// differences returns a query for the ways in which the rows of a query differ from those
// that were noted as JSON, apart from the intents. It takes only those that meet a condition.
func (x *facts) differences(noted, query, where string) string {
	plain := func(value string) string { // a bigint is printed in quotes, and an integer without
		return fmt.Sprintf(`regexp_replace(regexp_replace(COALESCE(%s, 'NULL'), '''(-?\d+)''', '\1', 'g'), CASE WHEN was ~ '\mSELECT\M' THEN %s ELSE %s END, '\1', 'g')`,
			value, recipe.Literal(queryWording), recipe.Literal(wording))
	}
	return `WITH intended AS (
			SELECT intent ->> 'Key' AS key, jsonb_object_agg(intent ->> 'Property', intent -> 'Value') AS changes
			FROM jsonb_array_elements(` + recipe.Literal(asJSON(x.intents())) + `) AS intent GROUP BY 1
		), expected AS (
			SELECT object, properties || COALESCE(changes, '{}') AS properties
			FROM jsonb_to_recordset(` + noted + `) AS (key text, object text, properties jsonb) LEFT JOIN intended USING (key)
		), actual AS (SELECT object, properties FROM (` + query + `) AS d)
		SELECT string_agg(CASE WHEN a.object IS NULL THEN object || ' would be lost' WHEN e.object IS NULL THEN object || ' would be added'
			ELSE format('the %s of %s would change from %s to %s', property, object, COALESCE(was, 'none'), COALESCE(becomes, 'none'))
			END, '; ' ORDER BY object, property)
		FROM expected AS e FULL JOIN actual AS a USING (object)
		LEFT JOIN jsonb_object_keys(CASE WHEN e.properties <> a.properties THEN e.properties || a.properties END) AS property ON true,
		LATERAL (SELECT e.properties ->> property AS was, a.properties ->> property AS becomes) AS pair
		WHERE (` + where + `) AND (e.object IS NULL OR a.object IS NULL OR was IS DISTINCT FROM becomes AND was IS DISTINCT FROM '` + asBefore + `'
			AND (property NOT IN ('definition', 'default', 'condition', 'check') OR ` + plain("was") + ` <> ` + plain("becomes") + `))`
}
