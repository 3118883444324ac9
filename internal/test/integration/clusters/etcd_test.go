package clusters_test

import (
	"slices"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/etcdregistry"
)

var etcd = coordinator{name: "etcd", dialers: []dialer{dialEtcdAsAdvised, dialEtcdPlainly}, leads: leadsEtcd}

func dialEtcdAsAdvised(t *testing.T, hosts ...string) opener {
	redial := grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: 5 * time.Second}
	redial.Backoff.MaxDelay = time.Second
	return etcdOpener(t, clientv3.Config{
		Endpoints:            hosts,
		DialOptions:          []grpc.DialOption{grpc.WithConnectParams(redial)},
		DialKeepAliveTime:    10 * time.Second,
		DialKeepAliveTimeout: 3 * time.Second,
	})
}

// This client has no keepalive, so the registry alone has to get round a silent member.
func dialEtcdPlainly(t *testing.T, hosts ...string) opener {
	return etcdOpener(t, clientv3.Config{Endpoints: hosts})
}

func etcdOpener(t *testing.T, config clientv3.Config) opener {
	client := etcdClient(t, config)
	return func(namespace string, nodes keys.NodeRange) keys.Registry {
		r, err := etcdregistry.New(client, etcdregistry.Config{Namespace: namespace, Nodes: nodes})
		must(t, err)
		return r
	}
}

func etcdClient(t *testing.T, config clientv3.Config) *clientv3.Client {
	config.Logger = zap.NewNop()
	client, err := clientv3.New(config)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func leadsEtcd(t *testing.T, host string) bool {
	status, err := etcdClient(t, clientv3.Config{Endpoints: []string{host}}).Status(t.Context(), host)
	return err == nil && status.Leader == status.Header.MemberId
}

// The generators have the default settings, and the freeze outlasts their window.
func TestEtcdFollowerFrozenForOverAWindow(t *testing.T) {
	needsLong(t)
	members := testdb.Cluster(t, "etcd-cluster")
	hosts := []string{members[0].Host(), members[1].Host(), members[2].Host()}
	generators := map[string]*keys.Snowflake{}
	for name, dial := range map[string]dialer{"the manual's client": dialEtcdAsAdvised, "no keepalive": dialEtcdPlainly} {
		g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: dial(t, hosts...)("default", keys.NodeRange{})})
		must(t, err)
		defer g.Close()
		generators[name] = g
	}

	members[slices.IndexFunc(hosts, func(host string) bool { return !leadsEtcd(t, host) })].Freeze(t)
	for start := time.Now(); time.Since(start) < 70*time.Second; time.Sleep(100 * time.Millisecond) {
		for name, g := range generators {
			if _, err := g.Next(t.Context()); err != nil {
				t.Fatalf("with %s, after %v: %v", name, time.Since(start).Round(time.Second), err)
			}
		}
	}
}
