package gormplugin

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/leasing"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/keys"
)

// A guardedSource is the leased generator's source. It refuses to fill rows that go to
// a database whose own registry has leased the same node to another process, a rival.
type guardedSource struct {
	source
	registry *leasing.Registry
}

func (s guardedSource) fill(stmt *gorm.Statement, column *gormkey.Column, rows gormkey.Rows) error {
	if s.registry.IsAway(stmt) && !stmt.DryRun && lacksKey(column, rows) {
		if err := s.registry.RecentRival(stmt); err != nil {
			return err
		}
	}
	err := s.source.fill(stmt, column, rows)
	if errors.Is(err, keys.ErrClosed) {
		return fmt.Errorf("%w: the plugin's Close was called, perhaps by a defer in the function that opened the database", err)
	}
	return err
}

func lacksKey(column *gormkey.Column, rows gormkey.Rows) bool {
	for i := range rows.Len {
		if column.Missing(&rows, i) {
			return true
		}
	}
	return false
}

// rival returns an error if a model takes leased keys, and the session's database has a rival.
func (p *Plugin) rival(session *gorm.DB, e *engine.Engine, s *schema.Schema) error {
	for _, g := range p.model(s).generated {
		if source, isLeased := g.source.(guardedSource); isLeased {
			return source.registry.Rival(session, e, s.Table)
		}
	}
	return nil
}
