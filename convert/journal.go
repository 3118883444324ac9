package convert

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// journalFormat changes when a build could no longer finish another's conversion.
const journalFormat = 1

// A journal records one conversion. It is the only row of a table of its own,
// which exists from before the first step until after the last.
//
// Others may be able to write to that table. So nothing in a journal is ever
// run as SQL: names are quoted, and values are bound.
type journal struct {
	Format    int         `json:"format"`
	Table     schema.Name `json:"table"`
	Request   Request     `json:"request"`
	StartedAt time.Time   `json:"started_at"`
	// Members are the tables that change, parents first.
	Members []schema.Name `json:"members"`
	// Touches has the members, and the other tables that the steps alter.
	Touches     []string `json:"touches"`
	Fingerprint string   `json:"fingerprint"`
	Notes       []note   `json:"notes,omitempty"`

	Phase Phase `json:"phase"`
	// Done is the number of steps of that phase that are done.
	Done int `json:"done"`
	// Swapping says that the step which swaps was started, and may have taken effect.
	Swapping bool `json:"swapping,omitempty"`
	// Position is where the batches of the current step go on.
	Position position `json:"position"`
	// Step and Steps count through all phases, and Title is Step's. They are for the status.
	Step  int    `json:"step"`
	Steps int    `json:"steps"`
	Title string `json:"title"`
}

// A note is a fact that a recipe needs when the catalog no longer shows it.
type note struct {
	// Kind is the recipe's own word for what the note is about.
	Kind  string      `json:"kind"`
	Table schema.Name `json:"table"`
	Names []string    `json:"names"`
}

// notes returns the notes of one kind.
func (j *journal) notes(kind string) []note {
	var found []note
	for _, n := range j.Notes {
		if n.Kind == kind {
			found = append(found, n)
		}
	}
	return found
}

// forget removes the notes of one kind.
func (j *journal) forget(kind string) {
	j.Notes = slices.DeleteFunc(slices.Clone(j.Notes), func(n note) bool { return n.Kind == kind })
}

func newJournal(request Request, f *Family, p *Plan) *journal {
	j := &journal{
		Format: journalFormat, Table: f.Table.Name, Request: request, StartedAt: time.Now().UTC(),
		Touches: p.neighbours, Fingerprint: p.fingerprint(), Notes: p.notes, Phase: Prepare,
	}
	for _, m := range f.Members {
		j.Members = append(j.Members, m.Table.Name)
		j.Touches = append(j.Touches, m.Table.Name.String())
	}
	return j
}

func journalName(table schema.Name) schema.Name {
	return schema.Name{Schema: table.Schema, Name: ownName("journal", table.Name)}
}

// readJournals returns the journal of each conversion that has begun and not ended.
func (s *session) readJournals(ctx context.Context, db *schema.Database) ([]*journal, error) {
	var journals []*journal
	for _, t := range db.Tables {
		if !strings.HasPrefix(t.Name.Name, prefix+"journal_") {
			continue
		}
		rows, err := s.texts(ctx, "SELECT journal FROM "+s.engine.QuoteName(t.Name))
		if err != nil && !engine.MissingTable(err) {
			return nil, fmt.Errorf("read the journal %s: %w", t.Name, err)
		}
		for _, row := range rows {
			j := new(journal)
			if err := json.Unmarshal([]byte(row), j); err != nil {
				return nil, fmt.Errorf("read the journal %s: %w", t.Name, err)
			}
			if j.Format != journalFormat {
				return nil, fmt.Errorf("another version of keywright began to convert %s: finish or abort with that one", j.Table)
			}
			if journalName(j.Table) != t.Name || j.Done < 0 || len(j.Members) == 0 {
				return nil, fmt.Errorf("the journal %s does not belong to %s, which it describes", t.Name, j.Table)
			}
			journals = append(journals, j)
		}
	}
	return journals, nil
}

// begin creates the journal's table, and makes j the session's journal.
func (s *session) begin(ctx context.Context, j *journal) error {
	table := s.engine.QuoteName(journalName(j.Table))
	err := s.exec(ctx, "CREATE TABLE IF NOT EXISTS "+table+" (id integer PRIMARY KEY, journal "+s.recipe.longText()+" NOT NULL)")
	if err != nil {
		return fmt.Errorf("create the journal: %w", err)
	}
	s.journal = j
	return s.writeJournal(ctx, "INSERT INTO "+table+" (id, journal) VALUES (1, ?)")
}

// save stores the session's journal, if it has one.
func (s *session) save(ctx context.Context) error {
	if s.journal == nil {
		return nil
	}
	return s.writeJournal(ctx, "UPDATE "+s.engine.QuoteName(journalName(s.journal.Table))+" SET journal = ? WHERE id = 1")
}

func (s *session) writeJournal(ctx context.Context, statement string) error {
	text, err := json.Marshal(s.journal)
	if err == nil {
		err = s.retry(ctx, func() error {
			_, err := s.conn.ExecContext(ctx, s.engine.Bind(statement), string(text))
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

// end drops the journal of a table's conversion.
func (s *session) end(ctx context.Context, table schema.Name) error {
	s.journal = nil
	return s.exec(ctx, "DROP TABLE IF EXISTS "+s.engine.QuoteName(journalName(table)))
}
