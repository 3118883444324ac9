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
	// MaxJump is for a store without a clock. It is how far a caller's clock may
	// be beyond the highest mark, when no holders contradict it. Default 30 days.
	MaxJump time.Duration
	// WaitOut grants a node even if its mark is up to one window too far ahead.
	// The generator then waits for its clock to get there. This is for the state
	// file, which has no other node to offer after a crash.
	WaitOut bool
	// Pick returns a number below n. Default random.
	Pick func(n int) int
}

// Registry is a [keys.Registry] over a Store. The public registries embed it,
// so it exports nothing else: package nodes has the operator's steps.
type Registry struct {
	store  Store
	config Config
	holder string
}

const (
	defaultMaxJump = 30 * 24 * time.Hour
	maxNameBytes   = 255
)

// AnyNode is above every node's number.
const AnyNode = math.MaxInt32

// New returns a registry over the store.
func New(store Store, config Config) (*Registry, error) {
	switch nodes := config.Nodes; {
	case nodes.First < 0 || nodes.Count < 0 || nodes.Count > AnyNode-nodes.First:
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

// StoreOf returns the store of a registry that embeds a *Registry.
func StoreOf(registry keys.Registry) (Store, error) {
	r, ok := registry.(interface{ ownStore() Store })
	if !ok {
		return nil, fmt.Errorf("%T is not one of Keywright's registries that keep records", registry)
	}
	return r.ownStore(), nil
}

func (r *Registry) ownStore() Store { return r.store }

// Namespace applies the default to a namespace's name, and checks it.
func Namespace(name string) (string, error) {
	if len(name) > maxNameBytes || !utf8.ValidString(name) || strings.Contains(name, "\x00") {
		return "", fmt.Errorf("the namespace %.64q must be UTF-8 without NUL, of at most %d bytes", name, maxNameBytes)
	}
	return cmp.Or(name, "default"), nil
}

// Acquire implements [keys.Registry].
func (r *Registry) Acquire(ctx context.Context, c keys.Claim) (l keys.Lease, err error) {
	err = r.inStep(ctx, func(s step) (err error) {
		l, err = s.acquire(ctx, c)
		return err
	})
	return l, err
}

// Extend implements [keys.Registry].
func (r *Registry) Extend(ctx context.Context, l keys.Lease, c keys.Claim) (extended keys.Lease, err error) {
	err = r.inStep(ctx, func(s step) (err error) {
		extended, err = s.extend(ctx, l, c)
		return err
	})
	return extended, err
}

// Release implements [keys.Registry].
func (r *Registry) Release(ctx context.Context, l keys.Lease, used time.Time) error {
	return r.inStep(ctx, func(s step) error { return s.release(ctx, l, used) })
}

// A step is one call of Acquire, Extend or Release. Each reads a node's record,
// decides, and swaps the record. If it has changed meanwhile, the step starts over.
type step struct {
	store  Store
	config Config
	holder string
	began  time.Time
}

func (r *Registry) inStep(ctx context.Context, f func(step) error) error {
	began := time.Now()
	run := func(store Store) error {
		return f(step{store: store, config: r.config, holder: r.holder, began: began})
	}
	if pooled, ok := r.store.(PooledStore); ok {
		return pooled.OnOneConnection(ctx, run)
	}
	return run(r.store)
}

var errFrozen = errors.New("its layout is being changed; if that was interrupted, run 'keywright nodes layout' again")
