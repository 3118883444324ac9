package convert_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine"
)

// A design is a schema that can be written for any engine, with the old or the
// new type of key. The key is the first column of the first table.
type design struct {
	tables []*table
	// rows is the greatest key at the start.
	rows int
	// variant picks between equivalent declarations, such as serial and identity.
	variant int
	// also lists the references that have no foreign key.
	also []string
}

type table struct {
	name string
	// columns ends with v, which any table has and no constraint uses.
	columns []*column
	// primary is empty for a table without a key.
	primary []string
	// indexes has the columns of each index.
	indexes       [][]string
	references    []reference
	view, trigger bool
	// partitioned splits the table in two by its first column, where the engine can.
	partitioned bool
}

type column struct {
	name string
	// key says that the column is converted.
	key, nullable bool
}

type reference struct {
	columns []string
	parent  *table
	actions string
}

const cascade = "ON DELETE CASCADE ON UPDATE CASCADE"

func (t *table) column(name string) *column {
	return t.columns[slices.IndexFunc(t.columns, func(c *column) bool { return c.name == name })]
}

// shop has a self-reference, an outside parent, a composite index, the key inside
// a composite key, a grandchild, a child without a key, an undeclared
// reference in a partitioned table, views and triggers.
func shop(rows int) *design {
	v := &column{name: "v"}
	org := &table{name: "org", columns: []*column{{name: "id"}, v}, primary: []string{"id"}}
	parent := &table{
		name: "parent", primary: []string{"id"}, view: true, trigger: true, indexes: [][]string{{"boss_id"}, {"org_id"}},
		columns: []*column{{name: "id", key: true}, {name: "boss_id", key: true, nullable: true}, {name: "org_id", nullable: true}, v},
	}
	parent.references = []reference{{[]string{"boss_id"}, parent, "ON DELETE SET NULL"}, {[]string{"org_id"}, org, ""}}
	child := &table{
		name: "child", columns: []*column{{name: "id"}, {name: "parent_id", key: true}, v}, primary: []string{"id"}, view: true, trigger: true,
		indexes: [][]string{{"parent_id", "v"}}, references: []reference{{[]string{"parent_id"}, parent, cascade}},
	}
	tag := &table{
		name: "tag", columns: []*column{{name: "parent_id", key: true}, {name: "n"}, v}, primary: []string{"parent_id", "n"},
		references: []reference{{[]string{"parent_id"}, parent, cascade}},
	}
	note := &table{
		name: "note", columns: []*column{{name: "id"}, {name: "child_id"}, v}, primary: []string{"id"},
		indexes: [][]string{{"child_id"}}, references: []reference{{[]string{"child_id"}, child, cascade}},
	}
	event := &table{name: "event", columns: []*column{{name: "id"}, {name: "parent_id", key: true, nullable: true}, v}, primary: []string{"id"}, partitioned: true}
	visit := &table{
		name: "visit", columns: []*column{{name: "n"}, {name: "parent_id", key: true, nullable: true}, v},
		indexes: [][]string{{"parent_id"}, {"n"}}, references: []reference{{[]string{"parent_id"}, parent, "ON DELETE CASCADE"}},
	}
	return &design{tables: []*table{parent, org, child, tag, note, event, visit}, rows: rows, also: []string{"event.parent_id"}}
}

// usualShop is the shop, less three tables unless the tests are exhaustive. It
// still has every kind of step, for the tests whose time grows with their number.
func usualShop(rows int) *design {
	d := shop(rows)
	if !*exhaustive {
		d.tables = slices.DeleteFunc(d.tables, func(t *table) bool { return t.name == "tag" || t.name == "event" || t.name == "visit" })
		d.also = nil
	}
	return d
}

// generate returns a random design.
func generate(r *rand.Rand) *design {
	chance := func(n int) bool { return r.IntN(n) == 0 }
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	name := func(stem string, n int) string {
		return fmt.Sprintf(pick("%s%d", "%s%d", "My %s%d", `%s"'%d`, "%s`?%d", "größe_%s%d", "%s%%;%d"), stem, n)
	}
	d := &design{rows: 60 + r.IntN(200), variant: r.IntN(4)}
	for n := range 1 + r.IntN(5) {
		t := &table{name: name("t", n), view: chance(2), trigger: chance(3)}
		t.columns, t.primary = []*column{{name: name("id", n), key: n == 0}}, nil
		t.primary = []string{t.columns[0].name}
		// Parents are the tables whose primary key starts with the key.
		parents := slices.DeleteFunc(slices.Clone(d.tables), func(p *table) bool { return !p.columns[0].key })
		for i := range min(n, 1+r.IntN(2)) {
			parent, first := parents[r.IntN(len(parents))], len(t.columns)
			ref := reference{parent: parent, actions: pick("", cascade, cascade, "ON DELETE CASCADE", "ON DELETE SET NULL")}
			for j, target := range parent.primary {
				ref.columns = append(ref.columns, name("ref", 10*i+j))
				nullable := strings.Contains(ref.actions, "NULL") || chance(3)
				t.columns = append(t.columns, &column{ref.columns[j], parent.column(target).key, nullable})
			}
			switch added := t.columns[first:]; {
			case i == 0 && chance(2) && !slices.ContainsFunc(added, func(c *column) bool { return c.nullable }):
				// The reference leads the primary key, or is all of it.
				t.columns, t.primary = slices.Concat(added, t.columns[:1]), slices.Concat(ref.columns, t.primary[:r.IntN(2)])
			case len(added) == 1 && chance(5):
				d.also = append(d.also, t.name+"."+ref.columns[0])
				continue
			default:
				t.indexes = append(t.indexes, slices.Concat(ref.columns, []string{"v"}[:r.IntN(2)]))
			}
			t.references = append(t.references, ref)
		}
		if n == 0 && chance(2) {
			up := name("up", n)
			t.columns, t.indexes = append(t.columns, &column{up, true, true}), [][]string{{up}}
			t.references = []reference{{[]string{up}, t, pick("", "ON DELETE SET NULL", "ON DELETE CASCADE")}}
		}
		t.columns = append(t.columns, &column{name: "v"})
		d.tables = append(d.tables, t)
	}
	// The last table lies outside the family, and refers to a member where one has a primary key that stays.
	outside := &table{name: "outside", columns: []*column{{name: "id"}, {name: "up"}, {name: "v"}}, primary: []string{"id"}, indexes: [][]string{{"up"}}}
	if i := slices.IndexFunc(d.tables, func(t *table) bool { return !t.columns[0].key }); i >= 0 {
		outside.references = []reference{{[]string{"up"}, d.tables[i], cascade}}
	}
	// A table that nothing refers to may do without its key.
	for _, t := range d.tables {
		if !t.columns[0].key && (outside.references == nil || outside.references[0].parent != t) && chance(2) {
			t.primary = nil
		}
	}
	d.tables = append(d.tables, outside)
	return d
}

// outside returns the tables that have no column to convert.
func (d *design) outside() []*table {
	return slices.DeleteFunc(slices.Clone(d.tables), func(t *table) bool {
		return slices.ContainsFunc(t.columns, func(c *column) bool { return c.key })
	})
}

// inOrder returns the tables, each after its parents.
func (d *design) inOrder() []*table {
	var ordered []*table
	var add func(*table)
	add = func(t *table) {
		for _, ref := range t.references {
			if ref.parent != t {
				add(ref.parent)
			}
		}
		if !slices.Contains(ordered, t) {
			ordered = append(ordered, t)
		}
	}
	for _, t := range d.tables {
		add(t)
	}
	return ordered
}

// firstCounted is the counter's next number. Every key that a writer picks is lower.
const firstCounted = 1_000_000

// keyTypes returns the type of the references, and the key's whole declaration.
func (d *design) keyTypes(e *engine.Engine, to convert.Target, converted bool) (reference, key string) {
	pick := func(options ...string) string { return options[d.variant%len(options)] }
	old, wide, counter := "int", "bigint", " NOT NULL AUTO_INCREMENT"
	switch {
	case to == convert.Binary && e == engine.Postgres:
		old, wide, counter = pick("char(36)", "text"), "uuid", " NOT NULL"
	case to == convert.Binary:
		old, wide, counter = pick("char(36)", "varchar(36)"), e.Keys.UUID, " NOT NULL"
	case e == engine.SQLite && converted && to == convert.Snowflake:
		return old, "bigint NOT NULL PRIMARY KEY"
	case e == engine.SQLite:
		return old, "integer PRIMARY KEY AUTOINCREMENT"
	case e == engine.Postgres:
		counter = " GENERATED BY DEFAULT AS IDENTITY"
	default:
		old, wide = old+pick("", " unsigned"), wide+pick("", " unsigned")
	}
	if converted {
		old = wide
	}
	switch {
	case converted && to == convert.Snowflake:
		return old, old + " NOT NULL"
	case e == engine.Postgres && to != convert.Binary && d.variant%2 == 1:
		return old, map[bool]string{false: "serial", true: "bigserial"}[converted]
	}
	return old, old + counter
}

// create returns the statements for the tables, and those for the views and triggers.
func (d *design) create(e *engine.Engine, to convert.Target, converted bool) (tables, rest []string) {
	refType, keyType := d.keyTypes(e, to, converted)
	tables = []string{"CREATE TABLE fired (source int NOT NULL, v int NOT NULL)"}
	for n, t := range d.inOrder() {
		name := e.Quote(t.name)
		var parts, selected []string
		for _, c := range t.columns {
			declared := map[bool]string{true: refType, false: "int"}[c.key] + map[bool]string{false: " NOT NULL"}[c.nullable]
			if c == d.tables[0].columns[0] {
				declared = keyType
			}
			if c.key && e.Name == "mysql" {
				declared += " COMMENT 'it''s a key'"
			} else if c.key && e == engine.Postgres {
				rest = append(rest, fmt.Sprintf("COMMENT ON COLUMN %s.%s IS 'it''s a key'", name, e.Quote(c.name)))
			}
			parts, selected = append(parts, e.Quote(c.name)+" "+declared), append(selected, e.Quote(c.name))
		}
		if t.primary != nil && !strings.Contains(parts[0], "PRIMARY KEY") {
			parts = append(parts, "PRIMARY KEY ("+e.QuoteList(t.primary)+")")
		}
		parts = append(parts, fmt.Sprintf("CONSTRAINT positive_%d CHECK (v > 0)", n))
		var indexes []string
		for i, columns := range t.indexes {
			if e.Name == "mysql" {
				parts = append(parts, fmt.Sprintf("KEY index_%d_%d (%s)", n, i, e.QuoteList(columns)))
			} else {
				indexes = append(indexes, fmt.Sprintf("CREATE INDEX index_%d_%d ON %s (%s)", n, i, name, e.QuoteList(columns)))
			}
		}
		for i, ref := range t.references {
			parts = append(parts, fmt.Sprintf("CONSTRAINT refers_%d_%d FOREIGN KEY (%s) REFERENCES %s (%s) %s",
				n, i, e.QuoteList(ref.columns), e.Quote(ref.parent.name), e.QuoteList(ref.parent.primary), ref.actions))
		}
		tables = slices.Concat(tables, t.partition(e, "CREATE TABLE "+name+" ("+strings.Join(parts, ", ")+")"), indexes)
		if t.primary == nil && e == engine.Postgres { // or it could not be published
			tables = append(tables, "ALTER TABLE "+name+" REPLICA IDENTITY FULL")
		}
		if t.view {
			rest = append(rest, fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %s WHERE v > 10", e.Quote(t.name+"_view"), strings.Join(selected, ", "), name))
		}
		if t.trigger {
			rest = append(rest, recordWrites(e, t, n)...)
		}
	}
	return tables, rest
}

// partition returns a table's CREATE statement, with those of its partitions.
func (t *table) partition(e *engine.Engine, create string) []string {
	if !t.partitioned || e == engine.SQLite {
		return []string{create}
	}
	create += " PARTITION BY HASH (" + t.columns[0].name + ")"
	if e != engine.Postgres {
		return []string{create + " PARTITIONS 2"}
	}
	const part = "CREATE TABLE %s_%d PARTITION OF %[1]s FOR VALUES WITH (MODULUS 2, REMAINDER %[2]d)"
	return []string{create, fmt.Sprintf(part, t.name, 0), fmt.Sprintf(part, t.name, 1)}
}

// recordWrites returns triggers that add a row to "fired" for each row that is inserted or updated.
func recordWrites(e *engine.Engine, t *table, n int) []string {
	var statements []string
	body := fmt.Sprintf("BEGIN INSERT INTO fired (source, v) VALUES (%d, NEW.v); END", n)
	if e == engine.Postgres {
		// It reads every column, because a connection remembers their types.
		var end string
		for _, c := range t.columns {
			end += "PERFORM NEW." + e.Quote(c.name) + "; "
		}
		body = strings.Replace(body, "END", end+"RETURN NEW; END", 1)
		statements = []string{fmt.Sprintf("CREATE FUNCTION record_%d() RETURNS trigger LANGUAGE plpgsql AS $$%s$$", n, body)}
		body = fmt.Sprintf("EXECUTE FUNCTION record_%d()", n)
	}
	for _, event := range []string{"INSERT", "UPDATE"} {
		statements = append(statements, fmt.Sprintf("CREATE TRIGGER on_%s_%d AFTER %[1]s ON %[3]s FOR EACH ROW %s", event, n, e.Quote(t.name), body))
	}
	return statements
}
