// Package catalog reads a database's schema from the catalog of any engine.
//
// The file named for an engine has its queries, as one dialect. The other files
// run them, and assemble their rows into a schema.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A Scope says what [Read] reads. The zero Scope is the current
// database: on PostgreSQL, all its schemas but the system's and a conversion's.
type Scope struct {
	// Schemas limits the reading to these schemas. One that does not exist is
	// absent from the result's Schemas.
	Schemas []string
	// Tables limits the reading to these tables and views. A name without a
	// schema is looked for in Schemas, or else along the session's search path.
	// One that does not exist is absent from the result.
	Tables []schema.Name
	// Sizes also reads row estimates, sizes, and each counter's next number.
	Sizes bool
	// ScanLimit is the size of the largest SQLite file whose tables are measured,
	// which takes reading all of it. Default 64 MiB.
	ScanLimit int64
	// Brief reads only tables, columns, indexes and foreign keys, and which
	// columns have a counter. It is ignored if Sizes is set.
	Brief bool
	// NoForeignKeys leaves those out, which can halve the time of a brief reading.
	NoForeignKeys bool
}

// Read reads the tables in the scope. It needs no privilege but SELECT,
// scans no large table, and works on a replica. What a missing privilege hides
// is listed in the result's Gaps.
//
// It asks the catalog a fixed number of queries. Only a sequence's position
// (and on SQLite, a table's) is not in the catalog; one query reads 200 of those.
//
// On MySQL and MariaDB, foreign keys and views are found only within the
// schemas that are read.
func Read(ctx context.Context, e *engine.Engine, q engine.Querier, scope Scope) (*schema.Database, error) {
	var settings []engine.Setting
	if scope.Sizes {
		settings, scope.Brief = dialectOf(e).freshSizes, false
	}
	if pool, ok := q.(*sql.DB); ok && len(settings) > 0 {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the schema: %w", err)
		}
		defer conn.Close()
		q = conn
	}
	r := newReader(e, q, scope)
	err := r.readStructure(ctx)
	if err == nil && !scope.Brief {
		err = dialectOf(e).details(ctx, r)
	}
	if err == nil && scope.Sizes {
		err = engine.WithSettings(ctx, q, settings, func() error { return dialectOf(e).sizes(ctx, r) })
	}
	if err != nil {
		return nil, fmt.Errorf("read the schema: %w", engine.Explain(err))
	}
	r.sort()
	return r.db, nil
}

// ReadIndexes reads only the indexes of one table, which costs less than a
// brief Read. SQLite's rowid is not among them. A missing table has none.
func ReadIndexes(ctx context.Context, e *engine.Engine, q engine.Querier, table schema.Name) ([]*schema.Index, error) {
	r := newReader(e, q, Scope{Tables: []schema.Name{table}})
	if err := r.readSchemas(ctx); err != nil {
		return nil, err
	}
	rows, err := r.queryAll(ctx, dialectOf(e).indexes, dialectOf(e).tables)
	if err != nil {
		return nil, err
	}
	r.addTables(rows[1], func(schema.Name) bool { return true })
	r.addIndexes(rows[0])
	r.sort()
	if t := r.db.Table(table); t != nil {
		return t.Indexes, nil
	}
	return nil, nil
}

// A reader is one run of Read.
type reader struct {
	engine  *engine.Engine
	dialect *dialect
	q       engine.Querier
	scope   Scope

	db       *schema.Database
	tables   map[schema.Name]*schema.Table // views too; by reader.key
	counters map[schema.Name]*schema.Counter
}

func newReader(e *engine.Engine, q engine.Querier, scope Scope) *reader {
	return &reader{
		engine: e, dialect: dialectOf(e), q: q, scope: scope, db: &schema.Database{},
		tables: map[schema.Name]*schema.Table{}, counters: map[schema.Name]*schema.Counter{},
	}
}

func (r *reader) readStructure(ctx context.Context) error {
	if err := r.readSchemas(ctx); err != nil {
		return err
	}
	// The tables are listed last. One that is dropped meanwhile is then left out,
	// instead of seeming to have no indexes.
	c := r.dialect
	queries := []string{c.columns, c.indexes, c.foreignKeys, c.tables}
	if r.scope.NoForeignKeys {
		queries[2] = ""
	}
	rows, err := r.queryAll(ctx, queries...)
	if err != nil {
		return err
	}
	columns, indexes, foreignKeys, tables := rows[0], rows[1], rows[2], rows[3]
	hasColumns := map[schema.Name]bool{}
	for _, row := range columns {
		hasColumns[row.Name("table")] = true
	}
	r.addTables(tables, func(name schema.Name) bool { return hasColumns[name] })
	r.addColumns(columns)
	r.addIndexes(indexes)
	r.addForeignKeys(foreignKeys)
	return nil
}

// readSchemas reads the search path, and works out which schemas the scope means.
func (r *reader) readSchemas(ctx context.Context) error {
	rows, err := r.query(ctx, r.dialect.schemas)
	if err != nil {
		return err
	}
	slices.SortStableFunc(rows, func(a, b engine.Row) int { return int(a.Number("path_position") - b.Number("path_position")) })
	for _, row := range rows {
		name, onPath := row.Text("schema_name"), row.Number("path_position") > 0
		r.db.TablesIgnoreCase = row.Flag("tables_ignore_case")
		if onPath {
			r.db.SearchPath = append(r.db.SearchPath, name)
		}
		if r.wantsSchema(name, onPath, row.Flag("is_default")) {
			r.db.Schemas = append(r.db.Schemas, name)
		}
	}
	if len(r.db.Schemas)+len(r.scope.Schemas)+len(r.scope.Tables) == 0 {
		return errors.New("the connection has no current database; name one in the URL")
	}
	return nil
}

func (r *reader) wantsSchema(name string, onPath, isDefault bool) bool {
	isName := func(other string) bool { return r.fold(other) == r.fold(name) }
	named := slices.ContainsFunc(r.scope.Schemas, isName)
	if len(r.scope.Tables) == 0 {
		return named || len(r.scope.Schemas) == 0 && isDefault
	}
	searched := named || len(r.scope.Schemas) == 0 && onPath
	return slices.ContainsFunc(r.scope.Tables, func(t schema.Name) bool {
		return isName(t.Schema) || t.Schema == "" && searched
	})
}

// gap records something that could not be read.
func (r *reader) gap(subject schema.Subject, object schema.Name, reason string) {
	r.db.Gaps = append(r.db.Gaps, schema.Gap{Subject: subject, Object: object, Reason: reason})
}
