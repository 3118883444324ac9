//go:build unix

package peers_test

import (
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

type pluginRow struct {
	ID        sqltypes.UUID
	Name      string
	Email     string
	Balance   int64
	CreatedAt time.Time
}

// A hookRow is what one writes without the plugin. It uses the same generator.
type hookRow pluginRow

func (r *hookRow) BeforeCreate(*gorm.DB) error {
	if r.ID.IsZero() {
		r.ID = keys.NewUUIDv7()
	}
	return nil
}

// pluginDryRun builds statements and runs none, so that no database hides the cost.
func pluginDryRun(b *testing.B, withPlugin bool) *gorm.DB {
	db := testdb.GORM(b, testdb.SQLite.DSN(b))
	if withPlugin {
		if err := db.Use(gormplugin.New(gormplugin.Config{})); err != nil {
			b.Fatal(err)
		}
	}
	return db.Session(&gorm.Session{DryRun: true, SkipDefaultTransaction: true})
}

// pluginTurn is the number of rows or statements in one turn of a contest.
const pluginTurn = 200

func pluginCreate[R pluginRow | hookRow](db *gorm.DB, n int, id func() sqltypes.UUID) func() error {
	rows := make([]R, n)
	var value any = &rows
	if n == 1 {
		value = &rows[0]
	}
	return func() error {
		for i := range rows {
			rows[i] = R{ID: id(), Name: "Ada", Email: "ada@example.com", Balance: 1000}
		}
		return db.Create(value).Error
	}
}

// pluginCreates compares the plugin with three ways to do without it: keys that
// cost nothing, keys that the caller makes, and a hook that makes them.
func pluginCreates(b *testing.B, n int) {
	with, without := pluginDryRun(b, true), pluginDryRun(b, false)
	zero, free := func() sqltypes.UUID { return sqltypes.UUID{} }, func() sqltypes.UUID { return sqltypes.UUID{1} }
	calls := max(pluginTurn/n, 1)
	contest(b, calls,
		side{"keywright", repeat(calls, pluginCreate[pluginRow](with, n, zero))},
		side{"preset", repeat(calls, pluginCreate[pluginRow](without, n, free))},
		side{"caller", repeat(calls, pluginCreate[pluginRow](without, n, keys.NewUUIDv7))},
		side{"hook", repeat(calls, pluginCreate[hookRow](without, n, zero))})
}

func BenchmarkPluginCreate1(b *testing.B)    { pluginCreates(b, 1) }
func BenchmarkPluginCreate1000(b *testing.B) { pluginCreates(b, 1000) }

// pluginIdle times a statement in which the plugin has nothing to assign.
func pluginIdle(b *testing.B, statement func(*gorm.DB) *gorm.DB) {
	on := func(db *gorm.DB) func() error {
		return repeat(pluginTurn, func() error { return statement(db).Error })
	}
	contest(b, pluginTurn, side{"keywright", on(pluginDryRun(b, true))}, side{"noplugin", on(pluginDryRun(b, false))})
}

func BenchmarkPluginOtherModel(b *testing.B) {
	type other struct {
		ID   uint
		Name string
	}
	pluginIdle(b, func(db *gorm.DB) *gorm.DB { return db.Create(&other{Name: "Ada"}) })
}

func BenchmarkPluginQuery(b *testing.B) {
	id := keys.NewUUIDv7()
	pluginIdle(b, func(db *gorm.DB) *gorm.DB { return db.First(&pluginRow{}, id) })
}
