// Package rollout_test takes a GORM application from auto-increment keys to
// Snowflakes, in the steps of docs/existing-tables.md, while it keeps writing.
package rollout_test

import (
	"fmt"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

var (
	servers = []testdb.Engine{testdb.MySQL, testdb.MariaDB}
	// In lax, a missing key is no error, counters skip, and SHOW CREATE TABLE leaves things out.
	lax = []testdb.Engine{
		testdb.MySQL.With("mysql-lax", "sql_mode=%27NO_AUTO_VALUE_ON_ZERO,ANSI%27&auto_increment_increment=3&clientFoundRows=true"),
		testdb.MariaDB.With("mariadb-lax", "sql_mode=%27NO_FIELD_OPTIONS,NO_TABLE_OPTIONS%27&auto_increment_increment=3"),
	}
	// following has the engines whose counters follow the greatest key.
	following = []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.SQLite}
)

// leastSnowflake is above every key of a counter here, and below every Snowflake.
const leastSnowflake = 1 << 40

// Cart and Line are the new release's models.
type Cart struct {
	ID    sqltypes.Snowflake
	Name  string
	Lines []Line
}

type Line struct {
	ID     sqltypes.Snowflake
	CartID sqltypes.Snowflake
	Name   string
	Amount *int `gorm:"default:(1)"` // so that GORM uses RETURNING where it can
}

type oldCart struct {
	ID    int64
	Name  string
	Lines []oldLine `gorm:"foreignKey:CartID"`
}

type oldLine struct {
	ID, CartID int64
	Name       string
}

func (oldCart) TableName() string { return "carts" }
func (oldLine) TableName() string { return "lines" }

// A shop is one database, as the old release sees it.
type shop struct {
	*testing.T
	address string
	old     *gorm.DB
}

// newShop makes the tables, with keys of the given type on MySQL and MariaDB.
func newShop(t *testing.T, e testdb.Engine, integer string) *shop {
	s := &shop{T: t, address: e.DSN(t)}
	s.old = testdb.GORM(t, s.address)
	key, rowID := integer+" AUTO_INCREMENT PRIMARY KEY", integer+" AUTO_INCREMENT PRIMARY KEY"
	if s.old.Name() == "sqlite" {
		key, rowID = "integer PRIMARY KEY AUTOINCREMENT", "integer PRIMARY KEY"
		s.exec("PRAGMA journal_mode = WAL")
	}
	s.exec("CREATE TABLE carts (id "+key+", name varchar(40) NOT NULL UNIQUE)",
		fmt.Sprintf("CREATE TABLE `lines` (id %s, cart_id %s NOT NULL, name varchar(40) NOT NULL UNIQUE, amount int DEFAULT 1, "+
			"FOREIGN KEY (cart_id) REFERENCES carts (id))", rowID, integer))
	return s
}

// deploy starts a process of the new release.
func (s *shop) deploy() (*gorm.DB, *gormplugin.Plugin) {
	db, plugin := testdb.GORM(s.T, s.address), gormplugin.New(gormplugin.Config{Lease: true})
	s.must(db.Use(plugin))
	s.Cleanup(func() { s.must(plugin.Close()) })
	return db, plugin
}

// convert runs keywright convert TABLE --to snowflake --execute on both tables.
func (s *shop) convert(options convert.Options) {
	s.Helper()
	for _, table := range []string{"lines", "carts"} {
		_, err := convert.Execute(s.Context(), testdb.Connect(s.T, s.address), convert.Request{Table: table, To: convert.Snowflake}, options)
		s.must(err)
	}
}

// dropCounter leaves carts as the last step of a conversion does.
func (s *shop) dropCounter() {
	s.Helper()
	if s.old.Name() == "mysql" {
		s.exec("DROP TABLE `lines`", "ALTER TABLE carts MODIFY id bigint NOT NULL")
	} else {
		s.convert(convert.Options{Swap: true})
	}
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		s.must(s.old.Exec(statement).Error)
	}
}

// keysByName returns the key of each row of a table.
func (s *shop) keysByName(table string) map[string]sqltypes.Snowflake {
	s.Helper()
	var rows []oldCart
	s.must(s.old.Table(table).Find(&rows).Error)
	keys := map[string]sqltypes.Snowflake{}
	for _, row := range rows {
		keys[row.Name] = sqltypes.Snowflake(row.ID)
	}
	return keys
}

// counted checks that each cart and line has its stored row's key, and that a counter made it.
func (s *shop) counted(carts ...Cart) {
	s.Helper()
	cartKeys, lineKeys := s.keysByName("carts"), s.keysByName("lines")
	check := func(name string, got, stored sqltypes.Snowflake) {
		s.Helper()
		if got == 0 || got != stored || got >= leastSnowflake {
			s.Errorf("%s has the key %d and its row %d, want one key from the counter", name, got, stored)
		}
	}
	for _, cart := range carts {
		check(cart.Name, cart.ID, cartKeys[cart.Name])
		for _, line := range cart.Lines {
			check(line.Name, line.ID, lineKeys[line.Name])
		}
	}
}

func cartOf(name string, lines int) Cart {
	cart := Cart{Name: name}
	for i := range lines {
		cart.Lines = append(cart.Lines, Line{Name: fmt.Sprintf("%s/%d", name, i)})
	}
	return cart
}
