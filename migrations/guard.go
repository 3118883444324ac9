package migrations

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine"
)

// A use is one kind of row that keeps keys from repeating.
type use struct {
	table   string
	where   string // picks the rows; {now} stands for the server's clock
	columns string // a name, a number and a text, for the message
	format  string // describes one row from those three
	remedy  string
}

// uses leaves out Keywright's own bookkeeping, from which no key comes: the rows
// of keywright_namespaces, and those of keywright_sequences without a positive stride.
var uses = []use{
	{
		table: "keywright_nodes", where: "expires_us > {now}",
		columns: "namespace, node, holder", format: "node %[2]d of the namespace %.64[1]q is leased to %[3]s",
		remedy: "stop the application",
	},
	{
		table: "keywright_nodes", where: "expires_us <= {now} AND mark_us > {now}",
		columns: "namespace, node, ''", format: "node %[2]d of the namespace %.64[1]q has a mark in the future",
		remedy: "wait, or see 'keywright nodes'",
	},
	{
		table: "keywright_sequences", where: "stride > 0",
		columns: "name, reserved, ''", format: "the sequence %.64[1]q has reserved up to %[2]d",
		remedy: "delete from keywright_sequences what may start again",
	},
	{
		table: "keywright_series", where: "1 = 1",
		columns: "name, issued, ''", format: "the series %.64[1]q has issued up to %[2]d",
		remedy: "delete from keywright_series what may start again",
	},
	{
		table: "keywright_requests", where: "expires_us > {now}",
		columns: "scope, 0, ''", format: "the scope %.64[1]q has live request keys",
		remedy: "wait, or delete them from keywright_requests",
	},
}

// namedRows is how many rows of each use an error names.
const namedRows = 3

// refuseIfInUse returns [ErrInUse] with what still depends on the tables, if anything does.
func (s state) refuseIfInUse(ctx context.Context, q engine.Querier) error {
	var found []string
	for _, u := range uses {
		if !s.has(u.table) {
			continue
		}
		rows, err := s.find(ctx, q, u)
		if err != nil {
			return fmt.Errorf("read %s: %w", u.table, err)
		}
		if len(rows) > 0 {
			found = append(found, u.sentence(rows))
		}
	}
	if len(found) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInUse, strings.Join(found, "; "))
}

// find describes the first rows of a use, and one more than an error names.
func (s state) find(ctx context.Context, q engine.Querier, u use) ([]string, error) {
	where := strings.ReplaceAll(u.where, "{now}", s.engine.NowMicros)
	query := "SELECT DISTINCT " + u.columns + " FROM " + u.table + " WHERE " + where +
		" ORDER BY 1, 2 LIMIT " + strconv.Itoa(namedRows+1) + s.dialect.lockingRead
	var described []string
	err := engine.EachRow(ctx, q, query, nil, func(rows *sql.Rows) error {
		var name, text string
		var number int64
		err := rows.Scan(&name, &number, &text)
		described = append(described, fmt.Sprintf(u.format, name, number, text))
		return err
	})
	return described, err
}

func (u use) sentence(rows []string) string {
	if len(rows) > namedRows {
		rows = append(rows[:namedRows:namedRows], "and more")
	}
	return strings.Join(rows, ", ") + " (" + u.remedy + ")"
}
