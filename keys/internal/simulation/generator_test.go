package simulation

import (
	"context"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// A width is the size of the keys in a schedule, in bits.
type width int

var widths = []width{64, 128}

// A generator is a Snowflake generator of either width.
type generator interface {
	// issue returns the leased keys that nextOrFill gives, in the world's layout.
	issue(ctx context.Context, n int) ([]sqltypes.Snowflake, error)
	Observe(sqltypes.Snowflake) error
	losses() uint64
	Close() error
}

type generator64 struct{ *keys.Snowflake }

func (g generator64) issue(ctx context.Context, n int) ([]sqltypes.Snowflake, error) {
	return nextOrFill(ctx, g.Snowflake, n)
}

func (g generator64) losses() uint64 { return g.Stats().LeaseLosses }

// nextOrFill fills a batch of n keys, or calls Next if n is 0.
func nextOrFill[K any](ctx context.Context, g keys.Generator[K], n int) ([]K, error) {
	if n == 0 {
		id, err := g.Next(ctx)
		return []K{id}, err
	}
	ids := make([]K, n)
	return ids, g.Fill(ctx, ids)
}
