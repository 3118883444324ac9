package gormplugin

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/check"
)

// Check compares the models, and their join tables, with the live tables. Call
// it after db.Use and after migrating, at start-up or in a test. It only reads.
// With dbresolver, it looks for each table in the source that its rows go to.
//
// It returns every problem, one to a line with its remedy. A bad tag, KeyPrefix
// or KeyCodec is an [ErrModel]. Each of these is an [ErrSchema]:
//
//   - a key's column that is missing, too narrow, in the wrong form, or still auto-increment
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
	return p.checker().Models(db, schemas)
}

func (p *Plugin) checker() check.Plugin {
	return check.Plugin{Model: p.describe, Bridged: p.bridge().Has, Rival: p.rival}
}

func (p *Plugin) describe(s *schema.Schema) check.Model {
	m := p.currentModel(s)
	described := check.Model{Columns: m.columns, Unassigned: m.unassigned, Problems: []error{m.err, m.advice()}}
	for _, g := range m.generated {
		described.Assigned = append(described.Assigned, g.Column)
	}
	return described
}
