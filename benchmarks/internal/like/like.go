// Package like takes the shape of a user's table, so that the benchmark can
// fill a copy of it for each kind of key.
//
// It reads the catalog, the engine's statistics and a bounded sample, in
// read-only transactions. The server reduces the sample to lengths and ranks,
// so the only values that reach this process are a few primary keys. They tell
// which kind of key the table has, and are not kept.
package like

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
)

// statementLimit ends a query on the user's table that turns out to be slow.
const statementLimit = time.Minute

// A Source is what was learnt about a user's table.
type Source struct {
	Shape shape.Table
	// Key is the kind of key that the table has today, and KeyType its column's
	// type. Both are zero if it has none of the kinds that the benchmark knows.
	Key     string
	KeyType schema.Type
	// Notes say where the copy differs from the table.
	Notes []string

	table   *schema.Table
	sampled int
	whole   bool            // the sample has every row
	forgone []*schema.Index // that the copy lacks, and whose sizes are known
}

// A reader gathers a Source.
type reader struct {
	Source
	db     *sql.DB
	engine *engine.Engine
	sql    dialect
	// keyColumn is the column that each kind of key replaces, or nil.
	keyColumn *schema.Column
}

// Read takes the shape of the table called name or schema.name.
func Read(ctx context.Context, db *sql.DB, e *engine.Engine, name string) (*Source, error) {
	r := &reader{db: db, engine: e, sql: dialectOf(e)}
	if err := r.find(ctx, name); err != nil {
		return nil, err
	}
	err := r.classifyKey(ctx)
	if err == nil {
		err = r.sample(ctx, r.layOut())
	}
	switch {
	case engine.Denied(err):
		return nil, fmt.Errorf("this user may not read %s; grant it SELECT there", r.table.Name)
	case engine.TimedOut(err):
		return nil, fmt.Errorf("a sample of %s took over %v; is the table locked?", r.table.Name, statementLimit)
	case err != nil:
		return nil, fmt.Errorf("sample %s: %w", r.table.Name, err)
	}
	for _, index := range r.table.Indexes {
		if index.Method != "btree" && !index.Invalid {
			r.Notes = append(r.Notes, r.Forgo(index.Name, "it is of type "+index.Method))
		}
	}
	return &r.Source, nil
}

// find reads the table's definition. A dot may be part of its name, or follow its schema.
func (r *reader) find(ctx context.Context, name string) error {
	names := []schema.Name{{Name: name}}
	unquote := func(s string) string { return strings.Trim(s, "\"`") }
	if prefix, rest, ok := strings.Cut(name, "."); ok {
		names = append(names, schema.Name{Schema: unquote(prefix), Name: unquote(rest)})
	} else if unquote(name) != name {
		names = append(names, schema.Name{Name: unquote(name)})
	}
	database, err := catalog.Read(ctx, r.engine, r.db, catalog.Scope{Tables: names, Sizes: true})
	if err != nil {
		return err
	}
	for _, candidate := range names {
		r.table = database.Table(candidate)
		for _, view := range database.Views {
			if view == r.table {
				return fmt.Errorf("%s is a view; name a table", view.Name)
			}
		}
		if r.table != nil {
			return nil
		}
	}
	return fmt.Errorf("this user sees no table %.80q; mind its case, and write schema.table for one in another schema", name)
}

func (s *Source) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Describe returns what the results record of the table.
func (s *Source) Describe() *results.Like {
	like := &results.Like{Table: s.table.Name.String(), Key: s.Key, SampledRows: s.sampled}
	if rows := s.table.Rows; rows.Known {
		like.Rows = &rows.Value
	}
	if data, indexes := s.table.Bytes, s.table.IndexBytes; data.Known && indexes.Known {
		like.Bytes = new(data.Value + indexes.Value)
	}
	for _, c := range s.Shape.Columns {
		column := results.LikeColumn{Name: c.Name, Type: c.Type.SQL, NullShare: c.NullShare}
		if c.Type.Kind == schema.Text || c.Type.Kind == schema.Binary {
			column.MeanBytes = new(c.MeanLength())
		}
		switch {
		case c.Role == shape.Key:
			column.Values = "key"
		case c.Role == shape.Reference:
			column.Values = "reference"
		case !s.Shape.Indexed(c.Name):
		case c.Order == shape.Pooled:
			column.Values, column.Distinct = "pooled", c.Values
		case c.Order == shape.Rising:
			column.Values, column.RowsPerValue, column.LateShare = "rising", c.Run, c.Late
		case c.Order == shape.Counting:
			column.Values = "counting"
		default:
			column.Values = "scattered"
		}
		like.Columns = append(like.Columns, column)
	}
	return like
}
