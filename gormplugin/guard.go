package gormplugin

import (
	"errors"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/bridge"
	"github.com/keywright/keywright/gormplugin/internal/compare"
	"github.com/keywright/keywright/internal/gormkey"
)

// guard has package compare review every statement of db.
func (p *Plugin) guard(db *gorm.DB) error {
	g, err := compare.Install(db, p.bridge(), func(s *schema.Schema) []*gormkey.Column { return p.model(s).columns })
	p.guards.Store(db.Callback(), g)
	return errors.Join(err, db.Callback().Create().Before("gorm:create").Register("keywright:null_key", g.RefuseNullKey))
}

// guardOf returns the guard of a statement that one of the plugin's callbacks was given.
func guardOf(stmt *gorm.Statement) *compare.Guard {
	if p, ok := stmt.Plugins[(*Plugin)(nil).Name()].(*Plugin); ok {
		if g, ok := p.guards.Load(stmt.Callback()); ok {
			return g.(*compare.Guard)
		}
	}
	return new(compare.Guard) // the plugin is inside a wrapper, where this cannot find it
}

func (p *Plugin) bridge() bridge.Columns { return p.config.Bridge }
