package remedy

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/internal/schema"
)

// retypePostgres changes the types in one transaction. PostgreSQL keeps a
// column's other attributes, its indexes and its foreign keys by itself. It
// refuses while a view uses the column, so those are dropped and made again.
func (m Maker) retypePostgres(p plan, more []string) Remedy {
	var views []schema.Dependant
	for _, c := range p.columns {
		if obstacle := m.postgresObstacle(c, &views); obstacle != "" {
			return none("%s", obstacle)
		}
	}
	foreignKeys := foreignKeysOn(p.changingKind()) // both ends cannot change at once

	statements := []string{"BEGIN"}
	for _, view := range views {
		statements = append(statements, "DROP VIEW "+m.Engine.QuoteName(view.Name))
	}
	for _, fk := range foreignKeys {
		statements = append(statements, "ALTER TABLE "+m.Engine.QuoteName(fk.Table)+" DROP CONSTRAINT "+m.Engine.Quote(fk.Name))
	}
	for _, t := range tablesOf(p.columns) {
		var clauses []string
		for _, c := range p.of(t) {
			if len(m.inheritedFrom(c)) == 0 { // the parent's statement reaches the others
				clauses = append(clauses, m.alterType(c, p.types[c])...)
			}
		}
		if len(clauses) > 0 {
			statements = append(statements, m.alter(t, clauses...))
		}
	}
	statements = append(statements, more...)
	for _, fk := range foreignKeys {
		statements = append(statements, m.addForeignKey(fk))
	}
	for _, view := range slices.Backward(views) {
		statements = append(statements, m.Views[view.Name]...)
	}

	note := fmt.Sprintf("The SQL locks %s against reads and writes while it rewrites the rows and indexes. "+
		"Reconnect the application afterwards, since prepared statements keep the old type.", tableNames(p.columns))
	if len(views) > 0 {
		note += " It drops the views in its way and makes them again."
	}
	return script(note, append(statements, "COMMIT")...)
}

func (m Maker) alterType(c schema.TableColumn, next schema.Type) []string {
	column := "ALTER COLUMN " + m.name(c)
	clause := column + " TYPE " + next.SQL
	if next.Collation != "" {
		clause += " COLLATE " + m.Engine.Quote(next.Collation)
	}
	// Only text needs a cast. A cast to text would cut long values short in silence.
	if c.Type.Kind != schema.Text || next.Kind == schema.Text {
		return []string{clause}
	}
	value := m.name(c) + "::text"
	if next.Kind == schema.UUID {
		value = "replace(lower(" + m.name(c) + "), 'urn:uuid:', '')"
	}
	clause += " USING " + value + "::" + next.SQL
	if c.Default == "" {
		return []string{clause}
	}
	return []string{column + " DROP DEFAULT", clause, column + " SET DEFAULT (" + c.Default + ")::" + next.SQL}
}

// postgresObstacle says what keeps the column from changing its type, if
// anything does. It adds to views those that must go first, in that order.
func (m Maker) postgresObstacle(c schema.TableColumn, views *[]schema.Dependant) string {
	switch generated := computedFrom(c); {
	case generated != nil:
		return fmt.Sprintf("the generated column %s is computed from %s", generated.Name, c)
	case slices.Contains(c.Table.PartitionKey, c.Name):
		return fmt.Sprintf("%s is in the partition key, whose type PostgreSQL cannot change: the rows have to move to a new table", c)
	case c.Type.Domain != schema.Name{} && !m.PlainDomains[c.Type.Domain]:
		return fmt.Sprintf("%s would lose the rules of its domain %s: create the same domain on the new type, and move the column to that", c, c.Type.Domain)
	case len(m.inheritedFrom(c)) > 1:
		return fmt.Sprintf("%s is inherited from several tables", c)
	}
	for _, d := range c.Table.Dependants {
		if slices.Contains(d.Columns, c.Name) {
			if blocker := m.dropOrder(d, views); blocker != nil {
				return fmt.Sprintf("the %s %s depends on %s, and could not be made again exactly as it is: drop it, audit again, and restore it after the change",
					blocker.Kind, blocker.Name, c)
			}
		}
	}
	return ""
}

// dropOrder adds d to views, after all that is built on it. It returns a
// dependant that cannot be made again, if it meets one.
func (m Maker) dropOrder(d schema.Dependant, views *[]schema.Dependant) *schema.Dependant {
	view := m.DB.Table(d.Name)
	if d.Kind != schema.View || len(m.Views[d.Name]) == 0 || view == nil {
		return &d
	}
	if slices.ContainsFunc(*views, func(v schema.Dependant) bool { return v.Name == d.Name }) {
		return nil
	}
	for _, upper := range view.Dependants {
		if blocker := m.dropOrder(upper, views); blocker != nil {
			return blocker
		}
	}
	*views = append(*views, d)
	return nil
}

// inheritedFrom returns the same column in the tables from which c's table inherits.
func (m Maker) inheritedFrom(c schema.TableColumn) []schema.TableColumn {
	var parents []schema.TableColumn
	for _, name := range c.Table.Inherits {
		if t := m.Links.Table(name); t != nil && t.Column(c.Name) != nil {
			parents = append(parents, schema.TableColumn{Table: t, Column: t.Column(c.Name)})
		}
	}
	return parents
}

// inheritance returns the same column in the table's parents and children.
func (m Maker) inheritance(c schema.TableColumn) []schema.TableColumn {
	relatives := m.inheritedFrom(c)
	for _, t := range m.DB.Tables {
		if slices.Contains(t.Inherits, c.Table.Name) && t.Column(c.Name) != nil {
			relatives = append(relatives, schema.TableColumn{Table: t, Column: t.Column(c.Name)})
		}
	}
	return relatives
}
