// Package keystest has generators that give the same keys on every run, for golden files,
// fixtures and examples. Give them to the GORM plugin in place of Lease:
//
//	db.Use(gormplugin.New(gormplugin.Config{Snowflake: keystest.Snowflake(1), UUID: keystest.UUIDv7(1)}))
//
// Never use one in production: a second process, or the same one after a restart, repeats
// every key.
//
// Each generator counts from 1, whether it is asked with Next or with Fill, so
// its keys rise. Generators of different series share no key. Give each test its
// own series if tests write to one table.
//
// The keys are part of the API: no release changes them.
package keystest

import (
	"context"
	"encoding/binary"
	"sync/atomic"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// start is the time in the keys. Its Snowflakes are above 2^53, as real ones are,
// so that a test shows where one passes through a floating-point number.
var start = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// Snowflake returns a generator of keys in the default layout. Their node is the
// series, and their time begins at 2025-01-01 UTC.
func Snowflake(series uint8) keys.Generator[sqltypes.Snowflake] {
	const keysPerTick = 4096
	return &counter[sqltypes.Snowflake]{key: func(n uint64) (sqltypes.Snowflake, error) {
		made := start.Add(time.Duration(n/keysPerTick) * time.Millisecond)
		return keys.Layout{}.Encode(keys.Parts{Time: made, Node: int(series), Sequence: int(n % keysPerTick)})
	}}
}

// UUIDv7 returns a generator of version 7 keys with the time 2025-01-01 UTC. The
// third key of series 1 is 01941f29-7c00-7001-8000-000000000003.
func UUIDv7(series uint8) keys.Generator[sqltypes.UUID] {
	lowest, _ := keys.UUIDv7Range(start, start.Add(time.Millisecond))
	return uuidsAbove(lowest, series)
}

// UUIDv4 returns a generator of version 4 keys. The third key of series 1 is
// 00000000-0000-4001-8000-000000000003.
func UUIDv4(series uint8) keys.Generator[sqltypes.UUID] {
	return uuidsAbove(sqltypes.MustParseUUID("00000000-0000-4000-8000-000000000000"), series)
}

func uuidsAbove(lowest sqltypes.UUID, series uint8) keys.Generator[sqltypes.UUID] {
	return &counter[sqltypes.UUID]{key: func(n uint64) (sqltypes.UUID, error) {
		const variant = 0b10 << 62
		u := lowest
		u[7] = series
		binary.BigEndian.PutUint64(u[8:], variant|n)
		return u, nil
	}}
}

// A counter makes the keys of the numbers 1, 2, 3 and so on.
type counter[K any] struct {
	key  func(n uint64) (K, error)
	last atomic.Uint64
}

func (c *counter[K]) Next(context.Context) (K, error) { return c.key(c.last.Add(1)) }

func (c *counter[K]) Fill(_ context.Context, dst []K) (err error) {
	before := c.last.Add(uint64(len(dst))) - uint64(len(dst))
	for i := 0; i < len(dst) && err == nil; i++ {
		dst[i], err = c.key(before + uint64(i) + 1)
	}
	return err
}
