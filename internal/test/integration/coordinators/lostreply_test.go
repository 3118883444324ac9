package coordinators_test

import (
	"bytes"
	"io"
	"log"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/nodes"
	"github.com/keywright/keywright/keys/zkregistry"
)

// In an election a write can land and its reply be lost. The registry sends it
// again, and must not take its own write for a rival's. The registry has one node.
func survivesLostReplies(t *testing.T, r keys.Registry, loseNextReply *atomic.Bool) {
	ctx := t.Context()
	losing := func(step func() error) {
		t.Helper()
		loseNextReply.Store(true)
		want(t, step(), nil)
		if loseNextReply.Load() {
			t.Fatal("no reply was lost")
		}
	}
	losing(func() error { return nodes.ChangeLayout(ctx, r, keys.Layout{}) })
	var l keys.Lease
	losing(func() (err error) {
		l, err = r.Acquire(ctx, claim(time.Now()))
		return err
	})
	want(t, r.Release(ctx, l, time.Time{}), nil)
	losing(func() error { return nodes.SetMark(ctx, r, nodes.MarkRequest{Node: l.Node, Mark: time.Now()}) })
}

func TestEtcdSurvivesLostReplies(t *testing.T) {
	w := newWire(t)
	var lose atomic.Bool
	w.meddle = func(send func() error) error {
		if err := send(); err != nil || !lose.Swap(false) {
			return err
		}
		return rpctypes.ErrGRPCTimeoutDueToLeaderFail
	}
	survivesLostReplies(t, w.open(t, oneEtcdNode), &lose)
}

func TestZooKeeperSurvivesLostReplies(t *testing.T) {
	t.Parallel()
	address, config := testdb.Address(t, "zookeeper"), zkregistry.Config{Prefix: freshPrefix(), Nodes: keys.NodeRange{Count: 1}}
	// With the prefix in place, the first write of a record is one that lands.
	_, neighbour := openZooKeeper(t, zkregistry.Config{Prefix: config.Prefix, Namespace: "neighbour"})
	_, err := neighbour.Acquire(t.Context(), claim(time.Now()))
	want(t, err, nil)

	var lose atomic.Bool
	dial := func(network, address string, timeout time.Duration) (net.Conn, error) {
		conn, err := net.DialTimeout(network, address, timeout)
		return &lossyConn{Conn: conn, lose: &lose}, err
	}
	conn, events, err := zk.Connect([]string{address}, time.Minute, zk.WithDialer(dial), zk.WithLogger(log.New(io.Discard, "", 0)))
	want(t, err, nil)
	defer func() {
		conn.Close()
		for range events { //nolint:revive // until the client has stopped
		}
	}()
	r, err := zkregistry.New(conn, config)
	want(t, err, nil)
	survivesLostReplies(t, r, &lose)
}

// A lossyConn breaks when the reply to the write of a record arrives.
type lossyConn struct {
	net.Conn
	lose   *atomic.Bool
	doomed atomic.Bool
}

func (c *lossyConn) Write(request []byte) (int, error) {
	if bytes.Contains(request, []byte("format_version")) && c.lose.Swap(false) {
		c.doomed.Store(true)
	}
	return c.Conn.Write(request)
}

func (c *lossyConn) Read(reply []byte) (int, error) {
	n, err := c.Conn.Read(reply)
	if c.doomed.Load() {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}
