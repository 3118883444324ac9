package leasing

import (
	"context"
	"fmt"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A holding is a generator's hold on a node in its own registry.
type holding struct {
	check.Lease
	Layout string
}

// A finding is what a database's registry says of a [holding].
type finding struct {
	// Separate says that there is a registry, and that it is not the holding's own.
	Separate bool
	// Rival names the process that holds the same node there, or is empty.
	Rival string
}

// lookForRival compares a holding with the registry in a schema, or on the session's
// search path if that is empty. The holding's own registry is known by its token.
func lookForRival(ctx context.Context, e *engine.Engine, q engine.Querier, in string, h holding) (finding, error) {
	nodes, namespaces := schema.Name{Schema: in, Name: "keywright_nodes"}, schema.Name{Schema: in, Name: "keywright_namespaces"}
	for _, table := range []schema.Name{nodes, namespaces} {
		if readable, err := e.MayRead(ctx, q, table); err != nil || !readable {
			return finding{}, err
		}
	}
	query := fmt.Sprintf("SELECT token, holder FROM %s AS n JOIN %s AS s ON s.namespace = n.namespace "+
		"WHERE n.namespace = ? AND layout = ? AND node = ? AND token <> '' AND expires_us > %s",
		e.QuoteName(nodes), e.QuoteName(namespaces), e.NowMicros)
	type lease struct{ token, holder string }
	leases, err := engine.Collect(ctx, q, e.Bind(query), []any{h.Namespace, h.Layout, h.Node}, func(l *lease) []any { return []any{&l.token, &l.holder} })
	switch {
	case err != nil, len(leases) > 0 && leases[0].token == h.Token:
		return finding{}, err
	case len(leases) == 0:
		return finding{Separate: true}, nil
	}
	return finding{Separate: true, Rival: leases[0].holder}, nil
}
