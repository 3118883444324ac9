package keys

import (
	"context"
	"time"
)

// The keeper is the one goroutine that talks to the registry after start-up.
// Callers never do, so they cannot deadlock on a connection that they hold.
type keeper struct {
	wake   chan struct{}
	cancel context.CancelFunc
	done   chan struct{}

	trusted time.Time // the wall clock at the generator's origin, by the last claim that was granted
}

const (
	renewalsPerWindow = 3
	firstBackoff      = 10 * time.Millisecond
)

func (g *Snowflake) startKeeper(ctx context.Context) {
	ctx, g.cancel = context.WithCancel(ctx)
	g.wake, g.done = make(chan struct{}, 1), make(chan struct{})
	go g.keep(ctx)
}

func (k *keeper) wakeKeeper() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *keeper) stopKeeper() {
	if k.cancel != nil {
		k.cancel()
		<-k.done
	}
}

func (g *Snowflake) keep(ctx context.Context) {
	defer close(g.done)
	interval := g.config.Window / renewalsPerWindow
	pause, backoff, wake := interval, firstBackoff, g.wake
	for {
		select {
		case <-time.After(pause):
		case <-wake:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		start := time.Now()
		err := g.renew(ctx)
		if ctx.Err() != nil {
			return
		}
		g.settle(err)
		if err == nil {
			pause, backoff, wake = interval-time.Since(start), firstBackoff, g.wake
			continue
		}
		g.config.Logger.Warn("keywright: could not renew the lease", "node", g.Node(), "error", err)
		// Deaf to callers meanwhile, or they would hammer a registry that is down.
		pause, backoff, wake = backoff, min(2*backoff, max(interval/2, firstBackoff), time.Second), nil
	}
}

// settle records how a renewal ended, and has the waiting callers look again.
func (g *Snowflake) settle(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.registryErr = err; err != nil {
		g.meter.registryErrors++
	}
	select {
	case <-g.wake: // whoever still needs more will ask again
	default:
	}
	g.wakeCallers()
}
