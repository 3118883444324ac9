package gormplugin

// On MySQL, MariaDB and SQLite a column's counter moves past every key that is
// inserted. After a Snowflake it hands out the generator's next keys, and no
// spacing of Snowflakes helps, since a writer may take any number of keys from
// it. So a table's keys all come from one source at a time:
//
//   - While the column has its counter, the plugin takes keys from that, as every
//     other writer does. It refuses a Snowflake that the caller made.
//   - Before each such insert it locks the table's definition, and looks again.
//     So the counter cannot go between the look and the insert.
//   - Once the counter is gone, nobody can use it, and the plugin makes Snowflakes.
//     They are far above every key that the counter gave.
//
// A counter that is among the Snowflakes already shows that the table's writers
// make them. Using it would cause the same collisions, so the plugin does not.

import (
	"context"
	"database/sql"
	"fmt"
	"sync"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// counters remembers which of a primary key's tables take their keys from a counter.
type counters struct {
	generator keys.Generator[sqltypes.Snowflake]
	column    string
	origins   *origins

	mu sync.RWMutex
	// limits has each table that has been looked at. Keys below its limit are the
	// counter's, and any other is a Snowflake. It is 0 where the counter is not used.
	limits map[tableAt]int64
}

// A tableAt is a table, as statements name it, in one database.
type tableAt struct {
	pool *sql.DB
	name string
}

func tableAtOf(stmt *gorm.Statement) tableAt {
	if expr := target.TableExpr(stmt); expr != nil {
		return tableAt{target.Pool(stmt.DB), expr.SQL}
	}
	return tableAt{target.Pool(stmt.DB), stmt.Table}
}

// limit returns the limit of the statement's table. Only the first call for a table asks the database.
func (c *counters) limit(stmt *gorm.Statement) (int64, error) {
	if e := engine.Named(stmt.Name()); e == nil || e.Following == nil || stmt.DryRun {
		return 0, nil
	}
	c.mu.RLock()
	limit, known := c.limits[tableAtOf(stmt)]
	c.mu.RUnlock()
	if known {
		return limit, nil
	}
	if target.IsMock(stmt.DB) {
		return 0, nil
	}
	next, err := c.look(stmt)
	if engine.MissingTable(err) || engine.Denied(err) {
		return 0, nil // the insert will say so, unless another plugin sends it elsewhere
	}
	if err == nil && next > 0 {
		limit, err = c.firstLimit(stmt.Context, next)
	}
	if err == nil {
		c.remember(stmt, next, limit)
	}
	return limit, err
}

// firstLimit returns half of a new Snowflake, or 0 if the counter is past that.
// A key below it is older than half the layout's age, so no generator will make it.
func (c *counters) firstLimit(ctx context.Context, next int64) (int64, error) {
	key, err := c.generator.Next(ctx)
	if limit := int64(key) / 2; next < limit {
		return limit, err
	}
	return 0, err
}

// remember never takes a table back to its counter, whichever of two looks ends last.
func (c *counters) remember(stmt *gorm.Statement, next, limit int64) {
	if next > 0 && limit == 0 {
		c.origins.noteSnowflakes(stmt)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	at := tableAtOf(stmt)
	if _, known := c.limits[at]; !known || limit == 0 {
		c.limits[at] = limit
	}
}

// look returns the counter's next key, or 0 if there is no counter. In a
// transaction it first locks as the insert will. SQLite would not wait for that
// lock after a read.
func (c *counters) look(stmt *gorm.Statement) (next int64, err error) {
	e, table := engine.Named(stmt.Name()), target.Table(stmt)
	if _, inTransaction := stmt.ConnPool.(gorm.TxCommitter); inTransaction {
		err = e.HoldTable(stmt.Context, target.Conn(stmt), table, c.column)
	}
	if err == nil {
		next, err = e.NextKey(stmt.Context, target.Conn(stmt), table, c.column)
	}
	if err != nil {
		return 0, fmt.Errorf("find out whether %s has a counter: %w", table, err)
	}
	return next, nil
}

func snowflakeBesideCounter(stmt *gorm.Statement, field generated, key int64) error {
	return fmt.Errorf("%w: %s was set to the Snowflake %d, but its column is still auto-increment, and would hand out the generator's next keys; "+
		"leave the key zero, or take the counter away first with: %s", ErrSchema, field, key, schema.ConvertCommand(target.Table(stmt).String(), "snowflake"))
}
