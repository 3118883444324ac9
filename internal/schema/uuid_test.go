package schema

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestChanceDoesNotChangeTheCountOfAVersion(t *testing.T) {
	const count = 4000
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	random := rand.NewChaCha8([32]byte{})
	var plain, swapped [][]byte
	for range count {
		u := make([]byte, 16)
		_, _ = random.Read(u)
		u[6], u[8] = 0x40|u[6]&0x0f, 0x80|u[8]&0x3f
		plain = append(plain, u)
		// Version 1 of the year 2021, as UUID_TO_BIN(u, 1) stores it.
		swapped = append(swapped, slices.Concat([]byte{0x11, 0xec}, u[0:6], u[8:]))
	}
	column := Type{Kind: Binary}
	if k := Judge(column, plain, now); k.Random() != count || k.Swapped() != 0 {
		t.Errorf("version 4 was read as %v", k.Versions)
	}
	// One value in 16 reads as version 4 too. A few read as another version with a time.
	if k := Judge(column, swapped, now); k.Random() != 0 || !k.Mostly(k.Swapped()) {
		t.Errorf("swapped version 1 was read as %v", k.Versions)
	}
}
