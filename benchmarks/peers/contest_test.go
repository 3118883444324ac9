//go:build unix

package peers_test

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"
)

// cpuTime returns the processor time that this process has used, on all threads.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// A side is one way of doing a contest's work.
type side struct {
	name string
	work func() error
}

// A cost is what some work took.
type cost struct {
	cpu       time.Duration
	allocated uint64 // bytes
}

func measure(b *testing.B, s side) cost {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := cpuTime(b)
	if err := s.work(); err != nil {
		b.Fatal(s.name, ": ", err)
	}
	cpu := cpuTime(b) - start
	runtime.ReadMemStats(&after)
	return cost{cpu, after.TotalAlloc - before.TotalAlloc}
}

// contest reports each side's CPU time for one unit of work, as "NAME-cpu-ns".
// One call of a side's work does the given number of units.
//
// The sides take short turns in random order, so that a change in the machine's
// speed hits all alike. CPU time leaves out the wait for a server.
//
// A garbage collection costs as much as a turn, and would fall on one side by
// chance. So it runs between turns, and each side pays by what it allocated.
func contest(b *testing.B, units int, sides ...side) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that no idle thread spins
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const collectAfter = 4 << 20 // bytes, as Go does with a small heap
	collect := side{"collector", func() error { runtime.GC(); return nil }}
	for _, s := range append(sides, collect) {
		measure(b, s) // prepares statements and fills caches
	}

	spent, garbage := make([]float64, len(sides)), make([]uint64, len(sides))
	var allGarbage uint64
	for b.Loop() {
		for _, i := range rand.Perm(len(sides)) {
			turn := measure(b, sides[i])
			spent[i] += float64(turn.cpu)
			garbage[i] += turn.allocated
			allGarbage += turn.allocated
		}
		if allGarbage >= collectAfter {
			perByte := float64(measure(b, collect).cpu) / float64(allGarbage)
			for i := range sides {
				spent[i] += perByte * float64(garbage[i])
			}
			clear(garbage)
			allGarbage = 0
		}
	}
	for i, s := range sides {
		b.ReportMetric(spent[i]/float64(b.N*units), s.name+"-cpu-ns")
	}
	b.ReportMetric(0, "ns/op")
}

// race goes by the wall clock, so that a server's work counts. It reports the median
// of our time, and of our time over theirs. The two take turns in random order.
func race(b *testing.B, ours, theirs func() error) {
	var times, ratios []float64
	for b.Loop() {
		var took [2]time.Duration
		for _, i := range rand.Perm(2) {
			start := time.Now()
			if err := []func() error{ours, theirs}[i](); err != nil {
				b.Fatal(err)
			}
			took[i] = time.Since(start)
		}
		times, ratios = append(times, 1000*took[0].Seconds()), append(ratios, float64(took[0])/float64(took[1]))
	}
	slices.Sort(times)
	slices.Sort(ratios)
	b.ReportMetric(times[len(times)/2], "wall-ms")
	b.ReportMetric(ratios[len(ratios)/2], "wall-ratio")
	b.ReportMetric(0, "ns/op")
}

// repeat makes a turn long enough that reading the CPU time is no part of it.
func repeat(n int, work func() error) func() error {
	return func() (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = work()
		}
		return err
	}
}
