// Package coordinators_test runs the etcd and ZooKeeper registries on real servers.
package coordinators_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/etcdregistry"
	"github.com/keywright/keywright/keys/registrytest"
	"github.com/keywright/keywright/keys/zkregistry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func want(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// freshPrefix is two levels deep, so that ZooKeeper's parents must be made.
func freshPrefix() string { return "/keywright-test/" + rand.Text() }

func claim(now time.Time) keys.Claim {
	return keys.Claim{Now: now, Until: now.Add(time.Minute), MaxLead: time.Second, Window: time.Minute}
}

func dialEtcd(t *testing.T, address string) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{address}, Logger: zap.NewNop()})
	want(t, err, nil)
	t.Cleanup(func() { client.Close() })
	return client
}

func dialZooKeeper(t *testing.T, address string) *zk.Conn {
	conn, events, err := zk.Connect([]string{address}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	want(t, err, nil)
	t.Cleanup(func() {
		conn.Close()
		for range events { //nolint:revive // until the client has stopped
		}
	})
	return conn
}

// An opener returns a registry on a client that lasts as long as the test.
type opener func(namespace string, nodes keys.NodeRange) keys.Registry

var coordinators = map[string]func(t *testing.T, address, prefix string) opener{
	"etcd": func(t *testing.T, address, prefix string) opener {
		client := dialEtcd(t, address)
		return func(namespace string, nodes keys.NodeRange) keys.Registry {
			r, err := etcdregistry.New(client, etcdregistry.Config{Prefix: prefix, Namespace: namespace, Nodes: nodes})
			want(t, err, nil)
			return r
		}
	},
	"zookeeper": func(t *testing.T, address, prefix string) opener {
		conn := dialZooKeeper(t, address)
		return func(namespace string, nodes keys.NodeRange) keys.Registry {
			r, err := zkregistry.New(conn, zkregistry.Config{Prefix: prefix, Namespace: namespace, Nodes: nodes})
			want(t, err, nil)
			return r
		}
	},
}

// each runs f on each coordinator. Every connect is a new client of one fresh prefix.
func each(t *testing.T, f func(t *testing.T, connect func(*testing.T) opener)) {
	t.Parallel()
	for name, dial := range coordinators {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address, prefix := testdb.Address(t, name), freshPrefix()
			f(t, func(t *testing.T) opener { return dial(t, address, prefix) })
		})
	}
}

func TestConformance(t *testing.T) {
	each(t, func(t *testing.T, connect func(*testing.T) opener) {
		registrytest.Run(t, func(t *testing.T) registrytest.Opener {
			open := connect(t)
			return func(nodes keys.NodeRange) keys.Registry { return open(t.Name(), nodes) }
		})
	})
}

func TestAnyNamespaceIsItsOwn(t *testing.T) {
	each(t, func(t *testing.T, connect func(*testing.T) opener) {
		open := connect(t)
		names := []string{
			"a", "A", "a/", "/a", "a/0", "a/node", "a/node/0", "a%2F", "a b", "a+b", ".", "..", "../a", "clock", "zookeeper",
			"\n", "\u007f", "\uf000", "注文🙂", strings.Repeat("/", 255),
		}
		for _, wantErr := range []error{nil, keys.ErrNodesHeld} {
			for _, name := range names {
				if _, err := open(name, keys.NodeRange{Count: 1}).Acquire(t.Context(), claim(time.Now())); !errors.Is(err, wantErr) {
					t.Errorf("%q: got %v, want %v", name, err, wantErr)
				}
			}
		}
	})
}

func TestLeaseOutlivesItsClient(t *testing.T) {
	each(t, func(t *testing.T, connect func(*testing.T) opener) {
		var l keys.Lease
		t.Run("first client", func(t *testing.T) {
			var err error
			l, err = connect(t)("", keys.NodeRange{Count: 1}).Acquire(t.Context(), claim(time.Now()))
			want(t, err, nil)
		})
		r := connect(t)("default", keys.NodeRange{Count: 1})
		_, err := r.Acquire(t.Context(), claim(time.Now()))
		want(t, err, keys.ErrNodesHeld)
		_, err = r.Extend(t.Context(), l, claim(time.Now()))
		want(t, err, nil)
	})
}

func TestSilentServerCostsOnlyTheDeadline(t *testing.T) {
	t.Parallel()
	for name, dial := range coordinators {
		t.Run(name, func(t *testing.T) {
			silent, err := net.Listen("tcp", "127.0.0.1:0")
			want(t, err, nil)
			defer silent.Close()
			r := dial(t, silent.Addr().String(), "")("", keys.NodeRange{})
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			_, err = r.Acquire(ctx, claim(time.Now()))
			want(t, err, context.DeadlineExceeded)
		})
	}
}

func TestBadConfig(t *testing.T) {
	client, conn := new(clientv3.Client), new(zk.Conn)
	etcd := func(_ *etcdregistry.Registry, err error) error { return err }
	zoo := func(_ *zkregistry.Registry, err error) error { return err }
	for cause, err := range map[string]error{
		"client is nil":     etcd(etcdregistry.New(nil, etcdregistry.Config{})),
		"MaxJump":           etcd(etcdregistry.New(client, etcdregistry.Config{MaxJump: -1})),
		"without NUL":       etcd(etcdregistry.New(client, etcdregistry.Config{Namespace: "\x00"})),
		"connection is nil": zoo(zkregistry.New(nil, zkregistry.Config{})),
		"slash":             zoo(zkregistry.New(conn, zkregistry.Config{Prefix: "keys"})),
		"range":             zoo(zkregistry.New(conn, zkregistry.Config{Nodes: keys.NodeRange{First: -1}})),
	} {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}
