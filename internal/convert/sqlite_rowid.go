package convert

// An INTEGER PRIMARY KEY is another name for the rowid. Once it has lost its counter
// the two are different numbers, and whatever took one for the other goes wrong.

import (
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A sqliteObject is a row of sqlite_master.
type sqliteObject struct{ kind, name, table, create string }

func sqliteObjects(ctx context.Context, s *session) ([]sqliteObject, error) {
	var objects []sqliteObject
	err := s.each(ctx, "SELECT type, name, tbl_name, sql FROM main.sqlite_master WHERE sql IS NOT NULL ORDER BY rowid", nil, func(rows *sql.Rows) error {
		var o sqliteObject
		err := rows.Scan(&o.kind, &o.name, &o.table, &o.create)
		objects = append(objects, o)
		return err
	})
	return objects, err
}

// checkFullText refuses the full-text indexes that would no longer match the table.
func (t sqliteTable) checkFullText(f *Family, objects []sqliteObject, p *Plan) {
	for _, o := range objects {
		if !strings.HasPrefix(o.create, "CREATE VIRTUAL TABLE") {
			continue
		}
		switch index := engine.ReadFullTextIndex(o.create); {
		case !strings.EqualFold(index.Content, t.Table.Name.Name):
		case f.DropsCounter && t.Table.Column(index.RowID) == nil:
			p.refuse("the full-text index %s goes by the rowid of %s, which would no longer be the key: "+
				"create it again with FTS5 and content_rowid=%s", o.name, t.Table.Name.Name, sqliteQuote(t.Changes[0].Column.Name))
		case !f.DropsCounter && slices.ContainsFunc(index.Indexed, func(name string) bool { return t.Change(name) != nil }):
			p.refuse("the full-text index %s has the words of a column of %s that would hold bytes: create it again without that column", o.name, t.Table.Name.Name)
		}
	}
}

var sqliteRowID = regexp.MustCompile(`(?i)\b(rowid|_rowid_|oid|last_insert_rowid)\b`)

// checkRowIDs refuses the views and triggers that use the table's rowid.
func (t sqliteTable) checkRowIDs(ctx context.Context, s *session, objects []sqliteObject, p *Plan) error {
	name := t.Table.Name.Name
	for _, o := range objects {
		mentioned := slices.ContainsFunc(t.Table.Dependants, func(d schema.Dependant) bool { return d.Name.Name == o.name }) ||
			strings.Contains(strings.ToLower(o.create), strings.ToLower(name))
		if o.kind != "view" && o.kind != "trigger" || !mentioned || !sqliteRowID.MatchString(o.create) {
			continue
		}
		uses := strings.Contains(strings.ToLower(o.create), "last_insert_rowid")
		err := s.retry(ctx, func() error {
			err := t.compileWithoutRowID(ctx, s, o)
			if sqliteCode(err) == sqliteWrongSQL {
				uses, err = true, nil
			}
			return err
		})
		if err != nil {
			return err
		}
		if uses {
			p.refuse("the %s %s uses the rowid of %s, which would no longer be the key: make it use %s", o.kind, o.name, name, t.Changes[0].Column.Name)
		}
	}
	return nil
}

// compileWithoutRowID has SQLite look up the names in a view or a trigger, while a
// temporary table without a rowid hides the real one. Renaming a column does that.
func (t sqliteTable) compileWithoutRowID(ctx context.Context, s *session, o sqliteObject) error {
	defer s.send(ctx, "ROLLBACK") //nolint:errcheck // if it fails, the connection is gone
	table, key := sqliteQuote(t.Table.Name.Name), sqliteQuote(t.Changes[0].Column.Name)
	var columns []string
	for _, c := range t.Table.Columns {
		columns = append(columns, c.Name)
	}
	return s.send(ctx, "BEGIN",
		"CREATE TEMPORARY TABLE "+table+" ("+engine.SQLite.QuoteList(columns)+", PRIMARY KEY ("+key+")) WITHOUT ROWID",
		"CREATE TEMPORARY"+strings.TrimPrefix(o.create, "CREATE"),
		"ALTER TABLE temp."+table+" RENAME COLUMN "+key+" TO "+key)
}
