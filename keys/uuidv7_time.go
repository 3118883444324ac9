package keys

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/keywright/keywright/keys/internal/uuidv7"
	"github.com/keywright/keywright/sqltypes"
)

// The 48 bits of a UUIDv7's time reach from 1970 up to the year 10889.
var v7Begin, v7End = time.UnixMilli(0), time.UnixMilli(1 << 48)

// UUIDv7At returns a UUIDv7 that carries t's millisecond, for a row that was made
// at that time. The other 74 bits are random, so keys of one millisecond are in
// no order, and each call gives another key.
//
// It returns [ErrOutsideLayout] for a time before 1970, such as the zero time, or
// beyond the 48 bits.
func UUIDv7At(t time.Time) (sqltypes.UUID, error) {
	if t.Before(v7Begin) || !t.Before(v7End) {
		return sqltypes.UUID{}, fmt.Errorf("%w: a UUIDv7 holds times from 1970 to the year 10889, and not %s",
			ErrOutsideLayout, t.UTC().Format(time.RFC3339Nano))
	}
	random := NewUUIDv4()
	return v7Of(t.UnixMilli(), binary.BigEndian.Uint64(random[:8]), binary.BigEndian.Uint64(random[8:])), nil
}

// UUIDv7Range returns the lowest and the highest UUIDv7 that can carry a time
// from "from" up to but excluding "to", for BETWEEN and for partitions. The span
// is widened to whole milliseconds. Where no key can carry such a time, first is
// above last.
func UUIDv7Range(from, to time.Time) (first, last sqltypes.UUID) {
	if from.Before(v7Begin) {
		from = v7Begin
	}
	if to.After(v7End) {
		to = v7End
	}
	low, high := int64(1), int64(0)
	if from.Round(0).Before(to) { // by the wall clock, as keys are
		low, high = from.UnixMilli(), to.Add(-1).UnixMilli()
	}
	return v7Of(low, 0, 0), v7Of(high, math.MaxUint64, math.MaxUint64)
}

// v7Of returns a UUIDv7 of the millisecond. Its other bits are the lowest 12 of
// high and the lowest 62 of low.
func v7Of(millisecond int64, high, low uint64) (u sqltypes.UUID) {
	const version, variant = 7 << 12, 0b10 << 62
	uuidv7.Halves{High: uint64(millisecond)<<16 | version | high%(1<<12), Low: variant | low%(1<<62)}.Put(&u)
	return u
}
