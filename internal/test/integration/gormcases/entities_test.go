package gormcases

import (
	"database/sql"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/keys/opaque"
	"github.com/keywright/keywright/sqltypes"
)

type Buyer struct {
	ID       sqltypes.UUIDOf[Buyer]
	Invoices []Invoice
}

func (Buyer) KeyPrefix() string { return "buyer" }

type Invoice struct {
	ID      sqltypes.SnowflakeOf[Invoice]
	BuyerID *sqltypes.UUIDOf[Buyer]
	Paid    bool
}

var invoiceCodec, _ = opaque.New[sqltypes.Snowflake]("inv", opaque.Secret{Version: '1', Key: make([]byte, 32)})

func (Invoice) KeyCodec() sqltypes.Codec[sqltypes.Snowflake] { return invoiceCodec }

// A shifted entity's tokens look like raw keys.
type shifted struct{ ID sqltypes.SnowflakeOf[shifted] }

func (s shifted) KeyCodec() sqltypes.Codec[sqltypes.Snowflake] { return s }
func (shifted) Encode(key sqltypes.Snowflake) string           { return (key + 1).String() }

func (shifted) Decode(token string) (sqltypes.Snowflake, error) {
	key, err := sqltypes.ParseSnowflake(token)
	return key - 1, err
}

type shouting struct {
	ID sqltypes.SnowflakeOf[shouting]
}

func (shouting) TableName() string { return "invoices" }
func (shouting) KeyPrefix() string { return "INV" }

// oneInvoice stores a buyer with an invoice.
func (e *env) oneInvoice() Invoice {
	buyer := Buyer{Invoices: []Invoice{{}}}
	e.ok(e.db.Create(&buyer))
	return buyer.Invoices[0]
}

var entityCases = []testCase{
	{name: "another entity's key is refused", run: func(e *env) {
		invoice := e.oneInvoice()
		// These have the values of stored keys, so each statement would find the row.
		id, buyer := sqltypes.SnowflakeOf[Team](invoice.ID), sqltypes.UUIDOf[Team](*invoice.BuyerID)
		ids := []sqltypes.SnowflakeOf[Team]{id}
		e.withAndWithout(func(db *gorm.DB) {
			refuses := func(statement func(*gorm.DB) *gorm.DB) {
				e.Helper()
				err := e.refuses(db, sqltypes.ErrInvalid, statement)
				e.mentions(err, "a key of gormcases.Team, where one of gormcases.")
				e.equal(strings.Contains(err.Error(), stored(id)), false)
			}
			for _, condition := range [][]any{
				{id}, {&id}, {ids}, {id, id}, {sql.Null[sqltypes.SnowflakeOf[Team]]{V: id, Valid: true}},
				{"id", id}, {"id", ids}, {"buyer_id", buyer}, {map[string]any{"buyer_id": &buyer}}, {map[string]any{"id": ids}},
				{&struct{ ID sqltypes.SnowflakeOf[Team] }{id}}, {clause.Gte{Column: "id", Value: id}},
				{"id = ?", id}, {"NOT paid AND (invoices.buyer_id=?)", buyer}, {db.Statement.Quote("invoices.id") + " >= ?", id},
				{"id IN ?", ids}, {"id in (?)", ids}, {"id IN (?, ?)", 1, id}, {"id NOT IN ?", []any{1, id}},
				{"id = @id", sql.Named("id", id)}, {"buyer_id IN (@b)", map[string]any{"b": sqltypes.UUIDTextOf[Team](buyer)}},
			} {
				refuses(func(db *gorm.DB) *gorm.DB { return db.First(&Invoice{}, condition...) })
				refuses(func(db *gorm.DB) *gorm.DB { return db.Delete(&Invoice{}, condition...) })
			}
			refuses(func(db *gorm.DB) *gorm.DB { return db.First(&Buyer{}, []sqltypes.UUIDOf[Team]{buyer}) })
			refuses(func(db *gorm.DB) *gorm.DB { return db.First(&Buyer{}, sqltypes.UUIDTextOf[Team](buyer)) })
			refuses(func(db *gorm.DB) *gorm.DB { return db.Model(&Invoice{ID: invoice.ID}).Update("buyer_id", buyer) })
			refuses(func(db *gorm.DB) *gorm.DB {
				return db.Model(&Invoice{}).Create(map[string]any{"id": 7, "BuyerID": buyer})
			})
			refuses(func(db *gorm.DB) *gorm.DB {
				return db.Assign(map[string]any{"buyer_id": buyer}).FirstOrCreate(&Invoice{})
			})
		})
		e.holds("SELECT id FROM invoices", invoice.ID)

		// GORM drops the error here, as it does for any value that does not fit.
		e.ok(e.db.Attrs(map[string]any{"buyer_id": buyer}).FirstOrCreate(&Invoice{}, Invoice{ID: 7}))
		e.holds("SELECT buyer_id FROM invoices WHERE id = 7", nil)
	}},
	{name: "a right key is not taken for another entity's", run: func(e *env) {
		invoice := e.oneInvoice()
		id, buyer := invoice.ID, *invoice.BuyerID
		e.withAndWithout(func(db *gorm.DB) {
			for _, query := range []*gorm.DB{
				db.Where(id), db.Where(id.Untyped()), db.Where(id.String()),
				db.Where("buyer_id", buyer.String()), db.Where("buyer_id", buyer.Untyped()),
				db.Where("id = ? AND buyer_id = ?", id, buyer),
				db.Where("buyer_id IN (SELECT id FROM buyers WHERE id = ?)", buyer),
				db.Joins("JOIN buyers ON buyers.id = buyer_id").Where("buyers.id = ?", buyer),
				db.Table("buyers").Select("invoices.*").Joins("JOIN invoices ON buyers.id = buyer_id").Where("buyers.id = ?", buyer),
			} {
				var found []Invoice
				e.ok(query.Find(&found))
				e.equal(found, []Invoice{invoice})
			}
			// A plain column, as in a polymorphic relation, takes any entity's key.
			e.ok(db.Table("invoices").Where("id", id).Take(&struct{ ID sqltypes.Snowflake }{}))
		})
	}},
	{name: "a lone binary key reaches the column without its entity", run: func(e *env) {
		invoice := e.oneInvoice()
		e.ok(e.db.First(&Buyer{}, sqltypes.UUIDOf[Team](*invoice.BuyerID))) // if this fails, the docs can drop the limit
		err := e.refuses(e.db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.First(&Invoice{}, invoice.BuyerID) })
		e.equal(strings.HasSuffix(err.Error(), "Invoice.ID: invalid key: a UUID is not a Snowflake"), true)
	}},
	{name: "where there is a codec, text is only a token", run: func(e *env) {
		invoice := e.oneInvoice()
		raw := stored(invoice.ID)
		e.withAndWithout(func(db *gorm.DB) {
			for _, condition := range [][]any{{raw}, {"id", raw}, {"id", []byte(raw)}, {"id", sql.NullString{String: raw, Valid: true}}, {[]string{raw}}} {
				_ = e.refuses(db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.First(&Invoice{}, condition...) })
			}
			var found shifted
			e.ok(db.Table("invoices").First(&found, stored(invoice.ID+1)))
			e.equal(stored(found.ID), raw)
		})
		for _, condition := range []string{"id = ?", "id + 0 = ?", "CONCAT(id, '') LIKE ?"} {
			_ = e.refuses(e.db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Exec("DELETE FROM invoices WHERE "+condition, raw) })
		}
		e.holds("SELECT id FROM invoices", invoice.ID)
	}},
	{name: "the plugin sees another entity's key in any SQL", run: func(e *env) {
		invoice := e.oneInvoice()
		for _, other := range []any{sqltypes.UUIDOf[Team](*invoice.BuyerID), sql.Null[sqltypes.UUIDOf[Team]]{Valid: true}} {
			for _, statement := range []func(*gorm.DB) *gorm.DB{
				func(db *gorm.DB) *gorm.DB { return db.Exec("DELETE FROM invoices WHERE ? = buyer_id", other) },
				func(db *gorm.DB) *gorm.DB {
					return db.Raw("SELECT id FROM buyers WHERE id = ?", other).Scan(&[]Buyer{})
				},
				func(db *gorm.DB) *gorm.DB { return db.Joins("JOIN buyers b ON b.id = ?", other).Find(&[]Invoice{}) },
				func(db *gorm.DB) *gorm.DB {
					return db.Where("buyer_id IN (SELECT id FROM buyers WHERE id = ?)", other).Delete(&Invoice{})
				},
			} {
				e.mentions(e.refuses(e.db, sqltypes.ErrInvalid, statement), "a key of gormcases.Team")
			}
		}
		e.holds("SELECT id FROM invoices", invoice.ID)
	}},
	{name: "the check finds a wrong entity and a bad prefix", run: func(e *env) {
		type Invoice struct {
			ID      sqltypes.SnowflakeOf[Invoice]
			BuyerID sqltypes.UUIDOf[Team]
			Buyer   Buyer
		}
		_ = e.reports(&Invoice{}, "Invoice.BuyerID is a sqltypes.UUIDOf[", "refers to Buyer.ID")
		_ = e.refuses(e.db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Create(&Invoice{Buyer: Buyer{ID: [16]byte(keyA)}}) })
		e.mentions(e.plugin.Check(e.db, &shouting{}), gormplugin.ErrModel.Error(), "shouting.ID", `the prefix "INV"`)
	}},
}
