package audit

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keywright/keywright/audit/internal/sample"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
)

// catalogTimeout limits a statement on the catalog, which covers all tables at once.
const catalogTimeout = time.Minute

// smallFile is the size of the largest SQLite file that is read whole, to measure its indexes.
const smallFile = 8 << 20

// takeSurvey does all the reading of an audit.
func takeSurvey(ctx context.Context, db *sql.DB, config Config, chosen selection) (*survey, error) {
	e, err := engine.Identify(ctx, db)
	if err != nil {
		return nil, err
	}
	if config.Baseline != nil && config.Baseline.Engine != e.ID {
		return nil, fmt.Errorf("the baseline is of %.24q, and this server is %q", config.Baseline.Engine, e.ID)
	}
	s := &survey{
		engine:    e,
		now:       time.Now().UTC().Truncate(time.Millisecond),
		samples:   map[*schema.Table]sample.Table{},
		unread:    map[*schema.Table]string{},
		unweighed: map[*schema.Table]string{},
		claims:    map[*schema.Table][]sample.Claim{},
	}
	reader := sample.Reader{DB: db, Engine: e, Timeout: cmp.Or(config.Timeout, defaultTimeout), Now: s.now}
	if s.server, err = reader.Server(ctx); err != nil {
		return nil, fmt.Errorf("read the server's settings: %w", err)
	}
	if err := s.readCatalog(ctx, reader, config.Schemas, chosen); err != nil {
		return nil, err
	}
	if err := s.readRows(ctx, reader); err != nil {
		return nil, err
	}
	return s, s.readPositionsAgain(ctx, reader)
}

func readSchema(ctx context.Context, r sample.Reader, scope catalog.Scope) (db *schema.Database, err error) {
	scope.Sizes, scope.ScanLimit = true, smallFile
	err = r.Engine.ReadOnly(ctx, r.DB, max(r.Timeout, catalogTimeout), func(tx *engine.ReadTx) (err error) {
		db, err = catalog.Read(ctx, r.Engine, tx, scope)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	// The tables of an unfinished keywright convert are gone when it ends.
	db.Tables = slices.DeleteFunc(db.Tables, func(t *schema.Table) bool { return schema.Scaffolding(t.Name.Name) })
	return db, nil
}

func (s *survey) readCatalog(ctx context.Context, r sample.Reader, schemas []string, chosen selection) (err error) {
	if len(schemas) == 0 && s.server.Database == "" && s.engine != engine.SQLite {
		return errors.New("no database is selected; put one in the URL, or name it as a schema")
	}
	if s.db, err = readSchema(ctx, r, catalog.Scope{Schemas: schemas}); err != nil {
		return err
	}
	audited := s.db.Schemas
	for _, name := range schemas {
		if !slices.Contains(audited, name) {
			return fmt.Errorf("there is no schema %.64q, or this user may not see it", name)
		}
	}
	// A reference is judged by both of its ends, and a remedy changes both.
	for asked := audited; ; {
		wider := withNeighbours(s.db, asked)
		if len(wider) == len(asked) {
			break
		}
		asked = wider
		if s.db, err = readSchema(ctx, r, catalog.Scope{Schemas: asked}); err != nil {
			return err
		}
	}
	s.search = schema.NewSearch(s.db)
	s.links = s.search.Graph() // by names alone, until the rows have been read

	outside := func(t *schema.Table) bool { return !slices.Contains(audited, t.Name.Schema) }
	if s.tables, err = chosen.choose(slices.DeleteFunc(slices.Clone(s.db.Tables), outside)); err != nil {
		return err
	}
	for _, counter := range s.db.Counters {
		wanted := len(chosen.tables) == 0 || anyMatches(chosen.tables, counter.Owner.Table)
		if counter.Kind == schema.Sequence && len(counter.Feeds) == 0 && wanted && slices.Contains(audited, counter.Name.Schema) && !schema.Scaffolding(counter.Name.Name) {
			s.loose = append(s.loose, counter)
		}
	}
	for _, g := range s.db.Gaps {
		if g.Subject == schema.Structure && (g.Object.Name == "" || len(chosen.tables) == 0 || anyMatches(chosen.tables, g.Object)) {
			s.unseen = append(s.unseen, NotChecked{Rule: allRules, Schema: g.Object.Schema, Table: g.Object.Name, Reason: g.Reason, Headroom: true})
		}
	}
	if len(s.tables) == 0 {
		s.unseen = append(s.unseen, NotChecked{Rule: allRules, Reason: "the database has no tables, or none that this user may see", Headroom: true})
	}
	return nil
}

// withNeighbours adds the schemas that a foreign key or a view ties to the tables of db.
func withNeighbours(db *schema.Database, schemas []string) []string {
	all := slices.Clone(schemas)
	for _, t := range slices.Concat(db.Tables, db.Views) {
		for _, fk := range slices.Concat(t.ForeignKeys, t.ReferencedBy) {
			all = append(all, fk.Table.Schema, fk.Parent.Schema)
		}
		for _, d := range t.Dependants {
			all = append(all, cmp.Or(d.Name.Schema, t.Name.Schema))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// readRows samples every table, since any may hold references to one that is reported on.
func (s *survey) readRows(ctx context.Context, r sample.Reader) error {
	for _, t := range s.db.Tables {
		if err := s.readTable(ctx, r, t); err != nil {
			return err
		}
	}
	for _, q := range s.search.Questions() {
		if err := r.Answer(ctx, s.search, q); err != nil {
			reason, err := whyUnread(ctx, r, q.Key.Table, err)
			if err != nil {
				return err
			}
			name := q.Key.Table.Name
			s.unseen = append(s.unseen, NotChecked{Rule: inventory, Schema: name.Schema, Table: name.Name, Reason: "only names show what refers to it: " + reason})
		}
	}
	s.links = s.search.Graph()
	return nil
}

// readTable samples a table. It fails only if the audit cannot go on.
func (s *survey) readTable(ctx context.Context, r sample.Reader, t *schema.Table) error {
	keys := slices.DeleteFunc(slices.Clone(t.Columns), func(c *schema.Column) bool { return !s.isKey(schema.TableColumn{Table: t, Column: c}) })
	seen, err := r.Table(ctx, t, keys, s.search)
	hasKeys := seen.Keys != nil
	if err == nil {
		err = s.readRegistry(ctx, r, t)
		hasKeys = err == nil
	}
	if hasKeys {
		s.samples[t] = seen
	}
	if err == nil {
		return nil
	}
	if engine.MissingTable(err) && slices.Contains(s.tables, t) {
		s.tables = slices.DeleteFunc(s.tables, func(other *schema.Table) bool { return other == t })
		s.unseen = append(s.unseen, NotChecked{Rule: allRules, Schema: t.Name.Schema, Table: t.Name.Name, Reason: "it was dropped or renamed while the audit ran"})
		return nil
	}
	s.unweighed[t], err = whyUnread(ctx, r, t, err)
	if !hasKeys {
		s.unread[t] = s.unweighed[t]
	}
	return err
}

// readRegistry reads the table's rows, if it is one of Keywright's own.
func (s *survey) readRegistry(ctx context.Context, r sample.Reader, t *schema.Table) (err error) {
	switch t.Name.Name {
	case sample.NodesTable, sample.SequencesTable:
		s.claims[t], err = r.Claims(ctx, t.Name)
	case sample.NamespacesTable:
		layouts, err := r.Layouts(ctx, t.Name)
		s.layouts = append(s.layouts, layouts...)
		return err
	}
	return err
}

// whyUnread explains a failure to read a table. It returns an error if the audit cannot go on.
func whyUnread(ctx context.Context, r sample.Reader, t *schema.Table, err error) (string, error) {
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case engine.Denied(err) && t.RowSecurity && !t.Unreadable:
		return "row security hides rows from this user; audit with a role that has BYPASSRLS", nil
	case engine.Denied(err):
		return "this user may not read its keys; grant SELECT on it", nil
	case engine.TimedOut(err):
		return fmt.Sprintf("reading its keys took more than %s; it may be locked", r.Timeout), nil
	}
	if _, lost := r.Server(ctx); lost != nil {
		return "", fmt.Errorf("read %s: %w", t.Name, err)
	}
	return "its keys could not be read: " + err.Error(), nil
}

// readPositionsAgain rereads the counters that seem to be behind their keys. On
// a busy table they always do, because rows arrive after the catalog was read.
// A key that is still ahead of a position that was read after it is truly ahead.
func (s *survey) readPositionsAgain(ctx context.Context, r sample.Reader) error {
	var suspects []schema.TableColumn
	var scope catalog.Scope
	for c := range s.columns() {
		if len(s.samples[c.Table].Ahead[c.Name]) > 0 {
			suspects, scope.Tables = append(suspects, c), append(scope.Tables, c.Table.Name)
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	fresh, err := readSchema(ctx, r, scope)
	if err != nil {
		return err
	}
	for _, c := range suspects {
		c.Counter.Next = nil
		if t := fresh.Table(c.Table.Name); t != nil && t.Column(c.Name) != nil && t.Column(c.Name).Counter != nil {
			c.Counter.Next = t.Column(c.Name).Counter.Next
		}
	}
	return nil
}
