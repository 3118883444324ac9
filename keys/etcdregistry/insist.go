package etcdregistry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	firstResend   = 400 * time.Millisecond
	longestResend = 2 * time.Second
	giveUpAfter   = 30 * time.Second // of errors, where the context lasts longer
)

// insist sends a request until etcd answers it, and returns the first answer.
// The request must be safe to deliver twice. Resent says whether it may have been.
//
// The client takes its endpoints in turn, a frozen one included, and a request
// that meets an election is dropped. So a request is sent again after an error
// of that kind, and after a silence if there is another endpoint to try. The
// earlier one stays open, in case etcd is merely slow.
//
// It is sent again as many times at once as there are endpoints. Other callers
// of the client take turns too, so single tries can all meet the same member,
// and after an election one member can leave reads unanswered for seven seconds.
func insist[T any](ctx context.Context, client *clientv3.Client, request func(context.Context) (T, error)) (reply T, resent bool, err error) {
	type answer struct {
		reply T
		err   error
	}
	if ctx.Err() != nil {
		return reply, false, ctx.Err()
	}
	// Etcd is not told the deadline. Its own timer could fire before ours, and it
	// would answer with an error that is not the context's.
	asking, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	answers, open := make(chan answer), 0
	send := func() {
		open++
		go func() {
			reply, err := request(asking)
			select {
			case answers <- answer{reply, err}:
			case <-asking.Done():
			}
		}()
	}

	send()
	start, pause := time.Now(), firstResend
	for resend := time.After(pause); ; {
		select {
		case a := <-answers:
			if !passing(a.err) || time.Since(start) > giveUpAfter {
				return a.reply, resent, a.err
			}
			open, err = open-1, a.err
		case <-resend:
			if endpoints := max(len(client.Endpoints()), 1); open == 0 || endpoints > 1 && time.Since(start) < giveUpAfter {
				for range endpoints {
					send()
				}
				resent = true
			}
			pause = min(2*pause, longestResend)
			resend = time.After(pause)
		case <-ctx.Done():
			if err != nil {
				return reply, resent, fmt.Errorf("%w, after %w", ctx.Err(), err)
			}
			return reply, resent, ctx.Err()
		}
	}
}

// passing reports whether an error comes from a lost member or an election.
func passing(err error) bool {
	if known, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		return known.Code() == codes.Unavailable
	}
	s, ok := status.FromError(err)
	return ok && (s.Code() == codes.Unavailable || s.Message() == "raft proposal dropped")
}
