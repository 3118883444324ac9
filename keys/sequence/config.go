package sequence

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"time"
)

// Config configures [New]. Only Name is required.
type Config struct {
	// Name names the counter, in 1 to 255 bytes.
	Name string
	// Block is how many numbers are reserved at a time. Above 1, the next block
	// is fetched when half of one remains, and what remains at exit is skipped.
	// It may differ between processes. Default 1: a ticket server.
	Block int64
	// Stride and Offset choose the numbers: number % Stride == Offset. They are
	// stored with the counter and cannot change. Default 1 and 0: every number.
	Stride, Offset int64
	// Above is a number that all of this Sequence's exceed, such as a table's
	// highest key. It raises the counter and never lowers it. Default 0.
	Above int64
	// FailoverGap is how many numbers to skip when the server has failed over, been
	// restored or restarted, so that those in lost commits do not repeat. Give every
	// process the same. It has no effect on SQLite. Negative means none.
	//
	// Default 0: it is sized from the counter's recorded rate, its blocks and the
	// time that may have been lost. A restart then skips a million numbers or more,
	// so keep them in a 64-bit column.
	FailoverGap int64
	// MaxWait is the longest that a call waits for the database. Default 2 s.
	MaxWait time.Duration
	// Logger is told of failed reservations, which callers do not see while
	// numbers remain. By default nothing is logged.
	Logger *slog.Logger
}

// resolve fills in the defaults and checks the result.
func (c Config) resolve() (Config, error) {
	c.Block = cmp.Or(c.Block, 1)
	c.Stride = cmp.Or(c.Stride, 1)
	c.MaxWait = cmp.Or(c.MaxWait, 2*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	switch {
	case c.Block < 0 || c.Stride < 0 || c.Above < 0 || c.MaxWait < 0:
		return c, fmt.Errorf("sequence: Block is %d, Stride %d, Above %d and MaxWait %v; none may be negative", c.Block, c.Stride, c.Above, c.MaxWait)
	case c.Offset < 0 || c.Offset >= c.Stride:
		return c, fmt.Errorf("sequence: Offset is %d; with a Stride of %d it must be from 0 to %d", c.Offset, c.Stride, c.Stride-1)
	case c.Block > math.MaxInt32/c.Stride:
		return c, fmt.Errorf("sequence: Block is %d and Stride %d; their product must be below 2^31, since each restart skips that many", c.Block, c.Stride)
	}
	return c, checkName("Config.Name", c.Name)
}
