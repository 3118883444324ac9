package simulation

import (
	"context"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/failover"
	"github.com/keywright/keywright/keys/internal/lease"
)

// A message is a request or a reply in flight. Delivering a request yields its reply.
type message struct {
	process *process
	deliver func() (reply *message)
}

// send parks a request until the schedule delivers it and its reply. The request
// can take effect long after ctx has ended, and more than once.
func send[T any](ctx context.Context, p *process, serve func(context.Context) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	answer := make(chan outcome, 1)
	p.outbox <- &message{p, func() *message {
		value, err := serve(context.WithoutCancel(ctx))
		return &message{p, func() *message {
			select {
			case answer <- outcome{value, err}:
			default:
			}
			return nil
		}}
	}}
	select {
	case o := <-answer:
		return o.value, o.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

// remoteStore puts the network under the rules, as all our registries have it.
type remoteStore struct {
	store   lease.FailoverStore
	process *process
}

func (s remoteStore) Header(ctx context.Context) (lease.Header, error) {
	return send(ctx, s.process, s.store.Header)
}

func (s remoteStore) SwapHeader(ctx context.Context, old, next lease.Header) (bool, error) {
	return send(ctx, s.process, func(ctx context.Context) (bool, error) { return s.store.SwapHeader(ctx, old, next) })
}

func (s remoteStore) Nodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	return send(ctx, s.process, func(ctx context.Context) (lease.Snapshot, error) { return s.store.Nodes(ctx, first, last) })
}

func (s remoteStore) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	return send(ctx, s.process, func(ctx context.Context) (bool, error) { return s.store.SwapNode(ctx, old, next, life) })
}

func (s remoteStore) Status(ctx context.Context) (failover.Status, error) {
	return send(ctx, s.process, s.store.Status)
}

func (s remoteStore) NoteChange(ctx context.Context, status failover.Status, lag time.Duration) error {
	_, err := send(ctx, s.process, func(ctx context.Context) (struct{}, error) { return struct{}{}, s.store.NoteChange(ctx, status, lag) })
	return err
}

func (s remoteStore) RaiseReach(ctx context.Context, least time.Duration) (time.Duration, error) {
	return send(ctx, s.process, func(ctx context.Context) (time.Duration, error) { return s.store.RaiseReach(ctx, least) })
}

// remoteRegistry puts the network over the rules, as a registry service would.
type remoteRegistry struct {
	registry keys.Registry
	process  *process
}

func (r remoteRegistry) Acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	return send(ctx, r.process, func(ctx context.Context) (keys.Lease, error) { return r.registry.Acquire(ctx, c) })
}

func (r remoteRegistry) Extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	return send(ctx, r.process, func(ctx context.Context) (keys.Lease, error) { return r.registry.Extend(ctx, l, c) })
}

func (r remoteRegistry) Release(ctx context.Context, l keys.Lease, used time.Time) error {
	_, err := send(ctx, r.process, func(ctx context.Context) (struct{}, error) { return struct{}{}, r.registry.Release(ctx, l, used) })
	return err
}

// counted tells a process when it has a new lease.
type counted struct {
	keys.Registry
	process *process
}

func (c counted) Acquire(ctx context.Context, claim keys.Claim) (keys.Lease, error) {
	l, err := c.Registry.Acquire(ctx, claim)
	if err == nil {
		c.process.newLease.Store(true)
	}
	return l, err
}
