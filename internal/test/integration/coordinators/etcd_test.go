package coordinators_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/etcdregistry"
)

// A wire is the way to the real etcd. It notes each lease that is granted, and
// can meddle with the transactions that write.
type wire struct {
	client *clientv3.Client
	prefix string
	meddle func(send func() error) error

	mu      sync.Mutex
	granted []clientv3.LeaseID
}

func newWire(t *testing.T) *wire {
	t.Parallel()
	w := &wire{prefix: freshPrefix()}
	var err error
	w.client, err = clientv3.New(clientv3.Config{
		Endpoints: []string{testdb.Address(t, "etcd")}, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(w.intercept)},
	})
	want(t, err, nil)
	t.Cleanup(func() { w.client.Close() })
	return w
}

func (w *wire) intercept(ctx context.Context, method string, request, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	send := func() error { return invoke(ctx, method, request, reply, cc, options...) }
	if txn, ok := request.(*pb.TxnRequest); ok && len(txn.Compare) > 0 && w.meddle != nil {
		return w.meddle(send)
	}
	err := send()
	if grant, ok := reply.(*pb.LeaseGrantResponse); ok && err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.granted = append(w.granted, clientv3.LeaseID(grant.ID))
	}
	return err
}

func (w *wire) open(t *testing.T, config etcdregistry.Config) keys.Registry {
	config.Prefix = w.prefix
	r, err := etcdregistry.New(w.client, config)
	want(t, err, nil)
	return r
}

// alive returns the seconds that each lease which still exists was granted for.
func (w *wire) alive(t *testing.T) (lives []int64) {
	for _, id := range w.granted {
		reply, err := w.client.TimeToLive(t.Context(), id)
		want(t, err, nil)
		if reply.TTL >= 0 {
			lives = append(lives, reply.GrantedTTL)
		}
	}
	return lives
}

var oneEtcdNode = etcdregistry.Config{Nodes: keys.NodeRange{Count: 1}}

func TestEtcdKeepsOneLeaseForEachHolder(t *testing.T) {
	w := newWire(t)
	r := w.open(t, oneEtcdNode)
	c := claim(time.Now())
	c.Window += time.Millisecond

	won := make(chan keys.Lease, 10)
	var wg sync.WaitGroup
	for range cap(won) {
		wg.Go(func() {
			if l, err := r.Acquire(t.Context(), c); err == nil {
				won <- l
			}
		})
	}
	wg.Wait()
	if len(won) != 1 {
		t.Fatalf("%d callers got the one node", len(won))
	}
	l := <-won
	for range 5 {
		_, err := r.Extend(t.Context(), l, c)
		want(t, err, nil)
	}
	if lives := w.alive(t); len(lives) != 1 || lives[0] != 61 {
		t.Fatalf("of %d leases, those of %v seconds are left; want one of 61", len(w.granted), lives)
	}
	want(t, r.Release(t.Context(), l, time.Time{}), nil)
	if lives := w.alive(t); len(lives) != 0 {
		t.Fatalf("%d leases are left after the release", len(lives))
	}
}

func TestEtcdWriteThatSeemsToFailLeavesNodeHeld(t *testing.T) {
	errLost := errors.New("the reply was lost")
	for name, tc := range map[string]struct {
		meddle func(send func() error) error
		want   error
	}{
		"lost request":    {func(func() error) error { return errLost }, errLost},
		"lost reply":      {func(send func() error) error { return errors.Join(send(), errLost) }, errLost},
		"delivered twice": {func(send func() error) error { return errors.Join(send(), send()) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWire(t)
			r := w.open(t, oneEtcdNode)
			l, err := r.Acquire(t.Context(), claim(time.Now()))
			want(t, err, nil)
			w.meddle = func(send func() error) error {
				defer func() {
					w.meddle = func(func() error) error { return errors.New("a further write") }
				}()
				return tc.meddle(send)
			}
			_, err = r.Extend(t.Context(), l, claim(time.Now()))
			want(t, err, tc.want)
			_, err = r.Acquire(t.Context(), claim(time.Now()))
			want(t, err, keys.ErrNodesHeld)
		})
	}
}

func TestEtcdJudgesClocksByMarks(t *testing.T) {
	r := newWire(t).open(t, etcdregistry.Config{MaxJump: 24 * time.Hour})
	now := time.Now()
	try := func(ahead time.Duration, wantErr error) {
		t.Helper()
		l, err := r.Acquire(t.Context(), claim(now.Add(ahead)))
		want(t, err, wantErr)
		want(t, r.Release(t.Context(), l, time.Time{}), nil)
	}
	holder, err := r.Acquire(t.Context(), claim(now)) // its mark is a minute ahead
	want(t, err, nil)
	try(time.Hour, nil) // one holder's word is not enough
	second, err := r.Acquire(t.Context(), claim(now))
	want(t, err, nil)
	try(119*time.Second, nil)
	try(121*time.Second, keys.ErrClockSkew)

	want(t, r.Release(t.Context(), holder, now), nil)
	want(t, r.Release(t.Context(), second, now), nil)
	try(23*time.Hour, nil)
	try(25*time.Hour, keys.ErrClockSkew)
}

// These are stored for good: a later version must read them.
func TestEtcdReadsFormat1AndNothingElse(t *testing.T) {
	w := newWire(t)
	put := func(key, value string) {
		_, err := w.client.Put(t.Context(), w.prefix+"/a%2Fb/"+key, value)
		want(t, err, nil)
	}
	r := w.open(t, etcdregistry.Config{Namespace: "a/b"})
	mark := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	put("header", `{"format_version":1,"layout":"epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12"}`)
	put("node/0", `{"format_version":1,"token":"t","holder":"h:1","mark_us":1767225600000000}`)
	if l, err := r.Acquire(t.Context(), claim(mark)); err != nil || l.Node != 0 || !l.Floor.Equal(mark) {
		t.Fatalf("got %+v, %v", l, err)
	}
	for _, value := range []string{"", "{}", "null", `{"format_version":2}`} {
		put("node/1", value)
		if _, err := r.Acquire(t.Context(), claim(mark)); err == nil || !strings.Contains(err.Error(), "node/1") {
			t.Errorf("with the record %q: got %v", value, err)
		}
	}
}
