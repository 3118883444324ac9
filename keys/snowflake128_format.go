package keys

import (
	"encoding/binary"
	"time"

	"github.com/keywright/keywright/keys/internal/uuidv7"
	"github.com/keywright/keywright/sqltypes"
)

// The bits of 017f22e2-79b0-8001-a600-0046b1d0c3f5, from the left:
//
//	48  millisecond  017f22e279b0  2022-02-22 19:22:22.000 UTC
//	 4  version      8
//	12  node, high   001
//	 2  variant      binary 10
//	 1  always set   binary 1
//	 4  node, low    3             so the node is 0x0013, or 19
//	20  sequence     2             the third key of the millisecond
//	37  random       06b1d0c3f5    the same in all keys of one generator
//
// The bit after the variant is set because MariaDB's UUID type refuses version 8
// where the ninth byte is 0x80.
//
// Keys are stored with these meanings: never change one.
const (
	nodeBits128     = 16
	lowNodeBits128  = 4
	sequenceBits128 = 20
	randomBits128   = 37
)

// A 128-bit key has too many bits for a [Layout], so two layouts describe it.
// They have the same ticks, and so a mark means the same in both.
var (
	// leased128 is what the registry hands out nodes of, and stores for the namespace.
	leased128 = Layout{Epoch: time.Unix(0, 0).UTC(), Tick: time.Millisecond, TimeBits: 43, NodeBits: nodeBits128}
	// counted128 is what the issuer counts positions in.
	counted128 = Layout{Epoch: leased128.Epoch, Tick: leased128.Tick, TimeBits: leased128.TimeBits, SequenceBits: sequenceBits128}
)

// put128 sets dst to the keys of a run, which has as many positions.
func put128(dst []sqltypes.UUID, r run, random uint64) {
	const version, variantAndOne = 8 << 12, 0b101 << 61
	node := uint64(r.node)
	high := version | node>>lowNodeBits128
	low := variantAndOne | node%(1<<lowNodeBits128)<<(sequenceBits128+randomBits128) | random%(1<<randomBits128)
	for i := range dst {
		position := uint64(r.first) + uint64(i)
		millisecond, sequence := position>>sequenceBits128, position%(1<<sequenceBits128)
		uuidv7.Halves{High: millisecond<<16 | high, Low: low | sequence<<randomBits128}.Put(&dst[i])
	}
}

// DecodeSnowflake128 splits a key of a [Snowflake128] into its fields. It returns
// false for a UUID that cannot be a leased key, such as a fallback key.
//
// Version 8 leaves the bits to whoever makes the UUID. Another program's may
// decode too, into fields that mean nothing.
func DecodeSnowflake128(u sqltypes.UUID) (Parts, bool) {
	if u[6]>>4 != 8 || u[8]>>5 != 0b101 {
		return Parts{}, false
	}
	high, low := binary.BigEndian.Uint64(u[:8]), binary.BigEndian.Uint64(u[8:])
	highNode := high % (1 << (nodeBits128 - lowNodeBits128))
	lowNode := low >> (sequenceBits128 + randomBits128) % (1 << lowNodeBits128)
	return Parts{
		Time:     time.UnixMilli(int64(high >> 16)).UTC(),
		Node:     int(highNode<<lowNodeBits128 | lowNode),
		Sequence: int(low >> randomBits128 % (1 << sequenceBits128)),
	}, true
}

// Snowflake128Range is [UUIDv7Range] for the keys of a [Snowflake128], both
// leased and fallback.
func Snowflake128Range(from, to time.Time) (first, last sqltypes.UUID) {
	first, last = UUIDv7Range(from, to)
	last[6] = 0x8f // within a millisecond, version 8 sorts after version 7
	return first, last
}
