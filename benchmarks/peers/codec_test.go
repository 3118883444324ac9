package peers_test

import (
	"testing"

	gofrs "github.com/gofrs/uuid/v5"
	google "github.com/google/uuid"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// The codecs see many random keys, as in a server, so that none gains from a
// branch predictor that has learnt one input.
const codecInputs = 4096

// codecText keeps each string on the heap, for every implementation alike.
var codecText string

func codecKeys() (ids [codecInputs]sqltypes.UUID, texts [codecInputs]string) {
	for i := range ids {
		ids[i] = keys.NewUUIDv4()
		texts[i] = ids[i].String()
	}
	return ids, texts
}

func BenchmarkParseUUID(b *testing.B) {
	_, texts := codecKeys()
	b.Run("impl=keywright", func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			_, _ = sqltypes.ParseUUID(texts[i%codecInputs])
		}
	})
	b.Run("impl=google", func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			_, _ = google.Parse(texts[i%codecInputs])
		}
	})
	b.Run("impl=gofrs", func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			_, _ = gofrs.FromString(texts[i%codecInputs])
		}
	})
}

func BenchmarkUUIDString(b *testing.B) {
	ids, _ := codecKeys()
	b.Run("impl=keywright", func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			codecText = ids[i%codecInputs].String()
		}
	})
	b.Run("impl=google", func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			codecText = google.UUID(ids[i%codecInputs]).String()
		}
	})
	b.Run("impl=gofrs", func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			codecText = gofrs.UUID(ids[i%codecInputs]).String()
		}
	})
}

func BenchmarkUUIDAppendText(b *testing.B) {
	ids, _ := codecKeys()
	buffer := make([]byte, 0, 36)
	b.Run("impl=keywright", func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			buffer, _ = ids[i%codecInputs].AppendText(buffer[:0])
		}
	})
	b.Run("impl=google", func(b *testing.B) { // which has no AppendText
		for i := uint(0); b.Loop(); i++ {
			text, _ := google.UUID(ids[i%codecInputs]).MarshalText()
			buffer = append(buffer[:0], text...)
		}
	})
}
