package coordinators_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/zkregistry"
)

func openZooKeeper(t *testing.T, config zkregistry.Config) (*zk.Conn, keys.Registry) {
	conn := dialZooKeeper(t, testdb.Address(t, "zookeeper"))
	r, err := zkregistry.New(conn, config)
	want(t, err, nil)
	return conn, r
}

func TestZooKeeperMeasuresSkew(t *testing.T) {
	t.Parallel()
	_, r := openZooKeeper(t, zkregistry.Config{Prefix: freshPrefix()})
	for _, off := range []time.Duration{-40 * time.Second, 40 * time.Second} {
		l, err := r.Acquire(t.Context(), claim(time.Now().Add(off)))
		want(t, err, nil)
		if (l.Skew - off).Abs() > 20*time.Second {
			t.Errorf("a clock that is off by %v has the skew %v", off, l.Skew)
		}
		_, err = r.Extend(t.Context(), l, claim(time.Now().Add(3*off)))
		want(t, err, keys.ErrClockSkew)
	}
}

func TestZooKeeperAppliesTheACL(t *testing.T) {
	t.Parallel()
	// At the top, so that no parent which other tests share gets this ACL.
	prefix := strings.Replace(freshPrefix(), "test/", "test-", 1)
	config := zkregistry.Config{Prefix: prefix, ACL: zk.DigestACL(zk.PermAll, "orders", "throwaway")}
	conn, r := openZooKeeper(t, config)
	want(t, conn.AddAuth("digest", []byte("orders:throwaway")), nil)
	_, err := r.Acquire(t.Context(), claim(time.Now()))
	want(t, err, nil)

	_, withoutLogin := openZooKeeper(t, config)
	_, err = withoutLogin.Acquire(t.Context(), claim(time.Now()))
	want(t, err, zk.ErrNoAuth)
}

func TestZooKeeperNeighbourDoesNotRenewALease(t *testing.T) {
	t.Parallel()
	_, r := openZooKeeper(t, zkregistry.Config{Prefix: freshPrefix(), Nodes: keys.NodeRange{Count: 2}})
	brief := claim(time.Now())
	brief.Until, brief.Window = brief.Now, time.Second
	neighbour, err := r.Acquire(t.Context(), claim(time.Now()))
	want(t, err, nil)
	_, err = r.Acquire(t.Context(), brief)
	want(t, err, nil)
	for err = keys.ErrNodesHeld; errors.Is(err, keys.ErrNodesHeld) && time.Since(brief.Now) < 30*time.Second; time.Sleep(100 * time.Millisecond) {
		_, err = r.Extend(t.Context(), neighbour, claim(time.Now()))
		want(t, err, nil)
		_, err = r.Acquire(t.Context(), claim(time.Now()))
	}
	want(t, err, nil)
}

// These are stored for good: a later version must read them.
func TestZooKeeperReadsFormat1AndNothingElse(t *testing.T) {
	t.Parallel()
	prefix := freshPrefix()
	conn, r := openZooKeeper(t, zkregistry.Config{Prefix: prefix, Namespace: "a/b", Nodes: keys.NodeRange{Count: 1}})
	_, err := r.Acquire(t.Context(), claim(time.Now()))
	want(t, err, nil)
	set := func(znode, data string) {
		_, err := conn.Set(prefix+"/namespace-a%2Fb"+znode, []byte(data), -1)
		want(t, err, nil)
	}
	set("", `{"format_version":1,"layout":"epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12"}`)
	set("/nodes-0", `{"format_version":1,"nodes":[{"node":0,"writes":4,"token":"t","holder":"h:1","mark_us":1,"life_us":600000000}]}`)
	_, err = r.Acquire(t.Context(), claim(time.Now()))
	want(t, err, keys.ErrNodesHeld)
	set("/nodes-0", `{"format_version":1,"nodes":[{"node":0,"writes":4,"token":"t","mark_us":1735689600000000,"life_us":600000000,"written_ms":1735689000000}]}`)
	if l, err := r.Acquire(t.Context(), claim(time.Now())); err != nil || l.Floor.Unix() != 1735689600 {
		t.Fatalf("got %+v, %v", l, err)
	}
	for _, data := range []string{"", "{}", "null", `{"format_version":2}`} {
		set("/nodes-0", data)
		if _, err := r.Acquire(t.Context(), claim(time.Now())); err == nil || !strings.Contains(err.Error(), "another program") {
			t.Errorf("with the record %q: got %v", data, err)
		}
	}
}
