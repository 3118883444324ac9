//go:build unix

package peers_test

import (
	"fmt"
	"slices"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func withPlugin(b *testing.B, address string, config gormplugin.Config) *gorm.DB {
	db := testdb.GORM(b, address)
	if err := db.Use(gormplugin.New(config)); err != nil {
		b.Fatal(err)
	}
	return db
}

type basket[K any] struct {
	ID    K
	Total int
}

func (basket[K]) TableName() string { return "baskets" }

// BenchmarkBridge compares bridged statements with those of GORM alone, before the swap and after it.
func BenchmarkBridge(b *testing.B) {
	for _, engine := range []testdb.Engine{testdb.MySQL, testdb.MariaDB} {
		b.Run(engine.Name+"/text", func(b *testing.B) { bridgeContests[sqltypes.UUIDText](b, engine) })
		b.Run(engine.Name+"/binary", func(b *testing.B) { bridgeContests[sqltypes.UUID](b, engine) })
	}
}

// bridgeContests runs on a table whose keys are a K.
func bridgeContests[K ~[16]byte](b *testing.B, engine testdb.Engine) {
	address := engine.DSN(b)
	plain, bridged := testdb.GORM(b, address), withPlugin(b, address, gormplugin.Config{Bridge: []string{"baskets.id"}})
	stored, fresh := make([]sqltypes.UUID, 25_000), make([]sqltypes.UUID, 25_000)
	for i := range stored {
		stored[i], fresh[i] = keys.NewUUIDv7(), keys.NewUUIDv7()
	}
	if err := plain.AutoMigrate(&basket[K]{}); err != nil {
		b.Fatal(err)
	}
	if err := plain.Create(basketsOf[K](stored)).Error; err != nil {
		b.Fatal(err)
	}
	b.Run("first", func(b *testing.B) {
		race(b, repeat(10, findBaskets[sqltypes.UUIDText](bridged, stored[:1])), repeat(10, findBaskets[K](plain, stored[:1])))
	})
	b.Run("in10000", func(b *testing.B) {
		race(b, findBaskets[sqltypes.UUIDText](bridged, stored[:10_000]), findBaskets[K](plain, stored[:10_000]))
	})
	b.Run("create25000", func(b *testing.B) {
		race(b, undone(bridged, basketsOf[sqltypes.UUIDText](fresh)), undone(plain, basketsOf[K](fresh)))
	})
}

func basketsOf[K ~[16]byte](ids []sqltypes.UUID) []basket[K] {
	rows := make([]basket[K], len(ids))
	for i, id := range ids {
		rows[i].ID = K(id)
	}
	return rows
}

func findBaskets[K ~[16]byte](db *gorm.DB, ids []sqltypes.UUID) func() error {
	wanted := make([]K, len(ids))
	for i, id := range ids {
		wanted[i] = K(id)
	}
	return func() error {
		if result := db.Find(&[]basket[K]{}, wanted); result.RowsAffected != int64(len(ids)) {
			return fmt.Errorf("found %d of %d rows: %w", result.RowsAffected, len(ids), result.Error)
		}
		return nil
	}
}

// undone inserts rows and rolls them back.
func undone[R any](db *gorm.DB, rows []R) func() error {
	return func() error {
		tx := db.Begin()
		defer tx.Rollback()
		return tx.Create(rows).Error
	}
}

type member struct {
	ID      sqltypes.UUID
	Email   string `gorm:"size:60;uniqueIndex"`
	Name    string
	Balance int
}

// BenchmarkUpsert compares a batch of 1,000 rows that all conflict with a plain batch of new rows, and
// with the same upsert by GORM alone, which leaves the structs with keys that are in no row.
func BenchmarkUpsert(b *testing.B) {
	for _, engine := range testdb.All() {
		b.Run(engine.Name, func(b *testing.B) {
			address := engine.DSN(b)
			plain, plugged := testdb.GORM(b, address), withPlugin(b, address, gormplugin.Config{})
			if err := plain.AutoMigrate(&member{}); err != nil {
				b.Fatal(err)
			}
			rows, fresh := make([]member, 1000), make([]member, 1000)
			for i := range rows {
				rows[i] = member{Email: fmt.Sprintf("member%d@example.com", i), Name: "Ada"}
				fresh[i] = member{Email: fmt.Sprintf("newbie%d@example.com", i), Name: "Ada"}
			}
			batch := func() error { return undone(plugged, slices.Clone(fresh))() }
			upsert := func(db *gorm.DB, id func() sqltypes.UUID) func() error {
				return func() error {
					for i := range rows {
						rows[i].ID = id()
					}
					byEmail := clause.OnConflict{Columns: []clause.Column{{Name: "email"}}, DoUpdates: clause.AssignmentColumns([]string{"balance"})}
					return db.Clauses(byEmail).Create(rows).Error
				}
			}
			ours, theirs := upsert(plugged, func() sqltypes.UUID { return sqltypes.UUID{} }), upsert(plain, keys.NewUUIDv7)
			b.Run("cpu", func(b *testing.B) {
				contest(b, 1, side{"keywright", ours}, side{"noplugin", theirs}, side{"plainbatch", batch})
			})
			b.Run("wall", func(b *testing.B) { race(b, ours, theirs) })
		})
	}
}

// BenchmarkNoKey times statements that have no key in them, as dry runs.
func BenchmarkNoKey(b *testing.B) {
	type account struct {
		ID          uint
		Name, Email string
	}
	names, count := slices.Repeat([]string{"Ada"}, 1000), 0
	for name, statement := range map[string]func(*gorm.DB) *gorm.DB{
		"first":  func(db *gorm.DB) *gorm.DB { return db.Where("name = ? AND email <> ?", "Ada", "").First(&account{}) },
		"update": func(db *gorm.DB) *gorm.DB { return db.Model(&account{ID: 1}).Update("name", "Ada") },
		"exec":   func(db *gorm.DB) *gorm.DB { return db.Exec("DELETE FROM sessions WHERE name = ?", "Ada") },
		"in1000": func(db *gorm.DB) *gorm.DB { return db.Where("name IN ?", names).Find(&[]account{}) },
		"unseen": func(db *gorm.DB) *gorm.DB { // whose SQL no cache can have
			count++
			return db.Where(fmt.Sprint("name = ? AND id < ", count), "Ada").Find(&[]account{})
		},
	} {
		b.Run(name, func(b *testing.B) { pluginIdle(b, statement) })
	}
}
