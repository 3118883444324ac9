package keys

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// SnowflakeConfig configures [NewSnowflake]. Only Registry is required.
type SnowflakeConfig struct {
	// Registry is where the node comes from. A node is never guessed.
	Registry Registry
	// Layout defaults to the default layout.
	Layout Layout
	// Window is the time reserved ahead, and the life of the lease. It is renewed
	// three times in a window, so at least two thirds of it remain when an outage
	// begins. After a crash the node is out of use for as long. Default 1 min,
	// or 3 s with a state file.
	Window time.Duration
	// MaxWait is the longest that a call waits while the generator issues
	// nothing. Waiting for one's turn at full speed does not count. Default 2 s.
	MaxWait time.Duration
	// MaxLead is how far keys may run ahead of the clock, in a burst or after the
	// clock stepped back. Beyond it callers wait. Default 1 s; negative means none.
	// Unless it is negative, keys also run ahead after a failover; see [Fence].
	MaxLead time.Duration
	// FreshNode chooses what happens when the clock stepped back by more than
	// MaxLead and MaxWait can absorb. By default calls fail with a *ClockError.
	// With FreshNode the generator moves to another node and carries on, with keys
	// that sort before its earlier ones.
	FreshNode bool
	// StartInOutage makes NewSnowflake succeed without a node if the registry cannot
	// be reached or is read-only. The generator keeps trying. Until it has a node,
	// Node is -1, and calls and Health return [ErrUnavailable] with the cause.
	// Any other failure, such as a missing privilege, is still returned at once.
	StartInOutage bool
	// Now is the wall clock; nil means the system's. It is read when a tick has
	// passed on the monotonic clock, and not for each key.
	Now func() time.Time
	// Logger is told of failed renewals, lost leases, clock skew and the layout's
	// last year. By default nothing is logged.
	Logger *slog.Logger
}

const longestWindow = 24 * time.Hour

// resolve fills in the defaults and checks the result.
func (c SnowflakeConfig) resolve(f *format) (SnowflakeConfig, error) {
	if r, ok := c.Registry.(interface{ DefaultWindow() time.Duration }); ok && c.Window == 0 {
		c.Window = r.DefaultWindow()
	}
	c.Layout = f.Layout
	c.Window = cmp.Or(c.Window, time.Minute)
	c.MaxWait = cmp.Or(c.MaxWait, 2*time.Second)
	c.MaxLead = max(cmp.Or(c.MaxLead, time.Second), 0)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	if c.Now == nil {
		c.Now = time.Now
	}
	_, isStatic := c.Registry.(static)
	switch {
	case c.Registry == nil:
		return c, errors.New("keys: SnowflakeConfig.Registry is nil; lease a node with sqlregistry, or vouch for one with keys.Static")
	case c.Window < f.Tick || c.Window > longestWindow:
		return c, fmt.Errorf("keys: Window is %v; it must be from one tick (%v) to %v", c.Window, f.Tick, longestWindow)
	case c.MaxLead > longestWindow:
		return c, fmt.Errorf("keys: MaxLead is %v; it must be at most %v", c.MaxLead, longestWindow)
	case c.MaxWait < 0:
		return c, fmt.Errorf("keys: MaxWait is %v; it must not be negative", c.MaxWait)
	case c.FreshNode && isStatic:
		return c, errors.New("keys: FreshNode needs a registry with other nodes to move to, and Static has one")
	}
	return c, nil
}
