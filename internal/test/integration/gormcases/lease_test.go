package gormcases

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func TestOneGeneratorServesTwoShards(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		home := newEnv(t, engine)
		for name, plugin := range map[string]*gormplugin.Plugin{
			"the same plugin":    home.plugin,
			"the same generator": gormplugin.New(gormplugin.Config{Snowflake: home.plugin.Snowflake()}),
		} {
			shard := testdb.GORM(t, engine.DSN(t))
			home.must(shard.Use(plugin))
			var last Snowflake
			for i := range 6 {
				db := []*gorm.DB{home.db, shard}[i%2]
				if i < 2 {
					home.must(db.AutoMigrate(&Team{}))
				}
				team, stored := Team{Name: fmt.Sprint(name, i)}, Team{}
				home.ok(db.Create(&team))
				home.ok(db.First(&stored, team.ID))
				if stored.ID <= last {
					t.Fatalf("%s: %d follows %d", name, stored.ID, last)
				}
				last = stored.ID
			}
			tables, err := shard.Migrator().GetTables()
			home.must(err)
			home.equal(tables, []string{"teams"})
		}
	})
}

func TestLease(t *testing.T) {
	testdb.Each(t, testdb.All(testdb.PgBouncer), func(t *testing.T, engine testdb.Engine) {
		e := newEnv(t, engine)
		e.must(e.db.AutoMigrate(&Team{}))
		second := gormplugin.New(gormplugin.Config{Lease: true})
		e.equal(second.Snowflake(), (*keys.Snowflake)(nil))
		e.must(e.bare.Use(second))
		if second.Snowflake().Node() == e.plugin.Snowflake().Node() {
			t.Fatal("two replicas hold the same node")
		}
		e.must(second.Close())
		e.must(second.Close())
		closed := e.refuses(e.bare, keys.ErrClosed, func(db *gorm.DB) *gorm.DB { return db.Create(&Team{}) })
		e.equal(strings.Contains(closed.Error(), "the plugin's Close was called"), true)
		e.equal(errors.Is(e.reopen(&gorm.Config{}).Use(second), keys.ErrClosed), true)
		e.holds("SELECT id FROM teams")

		ranged := gormplugin.New(gormplugin.Config{Lease: true, Nodes: keys.NodeRange{First: 700, Count: 1}, Namespace: t.Name()})
		e.must(e.reopen(&gorm.Config{}).Use(ranged))
		e.equal(ranged.Snowflake().Node(), 700)
		e.must(ranged.Close())

		narrow, err := keys.ParseLayout("js53")
		e.must(err)
		err = e.reopen(&gorm.Config{}).Use(gormplugin.New(gormplugin.Config{Lease: true, Layout: narrow}))
		e.equal(errors.Is(err, keys.ErrLayoutMismatch), true)
		db, apart := e.reopen(&gorm.Config{}), gormplugin.New(gormplugin.Config{Lease: true, Layout: narrow, Namespace: "web"})
		e.must(db.Use(apart))
		defer apart.Close()
		e.ok(db.Create(&Team{}))
		e.holds("SELECT count(*) FROM teams WHERE id < 9007199254740992", 1)
	})
}

// A watcher is a generator that reports on the moment at which it is called.
type watcher func(context.Context) (sqltypes.Snowflake, error)

func (w watcher) Next(ctx context.Context) (sqltypes.Snowflake, error) { return w(ctx) }

func (w watcher) Fill(ctx context.Context, dst []sqltypes.Snowflake) (err error) {
	for i := 0; i < len(dst) && err == nil; i++ {
		dst[i], err = w(ctx)
	}
	return err
}

func TestWaitingForAKeyHoldsNoConnection(t *testing.T) {
	e := &env{T: t, db: testdb.GORM(t, testdb.SQLite.DSN(t))}
	pool, err := e.db.DB()
	e.must(err)
	e.must(e.db.AutoMigrate(&Team{}))
	inUse := -1
	e.must(e.db.Use(gormplugin.New(gormplugin.Config{Snowflake: watcher(func(context.Context) (sqltypes.Snowflake, error) {
		inUse = pool.Stats().InUse
		return 7, nil
	})})))
	e.ok(e.db.Create(&Team{}))
	e.equal(inUse, 0)
}

func TestUpsertLargerThanOneLookUp(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newEnv(t, engine)
		e.must(e.db.AutoMigrate(&Tag{}))
		first, second := make([]Tag, 510), make([]Tag, 510)
		for i := range first {
			first[i].Name, second[i].Name = fmt.Sprint(i), fmt.Sprint(i)
		}
		e.ok(e.db.Create(first))
		e.ok(e.db.Clauses(doNothing).Create(second))
		e.equal(second, first)
	})
}
