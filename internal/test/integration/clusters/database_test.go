package clusters_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/migrations"
)

// A database is one schema on a cluster whose members all accept writes.
type database struct {
	members []*testdb.Server
	name    string
	pools   []*sql.DB // one for each member
}

func newDatabase(t *testing.T, members []*testdb.Server) database {
	u, err := url.Parse(members[0].Engine().DSN(t))
	must(t, err)
	d := database{members: members, name: strings.TrimPrefix(u.Path, "/")}
	for _, m := range members {
		pool := d.open(t, m)
		eventually(t, "the new database reaches "+m.Host(), func() error { return pool.PingContext(t.Context()) })
		d.pools = append(d.pools, pool)
	}
	return d
}

// open returns a pool whose connections go to the given members in turn.
func (d database) open(t *testing.T, members ...*testdb.Server) *sql.DB {
	var b balancer
	for _, m := range members {
		u, err := url.Parse(m.Address)
		must(t, err)
		config := mysql.NewConfig()
		config.User, config.Addr, config.DBName, config.Logger = u.User.Username(), u.Host, d.name, &mysql.NopLogger{}
		config.Passwd, _ = u.User.Password()
		connector, err := mysql.NewConnector(config)
		must(t, err)
		b.members = append(b.members, connector)
	}
	db := sql.OpenDB(&b)
	db.SetMaxOpenConns(12)
	db.SetMaxIdleConns(12)
	t.Cleanup(func() { db.Close() })
	return db
}

// A balancer spreads connections over members, as a TCP load balancer does.
type balancer struct {
	members []driver.Connector
	next    atomic.Int64
}

func (b *balancer) Connect(ctx context.Context) (driver.Conn, error) {
	return b.members[b.next.Add(1)%int64(len(b.members))].Connect(ctx)
}

func (b *balancer) Driver() driver.Driver { return b.members[0].Driver() }

// migrate goes up through one member, and waits until the others have the tables.
func (d database) migrate(t *testing.T) {
	testdb.Exec(t, d.pools[0], createInvoices)
	must(t, migrations.Up(t.Context(), d.pools[0]))
	d.awaitMigrated(t)
}

func (d database) awaitMigrated(t *testing.T) {
	for _, pool := range d.pools {
		eventually(t, "the migration reaches every member", func() error {
			applied, available, err := migrations.Status(t.Context(), pool)
			if err == nil && applied != available {
				err = fmt.Errorf("%d of %d migrations are applied", applied, available)
			}
			return err
		})
	}
}
