package zkregistry

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"github.com/keywright/keywright/internal/lease"
)

// readsInFlight is how many reads one listing pipelines on the connection.
const readsInFlight = 32

// store is a lease.Store. A follower may lag, so every read comes after a sync,
// or after a write of the same session.
type store struct {
	conn  *zk.Conn
	acl   []zk.ACL
	clock string // a znode that is written only to learn the time
	root  string // holds the header; its children are the nodes
}

func (s *store) Header(ctx context.Context) (lease.Header, error) {
	return await(ctx, "read "+s.root, func() (lease.Header, error) {
		if _, err := s.conn.Sync(s.root); err != nil {
			return lease.Header{}, err
		}
		r, err := s.read(s.root)
		return lease.Header{Layout: r.Layout, Floor: lease.FromMicros(r.Floor), Frozen: r.Frozen, Revision: r.revision}, err
	})
}

func (s *store) SwapHeader(ctx context.Context, old, next lease.Header) (bool, error) {
	return s.swap(ctx, s.root, old.Revision, record{Layout: next.Layout, Floor: lease.ToMicros(next.Floor), Frozen: next.Frozen})
}

func (s *store) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	return s.swap(ctx, s.root+"/"+strconv.Itoa(next.Number), old.Revision,
		record{Token: next.Token, Holder: next.Holder, Mark: lease.ToMicros(next.Mark), Life: life.Microseconds()})
}

func (s *store) Nodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	return await(ctx, "read the nodes of "+s.root, func() (lease.Snapshot, error) {
		now, err := s.now()
		if err != nil {
			return lease.Snapshot{}, err
		}
		names := []string{strconv.Itoa(first)}
		if first != last {
			if names, _, err = s.conn.Children(s.root); unless(err, zk.ErrNoNode) != nil {
				return lease.Snapshot{}, err
			}
		}
		nodes, err := s.readNodes(ctx, names, now)
		return lease.Snapshot{Nodes: nodes, Now: now}, err
	})
}

// now reads the leader's clock off a write.
func (s *store) now() (time.Time, error) {
	stat, err := s.conn.Set(s.clock, nil, -1)
	if errors.Is(err, zk.ErrNoNode) {
		if _, err = s.create(s.clock, nil); err == nil {
			stat, err = s.conn.Set(s.clock, nil, -1)
		}
	}
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(stat.Mtime).UTC(), nil
}

// readNodes returns those of the named nodes that exist.
func (s *store) readNodes(ctx context.Context, names []string, now time.Time) ([]lease.Node, error) {
	nodes := make([]lease.Node, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsInFlight)
	for i, name := range names {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				nodes[i], err = s.readNode(name, now)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(nodes, func(n lease.Node) bool { return n.Revision == 0 }), err
}

func (s *store) readNode(name string, now time.Time) (lease.Node, error) {
	znode := s.root + "/" + name
	number, err := strconv.Atoi(name)
	if err != nil {
		return lease.Node{}, foreign(znode)
	}
	r, err := s.read(znode)
	// Stamps are cut to milliseconds, so a lease is live in its last one too.
	expires := r.written.Add(time.Duration(r.Life) * time.Microsecond)
	return lease.Node{
		Number: number, Token: r.Token, Holder: r.Holder, Mark: lease.FromMicros(r.Mark),
		Held: r.Life > 0 && now.Before(expires.Add(time.Millisecond)), Revision: r.revision,
	}, err
}
