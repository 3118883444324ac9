package gormplugin_test

import (
	"crypto/rand"
	"fmt"
	"log"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/utils/tests"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/sqltypes"
)

// dryRun returns a GORM that builds statements and runs none.
func dryRun() *gorm.DB {
	db, err := gorm.Open(tests.DummyDialector{}, &gorm.Config{DryRun: true, SkipDefaultTransaction: true, Logger: logger.Discard})
	if err != nil {
		log.Fatal(err)
	}
	return db
}

func Example() {
	db := dryRun()
	if err := db.Use(gormplugin.New(gormplugin.Config{})); err != nil {
		log.Fatal(err)
	}

	type Customer struct {
		ID         sqltypes.UUID  // the primary key: a UUIDv7
		PublicID   uuid.UUID      `gorm:"type:char(36);uniqueIndex" keywright:"uuidv4"`
		ReferrerID *sqltypes.UUID // any other field: left alone
	}
	var customer Customer
	db.Create(&customer)
	fmt.Println(uuid.UUID(customer.ID).Version(), customer.PublicID.Version(), customer.ReferrerID)
	// Output: VERSION_7 VERSION_4 <nil>
}

func ExampleNamedFunc() {
	plugin := gormplugin.New(gormplugin.Config{Generators: []gormplugin.NamedGenerator{
		gormplugin.NamedFunc("random", rand.Text), // or ulid.Make, ksuid.New, xid.New
	}})
	type Session struct {
		ID string `gorm:"size:26" keywright:"random"`
	}

	db := dryRun()
	if err := db.Use(plugin); err != nil {
		log.Fatal(err)
	}
	var session Session
	db.Create(&session)
	fmt.Println(len(session.ID))
	// Output: 26
}

type printer struct{}

func (printer) Printf(_ string, args ...any) { fmt.Println(args[len(args)-1]) }

func ExampleSQLLogger() {
	db := dryRun()
	db.Logger = logger.New(printer{}, logger.Config{})
	db.Logger = gormplugin.SQLLogger(db.Logger)

	type Customer struct{ ID sqltypes.UUID }
	db.Debug().Delete(&Customer{}, sqltypes.MustParseUUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f"))
	// Output: DELETE FROM `customers` WHERE `customers`.`id` = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
}
