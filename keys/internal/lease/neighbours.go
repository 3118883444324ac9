package lease

import "context"

// A NeighbourlyStore can see other registries whose holders may write to the
// same tables as its own. An acquisition leaves their nodes alone while it has a
// choice. That only narrows the choice, so nothing else depends on it.
type NeighbourlyStore interface {
	Store
	// NeighboursNodes returns the nodes that those registries have in use.
	NeighboursNodes(ctx context.Context) (map[int]bool, error)
}

func (s step) neighboursNodes(ctx context.Context) (map[int]bool, error) {
	if store, ok := s.store.(NeighbourlyStore); ok {
		return store.NeighboursNodes(ctx)
	}
	return nil, nil
}

// neighbourTook reports whether a neighbour took the node since the view was read.
// Each side writes its node and then reads the other's, so at least one gives way.
func (s step) neighbourTook(ctx context.Context, v view, node int) (bool, error) {
	if v.neighbours[node] {
		return false, nil // there was no choice
	}
	now, err := s.neighboursNodes(ctx)
	return now[node], err
}
