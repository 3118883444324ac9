package gormplugin

import (
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/gormplugin/internal/compare"
	"github.com/keywright/keywright/internal/gormkey"
)

// applies reports whether GORM is about to build a statement for a model.
func applies(db *gorm.DB) bool {
	return db.Error == nil && db.Statement.Schema != nil && db.Statement.SQL.Len() == 0
}

// assign gives the rows their keys. It is the first callback, before GORM begins
// its transaction, so that waiting for a key holds no connection.
func (p *Plugin) assign(db *gorm.DB) {
	if !applies(db) {
		return
	}
	m := p.currentModel(db.Statement.Schema)
	err := m.err
	if err == nil {
		err = p.admit(db, check.Create)
	}
	if err == nil && len(m.generated) > 0 {
		err = m.assign(db.Statement)
	}
	if err != nil {
		_ = db.AddError(err)
	}
}

func (m *model) assign(stmt *gorm.Statement) error {
	rows, err := gormkey.RowsOf(stmt)
	if err != nil {
		return err
	}
	counter, err := m.counterOf(stmt)
	if err != nil {
		return err
	}
	record := track(stmt, m, rows, counter)
	for f, field := range m.generated {
		selected, omitted := field.Chosen(stmt)
		if omitted {
			continue
		}
		if !selected {
			stmt.Selects = append(slices.Clip(stmt.Selects), field.DBName) // a copy, as sessions share the slice
		}
		if field.source == nil {
			continue // a hook may yet set it; if not, the insert is refused
		}
		if counter.limit != 0 && counter.field == f {
			continue // beforeInsert gives it
		}
		if record != nil {
			err = record.fill(stmt, f)
		} else {
			err = field.source.fill(stmt, field.Column, rows)
		}
		if err != nil {
			return fmt.Errorf("assign %s: %w", field, err)
		}
	}
	return nil
}

// beforeInsert runs after the model's hooks, and after belongs-to keys are set.
func (p *Plugin) beforeInsert(db *gorm.DB) {
	if !applies(db) {
		return
	}
	stmt := db.Statement
	m, record := p.model(stmt.Schema), tracked(stmt)
	if record != nil && record.counted.limit != 0 && db.AddError(record.assignCounted(stmt)) != nil {
		return
	}
	columns := m.unguarded
	if stmt.Unscoped { // GORM then skips the key types' own check
		columns = m.columns
	}
	for _, column := range columns {
		if db.AddError(column.CheckCreate(stmt)) != nil {
			return
		}
	}
	if m.unassigned != nil && db.AddError(m.refuseZero(stmt)) != nil {
		return
	}
	if record != nil {
		_ = db.AddError(record.prepare(stmt))
	}
}

// afterInsert runs before GORM saves the associations that refer to the rows.
func afterInsert(db *gorm.DB) {
	stmt := db.Statement
	record := tracked(stmt)
	if record == nil {
		return
	}
	forget(stmt)
	explainTaken(db)
	if db.Error == nil && !db.DryRun && isUpsert(stmt) {
		_ = db.AddError(record.reconcile(stmt))
	}
	record.end(db)
	if db.Error != nil && record.counted.limit != 0 {
		record.clearCounted(stmt)
	}
}

// repairWhere runs before every statement that can have conditions.
func (p *Plugin) repairWhere(db *gorm.DB) {
	stmt := db.Statement
	if !applies(db) {
		return
	}
	for _, column := range p.model(stmt.Schema).unguarded {
		column.RepairWhere(stmt)
	}
	compare.Rejoin(stmt)
}

func (p *Plugin) repairUpdate(db *gorm.DB) {
	p.repairWhere(db)
	if applies(db) {
		for _, column := range p.model(db.Statement.Schema).unguarded {
			column.RepairSet(db.Statement)
		}
	}
}
