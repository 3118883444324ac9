package sqlite

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// shapeQuery selects what SQLite says of a table: its options, columns, indexes,
// foreign keys and triggers. Each row has a column's name, or NULL, a type, and the rest.
const shapeQuery = `
	SELECT NULL, '', 'options ' || wr || strict FROM pragma_table_list(?1) WHERE schema = 'main'
	UNION ALL SELECT name, lower(type) || iif("notnull", ' NOT NULL', ''),
		format('column %Q default %Q key %d hidden %d', name, dflt_value, pk, hidden) FROM pragma_table_xinfo(?1, 'main')
	UNION ALL SELECT NULL, l.origin, format('index unique %d partial %d on %s', l."unique", l.partial,
		(SELECT group_concat(format('%Q %d %s', name, "desc", coll), ', ') FROM pragma_index_xinfo(l.name, 'main') WHERE key)) FROM pragma_index_list(?1, 'main') l
	UNION ALL SELECT NULL, '', format('foreign key %d %Q to %Q %Q %s %s', id, "from", "table", "to", on_update, on_delete) FROM pragma_foreign_key_list(?1, 'main')
	UNION ALL SELECT NULL, '', sql FROM main.sqlite_master WHERE type IN ('index', 'trigger') AND tbl_name = ?1 COLLATE NOCASE AND sql IS NOT NULL`

// shape describes the table as it is, or, if intended is set, as the conversion should leave it.
func (t member) shape(ctx context.Context, s *recipe.Session, f *recipe.Family, intended bool) ([]string, error) {
	var shape []string
	err := engine.EachRow(ctx, s.Conn, shapeQuery, []any{t.Table.Name.Name}, func(rows *sql.Rows) error {
		var column sql.NullString
		var kind, rest string
		if err := rows.Scan(&column, &kind, &rest); err != nil {
			return err
		}
		if change := t.Change(column.String); intended && column.Valid && change != nil {
			notNull := f.DropsCounter || strings.HasSuffix(kind, " NOT NULL")
			kind = t.newType(f, change) + map[bool]string{true: " NOT NULL"}[notNull]
		}
		// A key that loses its counter gains an index, which also serves for its UNIQUE.
		onKey := strings.HasSuffix(rest, " on "+recipe.Literal(t.Changes[0].Column.Name)+" 0 BINARY")
		if !f.DropsCounter || kind != "pk" && (kind != "u" || !onKey) {
			shape = append(shape, strings.TrimSpace(rest+" "+kind))
		}
		return nil
	})
	slices.Sort(shape)
	return shape, err
}
