package rollout_test

import (
	"errors"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// twoShards returns two databases with empty tables, and a process that writes to both.
func twoShards(t *testing.T, e testdb.Engine) (a, b *shop, toA, toB *gorm.DB) {
	a, b = newShop(t, e, "bigint"), newShop(t, e, "bigint")
	toA, plugin := a.deploy()
	toB = testdb.GORM(t, b.address)
	b.must(toB.Use(plugin))
	return a, b, toA, toB
}

// refusesNewCounter checks that carts takes no row from db, and that the remedy works.
func (s *shop) refusesNewCounter(db *gorm.DB) {
	s.Helper()
	cart := Cart{Name: "refused"}
	for range 2 {
		if err := db.Create(&cart).Error; !errors.Is(err, gormplugin.ErrSchema) || !strings.Contains(err.Error(), "convert carts --to snowflake") {
			s.Fatalf("got the key %d and the error %v, want a refusal with its remedy", cart.ID, err)
		}
	}
	s.dropCounter()
	if s.must(db.Create(&cart).Error); cart.ID < leastSnowflake {
		s.Errorf("got the key %d, want a Snowflake", cart.ID)
	}
}

func TestASecondShardDoesNotCountFromOne(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		a, b, toA, toB := twoShards(t, e)
		a.exec("INSERT INTO carts VALUES (-1, 'taken')") // which moves no counter
		if toA.Create(&Cart{Name: "taken"}).Error == nil {
			t.Fatal("a name was stored twice")
		}
		cart := cartOf("first", 2) // the same table under another spelling, and another model
		a.must(toA.Table("carts").Create(&cart).Error)
		a.counted(cart)
		b.refusesNewCounter(toB)
	})
}

func TestANewShardDoesNotCountBesideOneThatHasSnowflakes(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		a, b, toA, toB := twoShards(t, e)
		key, err := toA.Plugins["keywright"].(*gormplugin.Plugin).Snowflake().Next(t.Context())
		a.must(err)
		a.must(a.old.Create(&oldCart{ID: int64(key), Name: "a Snowflake"}).Error)
		a.must(toA.Create(&Cart{Name: "another"}).Error)
		b.refusesNewCounter(toB)
	})
}

func TestShardsThatCountAlreadyGoOn(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		a, b, toA, toB := twoShards(t, e)
		a.must(a.old.Create(&oldCart{Name: "old"}).Error)
		for _, name := range []string{"first", "second"} {
			here, there := Cart{Name: name}, Cart{Name: name}
			a.must(toA.Create(&here).Error)
			b.must(toB.Create(&there).Error)
			a.counted(here)
			b.counted(there)
		}
	})
}

func TestAnEmptyShardCountsOnceItsCounterIsMoved(t *testing.T) {
	testdb.Each(t, following, func(t *testing.T, e testdb.Engine) {
		a, b, toA, toB := twoShards(t, e)
		a.must(toA.Create(&Cart{Name: "first"}).Error)
		if toB.Name() == "mysql" {
			b.exec("ALTER TABLE carts AUTO_INCREMENT = 2")
		} else {
			b.exec("INSERT INTO carts (name) VALUES ('gone')", "DELETE FROM carts")
		}
		cart := Cart{Name: "first"}
		b.must(toB.Create(&cart).Error)
		b.counted(cart)
	})
}
