package gormplugin

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/keys"
)

// Check compares the models, and their join tables, with the live tables. Call
// it after db.Use and after migrating, at start-up or in a test. It only reads.
// The plugin itself checks, at a model's first use, what would give wrong rows.
// With dbresolver, it looks for each table in the source that its rows go to.
//
// It returns every problem, one to a line with its remedy. A bad tag, KeyPrefix
// or KeyCodec is an [ErrModel]. Each of these is an [ErrSchema]:
//
//   - a key's column that is missing, too narrow, in the wrong form, or still auto-increment
//   - rows whose UUIDs are in another form, or whose Snowflakes are in another layout or were made without a lease
//   - a field whose Go type does not match the key that it refers to
//   - a column of any table that has a foreign key to a key, and is too narrow for it
//   - a join model that would store its links twice
//   - a table in a database whose own registry has leased this process's node to another
func (p *Plugin) Check(db *gorm.DB, models ...any) error {
	if db.Plugins[p.Name()] != gorm.Plugin(p) {
		return errors.New("gormplugin: the plugin is not registered with this database; call db.Use before Check")
	}
	var schemas []*schema.Schema
	for _, model := range models { // all first: a has-one is known only through its owner
		stmt := &gorm.Statement{DB: db}
		if err := stmt.Parse(model); err != nil {
			return fmt.Errorf("%w: %T: %w", ErrModel, model, err)
		}
		schemas = append(schemas, stmt.Schema)
	}
	return p.checker.Load().Models(db, schemas)
}

func (p *Plugin) describe(s *schema.Schema) check.Model {
	m := p.currentModel(s)
	described := check.Model{Columns: m.columns, Unassigned: m.unassigned, Problems: []error{m.err, m.advice()}, Gate: m.gate}
	for _, g := range m.generated {
		described.Assigned = append(described.Assigned, g.Column)
		if g.generator == keytype.SnowflakeGenerator {
			described.Snowflakes = append(described.Snowflakes, g.Column)
		}
	}
	return described
}

func (p *Plugin) snowflakes() (*keys.Snowflake, *check.Lease) {
	for _, g := range p.generators {
		if source, isLeased := g.source.(guardedSource); isLeased {
			return p.Snowflake(), source.registry.Lease()
		}
	}
	own, _ := p.config.Snowflake.(*keys.Snowflake)
	return own, nil
}
