package sqlregistry

import (
	"context"
	"fmt"
	"strings"

	"github.com/keywright/keywright/internal/engine"
)

// NeighboursNodes makes store a lease.NeighbourlyStore. On PostgreSQL, services
// with search_path=web,public and search_path=jobs,public each get a registry of
// their own, and may both write to the tables in public.
func (s *store) NeighboursNodes(ctx context.Context) (nodes map[int]bool, err error) {
	err = engine.Retry(ctx, func() (err error) {
		for {
			// A schema can be dropped between the two queries. The next listing lacks it.
			if nodes, err = s.readNeighbours(ctx); !engine.MissingTable(err) {
				return err
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("read keywright_nodes in the other schemas: %w", err)
	}
	return nodes, nil
}

// readNeighbours returns the namespace's nodes that are held, or whose mark is in
// the future, in the other schemas' registries that the session may read.
func (s *store) readNeighbours(ctx context.Context) (map[int]bool, error) {
	e := s.engine
	tables, err := e.OtherCopies(ctx, s.conn, "keywright_nodes")
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	selects := make([]string, len(tables))
	for i, table := range tables {
		selects[i] = "SELECT namespace, node, token, mark_us, expires_us FROM " + e.QuoteName(table)
	}
	query := fmt.Sprintf("SELECT node FROM (%s) AS n WHERE namespace = ? AND (token <> '' AND expires_us > %s OR mark_us > %[2]s)",
		strings.Join(selects, " UNION ALL "), e.NowMicros)
	taken, err := engine.Values[int](ctx, s.conn, e.Bind(query), s.namespace)
	nodes := map[int]bool{}
	for _, node := range taken {
		nodes[node] = true
	}
	return nodes, err
}
