package rollout_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
	"gorm.io/plugin/dbresolver"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// createInEveryWay creates carts whose names start with the prefix.
func createInEveryWay(s *shop, db *gorm.DB, prefix string) (all []Cart) {
	one := cartOf(prefix+"one", 2)
	s.must(db.Create(&one).Error)

	batch := []Cart{cartOf(prefix+"a", 1), cartOf(prefix+"b", 0), cartOf(prefix+"c", 2)}
	if result := db.Create(batch); result.Error != nil || result.RowsAffected != 3 {
		s.Fatalf("a batch of 3 affected %d rows: %v", result.RowsAffected, result.Error)
	}
	mixed := []*Cart{{Name: prefix + "before"}, {ID: batch[2].ID + 100, Name: prefix + "set"}, {Name: prefix + "after"}}
	s.must(db.Select("Name").Create(mixed).Error)

	one.Lines = append(one.Lines, Line{Name: prefix + "added", Amount: new(2)})
	s.must(db.Save(&one).Error)

	maps := []map[string]any{{"name": prefix + "map 1"}, {"name": prefix + "map 2"}}
	s.must(db.Model(&Cart{}).Create(maps).Error)
	for _, m := range maps {
		all = append(all, Cart{ID: m["id"].(sqltypes.Snowflake), Name: m["name"].(string)})
	}

	uneven := []map[string]any{{"name": prefix + "uneven 1", "cart_id": one.ID, "amount": 2}, {"name": prefix + "uneven 2", "cart_id": one.ID}}
	if db.Name() == "mysql" { // only it has INSERT IGNORE
		s.must(db.Model(&Line{}).Clauses(clause.Insert{Modifier: "IGNORE"}).Create(uneven).Error)
		for _, m := range uneven {
			one.Lines = append(one.Lines, Line{ID: m["id"].(sqltypes.Snowflake), Name: m["name"].(string)})
		}
	}

	twice := &Cart{Name: prefix + "twice"}
	s.must(db.Clauses(clause.OnConflict{DoNothing: true}).Create([]*Cart{twice, twice}).Error)
	all = append(all, *twice)

	byName := []clause.Column{{Name: "name"}}
	for i, conflict := range []clause.OnConflict{{DoNothing: true}, {Columns: byName, UpdateAll: true}} {
		name := fmt.Sprint(prefix, "upsert ", i)
		upserts := []Cart{{Name: one.Name}, cartOf(name, 1), {Name: batch[1].Name}, {Name: name + " too"}, {Name: name}}
		s.must(db.Clauses(conflict).Create(&upserts).Error)
		all = append(all, upserts...)
	}
	return append(append(all, batch...), one, *mixed[0], *mixed[1], *mixed[2])
}

func TestEveryCreateTakesTheCountersKeys(t *testing.T) {
	testdb.Each(t, slices.Concat(following, lax), func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		db, _ := s.deploy()
		pool, err := db.DB()
		s.must(err)
		pool.SetMaxOpenConns(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // a wait for a second connection fails
		defer cancel()
		db = db.WithContext(ctx)

		var carts []Cart
		s.must(db.Transaction(func(tx *gorm.DB) error {
			carts = createInEveryWay(s, tx, "transaction ")
			return nil
		}))
		s.counted(carts...)
		s.counted(createInEveryWay(s, db, "pool ")...)
		s.counted(createInEveryWay(s, db.Session(&gorm.Session{SkipDefaultTransaction: true, PrepareStmt: true}), "prepared ")...)
	})
}

func TestADeletedRowsKeyIsNotUsedAgain(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		db, _ := s.deploy()
		s.exec("INSERT INTO carts VALUES (7, 'gone')", "DELETE FROM carts")
		cart := Cart{Name: "next"}
		if s.must(db.Create(&cart).Error); cart.ID <= 7 || cart.ID >= leastSnowflake {
			t.Errorf("got the key %d, want the counter's next after 7", cart.ID)
		}
	})
}

func TestAFailedCreateLeavesNothingAndCanBeRepeated(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		db, _ := s.deploy()
		carts := []Cart{{Name: "first"}, {ID: 50, Name: "set"}, {Name: "first"}}
		s.must(db.Transaction(func(tx *gorm.DB) error { // which is committed after the error
			if tx.Create(carts).Error == nil {
				return errors.New("a name was stored twice")
			}
			return nil
		}))
		if stored := s.keysByName("carts"); len(stored) > 0 || carts[0].ID != 0 {
			t.Errorf("the failed create left the rows %v and the key %d", stored, carts[0].ID)
		}
		carts[2].Name = "last"
		s.must(db.Create(carts).Error)
		s.counted(carts...)
	})
}

// A hookedCart runs a function after the plugin has chosen the counter, and before the insert.
type hookedCart struct {
	ID     sqltypes.Snowflake
	Name   string
	Before func(*hookedCart) `gorm:"-"`
}

func (hookedCart) TableName() string { return "carts" }

func (c *hookedCart) BeforeCreate(*gorm.DB) error {
	if c.Before != nil {
		c.Before(c)
	}
	return nil
}

func TestTheCounterGoesInTheMiddleOfACreate(t *testing.T) {
	testdb.Each(t, slices.Concat(following, lax), func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		db, _ := s.deploy()
		db = db.Session(&gorm.Session{SkipDefaultTransaction: true})
		first := hookedCart{Name: "first"}
		s.must(db.Create(&first).Error)
		s.counted(Cart{ID: first.ID, Name: first.Name})

		var seen sqltypes.Snowflake
		carts := []hookedCart{{Name: "a", Before: func(*hookedCart) { s.dropCounter() }}, {Name: "b"}}
		s.must(db.Create(carts).Error)
		last := hookedCart{Name: "last", Before: func(c *hookedCart) { seen = c.ID }}
		s.must(db.Create(&last).Error)
		stored := s.keysByName("carts")
		for _, cart := range append(carts, last) {
			if cart.ID < leastSnowflake || cart.ID != stored[cart.Name] {
				t.Errorf("%s has the key %d and its row %d, want one Snowflake", cart.Name, cart.ID, stored[cart.Name])
			}
		}
		if seen != last.ID {
			t.Errorf("the hook saw the key %d, want %d", seen, last.ID)
		}
	})
}

// MySQL's catalog shows a transaction the tables as they were when it first read a row.
func TestTheCounterGoesAfterATransactionsSnapshot(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		db, _ := s.deploy()
		s.exec("CREATE TABLE other (n int)", "CREATE TABLE copy (id bigint PRIMARY KEY, name varchar(40))")
		s.must(db.Create(&Cart{Name: "first"}).Error)
		cart := Cart{Name: "second"}
		s.must(db.Transaction(func(tx *gorm.DB) error {
			s.must(tx.Table("other").Count(new(int64)).Error)
			s.exec("RENAME TABLE carts TO counted, copy TO carts")
			return tx.Create(&cart).Error
		}))
		if cart.ID < leastSnowflake {
			t.Errorf("got the key %d, want a Snowflake", cart.ID)
		}
	})
}

func TestASnowflakeMadeBeforehandIsRefused(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		db, plugin := s.deploy()
		key, err := plugin.Snowflake().Next(t.Context())
		s.must(err)
		for _, cart := range []hookedCart{{ID: key}, {Before: func(c *hookedCart) { c.ID = key }}} {
			if err := db.Create(&cart).Error; !errors.Is(err, gormplugin.ErrSchema) || !strings.Contains(err.Error(), "convert carts --to snowflake") {
				t.Errorf("got %v, want a refusal with its remedy", err)
			}
		}
		s.dropCounter()
		s.must(db.Create(&hookedCart{ID: key}).Error)
	})
}

func TestATableThatHasSnowflakesKeepsGettingThem(t *testing.T) {
	testdb.Each(t, slices.Concat(following, lax), func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		running, plugin := s.deploy()
		s.must(running.Create(&Cart{Name: "first"}).Error)
		key, err := plugin.Snowflake().Next(t.Context())
		s.must(err)
		s.must(s.old.Create(&oldCart{ID: int64(key), Name: "another writer's"}).Error)

		started, _ := s.deploy()
		for i, db := range []*gorm.DB{running, started} {
			var seen sqltypes.Snowflake
			for n := range 2 {
				cart := hookedCart{Name: fmt.Sprint(i, n), Before: func(c *hookedCart) { seen = c.ID }}
				s.must(db.Create(&cart).Error)
				if knows := db == started || n > 0; cart.ID < leastSnowflake || knows && seen != cart.ID {
					t.Errorf("process %d stored the key %d, and its hook saw %d", i, cart.ID, seen)
				}
			}
		}
	})
}

// A tally is a GORM logger that counts statements.
type tally struct {
	logger.Interface
	statements int
}

func (l *tally) Trace(context.Context, time.Time, func() (string, int64), error) { l.statements++ }

func TestATableWithoutACounterIsLookedAtOnce(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		s, log := &shop{T: t, address: e.DSN(t)}, &tally{Interface: logger.Discard}
		db, _ := s.deploy()
		s.must(db.AutoMigrate(&Cart{}))
		db = db.Session(&gorm.Session{Logger: log})
		for i, most := range []int{1, 2, 1} {
			log.statements = 0
			cart := Cart{}
			s.must(db.Session(&gorm.Session{DryRun: i == 0}).Create(&cart).Error)
			if log.statements > most || cart.ID < leastSnowflake {
				t.Errorf("create %d took %d statements for the key %d, want at most %d for a Snowflake", i, log.statements, cart.ID, most)
			}
		}
	})
}

func TestEachDatabaseHasItsOwnCounter(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		converted, waiting := newShop(t, e, "bigint"), newShop(t, e, "bigint")
		converted.dropCounter()
		db, _ := converted.deploy()
		source, err := dsn.Parse(waiting.address)
		waiting.must(err)
		sources := []gorm.Dialector{source.Dialector(testdb.Connect(t, waiting.address))}
		waiting.must(db.Use(dbresolver.Register(dbresolver.Config{Sources: sources}, "waiting")))

		here, there := Cart{Name: "here"}, cartOf("there", 2)
		converted.must(db.Create(&here).Error)
		waiting.must(db.Clauses(dbresolver.Use("waiting")).Create(&there).Error)
		waiting.counted(there)
		if here.ID < leastSnowflake {
			t.Errorf("got the key %d, want a Snowflake", here.ID)
		}
	})
}

func TestARoleThatMayOnlyInsert(t *testing.T) {
	testdb.Each(t, slices.Concat(servers, lax), func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		_, owner := s.deploy()
		for _, privilege := range []string{"INSERT", "INSERT (id, name)"} {
			role := "keywright_" + strings.ToLower(rand.Text()[:12])
			s.exec("CREATE USER "+role+" IDENTIFIED BY 'throwaway'", "GRANT "+privilege+" ON carts TO "+role)
			t.Cleanup(func() { s.exec("DROP USER " + role) })
			address, err := url.Parse(s.address)
			s.must(err)
			address.User = url.UserPassword(role, "throwaway")
			db := testdb.GORM(t, address.String())
			s.must(db.Use(gormplugin.New(gormplugin.Config{Snowflake: owner.Snowflake()})))
			cart := Cart{Name: privilege}
			s.must(db.Create(&cart).Error)
			s.counted(cart)
		}
	})
}

func TestTheCounterIsThatOfTheStatementsTable(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		s.exec("CREATE TABLE converted (id bigint PRIMARY KEY, name varchar(40))")
		db, _ := s.deploy()
		for name, into := range otherTables {
			here, there := Cart{Name: name}, Cart{Name: name}
			s.must(into(db, "carts").Create(&here).Error)
			s.counted(here)
			if err := into(db, "converted").Create(&there).Error; err != nil || there.ID < leastSnowflake {
				t.Errorf("named by %s: got the key %d, want a Snowflake: %v", name, there.ID, err)
			}
		}
	})
}

// GORM lists a new parent or tag once for each row that points at it.
func TestANewStructThatIsListedSeveralTimes(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		s := newShop(t, e, "bigint")
		db, _ := s.deploy()
		s.exec("INSERT INTO carts VALUES (1, 'stored')")
		for i, conflict := range []clause.OnConflict{{DoNothing: true}, {UpdateAll: true}} {
			a, b, stored := &Cart{Name: fmt.Sprint("a", i)}, &Cart{Name: fmt.Sprint("b", i)}, &Cart{Name: "stored"}
			carts := []*Cart{a, b, a, b}
			if conflict.DoNothing {
				carts = append(carts, stored, stored)
			}
			s.must(db.Clauses(conflict).Create(carts).Error)
			for _, cart := range carts {
				s.counted(*cart)
			}
		}
	})
}
