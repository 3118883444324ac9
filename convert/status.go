package convert

import (
	"context"
	"database/sql"
	"time"
)

// A Status says how far a table's conversion has come.
type Status struct {
	Table string `json:"table"`
	// State is "none", "running", "interrupted", or "ready" for one that waits for its swap.
	State     string    `json:"state"`
	To        Target    `json:"to,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Phase     Phase     `json:"phase,omitempty"`
	// Step is the last step that was started, from 1 to Steps.
	Step  int    `json:"step,omitempty"`
	Steps int    `json:"steps,omitempty"`
	Title string `json:"title,omitempty"`
	// Share is the part of that step's batches that is done, from 0 to 1.
	Share float64 `json:"share,omitempty"`
}

// ReadStatus returns the status of a table's conversion. It changes nothing.
func ReadStatus(ctx context.Context, db *sql.DB, table string) (*Status, error) {
	s, err := openRun(ctx, db, Options{})
	if err != nil {
		return nil, err
	}
	defer s.close()
	found, err := s.survey(ctx, Request{Table: table})
	if err != nil {
		return nil, err
	}
	j := s.Journal
	if j == nil {
		return &Status{Table: found.table.String(), State: "none"}, nil
	}
	status := &Status{
		Table: j.Table.String(), State: "interrupted", To: j.Request.To, StartedAt: j.StartedAt,
		Phase: j.Phase, Step: j.Step, Steps: j.Steps, Title: j.Title,
	}
	if j.Position.Total > 0 {
		status.Share = min(1, float64(j.Position.Done)/float64(j.Position.Total))
	}
	running, err := s.Recipe.Locked(ctx, s.Session)
	switch {
	case running:
		status.State = "running"
	case j.Phase == Swap:
		status.State = "ready"
	}
	return status, err
}
