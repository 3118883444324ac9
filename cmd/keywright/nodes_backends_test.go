package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/etcdregistry"
	"github.com/keywright/keywright/keys/fileregistry"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/keys/zkregistry"
	"github.com/keywright/keywright/migrations"
)

// A nodesFixture is a real registry of node 5 alone, and the flags that reach it.
type nodesFixture struct {
	*testing.T
	registry keys.Registry
	flags    []string
}

var nodesOnly5 = keys.NodeRange{First: 5, Count: 1}

var nodesBackends = map[string]func(*testing.T) nodesFixture{
	"sqlite": nodesOnSQL(testdb.SQLite), "mysql": nodesOnSQL(testdb.MySQL), "postgres": nodesOnSQL(testdb.Postgres),
	"etcd": func(t *testing.T) nodesFixture {
		address, prefix := testdb.Address(t, "etcd"), "/keywright-test/"+rand.Text()
		client, err := clientv3.NewFromURL(address)
		nodesMust(t, err)
		t.Cleanup(func() { client.Close() })
		r, err := etcdregistry.New(client, etcdregistry.Config{Prefix: prefix, Namespace: "a/b", Nodes: nodesOnly5})
		nodesMust(t, err)
		return nodesFixture{t, r, []string{"--etcd", address, "--prefix", prefix, "--namespace", "a/b"}}
	},
	"zookeeper": func(t *testing.T) nodesFixture {
		address, prefix := testdb.Address(t, "zookeeper"), "/keywright-test/"+rand.Text()
		conn, _, err := zk.Connect([]string{address}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
		nodesMust(t, err)
		t.Cleanup(conn.Close)
		r, err := zkregistry.New(conn, zkregistry.Config{Prefix: prefix, Namespace: "a/b", Nodes: nodesOnly5})
		nodesMust(t, err)
		return nodesFixture{t, r, []string{"--zookeeper", address, "--prefix", prefix, "--namespace", "a/b"}}
	},
	"file": func(t *testing.T) nodesFixture {
		path := filepath.Join(t.TempDir(), "state.json")
		r, err := fileregistry.New(path, 5, fileregistry.Config{})
		nodesMust(t, err)
		return nodesFixture{t, r, []string{"--state-file", path}}
	},
}

func nodesOnSQL(e testdb.Engine) func(*testing.T) nodesFixture {
	return func(t *testing.T) nodesFixture {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		nodesMust(t, migrations.Up(t.Context(), db))
		r, err := sqlregistry.New(t.Context(), db, sqlregistry.Config{Namespace: "a/b", Nodes: nodesOnly5})
		nodesMust(t, err)
		return nodesFixture{t, r, []string{"--dsn", address, "--namespace", "a/b"}}
	}
}

// nodesEach runs f on every kind of registry but those named, all at once: they mostly wait.
func nodesEach(t *testing.T, f func(nodesFixture), except ...string) {
	var wg sync.WaitGroup
	for name, open := range nodesBackends {
		if !slices.Contains(except, name) {
			wg.Go(func() { t.Run(name, func(t *testing.T) { f(open(t)) }) })
		}
	}
	wg.Wait()
}

func nodesMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func nodesRefused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got %v, want an error with %q", err, cause)
	}
}

// nodesExecute runs the whole program's command line.
func nodesExecute(ctx context.Context, args ...string) (string, error) {
	stdout, _, err := run(ctx, args...)
	return stdout, err
}

func (f nodesFixture) run(args ...string) (string, error) {
	return nodesExecute(f.Context(), slices.Concat([]string{"nodes"}, args, f.flags)...)
}

func (f nodesFixture) do(args ...string) string {
	f.Helper()
	out, err := f.run(args...)
	nodesMust(f.T, err)
	return out
}

func (f nodesFixture) refuses(cause string, args ...string) string {
	f.Helper()
	out, err := f.run(args...)
	nodesRefused(f.T, err, cause)
	return out
}

func (f nodesFixture) list() (list nodesList) {
	f.Helper()
	nodesMust(f.T, json.Unmarshal([]byte(f.do("--format", "json")), &list))
	return list
}

func (f nodesFixture) start(layout string) (*keys.Snowflake, error) {
	l, err := keys.ParseLayout(layout)
	nodesMust(f.T, err)
	g, err := keys.NewSnowflake(f.Context(), keys.SnowflakeConfig{Registry: f.registry, Layout: l, Window: time.Minute, MaxWait: time.Minute})
	if err == nil {
		f.Cleanup(func() { _ = g.Close() })
	}
	return g, err
}

// oneKey starts a generator, takes a key and closes it.
func (f nodesFixture) oneKey(layout string) int64 {
	f.Helper()
	g, err := f.start(layout)
	nodesMust(f.T, err)
	id, err := g.Next(f.Context())
	nodesMust(f.T, err)
	nodesMust(f.T, g.Close())
	return int64(id)
}

// leaveMark has a holder use the node up to the given time.
func (f nodesFixture) leaveMark(mark time.Time) {
	f.Helper()
	l, err := f.registry.Acquire(f.Context(), keys.Claim{Now: time.Now(), Until: mark, MaxLead: 1000 * time.Hour, Window: time.Minute})
	nodesMust(f.T, err)
	nodesMust(f.T, f.registry.Release(f.Context(), l, mark))
}
