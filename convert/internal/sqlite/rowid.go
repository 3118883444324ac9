package sqlite

// An INTEGER PRIMARY KEY is another name for the rowid. Once it has lost its counter
// the two are different numbers, and whatever took one for the other goes wrong.

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A object is a row of sqlite_master.
type object struct{ kind, name, table, create string }

func readObjects(ctx context.Context, s *recipe.Session) ([]object, error) {
	var objects []object
	err := engine.EachRow(ctx, s.Conn, "SELECT type, name, tbl_name, sql FROM main.sqlite_master WHERE sql IS NOT NULL ORDER BY rowid", nil, func(rows *sql.Rows) error {
		var o object
		err := rows.Scan(&o.kind, &o.name, &o.table, &o.create)
		objects = append(objects, o)
		return err
	})
	return objects, err
}

// checkDependants refuses the full-text indexes, views, triggers and constraints that would no longer match the table.
func (t member) checkDependants(f *recipe.Family, objects []object, p *recipe.Draft) {
	name, key := t.Table.Name.Name, t.Changes[0].Column.Name
	rowID := rowIDQuestion{Table: name, IsColumn: func(column string) bool { return t.Table.Column(column) != nil }}
	for _, o := range objects {
		if !strings.HasPrefix(o.create, "CREATE VIRTUAL TABLE") {
			continue
		}
		index := readFullTextIndex(o.create)
		direct := strings.EqualFold(index.Content, name)
		if !direct && !slices.ContainsFunc(t.Table.Dependants, func(d schema.Dependant) bool { return strings.EqualFold(d.Name.Name, index.Content) }) {
			continue
		}
		rowID.Indexes = append(rowID.Indexes, o.name)
		if f.DropsCounter && direct && t.Table.Column(index.RowID) == nil {
			p.Refuse("the full-text index %s goes by the rowid of %s, which would no longer be the key: "+
				"create it again with FTS5 and content_rowid=%s", o.name, name, quote(key))
		}
		if !f.DropsCounter && slices.ContainsFunc(index.Indexed, func(column string) bool { return t.Change(column) != nil }) {
			p.Refuse("the full-text index %s has the words of a column of %s that would hold bytes: create it again without that column", o.name, name)
		}
	}
	for _, o := range objects {
		related := o.kind == "view" || o.kind == "trigger" || strings.EqualFold(o.table, name)
		if f.DropsCounter && related && rowID.UsedBy(o.create, o.table) {
			p.Refuse("the %s %s may rely on the rowid of %s, which would no longer be the key: "+
				"make it use %s, and write any other rowid with its table's name", o.kind, o.name, name, key)
		}
	}
}
