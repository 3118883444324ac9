package retype

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// Online reports whether the schema shows nothing for which an engine's recipe would refuse the plan.
func (p *Plan) Online() bool {
	return p.To != schema.ToMatch && len(p.Obstacles) == 0 &&
		!slices.ContainsFunc(p.Changed(), func(c schema.TableColumn) bool { return p.obstacle(c) != "" || !p.copies(c) })
}

// copies reports whether the column and its table are of the kind that a conversion can copy.
func (p *Plan) copies(c schema.TableColumn) bool {
	t := c.Table
	switch p.Engine {
	case engine.SQLite:
		return !c.Generated
	case engine.Postgres:
		// Only a rehearsal shows whether what cannot be altered takes another kind of value.
		sure := p.Types[c.Column].Kind == c.Type.Kind || p.alterObstacle(c) == ""
		return sure && c.Type.Domain == schema.Name{} && !slices.ContainsFunc(t.Indexes, func(i *schema.Index) bool { return i.Invalid })
	}
	// MySQL's recipe copies the tables of the URL's database.
	return t.Storage == "InnoDB" && slices.Contains(p.Database.SearchPath, t.Name.Schema) &&
		(t.RowKey() != nil || t.Sorts(c.Column) || t.Rows.Value <= MostUnindexedRows) && !slices.ContainsFunc(t.Indexes, func(i *schema.Index) bool { return i.Method == "hash" })
}

// MostUnindexedRows is the size up to which MySQL's recipe takes a table that has no index to find its rows by.
const MostUnindexedRows = 10_000

// obstacle says what keeps a column from changing in any way, if anything does.
func (p *Plan) obstacle(c schema.TableColumn) string {
	name, next := c.FullName(), p.Types[c.Column]
	newKind := next.Kind != c.Type.Kind
	switch user := p.user(c, p.names); {
	case c.Generated && newKind:
		return name + " is a generated column: make it a plain one first"
	case c.Table.Pinned != "" && (!p.DropsCounter || p.Engine != engine.Postgres):
		return fmt.Sprintf("%s %s, so the server lets none of its columns change", c.Table.Name, c.Table.Pinned)
	case p.DropsCounter:
	case newKind && !p.defaultConverts(c) || !fits(c.Default, next):
		return fmt.Sprintf("the default of %s does not suit the type %s: drop it first", name, next.SQL)
	case newKind && slices.Contains(c.Table.PartitionKey, c.Name) && p.Engine != engine.Postgres:
		return fmt.Sprintf("%s is partitioned by %s, whose values would change", c.Table.Name, c.Name)
	case newKind && user != "" && p.Engine.Name == engine.MySQL.Name:
		return fmt.Sprintf("%s is used as %s by %s: drop that first", name, c.Type.Kind, user)
	}
	return ""
}

// alterObstacle says what keeps an ALTER from changing a column, if anything does. A copy has no such limits.
func (p *Plan) alterObstacle(c schema.TableColumn) string {
	switch {
	case c.Generated:
		return c.FullName() + " is a generated column: make it a plain one first"
	case p.Engine == engine.Postgres && !p.DropsCounter:
		return p.postgresObstacle(c)
	}
	return ""
}

// scriptObstacle says what else keeps a script from changing a column, if anything does.
func (p *Plan) scriptObstacle(c schema.TableColumn) string {
	t := c.Table
	updates := c.Type.Kind == schema.Text && p.Types[c.Column].Kind == schema.Binary
	trigger := slices.IndexFunc(t.Dependants, func(d schema.Dependant) bool { return d.Kind == schema.Trigger })
	switch {
	case p.Engine.Name != engine.MySQL.Name:
	case t.Name.Schema != p.Key[0].Table.Name.Schema:
		return fmt.Sprintf("%s is in another database than its key, and a script changes only one", c.FullName())
	case updates && t.Storage != "InnoDB":
		return fmt.Sprintf("%s is stored in %s, where a failed UPDATE cannot be undone", t.Name, t.Storage)
	case updates && trigger >= 0:
		return fmt.Sprintf("rewriting the rows of %s could fire its trigger %s", t.Name, t.Dependants[trigger].Name.Name)
	}
	return ""
}

// defaultConverts reports whether a column's default may have an equal in its new kind of type.
func (p *Plan) defaultConverts(c schema.TableColumn) bool {
	value, to := c.Default, p.Types[c.Column].Kind
	switch {
	case c.Counter != nil:
		return c.Type.IsNumber() && to == schema.Integer
	case value == "" || strings.EqualFold(value, "NULL"):
		return true
	case p.Engine == engine.SQLite && to == schema.Binary:
		return false
	case p.Engine == engine.Postgres:
		if value, _, _ = strings.Cut(value, "::"); !strings.HasPrefix(value, "'") {
			return true // the server casts an expression
		}
	}
	return ddl.ConvertDefault(value, to) != ""
}

// fits reports whether a type has room for a default that is a whole number. Any other default passes.
func fits(value string, to schema.Type) bool {
	digits := strings.Trim(value, "'")
	number, whole := new(big.Int).SetString(digits, 10)
	if least, greatest, bounded := to.Range(); whole && bounded {
		return least.Cmp(number) <= 0 && number.Cmp(greatest) <= 0
	}
	return !whole || to.Kind != schema.Text || to.Length == 0 || int64(len(digits)) <= to.Length
}

func (p *Plan) postgresObstacle(c schema.TableColumn) string {
	name := c.FullName()
	parents := slices.DeleteFunc(p.relatives(c), func(r schema.TableColumn) bool { return !slices.Contains(c.Table.Inherits, r.Table.Name) })
	switch generated := p.computedFrom(c); {
	case generated != nil:
		return fmt.Sprintf("the generated column %s is computed from %s: drop it first, and add it again afterwards", generated.Name, name)
	case slices.Contains(c.Table.PartitionKey, c.Name):
		return name + " is in the partition key, whose type PostgreSQL cannot change: convert it online, which moves the rows to a new table"
	case c.Type.DomainRules:
		return fmt.Sprintf("%s would lose the rules of its domain %s: create the same domain on the new type, and move the column to that", name, c.Type.Domain)
	case len(parents) > 1:
		return name + " is inherited from several tables"
	}
	for _, d := range c.Table.Dependants {
		if blocker := p.blocker(d, map[schema.Name]bool{}); blocker != nil && slices.Contains(d.Columns, c.Name) {
			return fmt.Sprintf("the %s %s depends on %s, and could not be made again exactly as it is: drop it first, and create it again afterwards",
				blocker.Kind, blocker.Name, name)
		}
	}
	return ""
}

// blocker returns d, or something that is built on it, if a conversion cannot make that again.
func (p *Plan) blocker(d schema.Dependant, seen map[schema.Name]bool) *schema.Dependant {
	switch view := p.Database.Table(d.Name); {
	case d.Kind == schema.Trigger || d.Kind == schema.Policy:
	case d.Kind != schema.View:
		return &d
	case view != nil && !seen[d.Name]:
		seen[d.Name] = true
		for _, upper := range view.Dependants {
			if blocker := p.blocker(upper, seen); blocker != nil {
				return blocker
			}
		}
	}
	return nil
}
