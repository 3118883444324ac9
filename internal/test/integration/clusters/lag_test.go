package clusters_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/nodes"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
	"github.com/keywright/keywright/sqltypes"
)

// A client of a member that lags reads old rows. Its writes must still not win
// over those that it has not seen. Nor must it miss them where a read decides,
// with or without freshReads, a DSN parameter that makes every read wait.
func workThroughLaggingMember(t *testing.T, members []*testdb.Server, freshReads string) {
	d := newDatabase(t, members)
	d.migrate(t)
	ctx := t.Context()
	current, lagging := newUser(t, d.pools[0]), newUser(t, d.pools[1])
	careful := newUser(t, testdb.Connect(t, strings.TrimSuffix(members[1].Address, "keywright")+d.name+"?"+freshReads))
	operatorPool := d.open(t, members[1])
	operatorPool.SetMaxOpenConns(1)
	operator, settings := newUser(t, operatorPool), readSettings(t, operatorPool)

	// The member applies no transaction while this session holds the lock.
	blocker, err := d.pools[1].Conn(ctx)
	must(t, err)
	defer blocker.Close()
	_, err = blocker.ExecContext(ctx, "FLUSH TABLES WITH READ LOCK")
	must(t, err)
	first, err := current.take(ctx)
	must(t, err)
	if err := d.pools[1].QueryRowContext(ctx, "SELECT 1 FROM keywright_requests").Scan(new(int)); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("the member does not lag: got %v", err)
	}
	time.AfterFunc(time.Second, func() { _, _ = blocker.ExecContext(ctx, "UNLOCK TABLES") })

	must(t, atOnce(
		func() error {
			second, err := lagging.take(ctx)
			if err == nil && (second.lease.Node == first.lease.Node || second.number == first.number || second.key != first.key) {
				t.Errorf("got %+v after %+v", second, first)
			}
			return err
		},
		func() error {
			_, err := careful.registry.Extend(ctx, first.lease, minuteClaim())
			return err
		},
		func() error {
			_, err := lagging.requests.Lookup(ctx, "request")
			return err
		},
		func() error {
			listing, err := nodes.List(ctx, operator.registry)
			if err == nil && len(listing.Nodes) == 0 {
				t.Error("the listing lacks a node that was leased before it")
			}
			return err
		},
	))
	if after := readSettings(t, operatorPool); after != settings {
		t.Errorf("the listing left the session with %s, where it had %s", after, settings)
	}
}

func readSettings(t *testing.T, db *sql.DB) (value string) {
	const query = "SHOW VARIABLES WHERE Variable_name IN ('wsrep_sync_wait', 'group_replication_consistency')"
	must(t, db.QueryRowContext(t.Context(), query).Scan(new(string), &value))
	return value
}

// A member of Group Replication commits its own writes ahead of those that it has yet to apply.
func keepTheLayoutUnderAnUnseenLease(t *testing.T, members []*testdb.Server) {
	d := newDatabase(t, members)
	d.migrate(t)
	ctx, claim := t.Context(), minuteClaim()
	current, lagging := newUser(t, d.pools[0]), newUser(t, d.pools[1])
	must(t, nodes.ChangeLayout(ctx, lagging.registry, claim.Layout))
	next, err := keys.ParseLayout("epoch=2020-01-01T00:00:00Z,tick=1ms,bits=41/10/12")
	must(t, err)

	blocker, err := d.pools[1].Conn(ctx)
	must(t, err)
	defer blocker.Close()
	_, err = blocker.ExecContext(ctx, "LOCK TABLES keywright_nodes READ")
	must(t, err)
	_, err = current.registry.Acquire(ctx, claim)
	must(t, err)
	time.AfterFunc(time.Second, func() { _, _ = blocker.ExecContext(ctx, "UNLOCK TABLES") })
	if err := nodes.ChangeLayout(ctx, lagging.registry, next); err == nil || !strings.Contains(err.Error(), "held") {
		t.Errorf("got %v, want a refusal because a node is held", err)
	}
}

func keepTheTablesUnderAnUnseenRequest(t *testing.T, members []*testdb.Server) {
	d := newDatabase(t, members)
	ctx := t.Context()
	_, err := d.pools[1].ExecContext(ctx, "CREATE TABLE unrelated (id int PRIMARY KEY)")
	must(t, err)
	d.migrate(t)
	requests, err := sequence.NewIdempotent(ctx, d.pools[0], keys.UUIDv7(), sequence.IdempotentConfig{Name: "payments"})
	must(t, err)

	blocker, err := d.pools[1].Conn(ctx)
	must(t, err)
	defer blocker.Close()
	_, err = blocker.ExecContext(ctx, "LOCK TABLES unrelated READ")
	must(t, err)
	// These occupy all the member's appliers. One that had begun on the request would make a locking read wait.
	for id := range 40 {
		_, err = d.pools[0].ExecContext(ctx, "INSERT INTO unrelated VALUES (?)", id)
		must(t, err)
	}
	_, err = requests.Key(ctx, "request")
	must(t, err)
	time.AfterFunc(time.Second, func() { _, _ = blocker.ExecContext(ctx, "UNLOCK TABLES") })
	if err := migrations.Down(ctx, d.pools[1]); !errors.Is(err, migrations.ErrInUse) {
		t.Errorf("got %v, want a refusal because a request is live", err)
	}
}

// A user has one of each thing that keeps its state in the database.
type user struct {
	registry *sqlregistry.Registry
	numbers  *sequence.Sequence
	requests *sequence.Idempotent[sqltypes.UUID]
}

type taken struct {
	lease  keys.Lease
	number int64
	key    sqltypes.UUID
}

func newUser(t *testing.T, db *sql.DB) (u user) {
	var err error
	u.registry, err = sqlregistry.New(t.Context(), db, sqlregistry.Config{})
	must(t, err)
	u.numbers, err = sequence.New(t.Context(), db, sequence.Config{Name: "orders", MaxWait: patience})
	must(t, err)
	t.Cleanup(func() { u.numbers.Close() })
	u.requests, err = sequence.NewIdempotent(t.Context(), db, keys.UUIDv7(), sequence.IdempotentConfig{Name: "payments"})
	must(t, err)
	return u
}

func (u user) take(ctx context.Context) (got taken, err error) {
	err = atOnce(
		func() (err error) { got.lease, err = u.registry.Acquire(ctx, minuteClaim()); return err },
		func() (err error) { got.number, err = u.numbers.Next(ctx); return err },
		func() (err error) { got.key, err = u.requests.Key(ctx, "request"); return err },
	)
	return got, err
}

func minuteClaim() keys.Claim {
	now := time.Now()
	return keys.Claim{Now: now, Until: now.Add(time.Minute), MaxLead: time.Second, Window: time.Minute}
}
