package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/dsn"
)

const uninterruptedFor = 2 * time.Minute

// A Server is a database, and the objects that the benchmark has made in it.
// They all carry one fresh prefix, and nothing else is ever written or dropped.
type Server struct {
	Probe
	Source dsn.Source
	Engine *engine.Engine
	DB     *sql.DB
	Info   results.Server

	prefix    string
	schema    string
	ownSchema bool
	tables    map[string]bool // by Ref
	notUndone error
	stuck     error  // from a table that Discard could not drop
	newFile   string // a SQLite file that opening created
}

// Open connects and reads the server's settings. It creates no table yet.
func Open(ctx context.Context, source dsn.Source) (*Server, error) {
	s := &Server{
		Source: source,
		Info:   results.Server{Name: source.String(), Evidence: results.NewEvidence()},
		prefix: "keywright_bench_" + strings.ToLower(rand.Text()[:8]),
		tables: map[string]bool{},
	}
	s.newFile = missingFile(source)
	var err error
	if s.DB, err = source.Open(ctx); err != nil {
		return nil, err
	}
	if s.Engine, err = engine.Detect(ctx, s.DB); err == nil {
		s.Probe, s.Info.Engine = s.newProbe(), s.Engine.ID
		err = s.describe(ctx, &s.Info)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %s", source, source.Scrub(err.Error())), s.Close(ctx))
	}
	return s, nil
}

func (s *Server) newProbe() Probe {
	switch s.Engine {
	case engine.Postgres:
		return &postgres{s: s}
	case engine.SQLite:
		return &sqlite{s: s}
	}
	return &innodb{s: s}
}

// Uninterrupted returns a context for creating and removing things. A client
// that gave up half-way would not know what the server went on to do.
func Uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), uninterruptedFor)
}

// findSchema makes a schema of our own, or falls back on the DSN's for a user
// who may not.
func (s *Server) findSchema(ctx context.Context) error {
	if s.Facts().dropSchema != "" {
		_, err := s.DB.ExecContext(ctx, "CREATE SCHEMA "+s.prefix)
		if err == nil {
			s.schema, s.ownSchema = s.prefix, true
			return nil
		}
		if !engine.Denied(err) {
			return fmt.Errorf("create a schema to work in: %w", err)
		}
	}
	var current sql.NullString
	if err := s.DB.QueryRowContext(ctx, s.Facts().currentSchema).Scan(&current); err != nil {
		return err
	}
	if !current.Valid {
		return errors.New("this user may not create a schema and the DSN selects none; name a database in which it may create tables")
	}
	s.schema = current.String
	return nil
}

// Create makes an empty table to measure.
func (s *Server) Create(ctx context.Context, suffix string, d Design) (Table, error) {
	return s.CreateAs(ctx, suffix, d, s.ddl)
}

// CreateAs makes a table by running ddl as a goose migration.
func (s *Server) CreateAs(ctx context.Context, suffix string, d Design, ddl func(Table) []string) (Table, error) {
	if err := cmp.Or(ctx.Err(), s.stuck); err != nil {
		return Table{}, err
	}
	ctx, cancel := Uninterrupted(ctx)
	defer cancel()
	if s.schema == "" {
		if err := s.findSchema(ctx); err != nil {
			return Table{}, err
		}
	}
	t := Table{Name: s.prefix + "_" + suffix, Schema: s.schema, Design: d}
	t.Numbered = d.Key == AutoIncrement && d.Shape.Columns != nil && s.canNumber(d.Shape)
	t.Ref = t.Name
	if s.ownSchema {
		t.Ref = s.schema + "." + t.Name
	}
	t.DDL = ddl(t)

	var refused error // the server's own words, without goose's around them
	up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		for _, statement := range t.DDL {
			if _, refused = tx.ExecContext(ctx, statement); refused != nil {
				return refused
			}
			s.tables[t.Ref] = true
		}
		return nil
	}}
	provider, err := goose.NewProvider(s.Facts().goose, s.DB, nil, goose.WithGoMigrations(goose.NewGoMigration(1, up, nil)),
		goose.WithDisableVersioning(true), goose.WithDisableGlobalRegistry(true))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	if refused != nil && s.tables[t.Ref] { // MySQL does not roll a CREATE TABLE back
		refused = errors.Join(refused, s.Drop(ctx, t))
	}
	switch {
	case engine.Denied(refused):
		return Table{}, fmt.Errorf("this user may not create tables in %s; grant it CREATE there: %w", s.schema, refused)
	case refused != nil:
		return Table{}, fmt.Errorf("create a table: %w", refused)
	}
	return t, err
}

// Drop removes a table now, so that it does not hold the cache against the next.
func (s *Server) Drop(ctx context.Context, t Table) error {
	ctx, cancel := Uninterrupted(ctx)
	defer cancel()
	if _, err := s.DB.ExecContext(ctx, "DROP TABLE IF EXISTS "+t.Ref); err != nil {
		return fmt.Errorf("%s is left behind; drop it yourself: %s", t.Ref, s.Source.Scrub(err.Error()))
	}
	delete(s.tables, t.Ref)
	return nil
}

// Discard drops a table whose figures have been taken. A failure costs none of
// them: Close tries again and reports it. But no further table is created.
func (s *Server) Discard(ctx context.Context, t Table) { s.stuck = cmp.Or(s.stuck, s.Drop(ctx, t)) }

// Undo ends an intrusion, even if ctx is done. Close reports a failure.
func (s *Server) Undo(ctx context.Context, in Intrusion) {
	ctx, cancel := Uninterrupted(ctx)
	defer cancel()
	s.notUndone = cmp.Or(s.notUndone, in.undo(ctx))
}

// Keep gives up the tables that are still there, so that Close leaves them.
func (s *Server) Keep() {
	s.notUndone = errors.Join(s.notUndone, s.stuck)
	clear(s.tables)
	s.ownSchema, s.newFile = false, ""
}

// Close removes whatever the benchmark created, even if ctx is done.
func (s *Server) Close(ctx context.Context) error {
	errs := []error{s.notUndone}
	for _, ref := range slices.Sorted(maps.Keys(s.tables)) {
		errs = append(errs, s.Drop(ctx, Table{Ref: ref}))
	}
	ctx, cancel := Uninterrupted(ctx)
	defer cancel()
	if s.ownSchema {
		if _, err := s.DB.ExecContext(ctx, "DROP SCHEMA "+s.schema); err != nil {
			errs = append(errs, fmt.Errorf("the schema %s is left behind; drop it yourself: %s", s.schema, s.Source.Scrub(err.Error())))
		}
	}
	return errors.Join(append(errs, closeAndRemove(ctx, s.DB, s.newFile))...)
}
