package gormcases

import (
	"net/http"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// setUp is the opening of docs/gorm.md.
func setUp(db *gorm.DB) error {
	plugin := gormplugin.New(gormplugin.Config{Lease: true})
	if err := db.Use(plugin); err != nil {
		return err
	}
	defer plugin.Close()

	type Order struct {
		ID         sqltypes.Snowflake // BIGINT, assigned on create
		CustomerID sqltypes.UUID      // a foreign key: never assigned
	}
	if err := db.AutoMigrate(&Order{}); err != nil {
		return err
	}
	if err := plugin.Check(db, &Order{}); err != nil {
		return err
	}
	return db.Create(&Order{CustomerID: [16]byte(keyA)}).Error
}

func TestDocumentedSetUp(t *testing.T) {
	db := testdb.GORM(t, testdb.SQLite.DSN(t))
	e := &env{T: t, db: db, bare: db}
	e.must(setUp(db))
	e.holds("SELECT customer_id FROM orders WHERE id > 0", keyA)
}

// TestDocumentedConditions runs the statements under "Conditions" in docs/gorm.md.
func TestDocumentedConditions(t *testing.T) {
	type Order struct {
		ID       sqltypes.UUID
		CouponID sqltypes.SnowflakeOf[Coupon]
	}
	e := newEnv(t, testdb.SQLite)
	db, orders := e.db, []Order{{CouponID: 397}, {CouponID: 398}, {CouponID: 399}}
	e.must(db.AutoMigrate(&Order{}))
	e.ok(db.Create(orders))
	r, cursor, order, page := new(http.Request), orders[0].ID.String(), Order{}, []Order{}
	r.SetPathValue("id", orders[1].ID.String())

	db.Where("id = ?", r.PathValue("id")).First(&order)
	db.Where("id > ?", cursor).Order("id").Limit(50).Find(&page)
	db.Exec("DELETE FROM orders WHERE coupon_id NOT IN ?", []string{"cpn_397", "cpn_398"})

	e.equal(order, orders[1])
	e.equal(page, orders[1:])
	e.holds("SELECT coupon_id FROM orders", 397, 398)
}
