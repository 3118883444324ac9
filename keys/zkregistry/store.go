package zkregistry

import (
	"context"
	"errors"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/keywright/keywright/keys/internal/lease"
)

// store is a lease.Store. A follower may lag, so every read comes after a sync,
// or after a write of the same session.
type store struct {
	conn  *zk.Conn
	acl   []zk.ACL
	clock string // a znode that is written only to learn the time
	root  string // holds the header; its children are the pages
}

func (s *store) Header(ctx context.Context) (lease.Header, error) {
	return await(ctx, "read "+s.root, func(bool) (lease.Header, error) {
		if _, err := s.conn.Sync(s.root); err != nil {
			return lease.Header{}, err
		}
		r, err := s.read(s.root)
		return lease.Header{Layout: r.Layout, Floor: lease.FromMicros(r.Floor), Frozen: r.Frozen, Revision: r.revision}, err
	})
}

func (s *store) SwapHeader(ctx context.Context, old, next lease.Header) (bool, error) {
	header := record{Layout: next.Layout, Floor: lease.Micros(next.Floor), Frozen: next.Frozen}
	return await(ctx, "write "+s.root, func(retried bool) (bool, error) {
		written, err := s.write(s.root, old.Revision, header)
		if written || err != nil || !retried {
			return written, err
		}
		// The write may have been refused because an earlier try of it landed.
		r, err := s.read(s.root)
		return r.revision == old.Revision+1 && r.Layout == header.Layout && r.Floor == header.Floor && r.Frozen == header.Frozen, err
	})
}

func (s *store) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	znode := s.root + "/" + pageName(next.Number)
	e := entry{
		Node: next.Number, Writes: old.Revision + 1, Token: next.Token, Holder: next.Holder,
		Mark: lease.Micros(next.Mark), Life: life.Microseconds(),
	}
	return await(ctx, "write "+znode, func(retried bool) (bool, error) {
		for ctx.Err() == nil { // a further round means that another write came between
			page, err := s.readPage(znode)
			switch {
			case err != nil:
				return false, err
			case retried && page.has(e):
				return true, nil
			case !page.put(e):
				return false, nil
			}
			if written, err := s.write(znode, page.revision, page); err != nil || written {
				return written, err
			}
		}
		return false, ctx.Err()
	})
}

func (s *store) Nodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	return await(ctx, "read the nodes of "+s.root, func(bool) (lease.Snapshot, error) {
		now, err := s.now()
		if err != nil {
			return lease.Snapshot{}, err
		}
		if first == last {
			return s.snapshot(ctx, now, []string{pageName(first)})
		}
		return s.snapshotOfAll(ctx, now)
	})
}

// ViewNodes implements [lease.Viewer]. Only a write tells the leader's time, so
// it goes by the local clock.
func (s *store) ViewNodes(ctx context.Context) (lease.Snapshot, error) {
	return await(ctx, "read the nodes of "+s.root, func(bool) (lease.Snapshot, error) {
		if _, err := s.conn.Sync(s.root); err != nil {
			return lease.Snapshot{}, err
		}
		return s.snapshotOfAll(ctx, time.Now())
	})
}

func (s *store) snapshotOfAll(ctx context.Context, now time.Time) (lease.Snapshot, error) {
	names, _, err := s.conn.Children(s.root)
	if unless(err, zk.ErrNoNode) != nil {
		return lease.Snapshot{}, err
	}
	return s.snapshot(ctx, now, names)
}

// snapshot returns the nodes of the named pages, as they stand at the given time.
func (s *store) snapshot(ctx context.Context, now time.Time, names []string) (lease.Snapshot, error) {
	pages, err := s.readPages(ctx, names)
	snapshot := lease.Snapshot{Now: now}
	for _, page := range pages {
		for _, e := range page.Nodes {
			snapshot.Nodes = append(snapshot.Nodes, e.node(now))
		}
	}
	return snapshot, err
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
