package recipe

import (
	"math"
	"time"
)

// A pace sizes batches so that each takes about a budget of time.
type pace struct {
	budget        time.Duration
	size, largest int64
	// quickest is the least time that any batch has taken.
	quickest time.Duration
	// distant says that a batch of one unit has taken most of the budget. That time
	// goes on the network or on the commit, which no smaller batch would save.
	distant bool
}

func newPace(size int64, budget time.Duration) *pace {
	// A run of batches with nothing to do must not lead to a huge one.
	return &pace{budget: budget, size: size, largest: 100 * size, quickest: math.MaxInt64}
}

// adapt picks the size that would have taken the budget. It grows by at most
// half, because one quick batch may have been luck.
func (p *pace) adapt(took time.Duration) {
	p.quickest = min(p.quickest, took)
	p.distant = p.distant || p.size == 1 && took > p.budget/2
	budget := p.budget
	if p.distant {
		budget = max(budget, 3*p.quickest) // so that most of the time goes on rows
	}
	fitting := int64(float64(p.size) * float64(budget) / float64(max(took, time.Microsecond)))
	p.size = max(1, min(fitting, p.size+p.size/2+1, p.largest))
}
