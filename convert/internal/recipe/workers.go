package recipe

import (
	"context"
	"sync"
	"sync/atomic"
)

// Each runs jobs in order on up to Options.Workers connections, this one among
// them. The first error stops the others, which may cost them their connections.
func (s *Session) Each(ctx context.Context, jobs []Job) error {
	workers, err := s.hire(ctx, min(len(jobs), s.Options.Workers))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var group sync.WaitGroup
	var taken atomic.Int64
	for _, worker := range workers {
		group.Go(func() {
			for n := int(taken.Add(1)); n <= len(jobs) && ctx.Err() == nil; n = int(taken.Add(1)) {
				if err := jobs[n-1](ctx, worker); err != nil {
					stop(err)
				}
			}
		})
	}
	group.Wait()
	return context.Cause(ctx)
}

// hire returns up to n sessions, of which this one is the first. It leaves one
// connection of a limited pool free, for watching the others.
func (s *Session) hire(ctx context.Context, n int) ([]*Session, error) {
	if limit := s.Pool.Stats().MaxOpenConnections; limit > 0 {
		n = min(n, limit-1)
	}
	for len(s.workers) < n-1 {
		worker := &Session{Run: s.Run}
		if err := worker.connect(ctx); err != nil {
			return nil, err
		}
		s.workers = append(s.workers, worker)
		if err := s.Online.Enlist(ctx, worker, len(s.workers)); err != nil {
			return nil, err
		}
	}
	return append([]*Session{s}, s.workers[:max(n-1, 0)]...), nil
}
