// Package plugincheck_test tests what the GORM plugin learns from a live database:
// whether its tables suit the models, and whether another registry serves them.
package plugincheck_test

import (
	"database/sql/driver"
	"errors"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// A service is an application with a plugin of its own.
type service struct {
	*testing.T
	db     *gorm.DB
	plugin *gormplugin.Plugin
}

func start(t *testing.T, db *gorm.DB, config gormplugin.Config) *service {
	t.Helper()
	s := &service{t, db, gormplugin.New(config)}
	s.must(db.Use(s.plugin))
	t.Cleanup(func() { s.must(s.plugin.Close()) })
	return s
}

func unleased(t *testing.T, e testdb.Engine) *service {
	return start(t, testdb.GORM(t, e.DSN(t)), gormplugin.Config{Generators: []gormplugin.NamedGenerator{
		gormplugin.NamedFunc("int32", func() int32 { return 1 << 30 }),
		gormplugin.NamedFunc("uint32", func() uint32 { return 1 << 31 }),
	}})
}

func (s *service) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *service) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		s.must(s.db.Exec(statement).Error)
	}
}

// reports checks that Check finds one problem for each phrase, in that order.
func (s *service) reports(model any, phrases ...string) (problems []string) {
	s.Helper()
	err := s.plugin.Check(s.db, model)
	if err != nil {
		problems = strings.Split(err.Error(), "\n")
	}
	if len(problems) != len(phrases) || err != nil && !errors.Is(err, gormplugin.ErrSchema) {
		s.Fatalf("Check gave %v\nwant %q", err, phrases)
	}
	for i, phrase := range phrases {
		if !strings.Contains(problems[i], phrase) {
			s.Fatalf("%q lacks %q", problems[i], phrase)
		}
	}
	return problems
}

func (s *service) apply(problems []string) {
	s.Helper()
	for _, problem := range problems {
		_, statement, _ := strings.Cut(problem, "run: ")
		s.exec(statement)
	}
}

type Order struct{ ID sqltypes.Snowflake }

var servers = []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}

func TestArrayIsNoKey(t *testing.T) {
	t.Parallel()
	s := unleased(t, testdb.Postgres)
	s.exec("CREATE TABLE orders (id bigint[] PRIMARY KEY)")
	s.reports(&Order{}, "orders.id is bigint[]")
}

func TestIntegerNarrowerThanItsField(t *testing.T) {
	type Ticket struct {
		ID    int32  `gorm:"primaryKey;autoIncrement:false" keywright:"int32"`
		Stamp uint32 `keywright:"uint32"`
	}
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		s := unleased(t, e)
		s.exec("CREATE TABLE tickets (id smallint PRIMARY KEY, stamp integer)")
		s.apply(s.reports(&Ticket{}, "tickets.id is smallint", "tickets.stamp is int"))
		s.reports(&Ticket{})
		s.must(s.db.Create(&Ticket{}).Error)

		s.exec("DROP TABLE tickets")
		s.must(s.db.AutoMigrate(&Ticket{}))
		s.reports(&Ticket{})
	})
}

func TestColumnInAnotherCase(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		s := unleased(t, e)
		s.exec("CREATE TABLE orders (" + s.db.Statement.Quote("ID") + " bigint PRIMARY KEY)")
		if works := s.db.Create(&Order{ID: 1}).Error == nil; works != (e.Name != "postgres") {
			t.Fatalf("a create works: %v", works)
		} else if works {
			s.reports(&Order{})
		} else {
			s.reports(&Order{}, `gorm:"column:ID"`)
		}
	})
}

func TestNarrowColumnThatNoModelKnows(t *testing.T) {
	t.Run("integers", func(t *testing.T) {
		t.Parallel()
		s := unleased(t, testdb.Postgres) // MySQL allows no foreign key between integers of different widths
		s.exec("CREATE TABLE orders (id bigint PRIMARY KEY)", "CREATE SCHEMA other",
			"CREATE TABLE invoices (order_id bigint PRIMARY KEY REFERENCES orders, previous integer REFERENCES invoices)",
			"CREATE TABLE other.lines (n integer, order_id integer REFERENCES invoices)")
		s.apply(s.reports(&Order{}, "other.lines.order_id is integer, but refers to invoices.order_id", "invoices.previous is integer"))
		s.reports(&Order{})
	})
	type Note struct{ ID sqltypes.UUIDText }
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		s := unleased(t, e)
		s.exec("CREATE TABLE notes (id varchar(36) PRIMARY KEY)",
			"CREATE TABLE pins (note_id varchar(32), FOREIGN KEY (note_id) REFERENCES notes (id))")
		s.reports(&Note{}, "but refers to notes.id, which holds Note.ID")
	})
}

type vendorID sqltypes.UUID

func (v vendorID) Value() (driver.Value, error) { return sqltypes.UUID(v).Value() }
func (v *vendorID) Scan(src any) error          { return (*sqltypes.UUID)(v).Scan(src) }

// Check must say what a create does, whatever the driver's mode and the column's type.
func TestDefinedUUIDType(t *testing.T) {
	type Vendor struct {
		ID vendorID `keywright:"uuidv7"`
	}
	simple := testdb.Postgres.With("postgres-simple", "default_query_exec_mode=simple_protocol")
	testdb.Each(t, []testdb.Engine{testdb.Postgres, simple}, func(t *testing.T, e testdb.Engine) {
		for _, column := range []string{"uuid", "bytea"} {
			s := unleased(t, e)
			s.exec("CREATE TABLE vendors (id " + column + " PRIMARY KEY)")
			var want []string
			if err := s.db.Create(&Vendor{}).Error; err != nil && e.Name == "postgres" {
				t.Fatal(err)
			} else if err != nil {
				want = []string{"vendors.id is " + column}
			}
			s.reports(&Vendor{}, want...)
			s.must(s.db.Transaction(func(tx *gorm.DB) error {
				(&service{t, tx, s.plugin}).reports(&Vendor{}, want...)
				return tx.Exec("SELECT 1").Error // the transaction is still usable
			}))
		}
	})
}

type elsewhere struct{ ID sqltypes.Snowflake }

func (elsewhere) TableName() string { return "Sales.Order Items" }

func TestTableInAnotherSchema(t *testing.T) {
	t.Parallel()
	s := unleased(t, testdb.Postgres)
	s.exec(`CREATE SCHEMA "Sales"`, `CREATE TABLE "Order Items" (id bigint)`, `CREATE TABLE "Sales"."Order Items" (id integer)`)
	s.apply(s.reports(&elsewhere{}, "Sales.Order Items.id is integer"))
	s.reports(&elsewhere{})
}
