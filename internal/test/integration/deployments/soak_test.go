package deployments_test

import (
	"context"
	"flag"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

var long = flag.Bool("long", false, "run the tests that take minutes")

type order struct{ ID sqltypes.Snowflake }

// A shop is the plugin with its defaults, on a pool of 10 connections.
type shop struct {
	db      *gorm.DB
	commits atomic.Int64
}

func openShop(t *testing.T, address string) *shop {
	t.Helper()
	db := testdb.GORM(t, address)
	pool, err := db.DB()
	must(t, err)
	pool.SetMaxOpenConns(10)
	plugin := gormplugin.New(gormplugin.Config{Lease: true})
	must(t, db.Use(plugin))
	t.Cleanup(func() { _ = plugin.Close() })
	must(t, db.AutoMigrate(&order{}))
	return &shop{db: db}
}

// order creates a row in a transaction that lasts for the given time.
func (s *shop) order(ctx context.Context, lasts time.Duration) {
	err := s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		time.Sleep(lasts)
		return tx.Create(&order{}).Error
	})
	if err == nil {
		s.commits.Add(1)
	}
}

func soak(t *testing.T) (context.Context, *sync.WaitGroup) {
	if !*long {
		t.Skip("a soak; run it with -long")
	}
	t.Parallel()
	return t.Context(), new(sync.WaitGroup)
}

func TestSoakWithFiveHundredWorkers(t *testing.T) {
	ctx, workers := soak(t)
	s := openShop(t, testdb.Postgres.DSN(t))
	t.Cleanup(workers.Wait)
	for range 500 {
		workers.Go(func() {
			for ctx.Err() == nil {
				s.order(ctx, 500*time.Millisecond)
			}
		})
	}
	for half := range 6 {
		time.Sleep(30 * time.Second)
		commits := s.commits.Swap(0)
		t.Logf("to %d s: %.1f commits a second", 30*(half+1), float64(commits)/30)
		if commits == 0 {
			t.Fatal("the shop has stopped")
		}
	}
}

func TestSoakWithAnOutage(t *testing.T) {
	ctx, workers := soak(t)
	server := testdb.Private(t, "postgres")
	s := openShop(t, server.Engine().DSN(t))
	t.Cleanup(workers.Wait)
	workers.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Second / 50) {
			workers.Go(func() { s.order(ctx, 0) })
		}
	})
	time.Sleep(15 * time.Second)
	server.Kill(t)
	time.Sleep(57 * time.Second)
	s.commits.Store(0)
	server.Restart(t)
	back := time.Now()
	eventually(t, "a commit", func() bool { return s.commits.Load() > 0 })
	t.Logf("the first commit came %v after the server was back", time.Since(back).Round(time.Millisecond))
}
