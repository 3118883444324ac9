package plugincheck_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/plugin/dbresolver"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
	"github.com/keywright/keywright/sqltypes"
)

var leased = gormplugin.Config{Lease: true}

func withPath(address, path string) string { return address + "&search_path=" + url.QueryEscape(path) }

func (s *service) node() int { return s.plugin.Snowflake().Node() }

// startElsewhere leases a node as another process would: no plugin of this one knows of it.
func startElsewhere(t *testing.T, address string, config sqlregistry.Config, layout keys.Layout) *keys.Snowflake {
	t.Helper()
	db := testdb.Connect(t, address)
	if err := migrations.Up(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	registry, err := sqlregistry.New(t.Context(), db, config)
	if err != nil {
		t.Fatal(err)
	}
	g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: registry, Layout: layout})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

// startRival leases the service's node from another database.
func (s *service) startRival(address string) *keys.Snowflake {
	return startElsewhere(s.T, address, sqlregistry.Config{Nodes: keys.NodeRange{First: s.node(), Count: 1}}, keys.Layout{})
}

// withOrders returns the address of a new database that has the table of orders.
func withOrders(t *testing.T, e testdb.Engine) string {
	address := e.DSN(t)
	testdb.Exec(t, testdb.Connect(t, address), "CREATE TABLE orders (id bigint PRIMARY KEY)")
	return address
}

func TestTwoSearchPathsShareATable(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	testdb.Exec(t, testdb.Connect(t, address), "CREATE SCHEMA web", "CREATE SCHEMA jobs", "CREATE TABLE orders (id bigint PRIMARY KEY)")
	nodes := map[int]bool{}
	var writers errgroup.Group
	var services []*service
	for _, path := range []string{"web,public", "jobs,public", "public", "web,public"} {
		s := start(t, testdb.GORM(t, withPath(address, path)), leased)
		if nodes[s.node()] {
			t.Errorf("with search_path=%s, node %d is leased again", path, s.node())
		}
		nodes[s.node()], services = true, append(services, s)
	}
	for _, s := range services {
		s.reports(&Order{})
		writers.Go(func() (err error) {
			for i := 0; i < 20 && err == nil; i++ {
				err = s.db.Create(make([]Order, 10)).Error
			}
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		t.Error(err)
	}
}

// registryIn returns a pool whose registry is in a new schema.
func registryIn(t *testing.T, address, schema string) *sql.DB {
	db := testdb.Connect(t, withPath(address, schema))
	testdb.Exec(t, db, "CREATE SCHEMA "+schema)
	if err := migrations.Up(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestNeighboursThatStartAtOnce(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	pools := []*sql.DB{registryIn(t, address, "a"), registryIn(t, address, "b"), registryIn(t, address, "c")}
	for round := range 10 {
		generators := make([]*keys.Snowflake, len(pools))
		var starts errgroup.Group
		for i, db := range pools {
			starts.Go(func() error {
				registry, err := sqlregistry.New(t.Context(), db, sqlregistry.Config{Namespace: fmt.Sprint(round)})
				if err == nil {
					generators[i], err = keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: registry})
				}
				return err
			})
		}
		if err := starts.Wait(); err != nil {
			t.Fatal(err)
		}
		nodes := map[int]bool{}
		for _, g := range generators {
			nodes[g.Node()] = true
			_ = g.Close()
		}
		if len(nodes) != len(pools) {
			t.Fatalf("%d registries leased only the nodes %v", len(pools), nodes)
		}
	}
}

// The layout has two nodes, so the third tenant must share one. The fourth starts
// while the first tenant's schema is locked, as when it is being dropped.
func TestSchemaPerTenant(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	admin := testdb.Connect(t, address)
	layout := keys.Layout{Epoch: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC), Tick: time.Millisecond, TimeBits: 41, NodeBits: 1, SequenceBits: 12}
	for i := range 4 {
		tenant := fmt.Sprint("tenant", i)
		testdb.Exec(t, admin, "CREATE SCHEMA "+tenant)
		if i == 3 {
			tx, err := admin.BeginTx(t.Context(), nil)
			if err == nil {
				defer tx.Rollback() //nolint:errcheck // it only holds a lock
				_, err = tx.ExecContext(t.Context(), "LOCK TABLE tenant0.keywright_nodes")
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		own := withPath(address, tenant+",public")
		s := start(t, testdb.GORM(t, own), gormplugin.Config{Snowflake: startElsewhere(t, own, sqlregistry.Config{}, layout)})
		s.must(s.db.AutoMigrate(&Order{}))
		s.must(s.db.Create(&Order{}).Error)
		s.reports(&Order{})
	}
}

func dialector(t *testing.T, address string) gorm.Dialector {
	source, err := dsn.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return source.Dialector(testdb.Connect(t, address))
}

func sendOrdersTo(t *testing.T, address string) gorm.Plugin {
	return dbresolver.Register(dbresolver.Config{Sources: []gorm.Dialector{dialector(t, address)}}, &Order{})
}

func (s *service) refusesForRival(err error) {
	s.Helper()
	if !errors.Is(err, gormplugin.ErrSchema) || !strings.Contains(err.Error(), fmt.Sprint("holds node ", s.node())) {
		s.Fatalf("got %v, want a refusal that names the node", err)
	}
}

// eventually creates orders until one has the wanted outcome.
func (s *service) eventually(refused bool) error {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := s.db.Create(&Order{}).Error; (err != nil) == refused || time.Now().After(deadline) {
			return err
		}
	}
}

func TestSourceInAnotherServicesDatabase(t *testing.T) {
	type Local struct{ ID sqltypes.Snowflake }
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		theirs := withOrders(t, e)

		var s *service
		var rival *keys.Snowflake
		for _, c := range []struct {
			resolverFirst bool
			config        gorm.Config
		}{{true, gorm.Config{}}, {true, gorm.Config{SkipDefaultTransaction: true}}, {false, gorm.Config{PrepareStmt: true}}} {
			c.config.Logger = logger.Discard
			db, err := gorm.Open(dialector(t, e.DSN(t)), &c.config)
			if err == nil && c.resolverFirst {
				err = db.Use(sendOrdersTo(t, theirs))
			}
			if err != nil {
				t.Fatal(err)
			}
			s = start(t, db, leased)
			rival = s.startRival(theirs)
			if !c.resolverFirst {
				s.must(db.Use(sendOrdersTo(t, theirs)))
			}
			s.must(db.AutoMigrate(&Local{}))

			var order Order
			s.refusesForRival(db.Create(&order).Error)
			if order.ID != 0 {
				t.Error("the refused row has a key")
			}
			s.reports(&Order{}, fmt.Sprint("holds node ", s.node()))
			s.reports(&Local{})
			s.must(db.Create(&Local{}).Error)
			s.must(db.Create(&Order{ID: sqltypes.Snowflake(time.Now().UnixMicro())}).Error) // the key is not ours
		}

		s.must(rival.Close())
		s.must(s.eventually(false))
		s.startRival(theirs) // the rival comes back
		s.refusesForRival(s.eventually(true))
	})
}

func TestRivalIsFoundInsideATransaction(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		theirs := withOrders(t, e)
		s, shard := start(t, testdb.GORM(t, e.DSN(t)), leased), testdb.GORM(t, theirs)
		s.startRival(theirs)
		s.must(shard.Use(s.plugin))
		s.refusesForRival(shard.Transaction(func(tx *gorm.DB) error { return tx.Create(&Order{}).Error }))
	})
}

func TestTableNamedWithAnotherDatabase(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		theirs := withOrders(t, e)
		owner, s := start(t, testdb.GORM(t, theirs), leased), start(t, testdb.GORM(t, e.DSN(t)), leased)
		s.startRival(theirs)
		orders := owner.db.Migrator().CurrentDatabase() + ".orders"
		s.refusesForRival(s.db.Table(orders).Create(&Order{}).Error)
		owner.must(owner.db.Table(orders).Create(&Order{}).Error)
	})
}

func TestReplicasAndShardsKeepWorking(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		ours, shard := e.DSN(t), e.DSN(t)
		s := start(t, testdb.GORM(t, ours), leased)
		s.must(s.db.AutoMigrate(&Order{}))
		// The source is our own database through another pool. The replica is not asked, so it may be empty.
		s.must(s.db.Use(dbresolver.Register(dbresolver.Config{
			Sources:  []gorm.Dialector{dialector(t, ours)},
			Replicas: []gorm.Dialector{dialector(t, e.DSN(t))},
		})))
		s.must(s.db.Create(&Order{}).Error)
		s.reports(&Order{})

		db := testdb.GORM(t, ours)
		s.must(db.Use(s.plugin))
		s.must(db.Use(sendOrdersTo(t, shard)))
		routed := &service{t, db, s.plugin}
		routed.reports(&Order{}, "the table orders does not exist")
		testdb.Exec(t, testdb.Connect(t, shard), "CREATE TABLE orders (id bigint PRIMARY KEY)")
		routed.reports(&Order{})
		s.must(db.Create(&Order{}).Error)

		// The shard once had a lease of its own, and has one for other keys. Its pool has one connection.
		s.must(start(t, testdb.GORM(t, shard), leased).plugin.Close())
		start(t, testdb.GORM(t, shard), gormplugin.Config{Lease: true, Namespace: "invoices"})
		db = testdb.GORM(t, shard)
		pool, err := db.DB()
		s.must(err)
		pool.SetMaxOpenConns(1)
		s.must(db.Use(s.plugin))
		s.must(db.Transaction(func(tx *gorm.DB) error { return tx.Create(&Order{}).Error }))
		s.must(db.Create(&Order{}).Error)
		(&service{t, db, s.plugin}).reports(&Order{})
	})
}
