package recipe

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// journalFormat changes when a build could no longer finish another's conversion.
const journalFormat = 2

// A Journal records one conversion. It is the only row of a table of its own,
// which exists from before the first step until after the last.
//
// Others may be able to write to that table. So nothing in a journal is ever
// run as SQL: names are quoted, and values are bound.
type Journal struct {
	Format int `json:"format"`
	// Tables are those whose keys were named, and Table is the first.
	Table     schema.Name   `json:"table"`
	Tables    []schema.Name `json:"tables"`
	Request   Request       `json:"request"`
	StartedAt time.Time     `json:"started_at"`
	// Members are the tables that change, parents first.
	Members []schema.Name `json:"members"`
	// Touches has the members, and the other tables that the steps alter.
	Touches     []string `json:"touches"`
	Fingerprint string   `json:"fingerprint"`
	Notes       []Note   `json:"notes,omitempty"`

	// KeepsOld says that the swap is to keep the old tables.
	KeepsOld bool `json:"keeps_old,omitempty"`
	// Back says that it has, and that the journal now records the way back to them.
	// Earlier then has the notes of the way there.
	Back    bool   `json:"back,omitempty"`
	Earlier []Note `json:"earlier,omitempty"`

	// Proofs has the stamp that each table had when its copy was proved equal.
	Proofs map[string]string `json:"proofs,omitempty"`
	// Outlasted says that no snapshot is left from before the last replay.
	Outlasted bool `json:"outlasted,omitempty"`

	Phase Phase `json:"phase"`
	// Done is the number of steps of that phase that are done.
	Done int `json:"done"`
	// Swapping says that the step which swaps was started, and may have taken effect.
	Swapping bool `json:"swapping,omitempty"`
	// Position is where the walk of the current step goes on.
	Position Position `json:"position"`

	// The rest is for the status, and is as in an [Event].
	Step     int           `json:"step"`
	Steps    int           `json:"steps"`
	Title    string        `json:"title"`
	Share    float64       `json:"share"`
	Left     time.Duration `json:"left"`
	WaitsFor string        `json:"waits_for,omitempty"`
}

// A Note is a fact that a recipe needs when the catalog no longer shows it.
type Note struct {
	// Kind is the recipe's own word for what the note is about.
	Kind  string      `json:"kind"`
	Table schema.Name `json:"table"`
	Names []string    `json:"names"`
}

// ConfirmationNote is the kind of note which says that the swap of the wide
// columns needs Options.Swap. That one confirmation must not take the counter
// away too, because the old writers still rely on it.
const ConfirmationNote = "confirmation"

// NotesOf returns the notes of one kind. The journal may be nil.
func (j *Journal) NotesOf(kind string) []Note {
	if j == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.Notes), func(n Note) bool { return n.Kind != kind })
}

// EarlierNotesOf is NotesOf for the notes of the way there.
func (j *Journal) EarlierNotesOf(kind string) []Note {
	if j == nil {
		return nil
	}
	return (&Journal{Notes: j.Earlier}).NotesOf(kind)
}

// Forget removes the notes of one kind.
func (j *Journal) Forget(kind string) {
	j.Notes = slices.DeleteFunc(slices.Clone(j.Notes), func(n Note) bool { return n.Kind == kind })
}

// Start puts the journal at the beginning of a phase.
func (j *Journal) Start(phase Phase) {
	j.Phase, j.Done, j.Swapping, j.Position = phase, 0, false, Position{}
}

// KeepsOld reports whether the swap that lies ahead is to keep the old tables.
func (s *Session) KeepsOld() bool {
	if j := s.Journal; j != nil {
		return !j.Back && (j.KeepsOld || s.Options.KeepOld)
	}
	return s.Options.KeepOld
}

// NewJournal returns the journal of a conversion that is about to begin.
func NewJournal(request Request, f *Family, p *Draft) *Journal {
	request.Also = f.also // a pattern might stand for other columns later
	j := &Journal{
		Format: journalFormat, Table: f.Table.Name, Request: request, StartedAt: time.Now().UTC(),
		Touches: slices.Clone(p.Neighbours), Fingerprint: p.Fingerprint(), Notes: p.Notes, Phase: Prepare, Back: f.Back,
	}
	for _, t := range f.Tables {
		j.Tables = append(j.Tables, t.Name)
	}
	for _, m := range f.Members {
		j.Members = append(j.Members, m.Table.Name)
		j.Touches = append(j.Touches, m.Table.Name.String())
	}
	return j
}

// ReadJournals returns the journal of each conversion that has begun and not ended.
func (s *Session) ReadJournals(ctx context.Context, db *schema.Database) (journals []*Journal, err error) {
	if s.Online == nil {
		return nil, nil
	}
	tables, err := s.Online.Journals(ctx, s, db)
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		rows, err := s.Texts(ctx, "SELECT journal FROM "+s.Engine.QuoteName(table))
		if err != nil && !engine.MissingTable(err) {
			return nil, fmt.Errorf("read the journal %s: %w", table, err)
		}
		for _, row := range rows {
			j := new(Journal)
			if err := json.Unmarshal([]byte(row), j); err != nil {
				return nil, fmt.Errorf("read the journal %s: %w", table, err)
			}
			if j.Format != journalFormat {
				return nil, fmt.Errorf("another version of keywright began to convert %s, in a way that this one cannot take over: "+
					"with that version, finish it (%s --execute) or remove it (--abort)", j.Table, schema.ConvertCommand(j.Table.String(), string(j.Request.To)))
			}
			if name, _, _ := s.Online.JournalTable(j.Table); name != table || j.Done < 0 || len(j.Members) == 0 || len(j.Tables) == 0 {
				return nil, fmt.Errorf("the journal %s does not belong to %s, which it describes", table, j.Table)
			}
			journals = append(journals, j)
		}
	}
	return journals, nil
}

// Begin creates the journal's table, and makes j the session's journal.
func (s *Session) Begin(ctx context.Context, j *Journal) error {
	name, create, _ := s.Online.JournalTable(j.Table)
	if err := s.Exec(ctx, create...); err != nil {
		return fmt.Errorf("create the journal: %w", err)
	}
	s.Journal = j
	return s.Retry(ctx, func() error {
		return s.writeJournal(ctx, "INSERT INTO "+s.Engine.QuoteName(name)+" (id, journal) VALUES (1, ?)")
	})
}

// Save stores the session's journal, if it has one. No worker may be running.
func (s *Session) Save(ctx context.Context) error {
	if s.Journal == nil {
		return nil
	}
	s.Journal.WaitsFor = ""
	return s.Retry(ctx, func() error { return s.writeJournal(ctx, s.updateJournal()) })
}

func (s *Session) updateJournal() string {
	name, _, _ := s.Online.JournalTable(s.Journal.Table)
	return "UPDATE " + s.Engine.QuoteName(name) + " SET journal = ? WHERE id = 1"
}

func (s *Session) writeJournal(ctx context.Context, statement string) error {
	text, err := json.Marshal(s.Journal)
	if err == nil {
		_, err = s.Conn.ExecContext(ctx, s.Engine.Bind(statement), string(text))
	}
	if err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

// End drops the journal of a table's conversion.
func (s *Session) End(ctx context.Context, table schema.Name) error {
	s.Journal = nil
	_, _, drop := s.Online.JournalTable(table)
	if err := s.Exec(ctx, drop...); err != nil {
		return err
	}
	return s.Online.Ended(ctx, s, table)
}
