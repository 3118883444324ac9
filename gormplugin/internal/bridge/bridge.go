// Package bridge rewrites MySQL statements so that a UUID reaches its column in
// the form that the column has at that moment: as text, or as 16 bytes.
//
// A statement is built for the form that the column had when it was last asked.
// It names that form once, as "id COLLATE utf8mb4_bin" or "id COLLATE binary".
// The server checks that against the column before it touches a row, while the
// statement holds its lock on the table. So a statement that was built for one
// form cannot run on the other: it fails whole, and is built and sent again.
package bridge

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/sqltext"
)

// Columns are the columns that may hold either form, each as TABLE.COLUMN.
type Columns []string

// Validate checks how the columns are written.
func (c Columns) Validate() error {
	for _, name := range c {
		if table, column, _ := strings.Cut(name, "."); table == "" || column == "" || strings.ContainsAny(column, ".`") {
			return fmt.Errorf("the Bridge has %q; write each column as TABLE.COLUMN", name)
		}
	}
	return nil
}

// Has reports whether a column is bridged.
func (c Columns) Has(table, column string) bool {
	return slices.ContainsFunc(c, func(name string) bool {
		t, c, _ := strings.Cut(name, ".")
		return strings.EqualFold(t, table) && (column == meeting.AnyColumn || strings.EqualFold(c, column))
	})
}

// Retypes reports whether a statement is GORM's for changing a bridged column.
// AutoMigrate sends one whenever the column does not have the field's form.
func (c Columns) Retypes(query string) bool {
	if !strings.HasPrefix(query, "ALTER TABLE `") {
		return false
	}
	t := sqltext.MySQL.Outline(query)
	return len(t) > 6 && t[3].Is("MODIFY") && t[4].Is("COLUMN") && t[5].Kind == sqltext.QuotedName && c.Has(t[2].Name(), t[5].Name())
}

// A Use is a meeting of values with a bridged column of a table.
type Use struct {
	Meeting *meeting.Meeting
	Column  meeting.Column
	Table   meeting.Table
	// Mixed says that the values also meet a column that is not bridged.
	Mixed bool
}

// A site is a bridged column, as statements name it.
type site struct{ table, column string }

func (u Use) site() site { return site{u.Table.SQL, u.Column.Name} }

// unread returns a table that has the column and no row. Even a statement that changes the real one can read it.
func (s site) unread() string {
	return fmt.Sprintf("(SELECT %s FROM %s LIMIT 0) keywright", engine.MySQL.Quote(s.column), s.table)
}

// A Statement is SQL that uses bridged columns.
type Statement struct {
	SQL  string
	Args []any
	Uses []Use
	// Several says that the SQL holds more than one statement, and so cannot be sent twice.
	Several bool
}

// A Bridge remembers the form of each column in one database. The zero Bridge is ready for use.
type Bridge struct {
	collations sync.Map // from site to string
}

// Send calls send with the statement in the form that its columns have. It asks for that on conn.
func (b *Bridge) Send(ctx context.Context, conn engine.Querier, s Statement, send func(sql string, args []any) error) error {
	const tries = 4 // replicas that are converted at different times can each cost one
	for try := 1; ; try++ {
		collations := map[site]string{}
		for _, use := range s.Uses {
			if at := use.site(); collations[at] == "" && at.column != meeting.AnyColumn {
				var err error
				if collations[at], err = b.collation(ctx, conn, at, try > 1 || s.Several); err != nil {
					return err
				}
			}
		}
		sql, args, err := s.rewrite(collations)
		if err == nil {
			err = send(sql, args)
		}
		if err == nil || try == tries || s.Several || !wrongCollation.MatchString(err.Error()) {
			return err
		}
	}
}

var wrongCollation = regexp.MustCompile(`^Error 1253\b`)

func (b *Bridge) collation(ctx context.Context, conn engine.Querier, at site, afresh bool) (string, error) {
	if known, ok := b.collations.Load(at); ok && !afresh {
		return known.(string), nil
	}
	found, err := engine.Values[string](ctx, conn, fmt.Sprintf("SELECT COLLATION(MAX(%s)) FROM %s", engine.MySQL.Quote(at.column), at.unread()))
	if len(found) == 0 {
		return "", cmp.Or(err, sql.ErrNoRows)
	}
	b.collations.Store(at, found[0])
	return found[0], nil
}
