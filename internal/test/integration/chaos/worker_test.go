//go:build unix

package chaos_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/etcdregistry"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/keys/zkregistry"
)

// A worker is this test binary, run as "worker ENGINE ADDRESS WINDOW". It reads
// the error of its clock from standard input, in nanoseconds, and writes frames
// to standard output. At the end of the input it closes its generator.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "worker" {
		window, err := time.ParseDuration(os.Args[4])
		if err != nil {
			log.Fatal(err)
		}
		work(os.Args[2], os.Args[3], window)
		return
	}
	m.Run()
}

// A frame is the true time at which the last confirmed reservation was asked
// for, followed by keys, and by zeros in place of those that were refused. It is
// small enough for a pipe to take whole.
type frame [1 + 64]int64

// A worker issues in every tick of this layout, from sequence 0. So two that
// share a node for a single tick repeat a key.
var layout = keys.LayoutWide10ms

const (
	framePause = 4 * time.Millisecond
	retryPause = 50 * time.Millisecond
)

func work(engine, address string, window time.Duration) {
	ctx, stop := context.WithCancel(context.Background())
	var clockError atomic.Int64
	readClockError := func() bool {
		var ns int64
		_, err := fmt.Scan(&ns)
		if err == nil {
			clockError.Store(ns)
		}
		return err == nil
	}
	readClockError()
	go func() {
		defer stop()
		for readClockError() {
			log.Print("the clock is off by ", time.Duration(clockError.Load()))
		}
	}()

	registry := &timedRegistry{Registry: retry(ctx, func() (keys.Registry, error) { return connect(ctx, engine, address) })}
	g := retry(ctx, func() (*keys.Snowflake, error) {
		attempt, cancel := context.WithTimeout(ctx, window)
		defer cancel()
		return keys.NewSnowflake(attempt, keys.SnowflakeConfig{
			Registry: registry, Layout: layout, Window: window, Logger: slog.Default(),
			Now: func() time.Time { return time.Now().Add(time.Duration(clockError.Load())) },
		})
	})
	defer g.Close()
	for ; ctx.Err() == nil; time.Sleep(framePause) {
		f := frame{registry.confirmed.Load()}
		for i := range f[1:] {
			id, err := g.Next(ctx)
			if err != nil {
				break
			}
			f[1+i] = int64(id)
		}
		if binary.Write(os.Stdout, binary.LittleEndian, f[:]) != nil {
			return
		}
	}
}

func retry[T any](ctx context.Context, try func() (T, error)) T {
	for ; ; time.Sleep(retryPause) {
		value, err := try()
		if err == nil {
			return value
		}
		if ctx.Err() != nil {
			os.Exit(0)
		}
		log.Print(err)
	}
}

func connect(ctx context.Context, engine, address string) (keys.Registry, error) {
	few := keys.NodeRange{Count: nodes}
	switch engine {
	case "etcd":
		// By default gRPC waits ever longer between attempts, up to two minutes.
		redial := grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: 5 * time.Second}
		redial.Backoff.MaxDelay = time.Second
		client, err := clientv3.New(clientv3.Config{
			Endpoints:   []string{address},
			DialOptions: []grpc.DialOption{grpc.WithConnectParams(redial)},
		})
		if err != nil {
			return nil, err
		}
		return etcdregistry.New(client, etcdregistry.Config{Nodes: few})
	case "zookeeper":
		const session = 3 * time.Second
		conn, _, err := zk.Connect([]string{address}, session, zk.WithDialer(zkregistry.Dialer(session)))
		if err != nil {
			return nil, err
		}
		return zkregistry.New(conn, zkregistry.Config{Nodes: few})
	}
	source, err := dsn.Parse(address)
	if err != nil {
		return nil, err
	}
	db, err := source.Open(ctx)
	if err != nil {
		return nil, err
	}
	return sqlregistry.New(ctx, db, sqlregistry.Config{Nodes: few})
}

// A timedRegistry lets the test tell keys of a new reservation from the rest of an old one.
type timedRegistry struct {
	keys.Registry
	confirmed atomic.Int64
}

func (r *timedRegistry) Acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	return r.timed(func() (keys.Lease, error) { return r.Registry.Acquire(ctx, c) })
}

func (r *timedRegistry) Extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	return r.timed(func() (keys.Lease, error) { return r.Registry.Extend(ctx, l, c) })
}

func (r *timedRegistry) timed(request func() (keys.Lease, error)) (keys.Lease, error) {
	asked := time.Now()
	l, err := request()
	if err == nil {
		r.confirmed.Store(asked.UnixNano())
	}
	return l, err
}
