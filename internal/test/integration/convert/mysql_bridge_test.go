package convert_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

type Basket struct {
	ID    sqltypes.UUIDText
	Total int
	Lines []Line `gorm:"constraint:OnDelete:CASCADE"`
}

// A Line's own key stays text, so one statement has both forms of the same type.
type Line struct {
	ID       sqltypes.UUIDText
	BasketID sqltypes.UUIDText
}

// retried repeats a statement that lost a deadlock, and fails unless it touched so many rows.
func retried(what string, rows int64, statement func() *gorm.DB) error {
	result := statement()
	for result.Error != nil && strings.Contains(result.Error.Error(), "Error 1213") {
		result = statement()
	}
	if result.Error != nil || result.RowsAffected != rows {
		return fmt.Errorf("%s touched %d rows, want %d: %w", what, result.RowsAffected, rows, result.Error)
	}
	return nil
}

// shopOnce creates, changes and reads a basket, and then deletes it or leaves it.
func shopOnce(db *gorm.DB, keep bool) error {
	basket, found := Basket{Lines: make([]Line, 2)}, Basket{}
	for _, step := range []struct {
		what      string
		statement func() *gorm.DB
	}{
		{"Create", func() *gorm.DB { return db.Create(&basket) }},
		{"Update", func() *gorm.DB { return db.Model(&Basket{ID: basket.ID}).Update("total", 1) }},
		{"Exec", func() *gorm.DB {
			return db.Exec("UPDATE baskets SET total = total + 1 WHERE id = ?", basket.ID.String())
		}},
		{"Joins", func() *gorm.DB {
			return db.Joins("JOIN `lines` l ON l.basket_id = baskets.id").Where("l.id = ? AND basket_id IN ?", basket.Lines[0].ID, []sqltypes.UUIDText{basket.ID}).Find(&[]Basket{})
		}},
		{"a subquery", func() *gorm.DB {
			return db.Table("(?) AS b", db.Model(&Basket{}).Where("total = 2")).Where("b.id = ?", basket.ID).Find(&[]Basket{})
		}},
		{"Save", func() *gorm.DB { return db.Save(&Basket{ID: basket.ID, Total: 3}) }},
		{"Preload", func() *gorm.DB { return db.Preload("Lines").First(&found, basket.ID) }},
	} {
		if err := retried(step.what, 1, step.statement); err != nil {
			return err
		}
	}
	if found.ID != basket.ID || found.Total != 3 || len(found.Lines) != 2 {
		return fmt.Errorf("read %+v back", found)
	}
	if keep {
		return nil
	}
	return retried("Delete", 1, func() *gorm.DB { return db.Delete(&found) })
}

func TestBridge(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d, request := newDatabase(t, server), convert.Request{Table: "baskets", To: convert.Binary}
		db := testdb.GORM(t, d.address)
		plugin := gormplugin.New(gormplugin.Config{Bridge: []string{"baskets.id", "lines.basket_id"}})
		must(t, db.Use(plugin))
		must(t, db.AutoMigrate(&Basket{}, &Line{}))
		plan, err := convert.Preview(t.Context(), d.DB, request, convert.Options{})
		must(t, err)
		if advice := strings.Join(plan.Application, "\n"); !strings.Contains(advice, `Bridge: []string{"baskets.id", "lines.basket_id"}`) {
			t.Errorf("the plan does not give the setting: %s", advice)
		}

		// The collation finds a key in capitals, as it did without the bridge.
		old := Basket{ID: sqltypes.UUIDText{0xab, 15: 0xcd}}
		d.exec(t, "INSERT INTO baskets VALUES (UPPER('"+old.ID.String()+"'), 0)")

		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		group, ctx := errgroup.WithContext(ctx)
		var kept atomic.Int64
		for _, session := range []*gorm.DB{db, db.Session(&gorm.Session{PrepareStmt: true})} {
			group.Go(func() error {
				for keep := true; ctx.Err() == nil; keep = !keep {
					if err := shopOnce(session, keep); err != nil {
						return err
					}
					if keep {
						kept.Add(1)
					}
					time.Sleep(10 * time.Millisecond)
				}
				return nil
			})
		}
		awaitMore := func() {
			goal := kept.Load() + 10
			eventually(t, "the application writes", func() bool { return kept.Load() >= goal || ctx.Err() != nil })
			must(t, db.First(&Basket{}, old.ID).Error)
			must(t, db.AutoMigrate(&Basket{}, &Line{})) // as at a restart
			must(t, plugin.Check(db, &Basket{}, &Line{}))
		}
		awaitMore()
		d.runToEnd(t, request, convert.Options{}) // it pauses before the swap
		awaitMore()
		d.runToEnd(t, request, convert.Options{Swap: true})
		awaitMore()
		stop()
		must(t, group.Wait())
		d.want(t, "SELECT COUNT(*) FROM baskets WHERE LENGTH(id) = 16 AND total = 3", fmt.Sprint(kept.Load()))
		d.want(t, "SELECT COUNT(*) FROM `lines` WHERE LENGTH(id) = 36", fmt.Sprint(2*kept.Load()))

		// A lookup through the bridge uses the index, so it does not wait for other rows.
		tx, err := d.BeginTx(t.Context(), nil)
		must(t, err)
		defer tx.Rollback() //nolint:errcheck // nothing is to be kept
		_, err = tx.ExecContext(t.Context(), "SELECT id FROM baskets ORDER BY id LIMIT 1 FOR UPDATE")
		must(t, err)
		must(t, shopOnce(db, false))

		// The last step: binary fields and no bridge. The queries that pass text still find their rows.
		after := testdb.GORM(t, d.address)
		must(t, after.Use(gormplugin.New(gormplugin.Config{})))
		must(t, retried("Raw", 1, func() *gorm.DB {
			return after.Raw("SELECT id FROM baskets WHERE id = ?", old.ID.String()).Find(&[]binaryBasket{})
		}))
		must(t, retried("Where", 1, func() *gorm.DB { return after.Where("id IN ?", []string{old.ID.String()}).Find(&[]binaryBasket{}) }))
	})
}

type binaryBasket struct{ ID sqltypes.UUID }

func (binaryBasket) TableName() string { return "baskets" }

// Each statement is the first after the column's type has changed, so it is built for the wrong form.
func TestBridgeFollowsAChangeOfType(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server)
		db := testdb.GORM(t, d.address)
		must(t, db.Use(gormplugin.New(gormplugin.Config{Bridge: []string{"baskets.id"}})))
		a, b := sqltypes.UUIDText{0xff, 15: 1}, sqltypes.UUIDText{0xff, 15: 2}
		d.exec(t, "CREATE TABLE baskets (id char(36) PRIMARY KEY, total int) CHARSET latin1")
		d.exec(t, "CREATE TABLE other (id binary(16) PRIMARY KEY, total int)")
		d.exec(t, "INSERT INTO baskets VALUES ('"+a.String()+"', 0)")
		d.exec(t, fmt.Sprintf("INSERT INTO other VALUES (X'%x', 0)", a[:]))
		thenFind := func(db *gorm.DB, write string) *gorm.DB {
			must(t, db.Exec(write, b).Error)
			return db.Find(&[]Basket{}, b)
		}
		batch := make([]Basket, 25_000) // a second parameter for each key would be too many
		for name, c := range map[string]struct {
			rows      int64
			statement func(*gorm.DB) *gorm.DB
		}{
			"NOT IN":    {0, func(db *gorm.DB) *gorm.DB { return db.Where("id NOT IN ?", []string{a.String()}).Delete(&Basket{}) }},
			"a literal": {1, func(db *gorm.DB) *gorm.DB { return db.Where("id = '" + a.String() + "'").Find(&[]Basket{}) }},
			"a subquery": {1, func(db *gorm.DB) *gorm.DB {
				return db.Exec("UPDATE baskets SET total = 1 WHERE ? IN (SELECT k FROM (SELECT MAX(id) AS k FROM baskets) m)", a)
			}},
			"CASE":   {1, func(db *gorm.DB) *gorm.DB { return db.Where("CASE id WHEN ? THEN 1 END", a).Find(&[]Basket{}) }},
			"SET":    {1, func(db *gorm.DB) *gorm.DB { return thenFind(db, "UPDATE IGNORE baskets SET id = ?") }},
			"INSERT": {1, func(db *gorm.DB) *gorm.DB { return thenFind(db, "INSERT IGNORE INTO baskets (id) VALUES (?)") }},
			"Row": {1, func(db *gorm.DB) *gorm.DB {
				tx := db.Raw("SELECT COUNT(*) FROM baskets WHERE id = ?", a)
				var count int64
				_ = tx.AddError(tx.Row().Scan(&count))
				tx.RowsAffected = count
				return tx
			}},
		} {
			for _, prepared := range []bool{false, false, true, true} {
				tx := db.Session(&gorm.Session{PrepareStmt: prepared}).Begin()
				must(t, retried(name, c.rows, func() *gorm.DB { return c.statement(tx) }))
				must(t, tx.Rollback().Error)
				d.exec(t, "RENAME TABLE baskets TO swapped, other TO baskets, swapped TO other")
			}
		}
		must(t, retried("a large batch", int64(len(batch)), func() *gorm.DB { return db.Create(batch) }))
	})
}
