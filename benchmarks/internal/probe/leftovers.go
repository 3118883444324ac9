package probe

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

var ourName = regexp.MustCompile(`^keywright_bench_[a-z2-7]{8}`)

// Leftovers describes what other runs have in the database, and how to remove
// it. It removes nothing, since such a run may be alive or have used --keep.
func (s *Server) Leftovers(ctx context.Context) (notes []string, err error) {
	remedies := map[string][]string{} // by the run's prefix
	add := func(prefix, statement string) {
		if !slices.Contains(remedies[prefix], statement) {
			remedies[prefix] = append(remedies[prefix], statement)
		}
	}
	facts := s.Facts()
	err = engine.EachRow(ctx, s.DB, facts.leftovers, nil, func(rows *sql.Rows) error {
		var name schema.Name
		if err := rows.Scan(&name.Schema, &name.Name); err != nil {
			return err
		}
		prefix := ourName.FindString(name.Name)
		switch {
		case name.Schema != "" && ourName.FindString(name.Schema) == name.Schema:
			prefix = name.Schema
			add(prefix, fmt.Sprintf(facts.dropSchema, prefix))
		case prefix != "":
			add(prefix, "DROP TABLE "+s.Engine.QuoteName(name))
		}
		if prefix != "" && name.Name == prefix+"_"+monitorMarker {
			add(prefix, monitorOff)
		}
		return nil
	})
	for _, prefix := range slices.Sorted(maps.Keys(remedies)) {
		notes = append(notes, fmt.Sprintf("Another run left %s here. Unless it is still going, or you want what it kept, run: %s;",
			prefix, strings.Join(remedies[prefix], "; ")))
	}
	return notes, err
}

// schemasAndTables lists the benchmark's schemas and tables on a server.
const schemasAndTables = `SELECT schema_name, '' FROM information_schema.schemata WHERE schema_name LIKE 'keywright_bench_%'
	UNION ALL SELECT table_schema, table_name FROM information_schema.tables WHERE table_name LIKE 'keywright_bench_%' ORDER BY 1, 2`
