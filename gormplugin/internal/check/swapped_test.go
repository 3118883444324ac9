package check

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	live "github.com/keywright/keywright/internal/schema"
)

func TestOnlySwappedUUIDsAreTakenForSwapped(t *testing.T) {
	now, column := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), live.Type{Kind: live.Binary, Length: 16}
	random := rand.NewChaCha8([32]byte{})
	uuids := func(n int, version byte, swap bool) (values [][]byte) {
		for range n {
			u := make([]byte, 16)
			_, _ = random.Read(u)
			if version == 7 {
				copy(u, []byte{0x01, 0x92}) // in 2024
			}
			u[6], u[8] = version<<4|u[6]&0x0f, 0x80|u[8]&0x3f
			if swap {
				u = slices.Concat(u[6:8], u[4:6], u[0:4], u[8:])
			}
			values = append(values, u)
		}
		return values
	}
	for _, version := range []byte{0, 3, 4, 5, 7, 8} {
		for i := range 640 {
			if values := uuids(1+i%64, version, false); areSwapped(column, values, now) {
				t.Fatalf("version %d is taken for swapped: %x", version, values)
			}
		}
	}
	var fixtures [][]byte
	for i := range byte(20) {
		fixtures = append(fixtures, []byte{0: 0x40, 8: 0x80, 15: i})
	}
	if areSwapped(column, fixtures, now) {
		t.Error("fixtures are taken for swapped")
	}
	for name, values := range map[string][][]byte{
		"version 4":       uuids(16, 4, true),
		"version 7":       uuids(4, 7, true),
		"beside new keys": slices.Concat(uuids(4, 7, true), uuids(60, 7, false)),
	} {
		if !areSwapped(column, values, now) {
			t.Errorf("%s: the swap is not noticed", name)
		}
	}
}
