package zkregistry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	retryPause  = 100 * time.Millisecond
	giveUpAfter = 30 * time.Second // of errors, where the context lasts longer
)

// await runs the client's calls under a context. An election closes every
// connection, so calls that lose theirs are run again. Retried tells them that
// an earlier run may have written.
func await[T any](ctx context.Context, what string, calls func(retried bool) (T, error)) (T, error) {
	start := time.Now()
	value, err := once(ctx, func() (T, error) { return calls(false) })
	for disconnected(err) && ctx.Err() == nil && time.Since(start) < giveUpAfter {
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
		cause := err
		if value, err = once(ctx, func() (T, error) { return calls(true) }); err != nil && ctx.Err() != nil {
			err = fmt.Errorf("%w, after %w", ctx.Err(), cause)
		}
	}
	if err != nil {
		return value, fmt.Errorf("%s in ZooKeeper: %w", what, err)
	}
	return value, nil
}

// once returns when the calls or the context end. Calls that are given up on end
// by themselves, when the server answers or the client drops the connection.
func once[T any](ctx context.Context, calls func() (T, error)) (none T, _ error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := calls()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// disconnected reports whether the client lost its server, and is looking for another.
func disconnected(err error) bool {
	broken := errors.As(err, new(*net.OpError))
	return broken || err != nil && unless(err, zk.ErrConnectionClosed, zk.ErrNoServer, zk.ErrSessionExpired, zk.ErrSessionMoved) == nil
}
