package gormplugin

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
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

// A watchedRegistry is the plugin's own registry. It remembers the latest lease.
type watchedRegistry struct {
	*sqlregistry.Registry
	pool      *sql.DB
	namespace string
	holding   atomic.Pointer[nodeHolding]
	lease     atomic.Pointer[check.Lease]
	answers   sync.Map // from place to *answer
}

func (w *watchedRegistry) Acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	l, err := w.Registry.Acquire(ctx, c)
	if err == nil {
		w.holding.Store(&nodeHolding{Namespace: w.namespace, Layout: c.Layout.String(), Node: l.Node, Token: l.Token})
		w.lease.Store(&check.Lease{Lease: l, Namespace: w.namespace, Began: c.Now})
	}
	return l, err
}

// A place is where a table is. The schema is empty where the search path decides.
type place struct {
	pool   *sql.DB
	schema string
}

// An answer says whether a holding has a rival in some place.
type answer struct {
	holding *nodeHolding
	rival   string
	expires time.Time
}

// A guardedSource is the leased generator's source. It refuses to fill rows that go to a rival's database.
type guardedSource struct {
	source
	registry *watchedRegistry
}

func (s guardedSource) fill(stmt *gorm.Statement, column *gormkey.Column, rows gormkey.Rows) error {
	at := place{pool: target.Pool(stmt.DB)}
	if stmt.TableExpr != nil && strings.Contains(stmt.TableExpr.SQL, ".") {
		at.schema = target.Table(stmt).Schema
	}
	isAway := at != place{pool: s.registry.pool} && at.pool != nil
	if isAway && !stmt.DryRun && lacksKey(column, rows) {
		if a := s.registry.answerFor(stmt, at); a.rival != "" {
			return rivalError(stmt.Table, a.holding, a.rival)
		}
	}
	return s.source.fill(stmt, column, rows)
}

func lacksKey(column *gormkey.Column, rows gormkey.Rows) bool {
	for i := range rows.Len {
		if column.Missing(&rows, i) {
			return true
		}
	}
	return false
}

func rivalError(table string, h *nodeHolding, rival string) error {
	return fmt.Errorf("%w: %s is in a database with a Keywright registry of its own, where %s holds node %d, "+
		"as this process does in another registry, so their keys could collide; "+
		"lease from that database, by passing a generator from sqlregistry as Config.Snowflake or in Config.Generators",
		ErrSchema, table, rival, h.Node)
}

// answerFor returns the latest answer for a place, and asks again once that has expired.
// If the database cannot be asked, the previous answer stands, and at first there is no rival.
func (w *watchedRegistry) answerFor(stmt *gorm.Statement, at place) *answer {
	holding, now := w.holding.Load(), time.Now()
	next := answer{holding: holding, expires: now.Add(trustSeparateRegistry)}
	stored, _ := w.answers.Load(at)
	last, _ := stored.(*answer)
	isCurrent := last != nil && last.holding == holding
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
	if isCurrent && !w.answers.CompareAndSwap(at, last, &meanwhile) {
		return last // another caller is asking
	}
	ctx := stmt.Context
	if holdsConnection(stmt) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, waitForConnection)
		defer cancel()
	}
	// The pool is asked, and not the caller's transaction, whose snapshot and locks a read would change.
	if finding, err := lookForRival(ctx, e, at.pool, at.schema, *holding); err == nil {
		next.rival = finding.Rival
		if !finding.Separate {
			next.expires = now.Add(trustOtherwise)
		}
	} else if stmt.Context.Err() != nil {
		return &meanwhile // the caller gave up, so the next one asks
	}
	w.answers.Store(at, &next)
	return &next
}

func holdsConnection(stmt *gorm.Statement) bool {
	switch stmt.ConnPool.(type) {
	case gorm.TxCommitter, *sql.Conn:
		return true
	}
	return false
}

// rival returns an error if a model takes leased keys, and the session's database has a rival.
func (p *Plugin) rival(session *gorm.DB, e *engine.Engine, s *schema.Schema) error {
	for _, g := range p.model(s).generated {
		if source, isLeased := g.source.(guardedSource); isLeased {
			stmt, holding := session.Statement, source.registry.holding.Load()
			finding, err := lookForRival(stmt.Context, e, stmt.ConnPool, target.SplitName(s.Table).Schema, *holding)
			if err == nil && finding.Rival != "" {
				return rivalError(s.Table, holding, finding.Rival)
			}
			return err
		}
	}
	return nil
}
