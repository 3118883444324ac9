//go:build !race

// The race detector makes sync.Pool drop items at random, and so changes the counts.

package gormplugin_test

import (
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func TestAllocationsAdded(t *testing.T) {
	type (
		Other    struct{ ID, Age uint }
		Customer struct {
			ID  sqltypes.UUID
			Age uint
		}
		Event struct{ ID ulid }
	)
	with, without := using(t, gormplugin.NamedFunc("ulid", newULID)), dryRun()
	id, event := keys.NewUUIDv7(), newULID()
	create := func(n int) func(*gorm.DB) *gorm.DB {
		return func(db *gorm.DB) *gorm.DB {
			rows := make([]Customer, n)
			for i := 0; i < n && db == without; i++ {
				rows[i].ID = id
			}
			return db.Create(rows)
		}
	}
	fresh := map[*gorm.DB]int{} // so that no statement's SQL was seen before
	unseen := func(db *gorm.DB) *gorm.DB {
		fresh[db]++
		return db.Where("age IN ?", make([]uint, fresh[db]))
	}
	for name, c := range map[string]struct {
		added float64
		run   func(*gorm.DB) *gorm.DB
	}{
		"create another model":      {0, func(db *gorm.DB) *gorm.DB { return db.Create(&Other{}) }},
		"update another model":      {0, func(db *gorm.DB) *gorm.DB { return db.Model(&Other{ID: 1}).Update("age", 2) }},
		"delete another model":      {0, func(db *gorm.DB) *gorm.DB { return db.Delete(&Other{}, 1) }},
		"query another model":       {0, func(db *gorm.DB) *gorm.DB { return db.First(&Other{}, 1) }},
		"new SQL on another model":  {0, func(db *gorm.DB) *gorm.DB { return unseen(db).First(&Other{}) }},
		"new SQL that names no key": {0, func(db *gorm.DB) *gorm.DB { return unseen(db).Find(&[]Customer{}) }},
		"query by a UUID":           {0, func(db *gorm.DB) *gorm.DB { return db.First(&Customer{}, id) }},
		"query by a ULID":           {0, func(db *gorm.DB) *gorm.DB { return db.Where(&Event{event}).Or("id = ?", event).First(&Event{}) }},
		"create one row":            {0, create(1)},
		"create many rows":          {0, create(100)},
	} {
		count := func(db *gorm.DB) float64 {
			return testing.AllocsPerRun(50, func() {
				if err := c.run(db).Error; err != nil {
					t.Fatal(err)
				}
			})
		}
		if added := count(with) - count(without); added != c.added {
			t.Errorf("%s: the plugin adds %v allocations, want %v", name, added, c.added)
		}
	}
}

type row[S, U any] struct {
	ID       S
	ParentID U
}

// statementsOn returns a create, and queries that give each key column the other's key to look at.
func statementsOn[S ~int64, U ~[16]byte](db *gorm.DB) []func() *gorm.DB {
	id, parent := S(1<<60), U(keys.NewUUIDv7())
	rows := slices.Repeat([]row[S, U]{{id, parent}}, 100)
	return []func() *gorm.DB{
		func() *gorm.DB { return db.Create(rows) },
		func() *gorm.DB { return db.First(&row[S, U]{}, id) },
		func() *gorm.DB { return db.Where("id = ? AND parent_id IN ?", id, []U{parent}).Find(&row[S, U]{}) },
		func() *gorm.DB { return db.Model(&row[S, U]{ID: id}).Update("parent_id", parent) },
	}
}

func TestTypedKeysAddNoAllocations(t *testing.T) {
	type order struct{}
	type customer struct{}
	db := using(t).Table("rows").Session(&gorm.Session{})
	typed := statementsOn[sqltypes.SnowflakeOf[order], sqltypes.UUIDOf[customer]](db)
	for i, plain := range statementsOn[sqltypes.Snowflake, sqltypes.UUID](db) {
		count := func(run func() *gorm.DB) float64 {
			return testing.AllocsPerRun(50, func() {
				if err := run().Error; err != nil {
					t.Fatal(err)
				}
			})
		}
		if got, want := count(typed[i]), count(plain); got > want {
			t.Errorf("statement %d allocates %v times with typed keys, and %v with plain ones", i, got, want)
		}
	}
}
