package engine

import (
	"fmt"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// AdvanceSequence returns the statements that move a sequence past the last key in a
// column. They never move it back, and move it by whole steps, so that interleaved
// sequences stay apart. Only the counter's name and step are used.
func (e *Engine) AdvanceSequence(counter *schema.Counter, column schema.ColumnName) []string {
	sequence, table, key := e.QuoteName(counter.Name), e.QuoteName(column.Table), e.Quote(column.Column)
	last, beyond := "MAX", ">="
	if counter.Descending() {
		last, beyond = "MIN", "<="
	}
	if e != Postgres { // MariaDB's SETVAL takes only a literal, and never goes back
		name := strings.NewReplacer(`\`, `\\`, "'", "''").Replace(sequence)
		return []string{
			fmt.Sprintf("SET @advance = (SELECT COALESCE(CONCAT('DO SETVAL(%s, ', %s(%s), ')'), 'DO 0') FROM %s)", name, last, key, table),
			"EXECUTE IMMEDIATE @advance",
		}
	}
	value := "k.last"
	if counter.Step != 1 && counter.Step != -1 {
		value = fmt.Sprintf("s.last_value + ceil((k.last - s.last_value) / %d.0)::bigint * %[1]d", counter.Step)
	}
	return []string{fmt.Sprintf("SELECT setval('%s', %s)\n  FROM %s AS s, (SELECT %s(%s)::bigint AS last FROM %s) AS k\n  WHERE k.last %s s.last_value",
		strings.ReplaceAll(sequence, "'", "''"), value, sequence, last, key, table, beyond)}
}
