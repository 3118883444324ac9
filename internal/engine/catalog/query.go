package catalog

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
)

// scopeCondition matches the {schema, table} of a catalog's query.
var scopeCondition = regexp.MustCompile(`\{([^{},]+), ([^{},]+)\}`)

// query runs one of the catalog's queries, limited to the scope.
func (r *reader) query(ctx context.Context, query string) ([]engine.Row, error) {
	query, args := r.limitToScope(query)
	query = r.engine.Bind(query)
	for attempt := 1; ; attempt++ {
		rows, err := r.engine.Attempt(ctx, r.q, query, args...)
		// A catalog's function can fail on a table that is dropped as it runs.
		if !engine.MissingTable(err) || attempt == 5 {
			return rows, err
		}
	}
}

// queryAll runs several of the catalog's queries, in order. An empty one gives no rows.
func (r *reader) queryAll(ctx context.Context, queries ...string) (rows [][]engine.Row, err error) {
	rows = make([][]engine.Row, len(queries))
	for i, query := range queries {
		if query == "" {
			continue
		}
		if rows[i], err = r.query(ctx, query); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// limitToScope spells out each {schema, table}. The condition can be true of a
// few more tables than the scope has; addTables leaves those out.
func (r *reader) limitToScope(query string) (limited string, args []any) {
	var tables []string
	for _, t := range r.scope.Tables {
		tables = append(tables, t.Name)
	}
	slices.Sort(tables)
	tables = slices.Compact(tables)

	isIn := func(expression string, values []string) string {
		if len(values) == 0 {
			return "1 = 0"
		}
		for _, value := range values {
			args = append(args, value)
		}
		return expression + " IN (?" + strings.Repeat(", ?", len(values)-1) + ")"
	}
	limited = scopeCondition.ReplaceAllStringFunc(query, func(match string) string {
		expressions := scopeCondition.FindStringSubmatch(match)
		condition := isIn(expressions[1], r.db.Schemas)
		if len(tables) > 0 && expressions[2] != "*" {
			condition += " AND " + isIn(expressions[2], tables)
		}
		return "(" + condition + ")"
	})
	return limited, args
}

// A lookup reads one row from a sequence or a table, and not from the catalog.
type lookup struct {
	// query lacks only its first word, SELECT. The lookups of one call yield the same columns.
	query  string
	use    func(engine.Row)
	failed func(reason string)
}

// lookupsPerQuery bounds the locks that one query takes, and stays below
// SQLite's limit of 500 terms in a UNION.
const lookupsPerQuery = 200

// lookUp runs the lookups, many to a query.
func (r *reader) lookUp(ctx context.Context, lookups []lookup) error {
	for batch := range slices.Chunk(lookups, lookupsPerQuery) {
		if err := r.lookUpBatch(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) lookUpBatch(ctx context.Context, batch []lookup) error {
	queries := make([]string, len(batch))
	for i, l := range batch {
		queries[i] = fmt.Sprintf("SELECT %d AS lookup, %s", i, l.query)
	}
	rows, err := r.engine.Attempt(ctx, r.q, strings.Join(queries, " UNION ALL "))
	for _, row := range rows {
		batch[row.Number("lookup")].use(row)
	}
	var reason string
	switch {
	case err == nil, ctx.Err() != nil:
		return err
	case engine.MissingTable(err):
		reason = "it was dropped while the schema was being read"
	case engine.Denied(err):
		reason = "the user may not SELECT from it"
	case engine.TimedOut(err):
		reason = "reading it took too long; another session may have locked it"
	default:
		return err
	}
	if len(batch) == 1 {
		batch[0].failed(reason)
		return nil
	}
	// Halve the batch until the lookups that fail stand alone.
	if err := r.lookUpBatch(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return r.lookUpBatch(ctx, batch[len(batch)/2:])
}
