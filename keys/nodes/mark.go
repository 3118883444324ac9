package nodes

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
)

// A MarkRequest asks [SetMark] to give a node another mark.
type MarkRequest struct {
	Node int
	Mark time.Time
	// LowerFrom must equal the node's current mark if Mark is earlier than that.
	// With it the operator confirms that the last holder has ended, and that no key
	// of the node after Mark is kept anywhere. It names the mark, so that a
	// confirmation does not cover keys that were made after the operator looked.
	LowerFrom time.Time
}

// A LoweringError means that a request would lower a mark without confirmation.
type LoweringError struct {
	Node Node      // as it is now
	To   time.Time // the mark that was asked for
	Keys KeySet    // what could then be issued a second time
}

func (e *LoweringError) Error() string {
	return fmt.Sprintf("lowering the mark of node %d was not confirmed", e.Node.Number)
}

// SetMark sets the mark of a node that has no live holder. Raising a mark is
// always safe. Lowering one returns a [*LoweringError] unless the request confirms it.
func SetMark(ctx context.Context, registry keys.Registry, request MarkRequest) error {
	store, err := lease.StoreOf(registry)
	if err != nil {
		return err
	}
	header, records, err := read(ctx, store)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(records, func(n lease.Node) bool { return n.Number == request.Node })
	if i < 0 {
		return fmt.Errorf("node %d was never held, so it has no mark; 'keywright nodes' lists those that were", request.Node)
	}
	n := records[i]
	if n.Held {
		return heldError(n)
	}
	if !request.Mark.Before(n.Mark) || request.LowerFrom.Equal(n.Mark) {
		return revoke(ctx, store, n, lease.RoundUp(request.Mark))
	}
	layout, err := storedLayout(header)
	if err != nil {
		return err
	}
	atStake, err := keysOfNode(layout, n.Number, request.Mark, n.Mark)
	if err != nil {
		return err
	}
	return &LoweringError{Node: describe(n), To: request.Mark, Keys: atStake}
}

// A KeySet is the keys from First to Last for which key & NodeMask == NodeBits.
type KeySet struct {
	First, Last        int64
	NodeMask, NodeBits int64
}

// keysOfNode returns the keys that a node can issue between two times, both included.
// With lanes the set also has some of that node's keys from just before and after.
func keysOfNode(layout keys.Layout, node int, from, to time.Time) (KeySet, error) {
	// At the epoch and with sequence 0, only the node's bits of a key are set.
	// The highest node sets them all.
	mask, err := layout.Encode(keys.Parts{Time: layout.Epoch, Node: layout.Nodes() - 1})
	if err != nil {
		return KeySet{}, err
	}
	bits, err := layout.Encode(keys.Parts{Time: layout.Epoch, Node: node})
	if err != nil {
		return KeySet{}, err
	}
	first, last := layout.Range(from, to.Add(time.Nanosecond)) // Range leaves out its end
	return KeySet{First: int64(first), Last: int64(last), NodeMask: int64(mask), NodeBits: int64(bits)}, nil
}
