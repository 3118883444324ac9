package leasing

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
)

// The plugin leases from one database, but a row can go to another: a shard, a
// source of dbresolver, or a table that is named with its schema. If that one has
// a registry too, a process there may hold the same node and make the same keys.
// Such a process is a rival, and no key is assigned for its database while it lives.

// How long an answer is trusted, and how long a caller that holds a connection waits for another.
const (
	trustSeparateRegistry = time.Second
	trustOtherwise        = 10 * time.Second
	waitForConnection     = 2 * time.Second
)

// A place is where a table is. The schema is empty where the search path decides.
type place struct {
	pool   *sql.DB
	schema string
}

// An answer says whether a holding has a rival in some place.
type answer struct {
	holding *holding
	rival   string
	expires time.Time
}

// IsAway reports whether a statement's rows go to another database than the registry's.
func (r *Registry) IsAway(stmt *gorm.Statement) bool {
	at := placeOf(stmt)
	return at != place{pool: r.pool} && at.pool != nil
}

func placeOf(stmt *gorm.Statement) place {
	at := place{pool: target.Pool(stmt.DB)}
	if stmt.TableExpr != nil && strings.Contains(stmt.TableExpr.SQL, ".") {
		at.schema = target.Table(stmt).Schema
	}
	return at
}

// RecentRival returns an error if the statement's database had a rival when it was last asked.
func (r *Registry) RecentRival(stmt *gorm.Statement) error {
	if r.holding.Load() == nil {
		return nil
	}
	a := r.answerFor(stmt, placeOf(stmt))
	return rivalError(stmt.Table, a.holding, a.rival)
}

// Rival asks the session's database now, and returns an error if the table's has a rival.
func (r *Registry) Rival(session *gorm.DB, e *engine.Engine, table string) error {
	stmt, held := session.Statement, r.holding.Load()
	if held == nil {
		return nil
	}
	found, err := lookForRival(stmt.Context, e, stmt.ConnPool, target.SplitName(table).Schema, *held)
	if err != nil {
		return err
	}
	return rivalError(table, held, found.Rival)
}

func rivalError(table string, h *holding, rival string) error {
	if rival == "" {
		return nil
	}
	return fmt.Errorf("%w: %s is in a database with a Keywright registry of its own, where %s holds node %d, "+
		"as this process does in another registry, so their keys could collide; "+
		"lease from that database, by passing a generator from sqlregistry as Config.Snowflake or in Config.Generators",
		check.ErrSchema, table, rival, h.Node)
}

// answerFor returns the latest answer for a place, and asks again once that has expired.
// If the database cannot be asked, the previous answer stands, and at first there is no rival.
func (r *Registry) answerFor(stmt *gorm.Statement, at place) *answer {
	held, now := r.holding.Load(), time.Now()
	next := answer{holding: held, expires: now.Add(trustSeparateRegistry)}
	stored, _ := r.answers.Load(at)
	last, _ := stored.(*answer)
	isCurrent := last != nil && last.holding == held
	if isCurrent {
		if now.Before(last.expires) {
			return last
		}
		next.rival = last.rival
	}
	meanwhile := next

	e := engine.Named(stmt.Name())
	if e == nil || holdsConnection(stmt) && !target.HasSpareConnection(e, at.pool) {
		return &meanwhile
	}
	if isCurrent && !r.answers.CompareAndSwap(at, last, &meanwhile) {
		return last // another caller is asking
	}
	ctx := stmt.Context
	if holdsConnection(stmt) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, waitForConnection)
		defer cancel()
	}
	// The pool is asked, and not the caller's transaction, whose snapshot and locks a read would change.
	if found, err := lookForRival(ctx, e, at.pool, at.schema, *held); err == nil {
		next.rival = found.Rival
		if !found.Separate {
			next.expires = now.Add(trustOtherwise)
		}
	} else if stmt.Context.Err() != nil {
		return &meanwhile // the caller gave up, so the next one asks
	}
	r.answers.Store(at, &next)
	return &next
}

func holdsConnection(stmt *gorm.Statement) bool {
	switch stmt.ConnPool.(type) {
	case gorm.TxCommitter, *sql.Conn:
		return true
	}
	return false
}
