package remedy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// StoreUUIDs moves a key of UUID text, and all that refers to it, to 16 bytes.
func (m Maker) StoreUUIDs(key schema.TableColumn, seen schema.Keys) Remedy {
	switch {
	case seen.TextUUIDs() < seen.Count:
		return m.orBench(none("some of the keys are not UUIDs"), key.Table)
	case seen.Convertible() < seen.Count:
		return m.orBench(none("some of the keys are URNs, which must lose their urn:uuid: first"), key.Table)
	case seen.Twins:
		return m.orBench(twins(), key.Table)
	case key.Type.Kind != schema.Text:
		return m.orBench(none("its type is not one of text, so it may hold both text and bytes"), key.Table)
	}
	first := "The application must send and read 16 bytes from then on: a lookup by text finds nothing."
	if m.postgres() {
		first = "Queries that treat the key as a string, as LIKE does, must change first."
	}
	return m.orBench(m.convert(key, schema.ToBinary).after(first), key.Table)
}

func twins() Remedy {
	return none("two rows have the same UUID in different spellings, and only you can say which of them to keep")
}

// Respell makes every UUID in a key, and in all that refers to it, lower case with hyphens.
func (m Maker) Respell(key schema.TableColumn, seen schema.Keys) Remedy {
	if seen.Twins {
		return twins()
	}
	if m.postgres() { // its uuid type has only one spelling
		return m.StoreUUIDs(key, seen)
	}
	for _, c := range m.Links.Copies(key) {
		if c.Type.Length != 0 && c.Type.Length < 36 {
			return none("%s is too short for a UUID with hyphens", c)
		}
	}
	return m.rewrite(key, "Make every writer use lower case with hyphens first.", func(c schema.TableColumn) (value, where string) {
		digits := m.hexDigits(c)
		if m.sqlite() {
			value = fmt.Sprintf("printf('%%s-%%s-%%s-%%s-%%s', substr(%[1]s, 1, 8), substr(%[1]s, 9, 4), substr(%[1]s, 13, 4), substr(%[1]s, 17, 4), substr(%[1]s, 21))", digits)
		} else {
			value = "INSERT(INSERT(INSERT(INSERT(" + digits + ", 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"
		}
		return value, m.isUUID(c)
	})
}

// Unswap puts the bytes of swapped UUIDs back in their usual order. It does so
// only for version 7, whose swapped form no other UUID of today can have.
func (m Maker) Unswap(key schema.TableColumn, seen schema.Keys) Remedy {
	if seen.Versions[schema.Version{Number: 7, Swapped: true}] == 0 || seen.Versions[schema.Version{Number: 7}]+seen.Versions[schema.Version{Number: 7, Swapped: true}] < seen.Count {
		return m.orBench(none("a statement could not tell each swapped key from one that is not; keep reading them with BIN_TO_UUID(key, 1)"), key.Table)
	}
	if m.Engine.Name != engine.MySQL.Name {
		return m.orBench(none("the bytes have to be put back in order by the program that swapped them"), key.Table)
	}
	const first = "The application must drop the second argument of UUID_TO_BIN and BIN_TO_UUID at the same moment."
	return m.orBench(m.rewrite(key, first, func(c schema.TableColumn) (value, where string) {
		return fmt.Sprintf("CONCAT(SUBSTR(%[1]s, 5, 4), SUBSTR(%[1]s, 3, 2), SUBSTR(%[1]s, 1, 2), SUBSTR(%[1]s, 9))", m.name(c)),
			fmt.Sprintf("HEX(%s) REGEXP '^7.{7}01.{6}[89AB].{15}$'", m.name(c))
	}), key.Table)
}

// rewrite updates a key and every copy of it in one transaction, on MySQL,
// MariaDB or SQLite. The change must leave alone a value that it has changed.
func (m Maker) rewrite(key schema.TableColumn, first string, change func(schema.TableColumn) (value, where string)) Remedy {
	copies := m.Links.Copies(key)
	if refusal, refused := m.refuseUpdate(copies); refused {
		return refusal
	}
	statements := []string{"SET SESSION foreign_key_checks = 0", "BEGIN"}
	end := []string{"COMMIT", "SET SESSION foreign_key_checks = 1"}
	if m.sqlite() { // deferred foreign keys would still run their ON UPDATE actions
		statements, end = []string{"PRAGMA foreign_keys = OFF", "BEGIN"}, []string{"COMMIT", "PRAGMA foreign_keys = ON"}
	}
	for _, c := range copies {
		value, where := change(c)
		statements = append(statements, m.update(c, value, where))
	}
	note := fmt.Sprintf("%s The SQL rewrites the keys in %s in one transaction, which blocks other writers.", first, tableNames(copies))
	return script(note+m.unseenTriggers(copies), append(statements, end...)...)
}

// update returns an UPDATE of one column that leaves ON UPDATE timestamps as they are.
func (m Maker) update(c schema.TableColumn, value, where string) string {
	assignments := []string{m.name(c) + " = " + value}
	for _, other := range c.Table.Columns {
		if other.OnUpdate != "" {
			assignments = append(assignments, m.Engine.Quote(other.Name)+" = "+m.Engine.Quote(other.Name))
		}
	}
	return "UPDATE " + m.Engine.QuoteName(c.Table.Name) + "\n  SET " + strings.Join(assignments, ", ") + "\n  WHERE " + where
}

// refuseUpdate refuses to update every row of a table that has a trigger, or no transactions.
func (m Maker) refuseUpdate(columns []schema.TableColumn) (Remedy, bool) {
	if i := slices.IndexFunc(columns, func(c schema.TableColumn) bool { return c.Generated }); i >= 0 {
		return none("%s is a generated column", columns[i]), true
	}
	for _, t := range tablesOf(columns) {
		for _, fk := range slices.Concat(t.ForeignKeys, t.ReferencedBy) {
			if m.Links.Table(fk.Table) == nil || m.Links.Table(fk.Parent) == nil {
				return none("the foreign key from %s to %s has an end that could not be read", fk.Table, fk.Parent), true
			}
		}
		if t.Storage != "" && t.Storage != "InnoDB" {
			return none("%s is stored in %s, where a failed UPDATE cannot be undone", t.Name.Name, t.Storage), true
		}
		for _, d := range t.Dependants {
			if d.Kind == schema.Trigger {
				return none("rewriting the rows of %s could fire its trigger %s", t.Name.Name, d.Name.Name), true
			}
		}
	}
	return Remedy{}, false
}

// unseenTriggers returns a warning to add to a note, if refuseUpdate may have missed a trigger.
func (m Maker) unseenTriggers(updated []schema.TableColumn) string {
	if len(updated) > 0 && slices.ContainsFunc(m.DB.Gaps, func(g schema.Gap) bool { return g.Subject == schema.Dependants }) {
		return " This user cannot see triggers: make sure that none fires on its UPDATE."
	}
	return ""
}

// hexDigits returns an expression for the 32 lower-case digits of a UUID in any spelling.
func (m Maker) hexDigits(c schema.TableColumn) string {
	text := m.name(c)
	if c.Type.Kind != schema.Text && !m.sqlite() {
		text = "CONVERT(" + text + " USING ascii)"
	}
	return "REPLACE(REPLACE(REPLACE(REPLACE(LOWER(" + text + "), 'urn:uuid:', ''), '-', ''), '{', ''), '}', '')"
}

// isUUID returns the condition that the column holds a UUID in any spelling.
func (m Maker) isUUID(c schema.TableColumn) string {
	if m.sqlite() {
		return fmt.Sprintf("length(%[1]s) = 32 AND %[1]s NOT GLOB '*[^0-9a-f]*'", m.hexDigits(c))
	}
	return m.hexDigits(c) + " REGEXP '^[0-9a-f]{32}$'"
}
