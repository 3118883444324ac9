package remedy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

const (
	// Without strict mode, a value that does not fit its new type is cut to fit.
	strictMode = "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"
	checksOff  = "SET SESSION foreign_key_checks = 0"
	checksOn   = "SET SESSION foreign_key_checks = 1"
)

// retypeMySQL changes the types on MySQL and MariaDB. Neither lets a column of
// a foreign key change, so the foreign keys are dropped and added again.
func (m Maker) retypeMySQL(p plan, more []string) Remedy {
	foreignKeys := foreignKeysOn(p.columns)
	for _, fk := range foreignKeys {
		if fk.OnDelete == "" {
			return none("this user may not see the rules of the foreign key %s, which would have to be made again", fk.Name)
		}
	}
	var toBytes []schema.TableColumn
	for _, c := range p.changingKind() {
		if generated := computedFrom(c); generated != nil {
			return none("the generated column %s is computed from %s", generated.Name, c)
		}
		if p.types[c].Kind == schema.Binary {
			toBytes = append(toBytes, c)
		}
	}
	if refusal, refused := m.refuseUpdate(toBytes); refused {
		return refusal
	}

	statements := m.guards(p)
	note := fmt.Sprintf("The SQL copies %s, and blocks writes while it does.", tableNames(p.columns))
	if len(statements) > 0 {
		note += " Run it as a file, so that it stops at a value that does not convert."
	}
	for _, fk := range foreignKeys {
		statements = append(statements, "ALTER TABLE "+m.Engine.QuoteName(fk.Table)+" DROP FOREIGN KEY "+m.Engine.Quote(fk.Name))
	}
	for _, t := range tablesOf(p.columns) {
		var clauses []string
		for _, c := range p.of(t) {
			column := *c.Column
			column.Type = p.types[c]
			if slices.Contains(toBytes, c) {
				statements = append(statements, m.unhex(c)...)
				if c.Default != "" {
					column.Default = "(UNHEX(REPLACE(" + c.Default + ", '-', '')))"
				}
			}
			clauses = append(clauses, m.modify(t, column))
		}
		statements = append(statements, m.alter(t, clauses...))
	}
	statements = append(statements, more...)
	if len(foreignKeys) > 0 {
		statements = append(statements, checksOff) // the rows satisfied them before
		for _, fk := range foreignKeys {
			statements = append(statements, m.addForeignKey(fk))
		}
		statements = append(statements, checksOn)
		note += " Stop writes for the whole script, since it drops the foreign keys and adds them again."
	}
	return script(note+m.unseenTriggers(toBytes), statements...)
}

// guards returns statements that fail, before anything has changed, if a value
// would not survive the plan. A plan that only widens integers needs none.
func (m Maker) guards(p plan) []string {
	var statements, counts []string
	for _, c := range p.columns {
		next := p.types[c]
		from, where := " FROM "+m.Engine.QuoteName(c.Table.Name), ""
		switch {
		case c.Type.Kind == schema.Integer && next.Kind == schema.Integer && (c.Type.Unsigned == next.Unsigned):
			continue
		case c.Type.Kind == schema.Integer && next.Unsigned:
			where = m.name(c) + " < 0"
		case c.Type.Kind == schema.Text && (next.Kind == schema.Integer || next.Kind == schema.Decimal):
			where = m.name(c) + " NOT REGEXP '^-?[0-9]+$'"
		case c.Type.Kind == schema.Text && next.Kind != schema.Text:
			where = "NOT (" + m.isUUID(c) + ")"
			if key := c.Table.Key(); len(key) == 1 && key[0] == c { // two spellings of one UUID
				counts = append(counts, "(SELECT COUNT(*) - COUNT(DISTINCT "+m.hexDigits(c)+")"+from+")")
			}
		}
		statements = []string{strictMode}
		if where != "" {
			counts = append(counts, "(SELECT COUNT(*)"+from+" WHERE "+where+")")
		}
	}
	if len(counts) == 0 {
		return statements
	}
	guard := m.Engine.QuoteName(schema.Name{Schema: p.columns[0].Table.Name.Schema, Name: "keywright_guard"})
	return append(statements,
		"CREATE TEMPORARY TABLE "+guard+" (bad BIGINT, CONSTRAINT every_value_converts CHECK (bad = 0))\n  SELECT "+
			strings.Join(counts, "\n  + ")+" AS bad",
		"DROP TEMPORARY TABLE "+guard)
}

// unhex turns a column of UUID text into one of variable length that holds the 16 bytes.
func (m Maker) unhex(c schema.TableColumn) []string {
	between := schema.Column{Name: c.Name, Nullable: c.Nullable, Type: schema.Type{SQL: "varbinary(45)"}}
	asText := schema.TableColumn{Table: c.Table, Column: &between}
	return []string{m.alter(c.Table, m.modify(c.Table, between)), m.update(c, "UNHEX("+m.hexDigits(asText)+")", m.isUUID(asText))}
}

// modify returns a MODIFY clause. It repeats the whole definition, because
// whatever it leaves out is lost.
func (m Maker) modify(t *schema.Table, c schema.Column) string {
	clause := "MODIFY " + m.Engine.Quote(c.Name) + " " + c.Type.SQL
	add := func(wanted bool, words string) {
		if wanted {
			clause += " " + words
		}
	}
	add(c.Type.Charset != "", "CHARACTER SET "+c.Type.Charset)
	add(c.Type.Collation != "", "COLLATE "+c.Type.Collation)
	add(c.Nullable, "NULL")
	add(!c.Nullable, "NOT NULL")
	add(c.Default != "", "DEFAULT "+c.Default)
	add(c.Invisible, "INVISIBLE")
	add(c.Counter != nil && c.Counter.Kind == schema.AutoIncrement, "AUTO_INCREMENT")
	add(c.Comment != "", "COMMENT '"+mysqlString.Replace(c.Comment)+"'")
	check := m.Checks[schema.ColumnName{Table: t.Name, Column: c.Name}]
	add(check != "", "CHECK ("+check+")")
	return clause
}

var mysqlString = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
