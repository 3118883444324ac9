package catalog

import (
	"context"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// mariadbDialect is MySQL's, apart from what is set here.
var mariadbDialect = func() dialect {
	d := mysqlDialect
	d.column, d.details = mariadbColumn, mariadbDetails
	d.freshSizes = nil // it has no such cache
	return d
}()

func mariadbColumn(r *reader, t *schema.Table, c *schema.Column, row engine.Row) {
	readExtra(r, t, c, row)
	if c.Default == "NULL" {
		c.Default = ""
	}
	if match := qualifiedName.FindStringSubmatch(c.Default); match != nil && c.Default == "nextval("+match[0]+")" {
		feed(r.counter(schema.Sequence, unquoteMySQL(match)), t, c)
	}
}

const mariadbSequences = `
	SELECT table_schema AS sequence_schema, table_name AS sequence_name
	FROM information_schema.tables WHERE table_type = 'SEQUENCE' AND {table_schema, table_name}`

const mariadbChecks = `
	SELECT constraint_schema AS table_schema, table_name AS table_name, check_clause AS clause
	FROM information_schema.check_constraints WHERE {constraint_schema, table_name}`

// mariadbDetails also reads the checks and the sequences. A sequence is a table of one row.
func mariadbDetails(ctx context.Context, r *reader) error {
	if err := mysqlDetails(ctx, r); err != nil {
		return err
	}
	rows, err := r.queryAll(ctx, mariadbChecks, mariadbSequences)
	if err != nil {
		return err
	}
	r.addChecks(rows[0])
	for _, row := range rows[1] {
		r.counter(schema.Sequence, row.Name("sequence"))
	}
	var lookups []lookup
	for _, c := range r.db.Counters {
		if c.Kind != schema.Sequence {
			continue
		}
		lookups = append(lookups, lookup{
			query: strings.Join([]string{
				"next_not_cached_value AS next_value, start_value, minimum_value AS min_value, maximum_value AS max_value,",
				"IF(increment = 0, @@auto_increment_increment, increment) AS step, cycle_option AS cycles",
				"FROM", r.engine.QuoteName(c.Name),
			}, " "),
			use: func(row engine.Row) {
				describeSequence(c, row)
				if r.scope.Sizes {
					c.Next = row.Big("next_value")
				}
			},
			failed: func(reason string) { r.gap(schema.Positions, c.Name, reason) },
		})
	}
	return r.lookUp(ctx, lookups)
}
