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

func (r *converter) Plan(ctx context.Context, s *recipe.Session, found *recipe.Family, p *recipe.Draft) error {
	addPassers(found, p)
	var f *family
	err := s.Retry(ctx, func() (err error) {
		f, err = r.load(ctx, s, found)
		return err
	})
	if engine.Denied(err) {
		if err := r.newFamily(found).findGrants(ctx, s, p); p.Refused() || err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if f.DropsCounter && f.mariaDB {
		f.planWithoutCounter(p)
		return nil
	}
	// MySQL takes a counter away only by copying the table. Where that is confirmed from the start, one copy does both.
	f.direct = f.To == recipe.Snowflake && !f.DropsCounter && !f.mariaDB && (s.Journal == nil && s.Options.Swap || len(s.Journal.NotesOf(directNote)) > 0)
	f.keepsOld = s.KeepsOld()
	if err := f.findObstacles(ctx, s, p); err != nil {
		return err
	}
	for _, t := range f.tables {
		if s.Journal == nil && len(p.Grants) == 0 {
			if err := f.rehearse(ctx, s, t, p); err != nil {
				return err
			}
		}
	}
	f.plan(p)
	return nil
}

func (f *family) plan(p *recipe.Draft) {
	f.describe(p)
	p.Add(f.tasks()...)
	if f.Back { // a sealed copy would make a write fail that it cannot hold
		p.Retreat = func(ctx context.Context, s *recipe.Session) error {
			if begun, err := swapBegun(ctx, s, f.way, f.names()); begun || err != nil {
				return err
			}
			return f.Loosen(ctx, s, false)
		}
	}
}

// planWithoutCounter plans the second round of a conversion to Snowflake on MariaDB, which needs no copy for it.
func (f *family) planWithoutCounter(p *recipe.Draft) {
	var sql []string
	for _, t := range f.tables {
		changes, _ := f.modifications(t)
		f.checkItems(t.Table.Name, t.definition.Items, p)
		sql = append(sql, alter(t.Name, append(changes, "ALGORITHM=NOCOPY")...))
	}
	p.Add(statementsTask(recipe.Swap, "Take the counter away", sql...))
}

// These are the pace of the manual's benchmark: for a table's size with its indexes, and for each table's DDL.
const bytesPerSecond, tablesPerSecond = 15 << 20, 2

// describe fills in all of the plan but its steps and obstacles.
func (f *family) describe(p *recipe.Draft) {
	p.Notes = f.notes()
	for _, t := range f.tables {
		p.Basis = append(p.Basis, t.definition.text(), fmt.Sprintf("%q", t.triggers))
		p.DiskBytes += t.Table.Bytes.Value + t.Table.IndexBytes.Value
		if f.To != recipe.Binary {
			p.DiskBytes += t.growth()
		}
		p.LogBytes += t.Bytes()
		p.Scans = append(p.Scans, t.Scans(f.keepsOld)...)
		f.warnOfDependants(t, p)
	}
	p.Seconds = p.DiskBytes/bytesPerSecond + int64(len(f.tables))/tablesPerSecond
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
		"Retry a transaction that fails with 1213, 1412 or 1615, or with 1020 under MariaDB's innodb_snapshot_isolation. Do not ALTER or TRUNCATE these tables until the conversion has ended.")
	p.NeedsConfirmation = p.NeedsConfirmation || f.direct
	switch {
	case f.Back:
	case f.To == recipe.Binary:
		p.NeedsConfirmation = true
		p.Application = append(p.Application,
			recipe.Lasting(p.Plan, "After the swap, a statement that sends these keys as text fails or matches nothing, unless it passes gormplugin's bridge."),
			fmt.Sprintf("With GORM: deploy gormplugin.Config{Bridge: %#v} to every reader and writer, "+
				"then run this command with --execute --swap.", f.bridged()),
			"Otherwise: stop the application, run this command with --execute --swap, and start a release that sends 16 bytes.")
	case !f.DropsCounter:
		p.Application = append(p.Application, recipe.Lasting(p.Plan, "Hold these columns in 64-bit integers, in stored routines too, before a key passes the old limit."))
	}
}

// bridged returns the converted columns as TABLE.COLUMN.
func (f *family) bridged() []string {
	var columns []string
	for _, t := range f.tables {
		columns = append(columns, recipe.Map(t.Changes, func(c recipe.Change) string { return t.Name + "." + c.Column.Name })...)
	}
	return columns
}

// growth estimates the bytes that wider integers add to a table and its indexes.
// Every index holds the primary key.
func (t *member) growth() int64 {
	perRow, key := 0, t.Table.RowKey()
	for _, c := range t.Changes {
		places := 1
		for _, index := range t.Table.Indexes {
			if !index.Clustered && (slices.Contains(index.Columns(), c.Column.Name) || key != nil && slices.Contains(key.Columns(), c.Column.Name)) {
				places++
			}
		}
		perRow += places * (8 - c.Column.Type.Bytes)
	}
	return int64(perRow) * t.Table.Rows.Value
}

func (f *family) warnOfDependants(t *member, p *recipe.Draft) {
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
