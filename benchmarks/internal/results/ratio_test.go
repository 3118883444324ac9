package results

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestATieIsANarrowIntervalAroundOne(t *testing.T) {
	for name, c := range map[string]struct {
		a, b Samples
		want bool
	}{
		"close":           {Samples{100, 101, 102}, Samples{99, 102, 104}, true},
		"noisy, at 0.49":  {Samples{30, 49, 120}, Samples{45, 100, 210}, false},
		"noisy, around 1": {Samples{50, 100, 200}, Samples{50, 100, 200}, false},
		"taken once":      {Samples{100}, Samples{100}, false},
	} {
		if r := c.a.Over(c.b); r.Tie() != c.want || r.Differs() {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestNineIntervalsInTenHoldTheTrueRatio(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, mean float64) (s Samples) {
		for range n {
			s = append(s, mean*(1+0.05*random.NormFloat64()))
		}
		return s
	}
	for _, n := range []int{2, 3, 10} {
		held := 0
		for range 2000 {
			if r := draw(n, 200).Over(draw(n, 100)); r.Low < 2 && 2 < r.High {
				held++
			}
		}
		if held < 1750 || held > 1850 {
			t.Errorf("with %d repetitions, %d intervals of 2,000 hold it", n, held)
		}
	}
}

func TestStudentAgreesWithThePrintedTables(t *testing.T) {
	for _, c := range []struct {
		degrees      int
		chance, want float64
	}{{2, 0.05, 2.920}, {4, 0.05, 2.132}, {10, 0.05, 1.812}, {4, 0.01, 3.747}, {60, 0.01, 2.390}} {
		if got := student(c.degrees, c.chance); math.Abs(got-c.want) > 0.001 {
			t.Errorf("%+v: got %.4f", c, got)
		}
	}
}

func TestOnlySharedRepetitionsAreCompared(t *testing.T) {
	if r := (Samples{100, 101, 102, 50, 50, 50}).Over(Samples{100, 101, 102}); !r.Tie() {
		t.Errorf("a machine that slowed down later gives %+v", r)
	}
}
