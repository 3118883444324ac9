package check

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/target"
)

// A Use is what a statement does with a model's table.
type Use uint8

// A table that is fit for creates is fit for the other uses too.
const (
	Read Use = iota + 1
	Change
	Create
)

// A Gate checks one model's tables, each at its first use. It remembers only
// those that passed, so a table that is mended passes at the next statement.
//
// A table may also be one that cannot be looked at: it does not exist yet, it is
// temporary, another plugin sends its rows elsewhere, or the server is only like
// one that we know. The statement then goes ahead. If it works, one more look
// settles the matter.
type Gate struct {
	mu     sync.RWMutex
	tables map[place]standing
	joined sync.Map // from each model that a statement has joined to its *Gate, which is nil if it has no key
}

// A place is a table, as statements name it, in one database.
type place struct {
	pool  *sql.DB
	table string
}

type standing struct {
	passed Use  // the highest
	unseen bool // a look has failed
	worked bool // a statement has succeeded since
}

// placeOf returns false if the statement's rows need not be those of one table.
func placeOf(stmt *gorm.Statement, use Use) (place, bool) {
	table := stmt.Table
	if expr := stmt.TableExpr; expr != nil {
		table, _, _ = strings.Cut(strings.TrimSpace(expr.SQL), " ")
		if len(expr.Vars) > 0 || strings.Contains(table, "(") {
			return place{}, false
		}
	}
	// A struct for a report may have a field that is named like a column, and filled from another.
	isReport := use == Read && stmt.Table != stmt.Schema.Table && (len(stmt.Selects)+len(stmt.Joins) > 0 || stmt.Clauses["SELECT"].Expression != nil)
	return place{target.Pool(stmt.DB), table}, !isReport
}

// Admit returns what would make the statement read or write the wrong rows.
// Where it could not tell, sure is false, and [Gate.Worked] wants to hear of a success.
func (g *Gate) Admit(p *Plugin, stmt *gorm.Statement, use Use) (sure bool, err error) {
	if sure, err = g.admit(p, stmt, use); err != nil || use != Read {
		return sure, err
	}
	for _, other := range joinedBy(stmt) {
		known, ok := g.joined.Load(other.Schema)
		if !ok {
			known, _ = g.joined.LoadOrStore(other.Schema, p.Model(other.Schema).Gate)
		}
		if gate := known.(*Gate); gate != nil {
			sureOfOther, err := gate.admit(p, other, Read)
			if sure = sure && sureOfOther; err != nil {
				return sure, err
			}
		}
	}
	return sure, nil
}

// admit is Admit for the statement's own model.
func (g *Gate) admit(p *Plugin, stmt *gorm.Statement, use Use) (sure bool, _ error) {
	at, ok := placeOf(stmt, use)
	g.mu.RLock()
	known := g.tables[at]
	g.mu.RUnlock()
	if !ok || known.passed >= use {
		return true, nil
	}
	problems, err := p.look(stmt, use)
	gaveUp := stmt.Context.Err() != nil || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errNoLease)
	switch {
	case len(problems) > 0:
		return true, errors.Join(problems...)
	case err != nil && (gaveUp || !known.worked):
		g.update(at, func(s *standing) { s.unseen = true })
		return false, nil
	case err != nil && !errors.Is(err, errNoTable):
		stmt.Logger.Warn(stmt.Context, "gormplugin: the keys of %s stay unchecked: %v", stmt.Table, err)
	}
	g.update(at, func(s *standing) { s.passed = max(s.passed, use, Change) })
	return true, nil
}

// Worked records that a statement on the model succeeded.
func (g *Gate) Worked(stmt *gorm.Statement) {
	for _, other := range joinedBy(stmt) {
		if gate, ok := g.joined.Load(other.Schema); ok && gate.(*Gate) != nil {
			gate.(*Gate).Worked(other)
		}
	}
	at, ok := placeOf(stmt, Change)
	g.mu.RLock()
	known := g.tables[at]
	g.mu.RUnlock()
	if ok && known.unseen && !known.worked {
		g.update(at, func(s *standing) { s.worked = true })
	}
}

// pass records that the model's own table, in the session's database, is fit for every use.
func (g *Gate) pass(session *gorm.DB, model *schema.Schema) {
	g.update(place{target.Pool(session), model.Table}, func(s *standing) { s.passed = Create })
}

func (g *Gate) update(at place, change func(*standing)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.tables == nil {
		g.tables = map[place]standing{}
	}
	s := g.tables[at]
	change(&s)
	g.tables[at] = s
}
