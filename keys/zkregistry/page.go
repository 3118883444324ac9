package zkregistry

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keywright/keywright/keys/internal/lease"
)

const (
	// Nodes share a znode because the client reads one znode a request, and each
	// of a crowd that starts at once reads all nodes several times. Larger pages
	// would make more writers collide. The size is part of the stored format.
	nodesPerPage  = 16
	readsInFlight = 16
)

func pageName(node int) string { return "nodes-" + strconv.Itoa(node-node%nodesPerPage) }

// An entry is one node in a page.
type entry struct {
	Node   int    `json:"node"`
	Writes int64  `json:"writes"`
	Token  string `json:"token,omitempty"`
	Holder string `json:"holder,omitempty"`
	Mark   int64  `json:"mark_us,omitempty"`
	Life   int64  `json:"life_us,omitempty"`
	// Written is when the life began. A writer cannot know that, so it is left out
	// of the newest entry, for which the znode's own stamp serves.
	Written int64 `json:"written_ms,omitempty"`
}

func (e entry) node(now time.Time) lease.Node {
	// Stamps are cut to milliseconds, so the life may have begun up to one later.
	expires := time.UnixMilli(e.Written + 1).Add(time.Duration(e.Life) * time.Microsecond)
	return lease.Node{
		Number: e.Node, Token: e.Token, Holder: e.Holder, Mark: lease.FromMicros(e.Mark),
		Held: e.Life > 0 && now.Before(expires), Revision: e.Writes,
	}
}

// put stores next in the page. It reports false unless next directly follows the node's entry.
func (r *record) put(next entry) bool {
	i := slices.IndexFunc(r.Nodes, func(e entry) bool { return e.Node == next.Node })
	if i < 0 {
		i, r.Nodes = len(r.Nodes), append(r.Nodes, entry{})
	}
	if r.Nodes[i].Writes+1 != next.Writes {
		return false
	}
	r.Nodes[i] = next
	return true
}

// has reports whether the page holds the entry, whenever that was written.
func (r *record) has(wanted entry) bool {
	return slices.ContainsFunc(r.Nodes, func(e entry) bool {
		e.Written = 0
		return e == wanted
	})
}

// readPage fills in the newest entry's time, which the next write then keeps.
func (s *store) readPage(znode string) (record, error) {
	page, err := s.read(znode)
	for i, e := range page.Nodes {
		page.Nodes[i].Written = cmp.Or(e.Written, page.written)
	}
	return page, err
}

func (s *store) readPages(ctx context.Context, names []string) ([]record, error) {
	pages := make([]record, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsInFlight)
	for i, name := range names {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				pages[i], err = s.readPage(s.root + "/" + name)
			}
			return err
		})
	}
	return pages, group.Wait()
}
