package fileregistry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
)

// store is a lease.Store with one node. The node counts as held while someone else
// has the lock, so it never looks held to its own generator. That matters after a
// long suspend: a held node with an old mark would suggest that the clock is wrong.
type store struct {
	path   string
	node   int
	locked bool // the caller has the lock
}

func (s store) load() (state, error) {
	st, err := readState(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return state{Node: s.node}, nil
	case err == nil && st.Node != s.node:
		return st, fmt.Errorf("fileregistry: %s is the state of node %d, and this process is node %d; give each node a file of its own",
			s.path, st.Node, s.node)
	}
	return st, err
}

// exclusively runs f on the state, under the lock.
func (s store) exclusively(ctx context.Context, f func(state) error) error {
	if !s.locked {
		lock, err := takeLock(ctx, s.path)
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	st, err := s.load()
	if err != nil {
		return err
	}
	return f(st)
}

func (s store) Header(context.Context) (lease.Header, error) {
	st, err := s.load()
	return lease.Header{Layout: st.Layout, Floor: lease.FromMicros(st.Floor), Frozen: st.Frozen, Revision: st.LayoutWrites}, err
}

func (s store) SwapHeader(ctx context.Context, old, next lease.Header) (swapped bool, err error) {
	err = s.exclusively(ctx, func(st state) error {
		if swapped = st.LayoutWrites == old.Revision; !swapped {
			return nil
		}
		st.Layout, st.Floor, st.Frozen = next.Layout, lease.Micros(next.Floor), next.Frozen
		st.LayoutWrites++
		return writeState(s.path, st)
	})
	return swapped, err
}

func (s store) Nodes(ctx context.Context, _, _ int) (lease.Snapshot, error) {
	var st state
	err := s.exclusively(ctx, func(read state) error {
		st = read
		return nil
	})
	held := errors.Is(err, keys.ErrNodesHeld)
	if held {
		st, err = s.load()
	}
	if err != nil || st.NodeWrites == 0 {
		return lease.Snapshot{}, err
	}
	return lease.Snapshot{Nodes: []lease.Node{{
		Number: st.Node, Token: st.Token, Holder: st.Holder, Mark: lease.FromMicros(st.Mark),
		Held: held, Revision: st.NodeWrites,
	}}}, nil
}

func (s store) SwapNode(ctx context.Context, old, next lease.Node, _ time.Duration) (swapped bool, err error) {
	err = s.exclusively(ctx, func(st state) error {
		if swapped = st.NodeWrites == old.Revision; !swapped {
			return nil
		}
		st.Token, st.Holder, st.Mark = next.Token, next.Holder, lease.Micros(next.Mark)
		st.NodeWrites++
		return writeState(s.path, st)
	})
	return swapped, err
}
