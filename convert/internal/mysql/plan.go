package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

func (r *converter) Plan(ctx context.Context, s *recipe.Session, found *recipe.Family, p *recipe.Plan) error {
	var f *family
	err := s.Retry(ctx, func() (err error) {
		f, err = r.load(ctx, s, found)
		return err
	})
	if engine.Denied(err) {
		if err := (&family{converter: r, Family: found}).findGrants(ctx, s, p); p.Refused() || err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if err := f.findObstacles(ctx, s, p); err != nil {
		return err
	}
	f.describe(p)
	if !slices.ContainsFunc(f.tables, func(t *member) bool { return t.key == nil }) {
		p.Add(slices.Concat(f.prepareSteps(), f.swapSteps())...)
	}
	return nil
}

// describe fills in all of the plan but its steps and obstacles.
func (f *family) describe(p *recipe.Plan) {
	p.Notes = f.notes()
	for _, t := range f.tables {
		p.Basis = append(p.Basis, t.definition.text(), fmt.Sprintf("%q", t.triggers))
		p.DiskBytes += t.Table.Bytes.Value + t.Table.IndexBytes.Value
		if f.To != recipe.Binary {
			p.DiskBytes += t.growth()
		}
		p.Scans = append(p.Scans, t.uuidScans()...)
		f.warnOfDependants(t, p)
	}
	for _, n := range f.neighbours {
		p.Neighbours = append(p.Neighbours, n.table.Name.String())
		p.Basis = append(p.Basis, fmt.Sprintf("%q", n.keys))
	}
	for _, n := range p.Notes {
		if n.Kind == checkNote {
			p.Warn("%s is copied twice: MySQL can give a check its name back only with a second copy", n.Table)
		}
	}
	p.Application = append(p.Application,
		"Retry a transaction that fails with 1213, 1412 or 1615. Do not ALTER or TRUNCATE these tables until the conversion has ended.")
	switch {
	case f.To == recipe.Binary:
		p.NeedsConfirmation = true
		p.Application = append(p.Application,
			"After the swap, a statement that sends these keys as text fails or matches nothing. So choose one of two ways.",
			fmt.Sprintf("With GORM: deploy gormplugin.Config{Bridge: %#v} to every reader and writer, "+
				"then run this command with --execute --swap.", f.bridged()),
			"Otherwise: stop the application, run this command with --execute --swap, and start a release that sends 16 bytes.")
	case !f.DropsCounter:
		p.Application = append(p.Application, "Hold these columns in 64-bit integers, in stored routines too, before a key passes the old limit.")
	}
}

// bridged returns the converted columns as TABLE.COLUMN.
func (f *family) bridged() []string {
	var columns []string
	for _, t := range f.tables {
		columns = append(columns, mapTo(t.Changes, func(c recipe.Change) string { return t.name + "." + c.Column.Name })...)
	}
	return columns
}

// growth estimates the bytes that wider integers add to a table and its indexes.
// Every index holds the primary key.
func (t *member) growth() int64 {
	var perRow int
	for _, c := range t.Changes {
		places := 1
		for _, index := range t.Table.Indexes {
			if !index.Clustered && (slices.Contains(index.Columns(), c.Column.Name) || t.key != nil && slices.Contains(t.key.Columns(), c.Column.Name)) {
				places++
			}
		}
		perRow += places * (8 - c.Column.Type.Bytes)
	}
	return int64(perRow) * t.Table.Rows.Value
}

func (f *family) warnOfDependants(t *member, p *recipe.Plan) {
	if f.To != recipe.Binary {
		return
	}
	for _, g := range t.triggers {
		if slices.ContainsFunc(t.Changes, func(c recipe.Change) bool {
			return strings.Contains(strings.ToLower(g.body), strings.ToLower(c.Column.Name))
		}) {
			p.Warn("the trigger %s is kept as it is, and will get bytes where it got text: make sure that it can take both", g.name)
		}
	}
	for _, d := range t.Table.Dependants {
		if d.Kind == schema.View {
			p.Warn("the view %s is kept as it is, and will get bytes where it got text", d.Name)
		}
	}
}

// uuidScans look for text that is no UUID, and for one UUID in two spellings where it must be unique.
func (t *member) uuidScans() []recipe.Scan {
	var scans []recipe.Scan
	table := quote(t.name) + " o"
	for _, c := range t.Table.Columns {
		if t.toBytes(c) {
			scans = append(scans, recipe.Scan{
				Query:   fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT 3", field("o", c), table, malformed(field("o", c))),
				Problem: fmt.Sprintf("%s.%s has values that are not UUIDs", t.Table.Name, c.Name),
			})
		}
	}
	for _, index := range t.Table.Indexes {
		var columns []*schema.Column
		for _, name := range index.Columns() {
			columns = append(columns, t.Table.Column(name))
		}
		if i := slices.IndexFunc(columns, t.toBytes); i >= 0 && index.Unique {
			value := func(c *schema.Column) string { return t.value("o", c) }
			scans = append(scans, recipe.Scan{
				Query: fmt.Sprintf("SELECT MIN(%s) FROM %s WHERE %s IS NOT NULL GROUP BY %s HAVING COUNT(*) > 1 LIMIT 3",
					field("o", columns[i]), table, joinColumns(columns, " IS NOT NULL AND ", value), joinColumns(columns, ", ", value)),
				Problem: fmt.Sprintf("%s.%s has duplicate UUIDs, in different spellings", t.Table.Name, columns[i].Name),
			})
		}
	}
	return scans
}
