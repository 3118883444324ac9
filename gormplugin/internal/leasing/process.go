package leasing

import (
	"sync"
	"time"

	"github.com/keywright/keywright/keys"
)

// process has the nodes of all the plugins in this process. Each shard's registry
// knows only its own, and would let two of them make the same keys.
var process nodeTable

// A keySpace is a set of keys that should be unique. Keys of different namespaces may be equal.
type keySpace struct {
	namespace, layout string
	tick              time.Duration
}

// A nodeTable says until when each node is in use. The zero value is empty.
type nodeTable struct {
	mu   sync.Mutex
	uses map[node]use
}

type node struct {
	space  keySpace
	number int
}

// A use ends by itself, so a plugin that is never closed keeps no node for long.
type use struct {
	token string
	until time.Time // no key is dated after the tick that this falls in
}

// take records a new or extended lease, unless it could give the same keys as another.
func (t *nodeTable) take(space keySpace, l keys.Lease, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := node{space, l.Node}
	last := t.uses[n]
	isOver := !now.Before(last.until.Add(space.tick)) || !l.Floor.Before(last.until)
	if last.token != l.Token && !isOver {
		return false
	}
	if t.uses == nil {
		t.uses = map[node]use{}
	}
	t.uses[n] = use{l.Token, later(last.until, l.Ceiling)}
	return true
}

// free shortens a lease's use to its last key. What came before the lease stays in use.
func (t *nodeTable) free(space keySpace, l keys.Lease, used time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := (node{space, l.Node}); t.uses[n].token == l.Token {
		t.uses[n] = use{until: later(l.Floor, used)}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
