package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/keywright/keywright/keys"
)

// Config is what differs between registries, besides the store.
type Config struct {
	Nodes keys.NodeRange
	// MaxJump is, for a store without a clock, how far beyond the highest mark a
	// caller's clock may be with no holders to judge by. Default 30 days.
	MaxJump time.Duration
	// WaitOut grants a node whose mark is up to one window further ahead than the
	// lead allows, for the generator to wait out. It is for a registry that has
	// no other node to offer, and knows at once that the holder is gone.
	WaitOut bool
	// Pick returns a number below n. Default random.
	Pick func(n int) int
}

// Registry is a [keys.Registry] over a Store. The public registries embed it,
// so it exports nothing else: the operator's steps are on [Admin].
type Registry struct {
	store  Store
	config Config
	holder string
}

const (
	defaultMaxJump = 30 * 24 * time.Hour
	maxNameBytes   = 255
	anyNode        = math.MaxInt32
)

// New returns a registry over the store.
func New(store Store, config Config) (*Registry, error) {
	switch nodes := config.Nodes; {
	case nodes.First < 0 || nodes.Count < 0 || nodes.Count > anyNode-nodes.First:
		return nil, fmt.Errorf("the range of %d nodes from %d is not valid", nodes.Count, nodes.First)
	case config.MaxJump < 0:
		return nil, fmt.Errorf("MaxJump is %v; it must not be negative", config.MaxJump)
	}
	config.MaxJump = cmp.Or(config.MaxJump, defaultMaxJump)
	if config.Pick == nil {
		config.Pick = rand.IntN
	}
	host, _ := os.Hostname() // only a label
	host = strings.Trim(strconv.QuoteToASCII(host), `"`)
	return &Registry{store: store, config: config, holder: fmt.Sprintf("%.200s:%d", host, os.Getpid())}, nil
}

// Namespace applies the default to a namespace's name, and checks it.
func Namespace(name string) (string, error) {
	if len(name) > maxNameBytes || !utf8.ValidString(name) || strings.Contains(name, "\x00") {
		return "", fmt.Errorf("the namespace %.64q must be UTF-8 without NUL, of at most %d bytes", name, maxNameBytes)
	}
	return cmp.Or(name, "default"), nil
}

// Extend implements [keys.Registry].
func (r *Registry) Extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	asked := time.Now()
	for ctx.Err() == nil {
		snapshot, err := r.store.Nodes(ctx, l.Node, l.Node)
		if err != nil {
			return keys.Lease{}, err
		}
		node := snapshot.node(l.Node)
		if !holds(l, node) {
			return keys.Lease{}, keys.ErrLeaseLost
		}
		l.Skew, err = r.judgeClock(c, l.Token, snapshot, asked)
		if err != nil && snapshot.Now.IsZero() {
			// One's own mark usually vouches for the clock. If not, others' may.
			if snapshot, err = r.store.Nodes(ctx, 0, anyNode); err == nil {
				l.Skew, err = r.judgeClock(c, l.Token, snapshot, asked)
			}
		}
		if err != nil {
			return keys.Lease{}, err
		}
		next := node
		next.Mark = later(node.Mark, roundUp(c.Until))
		switch swapped, err := r.store.SwapNode(ctx, node, next, c.Window); {
		case err != nil:
			return keys.Lease{}, err
		case swapped:
			l.Ceiling = next.Mark
			return l, nil
		}
	}
	return keys.Lease{}, ctx.Err()
}

// Release implements [keys.Registry].
func (r *Registry) Release(ctx context.Context, l keys.Lease, used time.Time) error {
	for ctx.Err() == nil {
		snapshot, err := r.store.Nodes(ctx, l.Node, l.Node)
		if err != nil {
			return err
		}
		node := snapshot.node(l.Node)
		if !holds(l, node) {
			return nil
		}
		next := node
		next.Token, next.Mark = "", roundUp(later(l.Floor, used))
		if swapped, err := r.store.SwapNode(ctx, node, next, 0); err != nil || swapped {
			return err
		}
	}
	return ctx.Err()
}

// holds ignores expiry: until someone takes the node, nobody is in the way.
func holds(l keys.Lease, n Node) bool { return l.Token != "" && l.Token == n.Token }

var errFrozen = errors.New("its layout is being changed; if that was interrupted, run 'keywright nodes layout' again")
