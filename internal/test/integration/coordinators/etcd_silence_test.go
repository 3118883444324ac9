package coordinators_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/etcdregistry"
)

// After an election one member can leave reads unanswered for seven seconds. Where
// other callers share the client, that member's turn can come several times in a row.
func TestEtcdCloseGetsPastASilentMember(t *testing.T) {
	t.Parallel()
	var unanswered atomic.Int64
	silence := func(ctx context.Context, method string, request, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if unanswered.Add(-1) >= 0 {
			<-ctx.Done()
		}
		return invoke(ctx, method, request, reply, cc, options...)
	}
	client, err := clientv3.New(clientv3.Config{
		Endpoints: slices.Repeat([]string{testdb.Address(t, "etcd")}, 3), Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(silence)},
	})
	want(t, err, nil)
	defer client.Close()
	r, err := etcdregistry.New(client, etcdregistry.Config{Prefix: freshPrefix(), Nodes: keys.NodeRange{Count: 1}})
	want(t, err, nil)
	g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: r})
	want(t, err, nil)

	unanswered.Store(3)
	want(t, g.Close(), nil)
	_, err = r.Acquire(t.Context(), claim(time.Now()))
	want(t, err, nil)
}

// A lateContext ends some time after its deadline, as any does on a busy machine.
type lateContext struct {
	context.Context
	by time.Duration
}

func (c lateContext) Deadline() (time.Time, bool) {
	deadline, ok := c.Context.Deadline()
	return deadline.Add(-c.by), ok
}

func TestEtcdWithoutALeaderFailsWithTheContextsError(t *testing.T) {
	t.Parallel()
	members := testdb.Cluster(t, "etcd-cluster")
	r := coordinators["etcd"](t, members[0].Host(), "")("", keys.NodeRange{})
	l, err := r.Acquire(t.Context(), claim(time.Now()))
	want(t, err, nil)
	members[1].Kill(t)
	members[2].Kill(t)

	for range 10 {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
		want(t, r.Release(lateContext{ctx, 100 * time.Millisecond}, l, time.Time{}), context.DeadlineExceeded)
		cancel()
	}
}
