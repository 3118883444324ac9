package gormcases

import (
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// toSnowflake runs keywright convert customers --to snowflake --execute.
func toSnowflake(e *env, options convert.Options, want convert.Outcome) {
	e.Helper()
	pool, err := e.bare.DB()
	e.must(err)
	result, err := convert.Execute(e.Context(), pool, convert.Request{Table: "customers", To: convert.Snowflake}, options)
	e.must(err)
	e.equal(result.Outcome, want)
}

// These are the steps of docs/existing-tables.md.
func TestMoveFromAutoIncrement(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newEnv(t, engine)
		type Invoice struct {
			ID         uint
			CustomerID uint
		}
		type Customer struct {
			ID       uint
			Name     string
			Invoices []Invoice
		}
		e.must(e.bare.AutoMigrate(&Customer{}, &Invoice{}))
		e.ok(e.bare.Create([]Customer{{Name: "first", Invoices: []Invoice{{}}}, {Name: "second", Invoices: []Invoice{{}, {}}}}))
		if e.db.Name() == "postgres" { // this kind of counter refuses a writer's own key
			e.ok(e.bare.Exec("ALTER TABLE customers ALTER id DROP DEFAULT, ALTER id TYPE int"))
			e.ok(e.bare.Exec("DROP SEQUENCE customers_id_seq"))
			e.ok(e.bare.Exec("ALTER TABLE customers ALTER id ADD GENERATED ALWAYS AS IDENTITY (START 3)"))
		}
		toSnowflake(e, convert.Options{}, convert.Paused)
		moveToSnowflake(e)
	})
}

func moveToSnowflake(e *env) {
	type Invoice struct {
		ID         uint
		CustomerID sqltypes.Snowflake
	}
	type Customer struct {
		ID       sqltypes.Snowflake
		Name     string
		Invoices []Invoice
	}
	customer := Customer{Name: "new", Invoices: []Invoice{{}}}
	e.ok(e.db.Create(&customer))
	_ = e.reports(&Customer{}, "customers.id is auto-increment", "keywright convert customers --to snowflake")

	toSnowflake(e, convert.Options{Swap: true}, convert.Converted)
	e.must(e.plugin.Check(e.db, &Customer{}, &Invoice{}))
	e.must(e.db.AutoMigrate(&Customer{}, &Invoice{}))
	e.ok(e.db.Create(&Customer{Name: "newer"}))

	var customers []Customer
	e.ok(e.db.Preload("Invoices").Order("id").Find(&customers))
	e.equal(len(customers), 4)
	e.equal(customers[:3], []Customer{{1, "first", []Invoice{{1, 1}}}, {2, "second", []Invoice{{2, 2}, {3, 2}}}, customer})
	e.equal(e.db.Migrator().HasConstraint(&Customer{}, "Invoices"), true)
	_ = e.refuses(e.db, nil, func(db *gorm.DB) *gorm.DB { return db.Exec("INSERT INTO customers (name) VALUES ('no key')") })
}

func TestMariaDBsOwnUUIDColumn(t *testing.T) {
	e := newEnv(t, testdb.MariaDB)
	type Binary struct {
		ID sqltypes.UUID `gorm:"type:uuid"`
	}
	type Text struct {
		ID sqltypes.UUIDText `gorm:"type:uuid"`
	}
	e.must(e.db.AutoMigrate(&Binary{}, &Text{}))
	_ = e.refuses(e.db, nil, func(db *gorm.DB) *gorm.DB { return db.Create(&Binary{}) })
	_ = e.reports(&Binary{}, "declare the field as sqltypes.UUIDText")
	e.must(e.plugin.Check(e.db, &Text{}))
	var created, found Text
	e.ok(e.db.Create(&created))
	e.ok(e.db.First(&found, created.ID))
}

func TestUUIDTextOnAnExistingColumn(t *testing.T) {
	testdb.Each(t, engines, func(t *testing.T, engine testdb.Engine) {
		e := newEnv(t, engine)
		type Session struct {
			ID sqltypes.UUIDText
		}
		const old = "919108f7-52d1-4320-9bac-f847db4148a8"
		e.ok(e.db.Exec("CREATE TABLE sessions (id CHAR(36) PRIMARY KEY)"))
		e.ok(e.db.Exec("INSERT INTO sessions VALUES (?)", old))
		e.must(e.db.AutoMigrate(&Session{}))
		e.must(e.plugin.Check(e.db, &Session{}))

		var fresh, found Session
		e.ok(e.db.Create(&fresh))
		e.ok(e.db.First(&found, sqltypes.MustParseUUID(old)))
		e.equal(found.ID.String(), old)
		e.holds("SELECT id FROM sessions WHERE length(id) = 36", old, fresh.ID)
		e.ok(e.db.Delete(&found))
		e.holds("SELECT id FROM sessions", fresh.ID)
	})
}
