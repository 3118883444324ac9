package memstore

import (
	"context"
	"fmt"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/failover"
)

// A Server is a Store that can change its server: a [lease.FailoverStore].
type Server struct {
	Store
	record failover.Record
	reach  time.Duration

	machine     string
	runs, loads int
}

// NewServer returns a server on which the tables have just been created.
func NewServer() *Server {
	s := &Server{machine: "first"}
	s.record = failover.Record{Incarnation: s.incarnation(), NodesTable: "0", Revision: -1}
	return s
}

func (s *Server) incarnation() string { return fmt.Sprint(s.machine, "/", s.runs) }

// Backup is [Store.Backup] for all of the server's records.
func (s *Server) Backup() (restore func()) {
	restoreNodes := s.Store.Backup()
	s.mu.Lock()
	defer s.mu.Unlock()
	record, reach := s.record, s.reach
	return func() {
		restoreNodes()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.record, s.reach = record, reach
	}
}

// Start ends the running server, and starts one on the named machine.
func (s *Server) Start(machine string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.machine = machine
	s.runs++
}

// Reload makes the table of nodes a new one, as loading a dump does.
func (s *Server) Reload() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loads++
}

// Status implements [lease.FailoverStore].
func (s *Server) Status(context.Context) (failover.Status, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return failover.Status{Record: s.record, Current: engine.Incarnation{ID: s.incarnation(), Now: s.now()}, NodesTable: fmt.Sprint(s.loads)}, nil
}

// NoteChange implements [lease.FailoverStore].
func (s *Server) NoteChange(_ context.Context, status failover.Status, lag time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.record.Revision == status.Record.Revision {
		s.revision++
		s.record = failover.Record{Incarnation: status.Current.ID, NodesTable: status.NodesTable, ChangedAt: s.now().Add(lag), Revision: s.revision}
	}
	return nil
}

// RaiseReach implements [lease.FailoverStore].
func (s *Server) RaiseReach(_ context.Context, least time.Duration) (time.Duration, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reach = max(s.reach, least)
	return s.reach, nil
}
