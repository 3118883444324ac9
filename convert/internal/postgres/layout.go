package postgres

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// A layout names the schemas of the conversion of one table.
type layout struct {
	table schema.Name
	// back marks the way back, on which the old tables are the copies.
	back bool
}

func layoutOf(j *recipe.Journal) layout { return layout{j.Table, j.Back} }

// A place is a set of schemas, one for each of the application's. It is the start of their names.
type place string

func (l layout) place(role string) place {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", l.table))
	return place(fmt.Sprintf("%s%s_%x", recipe.Prefix, role, sum[:4]))
}

func (l layout) reversed() layout { return layout{l.table, !l.back} }

// copies holds the copies, and retired gets the originals at the swap.
func (l layout) copies() place  { return l.place(map[bool]string{false: "new", true: "old"}[l.back]) }
func (l layout) retired() place { return l.reversed().copies() }

// home is the one schema for the logs and their functions.
func (l layout) home() place { return l.place(map[bool]string{false: "log", true: "back"}[l.back]) }

// doneHome is the name of that schema from the swap on.
func (l layout) doneHome() string { return string(l.home()) + "_done" }

func (l layout) journal() schema.Name {
	return schema.Name{Schema: string(l.place("journal")), Name: recipe.OwnName("journal", l.table.Name)}
}

// temporary is the place of a script's rehearsal.
const temporary place = "pg_temp"

// schema returns the schema that stands for one of the application's. It needs no quotes.
func (p place) schema(of string) string {
	if p == temporary {
		return string(p)
	}
	return recipe.OwnName(strings.TrimPrefix(string(p), recipe.Prefix), of)
}

func (p place) name(of schema.Name) schema.Name {
	return schema.Name{Schema: p.schema(of.Schema), Name: of.Name}
}

// replaces returns the names of the objects that are built anew.
func (x *facts) replaces() map[schema.Name]bool {
	if x.replaced == nil {
		x.replaced = map[schema.Name]bool{}
		for _, o := range x.of(kindTable, kindView, kindMaterialized, kindFunction, kindIndex, kindStatistics) {
			x.replaced[schema.Name{Schema: o.Schema, Name: o.Name}] = true
		}
		for _, t := range x.Tables {
			x.replaced[t.name()] = true
		}
	}
	return x.replaced
}

// in returns statements in which those names point to a place.
func (x *facts) in(p place, statements ...string) []string {
	return recipe.Map(statements, func(statement string) string { return x.relocate(p, statement) })
}

func (x *facts) relocate(p place, statement string) string {
	tokens := slices.Collect(sqltext.Postgres.Lex(statement))
	var out strings.Builder
	for i, t := range tokens {
		switch rest := tokens[i+1:]; {
		case len(rest) < 2 || i > 0 && tokens[i-1].Is("."):
		case t.Kind == sqltext.String && rest[0].Is("::") && rest[1].Is("regclass"):
			t.Text = recipe.Literal(x.relocate(p, t.Name()))
		case t.Kind != sqltext.String && rest[0].Is(".") && x.replaces()[schema.Name{Schema: t.Name(), Name: rest[1].Name()}]:
			t.Text = p.schema(t.Name())
		}
		out.WriteString(t.Text)
	}
	return out.String()
}

// schemas lists the application's schemas that have an object which is replaced.
func (x *facts) schemas() (schemas []string) {
	for _, o := range x.of(kindTable, kindView, kindMaterialized, kindFunction, kindStatistics) {
		recipe.AddOnce(&schemas, o.Schema)
	}
	return schemas
}

// createSchemas returns the statements that create a place. Only a role that may create in a schema can be given something in it.
func (x *facts) createSchemas(p place) (sql []string) {
	var owners []string
	for _, o := range x.of(kindTable, kindView, kindMaterialized, kindFunction, kindStatistics) {
		recipe.AddOnce(&owners, x.owner(o))
	}
	for _, name := range x.schemas() {
		sql = append(sql, "CREATE SCHEMA IF NOT EXISTS "+p.schema(name), "GRANT USAGE, CREATE ON SCHEMA "+p.schema(name)+" TO "+strings.Join(owners, ", "))
	}
	return sql
}

func (p place) namespaces() string {
	return "ARRAY(SELECT oid FROM pg_namespace WHERE starts_with(nspname, '" + string(p) + "'))"
}

// refuseStrangers returns a PL/pgSQL block that fails if anything of the application's depends on something in a place.
func (p place) refuseStrangers(message string) string {
	return fmt.Sprintf(`DECLARE stranger text := (SELECT pg_describe_object(classid, objid, objsubid) FROM (
		SELECT tableoid, oid FROM pg_class WHERE relnamespace = ANY (%[1]s) UNION ALL SELECT tableoid, oid FROM pg_type WHERE typnamespace = ANY (%[1]s)
		UNION ALL SELECT tableoid, oid FROM pg_proc WHERE pronamespace = ANY (%[1]s)) AS ours (class, id),
		LATERAL (SELECT DISTINCT classid, objid, objsubid FROM pg_depend WHERE refclassid = class AND refobjid = id AND deptype IN ('n', 'a')) AS users,
		pg_identify_object(classid, objid, 0) AS o WHERE strpos(COALESCE(o.schema, o.identity), '%[2]s') = 0 LIMIT 1);
	BEGIN IF stranger IS NOT NULL THEN RAISE EXCEPTION '%% %[3]s', stranger; END IF; END`, p.namespaces(), p, message)
}

// forEach returns a PL/pgSQL block that runs each statement which a query selects.
func forEach(query string) string {
	return "DECLARE statement text; BEGIN FOREACH statement IN ARRAY ARRAY(" + query + ") LOOP EXECUTE statement; END LOOP; END"
}

// revokeAll returns the statement that leaves the relations in a place to their owners, whatever default privileges have granted.
func (p place) revokeAll() string {
	return server.Do(forEach(`SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', c.oid::regclass, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
		FROM pg_class c, aclexplode(NULLIF(relacl || ARRAY(SELECT unnest(attacl) FROM pg_attribute WHERE attrelid = c.oid), '{}'))
		WHERE relnamespace = ANY (` + p.namespaces() + `) AND grantee <> relowner`))
}

// drop returns the statement that drops a place, and nothing else with it.
func (p place) drop() string {
	return server.Do(p.refuseStrangers("depends on a table that is to be dropped: drop or change it first"),
		forEach("SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace WHERE oid = ANY ("+p.namespaces()+")"))
}
