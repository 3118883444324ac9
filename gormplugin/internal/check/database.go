package check

import (
	"database/sql"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	live "github.com/keywright/keywright/internal/schema"
)

// A database is where some of the models' rows are written.
type database struct {
	session *gorm.DB
	engine  *engine.Engine
	names   []live.Name // of the tables to read
	tables  *live.Database
}

// readDatabases reads the models' tables, each from the database that its rows go to.
func readDatabases(db *gorm.DB, models []*schema.Schema) (map[*schema.Schema]*database, error) {
	byModel, byPool := map[*schema.Schema]*database{}, map[*sql.DB]*database{}
	for _, s := range models {
		if byModel[s] != nil {
			continue
		}
		session := target.WriteSession(db, s)
		pool := target.Pool(session)
		if byPool[pool] == nil {
			byPool[pool] = &database{session: session}
		}
		d := byPool[pool]
		byModel[s], d.names = d, append(d.names, target.SplitName(s.Table))
	}
	for _, d := range byPool {
		if err := d.read(); err != nil {
			return nil, err
		}
	}
	return byModel, nil
}

// read reads the named tables, those that refer to them, and so on.
func (d *database) read() error {
	for read := 0; read < len(d.names); {
		read = len(d.names)
		if err := d.readNamed(true); err != nil {
			return err
		}
		for _, table := range d.tables.Tables {
			for _, key := range table.ReferencedBy {
				if d.tables.Table(key.Table) == nil && !slices.Contains(d.names, key.Table) {
					d.names = append(d.names, key.Table)
				}
			}
		}
	}
	return nil
}

func (d *database) readNamed(foreignKeys bool) (err error) {
	stmt := d.session.Statement
	if d.engine == nil {
		if d.engine, err = target.Engine(stmt); err != nil {
			return err
		}
		if d.engine, err = d.engine.Refine(stmt.Context, target.Conn(stmt)); err != nil {
			return err
		}
	}
	d.tables, err = catalog.Read(stmt.Context, d.engine, target.Conn(stmt), catalog.Scope{Tables: d.names, Brief: true, NoForeignKeys: !foreignKeys})
	return err
}

// shortName returns the table's name, without its schema where the search path finds it.
func (d *database) shortName(table *live.Table) live.Name {
	if short := (live.Name{Name: table.Name.Name}); d.tables.Table(short) == table {
		return short
	}
	return table.Name
}
