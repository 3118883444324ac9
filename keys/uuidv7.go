package keys

import (
	"time"

	"github.com/keywright/keywright/keys/internal/uuidv7"
	"github.com/keywright/keywright/sqltypes"
)

// NewUUIDv7 returns a UUID of version 7 (RFC 9562). Within the process the
// results strictly ascend, also when the clock stands still or steps back.
//
// After the millisecond come 12 bits of its fraction, a 14-bit counter, and 48
// bits from a cryptographically strong generator that is seeded anew from the
// operating system in each millisecond.
func NewUUIDv7() (u sqltypes.UUID) {
	processV7.Write(&u)
	return u
}

// UUIDv7 returns [NewUUIDv7] as a Generator, sharing its order. It never fails.
func UUIDv7() Generator[sqltypes.UUID] { return processV7 }

var processV7 = uuidv7.New(time.Now)
