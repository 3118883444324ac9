package remedy

import (
	"slices"

	"github.com/keywright/keywright/internal/schema"
)

// convert returns the keywright convert command that changes the key and the
// other columns. It reports false if the schema shows that the command would
// refuse. The command's own plan finds the obstacles that the schema does not show.
func (m Maker) convert(key schema.TableColumn, to schema.Target, others ...schema.TableColumn) (Remedy, bool) {
	command := m.Links.ConvertCommand(key, to, others...)
	if command == "" {
		return Remedy{}, false
	}
	for _, c := range m.Links.Tied(m.Links.Named(key, to, others...)...) {
		if to.Keeps(c.Type) && (c != key || to != schema.ToSnowflake) {
			continue
		}
		if !to.Changes(c.Type) && !to.Keeps(c.Type) || !m.convertsOnline(c) {
			return Remedy{}, false
		}
	}
	note := "The command prints a plan, and with --execute converts while the application runs."
	if m.sqlite() {
		note = "The command prints a plan, and with --execute rebuilds the tables while writers wait."
	}
	return Remedy{Text: command, Note: note}, true
}

// convertsOnline reports whether the column and its table are of the kind that a conversion takes.
func (m Maker) convertsOnline(c schema.TableColumn) bool {
	t := c.Table
	switch {
	case c.Generated || t.Partitions > 0 || len(t.PartitionKey) > 0:
		return false
	case m.sqlite():
		return true
	case m.postgres():
		inTheWay := func(d schema.Dependant) bool {
			rebuilt := d.Kind == schema.View || d.Kind == schema.Trigger || d.Kind == schema.Policy
			return d.Kind == schema.Publication || !rebuilt && slices.Contains(d.Columns, c.Name)
		}
		return c.Type.Domain == schema.Name{} && computedFrom(c) == nil && len(m.inheritance(c)) == 0 &&
			!slices.ContainsFunc(t.Dependants, inTheWay)
	}
	// MySQL's conversion copies the tables of the URL's database, parents first, by their keys.
	return t.Storage == "InnoDB" && t.PrimaryKey() != nil && slices.Contains(m.DB.SearchPath, t.Name.Schema) &&
		!m.leadsBack(t, t, map[*schema.Table]bool{})
}

// leadsBack reports whether foreign keys lead from a table to start, through another table.
func (m Maker) leadsBack(from, start *schema.Table, seen map[*schema.Table]bool) bool {
	seen[from] = true
	return slices.ContainsFunc(from.ForeignKeys, func(fk *schema.ForeignKey) bool {
		parent := m.Links.Table(fk.Parent)
		return parent == start && from != start || parent != nil && !seen[parent] && m.leadsBack(parent, start, seen)
	})
}
