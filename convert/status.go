package convert

import (
	"context"
	"database/sql"
	"math"
	"time"
)

// A Status says how far a table's conversion has come.
type Status struct {
	Table string `json:"table"`
	// State is "none", "running", "interrupted", "ready" for one that waits for its
	// swap, or "kept" for one whose old tables wait for [Revert] or [DropKept].
	State     string    `json:"state"`
	To        Target    `json:"to,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Phase     Phase     `json:"phase,omitempty"`
	// Step is the last step that was started, from 1 to Steps.
	Step  int    `json:"step,omitempty"`
	Steps int    `json:"steps,omitempty"`
	Title string `json:"title,omitempty"`
	// Share is the part of the whole conversion that is done, from 0 to 1.
	Share float64 `json:"share,omitempty"`
	// SecondsLeft is the time that a running one still needs at its pace so far, or 0 while that is unknown.
	SecondsLeft int64 `json:"seconds_left,omitempty"`
	// WaitsFor names the session, the replica or whatever else holds a running one up.
	WaitsFor string `json:"waits_for,omitempty"`
}

// ReadStatus returns the status of a table's conversion. It changes nothing.
func ReadStatus(ctx context.Context, db *sql.DB, table string) (*Status, error) {
	s, err := openRun(ctx, db, Options{})
	if err != nil {
		return nil, err
	}
	defer s.Close()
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
		Phase: j.Phase, Step: j.Step, Steps: j.Steps, Title: j.Title, Share: j.Share,
	}
	running, err := s.Online.Locked(ctx, s.Session)
	switch {
	case running:
		status.State, status.SecondsLeft, status.WaitsFor = "running", int64(math.Ceil(j.Left.Seconds())), j.WaitsFor
	case j.Back && (j.Phase == Prepare || j.Phase == Swap):
		status.State = "kept"
	case j.Phase == Swap:
		status.State = "ready"
	}
	return status, err
}
