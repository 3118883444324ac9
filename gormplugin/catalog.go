package gormplugin

import (
	"database/sql"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
)

// liveUniqueKeys returns the unique indexes that the statement's table has on plain columns and all rows.
func liveUniqueKeys(stmt *gorm.Statement) ([]uniqueKey, error) {
	e, err := target.Engine(stmt)
	if err != nil {
		return nil, err
	}
	indexes, err := catalog.ReadIndexes(stmt.Context, e, target.Conn(stmt), target.Table(stmt))
	var all []uniqueKey
	for _, index := range indexes {
		if columns := index.Columns(); index.Unique && index.Where == "" && columns != nil {
			all = append(all, uniqueKey{columns: columns})
		}
	}
	return all, err
}

// query runs on the statement's own connection, and is logged as it is. It goes
// around the callbacks, which could send it to a replica or hide deleted rows.
func query(stmt *gorm.Statement, e clause.Expression, scan func(*sql.Rows) error) (err error) {
	q := &gorm.Statement{DB: stmt.DB, Context: stmt.Context, Schema: stmt.Schema, Table: stmt.Table, TableExpr: target.TableExpr(stmt)}
	e.Build(q)
	began, found := time.Now(), int64(0)
	defer func() { stmt.Logger.Trace(q.Context, began, func() (string, int64) { return explain(q), found }, err) }()

	return engine.EachRow(q.Context, guardOf(stmt).Conn(stmt), q.SQL.String(), q.Vars, func(rows *sql.Rows) error {
		found++
		return scan(rows)
	})
}
