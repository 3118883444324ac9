package convert

import (
	"context"
	"fmt"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/evidence"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/words"
)

// findReferences looks for references as the audit does. A conversion that has begun
// keeps its columns whatever the rows say later, so for that one it reads no rows.
func (s *run) findReferences(ctx context.Context, db *schema.Database) (graph *schema.Graph, warnings []string, err error) {
	search := schema.NewSearch(db)
	if s.Journal != nil {
		return search.Graph(), warnings, nil
	}
	var unread []string
	in := evidence.Reader{Engine: s.Engine, Tx: s.Conn}
	err = in.WithoutTransaction(ctx, func() (err error) {
		unread, err = s.readEvidence(ctx, in, search, db)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if unread != nil {
		warnings = append(warnings, fmt.Sprintf("This account could not read the rows of %s, so only names and foreign keys showed the references there.", words.List(unread, 5)))
	}
	return search.Graph(), warnings, nil
}

// readEvidence gives the search its values, and returns the tables that could not be read.
// Each query commits alone, so it holds no lock while another waits for one.
func (s *run) readEvidence(ctx context.Context, in evidence.Reader, search *schema.Search, db *schema.Database) (unread []string, _ error) {
	read := func(t *schema.Table, queries func() error) error {
		switch err := s.Retry(ctx, queries); {
		case err == nil || engine.MissingTable(err):
		case ctx.Err() != nil || s.Recipe.Busy(err):
			return fmt.Errorf("look for references in %s: %w", t.Name, err)
		default:
			unread = append(unread, t.Name.String())
		}
		return nil
	}
	for _, t := range db.Tables {
		if len(search.Columns(t)) == 0 {
			continue
		}
		if err := read(t, func() error { return in.Sample(ctx, search, t) }); err != nil {
			return nil, err
		}
	}
	for _, q := range search.Questions() {
		if err := read(q.Key.Table, func() error { return in.Answer(ctx, search, q) }); err != nil {
			return nil, err
		}
	}
	return unread, nil
}
