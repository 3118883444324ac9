package plugincheck_test

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

func TestShardsOfOneProcessGetDifferentNodes(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		config := gormplugin.Config{Lease: true, Namespace: t.Name(), Nodes: keys.NodeRange{First: 8, Count: 2}}
		first := start(t, testdb.GORM(t, e.DSN(t)), config)
		// The second shard has used the first one's node before, so it offers that first.
		address, only := e.DSN(t), keys.NodeRange{First: first.node(), Count: 1}
		first.must(startElsewhere(t, address, sqlregistry.Config{Namespace: t.Name(), Nodes: only}, keys.Layout{}).Close())
		if second := start(t, testdb.GORM(t, address), config); second.node() == first.node() {
			t.Fatalf("both shards have node %d", first.node())
		}

		third := testdb.GORM(t, e.DSN(t))
		if err := third.Use(gormplugin.New(config)); !errors.Is(err, keys.ErrNodesHeld) || !strings.Contains(err.Error(), "register one plugin") {
			t.Fatalf("a third shard on two nodes gave %v", err)
		}
		first.must(first.plugin.Close())
		if got := start(t, third, config).node(); got != only.First {
			t.Errorf("the third shard has node %d, want the freed node %d", got, only.First)
		}
	})
}

// lacksLease checks a service that started in an outage.
func (s *service) lacksLease(cause string) {
	s.Helper()
	if err := s.plugin.Snowflake().Health(); !errors.Is(err, keys.ErrUnavailable) || !strings.Contains(strings.ToLower(err.Error()), cause) {
		s.Fatalf("Health is %v, want ErrUnavailable with %q", err, cause)
	}
	ctx, cancel := context.WithTimeout(s.Context(), 10*time.Millisecond)
	defer cancel()
	var order Order
	if err := s.db.WithContext(ctx).Create(&order).Error; err == nil || order.ID != 0 {
		s.Fatalf("a create without a lease gave the key %d and %v", order.ID, err)
	}
}

func TestUseWhileTheDatabaseIsDown(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		u, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		front := testdb.Forward(t, u.Host)
		db := testdb.GORM(t, testdb.WithHost(address, front.Host))
		if err := db.AutoMigrate(&Order{}); err != nil {
			t.Fatal(err)
		}
		front.Refuse()

		mistaken := gormplugin.Config{Lease: true, Nodes: keys.NodeRange{First: 1024}}
		if err := db.Use(gormplugin.New(mistaken)); err == nil || !strings.Contains(err.Error(), "does not fit") {
			t.Errorf("a range outside the layout gave %v", err)
		}
		s := start(t, db, leased)
		s.lacksLease("acquire a node")
		front.Switch(u.Host)
		s.must(s.eventually(false))
		s.must(s.plugin.Snowflake().Health())
	})
}

func TestUseWhileThePrimaryIsReadOnly(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	admin := testdb.GORM(t, address)
	pool, err := admin.DB()
	if err == nil {
		err = errors.Join(admin.AutoMigrate(&Order{}), migrations.Up(t.Context(), pool))
	}
	if err != nil {
		t.Fatal(err)
	}
	pool.SetMaxOpenConns(1) // this connection stays writable
	alter := "ALTER DATABASE " + admin.Migrator().CurrentDatabase() + " SET default_transaction_read_only = "
	testdb.Exec(t, pool, alter+"on")

	s := start(t, testdb.GORM(t, address), leased)
	s.lacksLease("read-only")
	s.must(s.db.Find(&[]Order{}).Error)
	s.must(start(t, testdb.GORM(t, address), leased).plugin.Close()) // it has no node to give back

	testdb.Exec(t, pool, alter+"off")
	s.must(s.eventually(false))
}

func TestUseFailsAtOnceWithoutAPrivilege(t *testing.T) {
	t.Parallel()
	db := testdb.GORM(t, testdb.Postgres.DSN(t)+"&options="+url.QueryEscape("-crole=pg_monitor"))
	if err := db.Use(gormplugin.New(leased)); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("got %v", err)
	}
}
