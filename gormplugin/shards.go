package gormplugin

// A counter's keys are unique only within its table. Shards or tenants' tables that
// were created with a counter by mistake would each get 1, 2, 3, where their owner
// expects Snowflakes. One new table looks like any empty table in a rolling
// deployment, whose old writers need the counter. So does a counter that has been
// used. But the plugin starts no second counter for a model, and none for a model
// whose other table has Snowflakes in spite of its counter.

import (
	"fmt"
	"reflect"
	"sync"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/schema"
)

// origins has, for each model, the one table whose unused counter the plugin may
// start. The key is the Go type, because each gorm.DB has schemas of its own.
type origins struct{ tables sync.Map } // from reflect.Type to tableAt

func originOf(stmt *gorm.Statement) (reflect.Type, tableAt) {
	return stmt.Schema.ModelType, tableAt{target.Pool(stmt.DB), target.Table(stmt).String()}
}

// noteSnowflakes records that the statement's table has both a counter and Snowflakes.
func (o *origins) noteSnowflakes(stmt *gorm.Statement) { o.tables.Store(originOf(stmt)) }

// start fails unless the statement may take the first key of its table's counter.
func (o *origins) start(stmt *gorm.Statement) error {
	model, table := originOf(stmt)
	if first, _ := o.tables.LoadOrStore(model, table); first == table {
		return nil
	}
	return fmt.Errorf("%w: %s is auto-increment and would number its rows from 1, but %s has another table or shard, and its keys should be unique in all of them; "+
		"create such tables without a counter, and take this one's away with: %s (if an old release still needs the counter, start it above 1 instead)",
		ErrSchema, table.name, stmt.Schema.Name, schema.ConvertCommand(table.name, "snowflake"))
}
