// Package fileregistry serves a process that has a fixed node number and a disk:
//
//	registry, err := fileregistry.New("/var/lib/shop/keywright.json", 7, fileregistry.Config{})
//	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
//
// It keeps the node's mark in a state file, so that no key repeats when the process
// restarts after its clock stepped back. The mark is the latest time that the node's keys
// may carry.
//
// The file records the node and the layout. It is replaced atomically and
// synced before any key relies on it. While a generator runs it holds a lock on
// a file beside it, named with ".lock", which keeps a second generator out. The
// system drops the lock when the process ends. After a crash, the next process
// waits until its clock has passed the mark, which takes at most one window.
//
// A missing file is a first start. A damaged one is an error. The folder must be
// on a local disk that outlives the process. As with [keys.Static], you must make
// sure that no generator elsewhere has the node.
package fileregistry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
)

// ErrDamaged means that the state file was changed or cut short after a registry wrote it.
var ErrDamaged = errors.New("fileregistry: the state file is damaged")

// Config configures [New].
type Config struct {
	// MaxJump is how far the clock may be ahead of the mark, and so also how long
	// the file may go unused. Without this limit, a clock that wrongly showed next
	// year would block the node until then. Default 30 days.
	MaxJump time.Duration
}

// Registry is a [keys.Registry] for one generator at a time.
type Registry struct {
	*protocol // for an operator's steps, which take the lock for each request

	path   string
	locked *protocol // for the generator, which has the lock throughout

	mu    sync.Mutex
	lock  *flock.Flock // nil without a generator
	token string       // of the generator's lease
}

type protocol = lease.Registry

// New returns a registry that keeps the node's mark at path, whose folder must
// exist. It fails if the file is damaged or is another node's, and writes nothing.
func New(path string, node int, config Config) (*Registry, error) {
	if node < 0 {
		return nil, fmt.Errorf("fileregistry: the node is %d; it must not be negative", node)
	}
	path, err := resolve(path)
	if err != nil {
		return nil, fmt.Errorf("fileregistry: find the state file: %w", err)
	}
	s := store{path: path, node: node}
	if _, err := s.load(); err != nil {
		return nil, err
	}
	r := &Registry{path: path}
	rules := lease.Config{Nodes: keys.NodeRange{First: node, Count: 1}, MaxJump: config.MaxJump, WaitOut: true}
	if r.protocol, err = lease.New(s, rules); err == nil {
		s.locked = true
		r.locked, err = lease.New(s, rules)
	}
	if err != nil {
		return nil, fmt.Errorf("fileregistry: %w", err)
	}
	return r, nil
}

// RecordedNode returns the node of an existing state file.
func RecordedNode(path string) (int, error) {
	s, err := readState(path)
	return s.Node, err
}

// resolve follows symbolic links. All paths to one file then share one lock, and
// writing the state does not replace a link.
func resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	name := ""
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		path, name = filepath.Split(path)
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(path, name))
}

// DefaultWindow is 3 s. It is short because a restart after a crash waits that long.
func (*Registry) DefaultWindow() time.Duration { return 3 * time.Second }

// Acquire implements [keys.Registry]. It takes the lock.
func (r *Registry) Acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	lock, err := takeLock(ctx, r.path)
	if err != nil {
		return keys.Lease{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	l, err := r.locked.Acquire(ctx, c)
	if err != nil {
		return keys.Lease{}, errors.Join(err, lock.Close())
	}
	r.lock, r.token = lock, l.Token
	return l, nil
}

// Extend implements [keys.Registry].
func (r *Registry) Extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.holds(l) {
		return keys.Lease{}, keys.ErrLeaseLost
	}
	l, err := r.locked.Extend(ctx, l, c)
	if errors.Is(err, keys.ErrLeaseLost) { // the file was replaced or deleted
		err = errors.Join(err, r.unlock())
	}
	return l, err
}

// Release implements [keys.Registry]. It gives up the lock even if it fails.
func (r *Registry) Release(ctx context.Context, l keys.Lease, used time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.holds(l) {
		return nil
	}
	return errors.Join(r.locked.Release(ctx, l, used), r.unlock())
}

func (r *Registry) holds(l keys.Lease) bool { return r.lock != nil && r.token == l.Token }

func (r *Registry) unlock() error {
	lock := r.lock
	r.lock, r.token = nil, ""
	return lock.Close()
}
