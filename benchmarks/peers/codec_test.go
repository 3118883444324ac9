//go:build unix

package peers_test

import (
	"encoding/binary"
	"testing"

	gofrs "github.com/gofrs/uuid/v5"
	google "github.com/google/uuid"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// The codecs see many random keys, as in a server, so that none gains from a
// branch predictor that has learnt one input.
var codecKeys, codecTexts = func() (ids [callsPerTurn]sqltypes.UUID, texts [callsPerTurn]string) {
	for i := range ids {
		ids[i] = keys.NewUUIDv4()
		texts[i] = ids[i].String()
	}
	return ids, texts
}()

// Every result goes to one of these, so that no side's work is optimised away.
var (
	parsed    [16]byte
	printed   string
	allocated *[36]byte
	appended  = make([]byte, 0, 36)
)

// overInputs returns a side that does its work on each input's index.
func overInputs(name string, work func(i int)) side {
	return side{name, func() error {
		for i := range callsPerTurn {
			work(i)
		}
		return nil
	}}
}

// byHalves parses nothing. It shows what it costs to return 16 bytes that were computed:
// the caller's one wide load has to wait for the narrow stores.
func byHalves(n uint64) (u [16]byte) {
	putHalves(&u, n)
	return u
}

//go:noinline
func putHalves(u *[16]byte, n uint64) {
	binary.LittleEndian.PutUint64(u[:8], n)
	binary.LittleEndian.PutUint64(u[8:], n)
}

// Newer versions of Go add their own uuid package to these lists.
var (
	parsers = []side{
		overInputs("keywright", func(i int) { parsed, _ = sqltypes.ParseUUID(codecTexts[i]) }),
		overInputs("google", func(i int) { parsed, _ = google.Parse(codecTexts[i]) }),
		overInputs("gofrs", func(i int) { parsed, _ = gofrs.FromString(codecTexts[i]) }),
		overInputs("limit_return", func(i int) { parsed = byHalves(uint64(i)) }),
	}
	printers = []side{
		overInputs("keywright", func(i int) { printed = codecKeys[i].String() }),
		overInputs("google", func(i int) { printed = google.UUID(codecKeys[i]).String() }),
		overInputs("gofrs", func(i int) { printed = gofrs.UUID(codecKeys[i]).String() }),
		overInputs("limit_allocation", func(int) { allocated = new([36]byte) }), // which every new string needs
	}
	appenders = []side{
		overInputs("keywright", func(i int) { appended, _ = codecKeys[i].AppendText(appended[:0]) }),
		overInputs("google", func(i int) { // which has no AppendText
			text, _ := google.UUID(codecKeys[i]).MarshalText()
			appended = append(appended[:0], text...)
		}),
	}
)

func BenchmarkUUIDParse(b *testing.B)      { contest(b, callsPerTurn, parsers...) }
func BenchmarkUUIDString(b *testing.B)     { contest(b, callsPerTurn, printers...) }
func BenchmarkUUIDAppendText(b *testing.B) { contest(b, callsPerTurn, appenders...) }
