// Package retype says which type each column gets in a conversion, and what in
// the schema rules that out. It is a pure function of the schema. The audit asks
// it which command to print, and convert asks it what that command means, so the
// two agree.
package retype

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A Request is a conversion whose names have been looked up.
type Request struct {
	Engine   *engine.Engine
	Database *schema.Database
	Graph    *schema.Graph
	To       schema.Target
	// Key has the columns to start from, and Also the others that were named.
	Key, Also []schema.TableColumn
	// Script asks for a script that blocks, which can change more than a conversion online.
	Script bool
}

// A Plan is the answer to a [Request].
type Plan struct {
	Request
	// Linked has every column that holds the key's values, changed or not.
	Linked []schema.TableColumn
	// Types has the new type of each column that changes.
	Types map[*schema.Column]schema.Type
	// DropsCounter says that the columns are wide, so the key loses its counter and keeps its type.
	DropsCounter bool
	// Obstacles rule the conversion out. For one online, its recipe finds more: see [Plan.Online].
	Obstacles []string
	// Missing are other keys that a changed column refers to. They must be named too.
	Missing []schema.TableColumn
}

// Plan works the request out.
func (r Request) Plan() *Plan {
	p := &Plan{Request: r, Types: map[*schema.Column]schema.Type{}}
	p.link()
	for _, c := range p.Linked {
		if next, refusal := p.newType(c); refusal != "" {
			p.refuse("%s is %s, but %s", c.FullName(), c.Type.SQL, refusal)
		} else if next != c.Type {
			p.Types[c.Column] = next
		}
	}
	for _, c := range p.Linked {
		p.checkForeignKeys(c)
	}
	if r.To == schema.ToSnowflake && len(p.Types) == 0 {
		for _, key := range r.Key {
			if key.Counter != nil {
				p.DropsCounter, p.Types[key.Column] = true, key.Type
			}
		}
	}
	if r.Script {
		for _, c := range p.Changed() {
			for _, obstacle := range []string{p.obstacle(c), p.alterObstacle(c), p.scriptObstacle(c)} {
				if obstacle != "" {
					p.refuse("%s", obstacle)
				}
			}
		}
	}
	return p
}

// Changed returns the linked columns that change.
func (p *Plan) Changed() []schema.TableColumn {
	return slices.DeleteFunc(slices.Clone(p.Linked), func(c schema.TableColumn) bool { return !p.changes(c) })
}

func (p *Plan) changes(c schema.TableColumn) bool {
	_, changes := p.Types[c.Column]
	return changes
}

func (p *Plan) refuse(format string, args ...any) {
	if obstacle := fmt.Sprintf(format, args...); !slices.Contains(p.Obstacles, obstacle) {
		p.Obstacles = append(p.Obstacles, obstacle)
	}
}

// link follows the foreign keys. On PostgreSQL a column has one type in all the
// tables that share it by inheritance, so it takes those in too.
func (p *Plan) link() {
	named := slices.Concat(p.Key, p.Also)
	for known := 0; known < len(named); {
		known, p.Linked = len(named), p.Graph.Tied(named...)
		for _, c := range p.Linked {
			for _, relative := range p.relatives(c) {
				if !slices.Contains(p.Linked, relative) && !slices.Contains(named, relative) {
					named = append(named, relative)
				}
			}
		}
	}
}

// relatives returns the same column in the tables that c's table inherits from, or that inherit from it.
func (p *Plan) relatives(c schema.TableColumn) []schema.TableColumn {
	var relatives []schema.TableColumn
	for _, t := range p.Database.Tables {
		if (slices.Contains(t.Inherits, c.Table.Name) || slices.Contains(c.Table.Inherits, t.Name)) && t.Column(c.Name) != nil {
			relatives = append(relatives, schema.TableColumn{Table: t, Column: t.Column(c.Name)})
		}
	}
	return relatives
}

// checkForeignKeys refuses a column whose foreign key would no longer match at its other end.
func (p *Plan) checkForeignKeys(c schema.TableColumn) {
	const left = "%s refers to %s, which would keep its type: convert both, with --also %[2]s"
	isColumn := func(name string) bool { return c.Table.Column(name) == c.Column }
	unseen := func(name schema.Name) bool { return p.Graph.Table(name) == nil && !schema.Scaffolding(name.Name) }
	for _, fk := range c.Table.ReferencedBy {
		if i := slices.IndexFunc(fk.ParentColumns, isColumn); i >= 0 &&
			(unseen(fk.Table) || !schema.Scaffolding(fk.Table.Name) && p.Graph.Table(fk.Table).Column(fk.Columns[i]) == nil) {
			p.refuse("%s refers to %s, but this account cannot see that table", fk.Table, c.FullName())
		}
	}
	if !p.changes(c) {
		return
	}
	for _, fk := range c.Table.ForeignKeys {
		if i := slices.IndexFunc(fk.Columns, isColumn); i >= 0 && i < len(fk.ParentColumns) && unseen(fk.Parent) {
			p.refuse(left, c.FullName(), fk.Parent.String()+"."+fk.ParentColumns[i])
		}
	}
	for _, r := range p.Graph.From(c) {
		// Text that holds the UUIDs of several tables would no longer join with the others either.
		binds := !r.Inferred() || p.To == schema.ToBinary && r.Has(schema.ByTypeColumn)
		if next, refusal := p.newType(r.To); binds && !slices.Contains(p.Linked, r.To) && (refusal != "" || next != r.To.Type) {
			if root := p.Graph.Root(r.To); slices.Contains(p.Key, c) && !r.Inferred() {
				p.refuse("%s refers to %s, so it is converted with that key: %s", c.FullName(), r.To.FullName(),
					cmp.Or(p.Graph.ConvertCommand(root, p.To), "add --also "+r.To.FullName()))
			} else {
				p.refuse(left, c.FullName(), r.To.FullName())
			}
			p.Missing = append(p.Missing, r.To)
		}
	}
}
