// Package simulation drives the real generator and the real lease rules through
// seeded schedules of faults, on a simulated clock and network. It holds only tests.
//
// A failure names its seed, and -seed replays it:
//
//	go test ./keys/internal/simulation -run TestSchedules -seed 1234
//
// TestSchedules has 64-bit keys, and TestSchedules128 has 128-bit ones.
package simulation
