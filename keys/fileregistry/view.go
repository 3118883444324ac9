package fileregistry

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/keywright/keywright/keys/internal/lease"
)

// ViewNodes implements [lease.Viewer]. Without a lock file nobody holds the node,
// so it reads the state without making one.
func (s store) ViewNodes(ctx context.Context) (lease.Snapshot, error) {
	if _, err := os.Stat(s.path + ".lock"); errors.Is(err, fs.ErrNotExist) {
		s.locked = true
	}
	return s.Nodes(ctx, s.node, s.node)
}
