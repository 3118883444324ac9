package keys

import (
	"math/bits"
	"testing"

	"github.com/google/uuid"

	"github.com/keywright/keywright/sqltypes"
)

func TestUUIDsHaveTheirVersionAndRandomBits(t *testing.T) {
	for version, c := range map[uuid.Version]struct {
		generator Generator[sqltypes.UUID]
		from      int // the first byte that is checked for randomness
		want      int
	}{4: {UUIDv4(), 0, 122}, 7: {UUIDv7(), 10, 48}} {
		ids := make([]sqltypes.UUID, 200)
		var err error
		if ids[0], err = c.generator.Next(t.Context()); err != nil || c.generator.Fill(t.Context(), ids[1:]) != nil {
			t.Fatalf("the generator of version %d failed", version)
		}
		var flipped sqltypes.UUID
		for i, id := range ids {
			if u := uuid.UUID(id); u.Version() != version || u.Variant() != uuid.RFC4122 {
				t.Fatalf("%v is not of version %d", id, version)
			}
			for b := range id {
				flipped[b] |= id[b] ^ ids[max(i-1, 0)][b]
			}
		}
		got := 0
		for _, b := range flipped[c.from:] {
			got += bits.OnesCount8(b)
		}
		if got != c.want {
			t.Errorf("%d bits of version %d vary, want %d", got, version, c.want)
		}
	}
}
