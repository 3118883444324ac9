// Package nodes carries out an operator's steps on a registry: it lists the nodes, sets a
// node's mark, and changes the layout. The command "keywright nodes" is built on it.
//
//	listing, err := nodes.List(ctx, registry)
//	for _, node := range listing.Nodes {
//		fmt.Println(node.Number, node.State, node.Holder)
//	}
//
// The registry must come from sqlregistry, etcdregistry, zkregistry or
// fileregistry. Package keys defines node, mark, holder and layout.
package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
)

// A Listing is what a registry has stored for its namespace.
type Listing struct {
	// Layout is in the form that [keys.ParseLayout] reads. It is empty if no
	// generator has used the namespace.
	Layout string
	// Changing says that [ChangeLayout] is running, or was interrupted.
	Changing bool
	// Nodes are those that were ever held, by number.
	Nodes []Node
}

// A Node is one node's record.
type Node struct {
	Number int
	// State is "held" by a live process, "released" by one that closed its
	// generator, or "expired" if the holder crashed, is paused or is cut off.
	State string
	// Holder is the last holder's host and process ID.
	Holder string
	Mark   time.Time
}

func describe(n lease.Node) Node {
	state := "released"
	if n.Held {
		state = "held"
	} else if n.Token != "" {
		state = "expired"
	}
	return Node{Number: n.Number, State: state, Holder: n.Holder, Mark: n.Mark}
}

// List writes nothing. So it needs no right to, and leaves no file behind that
// the application may not open.
func List(ctx context.Context, registry keys.Registry) (Listing, error) {
	store, err := lease.StoreOf(registry)
	if err != nil {
		return Listing{}, err
	}
	if v, ok := store.(lease.Viewer); ok {
		store = viewOnly{store, v}
	}
	header, records, err := read(ctx, store)
	listing := Listing{Layout: header.Layout, Changing: header.Frozen}
	for _, n := range records {
		listing.Nodes = append(listing.Nodes, describe(n))
	}
	return listing, err
}

type viewOnly struct {
	lease.Store
	viewer lease.Viewer
}

func (v viewOnly) Nodes(ctx context.Context, _, _ int) (lease.Snapshot, error) {
	return v.viewer.ViewNodes(ctx)
}

// read returns the header, and every node that was ever held, by number.
func read(ctx context.Context, store lease.Store) (lease.Header, []lease.Node, error) {
	h, err := store.Header(ctx)
	// A namespace without a header has no nodes. Asking for them would make
	// ZooKeeper's store create its folders.
	if err != nil || h.Revision == 0 {
		return lease.Header{}, nil, err
	}
	s, err := store.Nodes(ctx, 0, lease.AnyNode)
	slices.SortFunc(s.Nodes, func(a, b lease.Node) int { return cmp.Compare(a.Number, b.Number) })
	return h, s.Nodes, err
}

// revoke sets a node's mark and takes its token away, so that a holder that was
// only paused cannot extend its lease.
func revoke(ctx context.Context, store lease.Store, n lease.Node, mark time.Time) error {
	next := n
	next.Token, next.Mark = "", mark
	return mustSwap(store.SwapNode(ctx, n, next, 0))
}

func storedLayout(h lease.Header) (keys.Layout, error) {
	layout, err := keys.ParseLayout(h.Layout)
	if err != nil {
		return keys.Layout{}, fmt.Errorf("the stored layout: %w", err)
	}
	return layout, nil
}

func heldError(n lease.Node) error {
	return fmt.Errorf("node %d is held by %s; stop that process, or wait for its lease to expire", n.Number, n.Holder)
}

var errRaced = errors.New("the registry changed meanwhile; look again, and retry")

// mustSwap turns a lost swap into an error. An operator's step is never retried,
// because the operator decided on what the registry held before.
func mustSwap(swapped bool, err error) error {
	if err == nil && !swapped {
		return errRaced
	}
	return err
}
