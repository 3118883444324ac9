package results

import "math"

// TieMargin is the factor within which two timings count as the same.
const TieMargin = 1.15

// A Ratio compares two timings. Low and High bound its confidence interval, and
// each alone holds with 95%. They are 0 and +Inf unless both timings were repeated.
type Ratio struct{ Value, Low, High float64 }

// Over returns the ratio of two timings' geometric means, with the interval of
// Student's t on their logarithms. A machine's speed drifts, so only the
// repetitions that both took part in count.
func (s Samples) Over(other Samples) Ratio { return s.OverInLooks(other, 1) }

// OverInLooks is Over for timings that are judged up to that many times as they
// come in. Each look is one more chance to be wrong, so the looks share the 5%.
// A bound then holds with 95% at whichever look the run stops.
func (s Samples) OverInLooks(other Samples, looks int) Ratio {
	n := min(len(s), len(other))
	mean, squares := s[:n].logMoments()
	otherMean, otherSquares := other[:n].logMoments()
	r := Ratio{Value: math.Exp(mean - otherMean), High: math.Inf(1)}
	if n < 2 || math.IsNaN(squares+otherSquares) {
		return r
	}
	variance := (squares + otherSquares) / float64(2*n-2)
	factor := math.Exp(student(2*n-2, 0.05/float64(max(looks, 1))) * math.Sqrt(2*variance/float64(n)))
	r.Low, r.High = r.Value/factor, r.Value*factor
	return r
}

// logMoments returns the mean of the logarithms, and their squared distances from it.
func (s Samples) logMoments() (mean, squares float64) {
	for _, x := range s {
		mean += math.Log(x)
	}
	mean /= float64(len(s))
	for _, x := range s {
		squares += math.Pow(math.Log(x)-mean, 2)
	}
	return mean, squares
}

// student returns the value that Student's t exceeds with the given chance, for
// an even number of degrees of freedom. The distribution is then a finite series
// in x = t / sqrt(degrees + t²), and bisection inverts it.
func student(degrees int, chance float64) float64 {
	low, high := 0.0, 1.0
	for range 40 {
		x, sum, term := (low+high)/2, 0.0, 1.0
		for k := 2.0; k <= float64(degrees); k += 2 {
			sum, term = sum+term, term*(1-x*x)*(k-1)/k
		}
		if (1-x*sum)/2 > chance {
			low = x
		} else {
			high = x
		}
	}
	return low * math.Sqrt(float64(degrees)/(1-low*low))
}

// Tie reports whether the whole interval lies close to 1.
func (r Ratio) Tie() bool { return r.Low >= 1/TieMargin && r.High <= TieMargin }

// Differs reports whether the ratio is no tie, and surely not 1. A ratio that
// neither ties nor differs is inconclusive.
func (r Ratio) Differs() bool { return !r.Tie() && (r.Low > 1 || r.High < 1) }

// Differs reports whether two timings are further apart than their noise.
func (s Samples) Differs(other Samples) bool { return s.Over(other).Differs() }
