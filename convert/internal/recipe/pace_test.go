package recipe

import (
	"testing"
	"time"
)

func TestPaceSettles(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		// A batch takes fixed, and perRow for each row. The tenth also takes hiccup.
		fixed, perRow, hiccup time.Duration
		least, most           int64
	}{
		"near":            {ms, ms / 100, 0, 4800, 4900},
		"after a hiccup":  {ms, ms / 100, time.Hour, 4800, 4900},
		"large rows":      {ms, 5 * ms, 0, 8, 10},
		"a slow network":  {100 * ms, ms / 100, 0, 19000, 21000},
		"nothing to copy": {ms, 0, 0, 100_000, 100_000},
	} {
		p := newPace(1000, 50*ms)
		for n := range 100 {
			took := c.fixed + c.perRow*time.Duration(p.size)
			if n == 10 {
				took += c.hiccup
			}
			p.adapt(took)
		}
		if p.size < c.least || p.size > c.most {
			t.Errorf("%s: batches settle at %d rows, want %d to %d", name, p.size, c.least, c.most)
		}
	}
}

func TestPaceGrowsSlowlyAndShrinksAtOnce(t *testing.T) {
	for took, want := range map[time.Duration]int64{0: 1501, 50 * time.Millisecond: 1000, 500 * time.Millisecond: 100, time.Hour: 1} {
		p := newPace(1000, 50*time.Millisecond)
		if p.adapt(took); p.size != want {
			t.Errorf("after a batch of 1000 that took %v comes one of %d, want %d", took, p.size, want)
		}
	}
}
