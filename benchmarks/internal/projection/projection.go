// Package projection scales the measured sizes of a model up to a larger table.
//
// A straight line through one small run misleads, for two reasons:
//
//   - The pages of a randomly filled index all fill up at about the same time,
//     and then all split. Its bytes a row rise and fall in a wave that repeats
//     each time the table doubles.
//   - An index on repeated values packs better the more rows each value has.
//
// So the model has the target's rows, halved until they fit in the run. That
// puts it at the same point of the wave. Its pools of values are halved as
// often (see shape.Table.Reduced), so each value has as many rows as it will in
// the target. For example, 100 million orders of 10,000 customers are 512 times
// a model with 195,313 orders of 20 customers.
package projection

import (
	"fmt"
	"math"
	"slices"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

// A Plan says how large the model is.
type Plan struct {
	Target int64
	Rows   int
}

// NewPlan returns the plan of a model with at most limit rows.
func NewPlan(target int64, limit int) Plan {
	rows := float64(target)
	for rows > float64(limit) {
		rows /= 2
	}
	return Plan{Target: target, Rows: int(math.Ceil(rows))}
}

// Factor returns how many times larger the target is than the model.
func (p Plan) Factor() float64 { return float64(p.Target) / float64(p.Rows) }

// Stops returns the row counts at which to measure the model. They span its
// last doubling, which is one whole wave, and end with all its rows.
func (p Plan) Stops() (stops []int) {
	for _, doublings := range []float64{-0.75, -0.5, -0.25, 0} {
		stops = append(stops, int(math.Ceil(float64(p.Rows)*math.Exp2(doublings))))
	}
	return slices.Compact(stops)
}

// A Stop is the model's storage at one of the plan's Stops.
type Stop struct {
	Rows int
	results.Storage
}

// A Grain says how finely an engine measures the size of an index.
type Grain struct {
	// Step is the number of bytes by which a size grows, such as a page.
	Step float64
	// Spare is the part of a size that is there however large the index is, such
	// as its root. It is not scaled up. An index below SpareFrom has none.
	Spare, SpareFrom float64
}

func (g Grain) times(indexes float64) Grain {
	return Grain{g.Step * indexes, g.Spare * indexes, g.SpareFrom * indexes}
}

// drift widens the range for what a model does not show, such as deeper trees.
const drift = 0.02

// Scale projects the model. It returns nil if its size could not be measured.
func (p Plan) Scale(stops []Stop, grain Grain) *results.Projection {
	if slices.ContainsFunc(stops, func(s Stop) bool { return s.TotalBytes == nil }) {
		return nil
	}
	projected := &results.Projection{Rows: p.Target, ModelRows: p.Rows, Method: fmt.Sprintf(
		"a model of %s rows, with as many rows for each indexed value as the large table, measured by the engine and multiplied by about %s; "+
			"the range takes each index at its fullest and emptiest during the model's last doubling",
		report.Count(float64(p.Rows)), report.Count(p.Factor()))}
	add := func(bytes, low, high int64) {
		projected.TotalBytes += bytes
		projected.TotalBytesLow += low
		projected.TotalBytesHigh += high
	}
	rest := make([]int64, len(stops)) // what is in no measured index, such as PostgreSQL's rows
	for i, stop := range stops {
		rest[i] = *stop.TotalBytes
	}
	unmeasured := 0.0
	for position, index := range stops[0].Indexes {
		entry := results.ProjectedIndex{Name: index.Name}
		if !slices.ContainsFunc(stops, func(s Stop) bool { return s.Indexes[position].Bytes == nil }) {
			sizes := make([]int64, len(stops))
			for i, stop := range stops {
				sizes[i] = *stop.Indexes[position].Bytes
				rest[i] -= sizes[i]
			}
			bytes, low, high := p.scaleOne(stops, sizes, grain)
			entry.Bytes, entry.BytesLow, entry.BytesHigh = &bytes, &low, &high
			add(bytes, low, high)
		} else {
			unmeasured++
		}
		projected.Indexes = append(projected.Indexes, entry)
	}
	if unmeasured > 0 {
		add(p.scaleOne(stops, rest, grain.times(unmeasured)))
	} else if rest[len(rest)-1] > 0 {
		add(p.scaleOne(stops, rest, Grain{Step: grain.Step}))
	}
	return projected
}

// scaleOne projects one index from its size at each stop.
func (p Plan) scaleOne(stops []Stop, sizes []int64, grain Grain) (bytes, low, high int64) {
	last := sizes[len(sizes)-1]
	if int64(p.Rows) == p.Target {
		return last, last, last
	}
	scaled := make([]float64, len(stops))
	for i, stop := range stops {
		spare := 0.0
		if float64(sizes[i]) >= grain.SpareFrom {
			spare = min(grain.Spare, float64(sizes[i])/2)
		}
		scaled[i] = (float64(sizes[i])-spare)*float64(p.Target)/float64(stop.Rows) + spare
	}
	rounding := grain.Step * p.Factor()
	return int64(scaled[len(scaled)-1]),
		max(int64(slices.Min(scaled)*(1-drift)-rounding), last),
		int64(slices.Max(scaled)*(1+drift) + rounding)
}
