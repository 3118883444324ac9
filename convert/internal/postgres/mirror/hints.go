package mirror

import (
	"context"
	"sync"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// The first reader of a new row marks it as committed. If that is the build of an index, each
// page is written a second time, and with checksums on it goes whole into the log as well.
// A hinter reads a copy's new pages while they are still in the cache, which saves both.
type hinter struct {
	mu sync.Mutex
	// The pages before done are read, and the copy had end of them at the time noted.
	done, end int64
	noted     time.Time
}

// hintDelay lets the batches that wrote to a page commit, and their commits reach the disk. Until then no row is marked.
const hintDelay = 150 * time.Millisecond

// follow reads the pages that have come of age since the last call.
func (h *hinter) follow(ctx context.Context, s *recipe.Session, t *Table) error {
	from, to, err := h.take(ctx, s, t)
	if err != nil || from >= to {
		return err
	}
	return s.Send(ctx, "SELECT count(*) FROM ONLY "+quoteName(t.Copy)+" AS o WHERE "+onPages(from, to))
}

func (h *hinter) take(ctx context.Context, s *recipe.Session, t *Table) (from, to int64, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.noted) < hintDelay {
		return 0, 0, nil
	}
	end, err := pagesOf(ctx, s, t.Copy)
	if h.noted.IsZero() { // an earlier run's pages have left the cache
		h.done, h.end = end, end
	}
	if err == nil {
		from, to = h.done, h.end
		h.done, h.end, h.noted = h.end, end, time.Now()
	}
	return from, to, err
}
