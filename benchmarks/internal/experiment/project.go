package experiment

import (
	"context"
	"math"
	"slices"

	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/projection"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/workload"
)

// project fills a scale model, and projects the run's table from it.
func (s *subject) project(ctx context.Context) error {
	plan := projection.NewPlan(s.Project, s.Rows)
	model := s.fill("m")
	model.design.Shape, model.design.Rows = model.design.Shape.Reduced(plan.Factor()), plan.Rows
	var stops []projection.Stop
	err := s.withTable(ctx, model, func(t probe.Table, load workload.Load) error {
		done := 0
		for _, rows := range plan.Stops() {
			if _, err := load.Insert(ctx, rows-done); err != nil {
				return err
			}
			s.meter.add(s.kind.Name+" projection", rows-done)
			stops, done = append(stops, projection.Stop{Rows: rows, Storage: s.storage(ctx, t, "projected")}), rows
		}
		return nil
	})
	if err != nil {
		return err
	}
	facts := s.server.Facts()
	page := float64(facts.PageBytes)
	grain := projection.Grain{Step: page, Spare: facts.SparePages * page}
	if extent := float64(facts.ExtentBytes); extent > 0 && s.run.Primary().LeafPages == nil {
		// An index takes single pages for its first half extent. After that its
		// last extent is half empty on average, and a little more is reserved.
		grain = projection.Grain{Step: extent, Spare: 0.6 * extent, SpareFrom: extent}
		s.run.Note("The projection is rough, because the model was measured in whole extents. The grant for leaf pages, or more --rows, narrows it.")
	}
	projected := plan.Scale(stops, grain)
	if projected == nil {
		s.run.Note("No projection: the model's size could not be measured.")
		return nil
	}
	for i, index := range s.run.Indexes {
		projected.Indexes[i].Name = index.Name // the model's table had another name
	}
	if cache := s.server.Info.CacheBytes; cache != nil {
		projected.OutgrowsCacheAtRows = projection.OutgrowsCache(s.trees(projected), page, float64(*cache))
		s.run.Sources["outgrows_cache_at_rows"] = "derived: inserts touch all of an index that is filled at random, and one page for each place at which any other grows; " +
			"this table is taken to have the whole cache"
	}
	s.run.Projected = projected
	return nil
}

// trees describes the large table's indexes as inserts see them.
func (s *subject) trees(projected *results.Projection) (trees []projection.Tree) {
	keyPoints := s.kind.InsertionPoints(s.run.Writers)
	var points []float64
	for _, index := range s.Shape.AllIndexes() {
		points = append(points, s.Shape.InsertionPoints(index, keyPoints, s.server.Facts().Clustered))
	}
	// Indexes whose own sizes are unknown share what the others leave.
	rest, unknown := float64(projected.TotalBytes), 0.0
	for _, index := range projected.Indexes {
		if index.Bytes == nil {
			unknown++
		} else {
			rest -= float64(*index.Bytes)
		}
	}
	for i, index := range projected.Indexes {
		bytes := rest / math.Max(unknown, 1)
		if index.Bytes != nil {
			bytes = float64(*index.Bytes)
		}
		trees = append(trees, projection.Tree{BytesPerRow: bytes / float64(projected.Rows), Points: points[i]})
	}
	return trees
}

// addSavings compares each projection with that of the key which the user's table has today.
func addSavings(runs []results.Run, today string) {
	for _, run := range runs {
		i := slices.IndexFunc(runs, func(r results.Run) bool { return r.Key == today && r.Writers == run.Writers })
		if i >= 0 && run.Projected != nil && runs[i].Projected != nil {
			run.Projected.SavesBytes = new(runs[i].Projected.TotalBytes - run.Projected.TotalBytes)
		}
	}
}
