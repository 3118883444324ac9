package remedy

import (
	"slices"

	"github.com/keywright/keywright/audit/internal/links"
	"github.com/keywright/keywright/internal/schema"
)

// A target is a value of keywright convert --to.
type target string

const (
	toBigint    target = "bigint"
	toBinary    target = "binary"
	toSnowflake target = "snowflake"
)

// changes reports whether a conversion gives a column of this type another.
func (to target) changes(t schema.Type) bool {
	if to == toBinary {
		return t.Kind == schema.Text
	}
	return t.Kind == schema.Integer && t.Bytes < 8
}

// keeps reports whether a column of this type is already what a conversion would make it.
func (to target) keeps(t schema.Type) bool {
	if to == toBinary {
		return t.Kind == schema.UUID || t.Kind == schema.Binary && (t.Length == 16 || t.Length == 0)
	}
	return t.Kind == schema.Integer && t.Bytes == 8
}

// convert returns the keywright convert command that changes the key and the
// other columns. It reports false if the schema shows that the command would
// refuse. The command's own plan finds the obstacles that the schema does not show.
func (m Maker) convert(key links.Column, to target, others ...links.Column) (Remedy, bool) {
	primary := links.PrimaryKey(key.Table)
	if !slices.Contains(primary, key) || len(primary) > 1 && key.Counter == nil {
		return Remedy{}, false
	}
	family := m.withChildren(nil, key)
	var also []string
	for _, c := range others {
		if !slices.Contains(family, c) {
			family, also = m.withChildren(family, c), append(also, m.shortName(c.Table)+"."+c.Name)
		}
	}
	for _, c := range family {
		if to.keeps(c.Type) && (c != key || to != toSnowflake) {
			continue
		}
		if !to.changes(c.Type) && !to.keeps(c.Type) || !m.convertsOnline(c) {
			return Remedy{}, false
		}
	}
	note := "The command prints a plan, and with --execute converts while the application runs."
	if m.sqlite() {
		note = "The command prints a plan, and with --execute rebuilds the tables while writers wait."
	}
	return Remedy{Text: schema.ConvertCommand(m.shortName(key.Table), string(to), also...), Note: note}, true
}

// withChildren adds a column to a family, with all that foreign keys tie to it from below.
func (m Maker) withChildren(family []links.Column, c links.Column) []links.Column {
	if slices.Contains(family, c) {
		return family
	}
	family = append(family, c)
	for _, l := range m.Links.To(c) {
		if !l.Inferred() {
			family = m.withChildren(family, l.From)
		}
	}
	return family
}

// convertsOnline reports whether the column and its table are of the kind that a conversion takes.
func (m Maker) convertsOnline(c links.Column) bool {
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
