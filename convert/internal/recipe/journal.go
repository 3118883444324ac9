package recipe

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

// A Journal records one conversion. It is the only row of a table of its own,
// which exists from before the first step until after the last.
//
// Others may be able to write to that table. So nothing in a journal is ever
// run as SQL: names are quoted, and values are bound.
type Journal struct {
	Format    int         `json:"format"`
	Table     schema.Name `json:"table"`
	Request   Request     `json:"request"`
	StartedAt time.Time   `json:"started_at"`
	// Members are the tables that change, parents first.
	Members []schema.Name `json:"members"`
	// Touches has the members, and the other tables that the steps alter.
	Touches     []string `json:"touches"`
	Fingerprint string   `json:"fingerprint"`
	Notes       []Note   `json:"notes,omitempty"`

	Phase Phase `json:"phase"`
	// Done is the number of steps of that phase that are done.
	Done int `json:"done"`
	// Swapping says that the step which swaps was started, and may have taken effect.
	Swapping bool `json:"swapping,omitempty"`
	// Position is where the batches of the current step go on.
	Position Position `json:"position"`
	// Step and Steps count through all phases, and Title is Step's. They are for the status.
	Step  int    `json:"step"`
	Steps int    `json:"steps"`
	Title string `json:"title"`
}

// A Note is a fact that a recipe needs when the catalog no longer shows it.
type Note struct {
	// Kind is the recipe's own word for what the note is about.
	Kind  string      `json:"kind"`
	Table schema.Name `json:"table"`
	Names []string    `json:"names"`
}

// NotesOf returns the notes of one kind.
func (j *Journal) NotesOf(kind string) []Note {
	var found []Note
	for _, n := range j.Notes {
		if n.Kind == kind {
			found = append(found, n)
		}
	}
	return found
}

// Forget removes the notes of one kind.
func (j *Journal) Forget(kind string) {
	j.Notes = slices.DeleteFunc(slices.Clone(j.Notes), func(n Note) bool { return n.Kind == kind })
}

// NewJournal returns the journal of a conversion that is about to begin.
func NewJournal(request Request, f *Family, p *Plan) *Journal {
	request.Also = f.also // a pattern might stand for other columns later
	j := &Journal{
		Format: journalFormat, Table: f.Table.Name, Request: request, StartedAt: time.Now().UTC(),
		Touches: p.Neighbours, Fingerprint: p.fingerprint(), Notes: p.Notes, Phase: Prepare,
	}
	for _, m := range f.Members {
		j.Members = append(j.Members, m.Table.Name)
		j.Touches = append(j.Touches, m.Table.Name.String())
	}
	return j
}

// JournalName names the table that holds the journal of a table's conversion.
func JournalName(table schema.Name) schema.Name {
	return schema.Name{Schema: table.Schema, Name: OwnName("journal", table.Name)}
}

// ReadJournals returns the journal of each conversion that has begun and not ended.
func (s *Session) ReadJournals(ctx context.Context, db *schema.Database) ([]*Journal, error) {
	var journals []*Journal
	for _, t := range db.Tables {
		if !strings.HasPrefix(t.Name.Name, Prefix+"journal_") {
			continue
		}
		rows, err := s.Texts(ctx, "SELECT journal FROM "+s.Engine.QuoteName(t.Name))
		if err != nil && !engine.MissingTable(err) {
			return nil, fmt.Errorf("read the journal %s: %w", t.Name, err)
		}
		for _, row := range rows {
			j := new(Journal)
			if err := json.Unmarshal([]byte(row), j); err != nil {
				return nil, fmt.Errorf("read the journal %s: %w", t.Name, err)
			}
			if j.Format != journalFormat {
				return nil, fmt.Errorf("another version of keywright began to convert %s: finish or abort with that one", j.Table)
			}
			if JournalName(j.Table) != t.Name || j.Done < 0 || len(j.Members) == 0 {
				return nil, fmt.Errorf("the journal %s does not belong to %s, which it describes", t.Name, j.Table)
			}
			journals = append(journals, j)
		}
	}
	return journals, nil
}

// Begin creates the journal's table, and makes j the session's journal.
func (s *Session) Begin(ctx context.Context, j *Journal) error {
	table := s.Engine.QuoteName(JournalName(j.Table))
	err := s.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+table+" (id integer PRIMARY KEY, journal "+s.Recipe.LongText()+" NOT NULL)")
	if err != nil {
		return fmt.Errorf("create the journal: %w", err)
	}
	s.Journal = j
	return s.writeJournal(ctx, "INSERT INTO "+table+" (id, journal) VALUES (1, ?)")
}

// Save stores the session's journal, if it has one.
func (s *Session) Save(ctx context.Context) error {
	if s.Journal == nil {
		return nil
	}
	return s.writeJournal(ctx, "UPDATE "+s.Engine.QuoteName(JournalName(s.Journal.Table))+" SET journal = ? WHERE id = 1")
}

func (s *Session) writeJournal(ctx context.Context, statement string) error {
	text, err := json.Marshal(s.Journal)
	if err == nil {
		err = s.Retry(ctx, func() error {
			_, err := s.Conn.ExecContext(ctx, s.Engine.Bind(statement), string(text))
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

// End drops the journal of a table's conversion.
func (s *Session) End(ctx context.Context, table schema.Name) error {
	s.Journal = nil
	return s.Exec(ctx, "DROP TABLE IF EXISTS "+s.Engine.QuoteName(JournalName(table)))
}

// ConfirmationNote is the kind of note which says that the swap of the wide
// columns needs Options.Swap. That one confirmation must not take the counter
// away too, because the old writers still rely on it.
const ConfirmationNote = "confirmation"
