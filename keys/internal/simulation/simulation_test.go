package simulation

import (
	"flag"
	"testing"
)

var (
	schedules    = flag.Uint64("schedules", 10_000, "how many schedules to run with 64-bit keys")
	schedules128 = flag.Uint64("schedules128", 500, "how many schedules to run with 128-bit keys")
	firstSeed    = flag.Uint64("seed", 0, "the first schedule's seed")
	long         = flag.Bool("long", false, "also take out, with 128-bit keys, the safeguards that few schedules need")
)

func TestSchedules(t *testing.T) { runSchedules(t, 64, *schedules) }

func TestSchedules128(t *testing.T) {
	total := runSchedules(t, 128, *schedules128)
	t.Logf("%d fallback keys", total.fallbackKeys)
	if n := int(*schedules128); n >= 100 && total.fallbackKeys < 10*n {
		t.Error("the schedules hardly reach the fallback")
	}
}

func runSchedules(t *testing.T, width width, schedules uint64) tally {
	var total tally
	for seed := *firstSeed; seed < *firstSeed+schedules; seed++ {
		got := runSchedule(t, seed, width, noFlaw)
		if got.finding != "" {
			t.Fatal(got.finding)
		}
		total.keys += got.keys
		total.fallbackKeys += got.fallbackKeys
		total.refusals += got.refusals
		total.leases += got.leases
		total.losses += got.losses
		total.failovers += got.failovers
		total.lostWrites += got.lostWrites
	}
	t.Logf("%d schedules: %d keys under %d leases; %d leases lost; %d calls refused; %d writes lost in %d failovers",
		schedules, total.keys, total.leases, total.losses, total.refusals, total.lostWrites, total.failovers)
	if n := int(schedules); n >= 100 && (total.keys < 20*n || total.leases < 2*n || total.losses < n/10 || total.lostWrites < n) {
		t.Error("the schedules have become too tame to prove anything")
	}
	return total
}

func TestASeedRepeatsItsRun(t *testing.T) {
	for seed := range uint64(200) {
		width := widths[seed%2]
		if first, second := runSchedule(t, seed, width, noFlaw), runSchedule(t, seed, width, noFlaw); first != second {
			t.Fatalf("seed %d gave %+v and then %+v", seed, first, second)
		}
	}
}
