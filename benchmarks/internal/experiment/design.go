package experiment

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/benchmarks/internal/workload"
	"github.com/keywright/keywright/internal/schema"
)

// design returns the table for one kind of key. The kind that the user's table
// has today keeps its column's type, such as a 4-byte integer, if that can hold the keys.
func (o Options) design(server *probe.Server, kind workload.Kind) probe.Design {
	key := server.KeyColumn(kind.Type)
	if o.Like != nil && o.Like.Key == kind.Name && o.todaysTypeFits() {
		key = o.Like.KeyType
	}
	return probe.Design{Shape: o.Shape.WithKey(key), Key: kind.Type, Rows: o.Rows}
}

func (o Options) todaysTypeFits() bool {
	t := o.Like.KeyType
	if _, greatest, ok := t.Range(); ok {
		// MySQL skips numbers after a bulk insert, so leave room in the filled table.
		return greatest.Cmp(big.NewInt(max(2*int64(o.Rows), o.Project))) >= 0
	}
	return t.Kind == schema.Text && (t.Length == 0 || t.Length >= 36)
}

// SpaceNeeded returns roughly the most bytes that the run's tables will take at one time.
func (o Options) SpaceNeeded(server *probe.Server) float64 {
	var largest, all float64
	for _, kind := range o.Kinds {
		bytes := o.design(server, kind).Shape.RoughBytes() * float64(o.Rows)
		largest, all = max(largest, bytes), all+bytes*float64(len(o.Writers))
	}
	needed := largest
	if o.Rebuild {
		needed += largest
	}
	if o.Keep {
		needed += all
	}
	return needed
}

// fitCopy adapts the options to a copy of a user's table.
func (o *Options) fitCopy(ctx context.Context, server *probe.Server) error {
	const mostParameters, mostBytes = 32_766, 4 << 20 // in one INSERT
	rowBytes := o.design(server, o.Kinds[0]).Shape.RoughBytes()
	if batch := max(min(mostParameters/len(o.Shape.Columns), int(mostBytes/rowBytes)), 1); batch < o.Batch {
		o.Batch = batch
		server.Info.Note(fmt.Sprintf("A batch has %d rows, since more of these would not fit in one INSERT.", batch))
	}
	if o.Like.KeyType.Kind == schema.Integer && !o.todaysTypeFits() {
		server.Info.Note(fmt.Sprintf("Today's key is of type %s, which leaves no room for this many rows, so the copy's is a bigint.", o.Like.KeyType.SQL))
	}

	// An index on an expression may not accept the copy's types or values. A few
	// rows find that out now, and the run goes on without that index.
	if o.rehearse(ctx, server, o.Shape.Indexes) == nil {
		return nil
	}
	if err := o.rehearse(ctx, server, nil); err != nil {
		return fmt.Errorf("fill a copy of the table: %w", err)
	}
	o.Shape.Indexes = slices.DeleteFunc(slices.Clone(o.Shape.Indexes), func(index shape.Index) bool {
		err := o.rehearse(ctx, server, []shape.Index{index})
		if err != nil {
			server.Info.Note(o.Like.Forgo(index.Name, "the copy cannot have it ("+server.Source.Scrub(err.Error())+")"))
		}
		return err != nil
	})
	return ctx.Err()
}

// rehearse puts a few rows into a copy with these indexes. An expression may
// use the key, so an index on one is tried with every kind.
func (o Options) rehearse(ctx context.Context, server *probe.Server, indexes []shape.Index) error {
	const rows = 20
	o.Shape.Indexes, o.Writers, o.Replay = indexes, []int{1}, nil
	kinds := o.Kinds[:1]
	for _, index := range indexes {
		if slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool { return part.Column == "" }) {
			kinds = o.Kinds
		}
	}
	for _, kind := range kinds {
		s := newSubject(server, o, kind, 1, nil)
		var refused error // withTable drops the table only after a success
		err := s.withTable(ctx, s.fill("t"), func(_ probe.Table, load workload.Load) error {
			_, refused = load.Insert(ctx, min(rows, o.Rows))
			return nil
		})
		if err := errors.Join(refused, err); err != nil {
			return err
		}
	}
	return nil
}
