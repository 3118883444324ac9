package gormplugin

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin/internal/bridge"
	"github.com/keywright/keywright/internal/engine"
)

// useBridge makes every statement go through [Config.Bridge]. Only MySQL and
// MariaDB need it, so one config can serve other engines too.
func (p *Plugin) useBridge(db *gorm.DB) error {
	if err := p.bridge().Validate(); err != nil || len(p.bridge()) == 0 || db.Name() != engine.MySQL.Name {
		return err
	}
	type processor interface {
		Get(name string) func(*gorm.DB)
		Replace(name string, callback func(*gorm.DB)) error
	}
	on := db.Callback()
	var errs []error
	for name, callbacks := range map[string]processor{
		"gorm:create": on.Create(), "gorm:query": on.Query(), "gorm:update": on.Update(),
		"gorm:delete": on.Delete(), "gorm:row": on.Row(), "gorm:raw": on.Raw(),
	} {
		send := callbacks.Get(name)
		errs = append(errs, callbacks.Replace(name, func(db *gorm.DB) {
			stmt, pool := db.Statement, db.Statement.ConnPool
			stmt.ConnPool = bridgedPool{pool, p.bridge()}
			defer func() { stmt.ConnPool = pool }()
			send(db)
		}))
	}
	return errors.Join(errs...)
}

func (p *Plugin) bridge() bridge.Columns { return p.config.Bridge }

// bridgeOf returns the bridged columns of a statement's database.
func bridgeOf(stmt *gorm.Statement) bridge.Columns {
	if p, ok := stmt.Plugins[(*Plugin)(nil).Name()].(*Plugin); ok && stmt.Name() == engine.MySQL.Name {
		return p.bridge()
	}
	return nil
}

// A bridgedPool rewrites statements on their way to the database.
type bridgedPool struct {
	gorm.ConnPool
	columns bridge.Columns
}

func (p bridgedPool) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if p.columns.Retypes(query) { // AutoMigrate must not undo the conversion, or run ahead of it
		return driver.RowsAffected(0), nil
	}
	query, args = p.columns.Rewrite(query, args)
	return p.ConnPool.ExecContext(ctx, query, args...)
}

func (p bridgedPool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	query, args = p.columns.Rewrite(query, args)
	return p.ConnPool.QueryContext(ctx, query, args...)
}

func (p bridgedPool) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	query, args = p.columns.Rewrite(query, args)
	return p.ConnPool.QueryRowContext(ctx, query, args...)
}
