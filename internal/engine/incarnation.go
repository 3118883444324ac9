package engine

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An Incarnation is one run of one server, or the whole life of a cluster whose
// members share each commit. Commits can be lost between two incarnations, by a
// failover or a restore, and not within one.
type Incarnation struct {
	// ID is "server/start", with the start in Unix microseconds. For a cluster
	// it is the cluster's name alone.
	ID string
	// Now is the server's clock.
	Now time.Time
}

// IsCluster reports whether any of several servers may answer for the incarnation.
func (i Incarnation) IsCluster() bool { return !strings.Contains(i.ID, "/") }

// incarnationSQL is how an engine tells which incarnation it is.
type incarnationSQL struct {
	id string // an expression for Incarnation.ID
	// wholeSeconds says that the start in id has no fraction.
	wholeSeconds bool
	// remember, if set, stores id in the session, where remembered reads it at no cost.
	remember, remembered string
}

// HasIncarnations reports whether the engine is a server, which can fail over.
func (e *Engine) HasIncarnations() bool { return e.incarnation.id != "" }

// Incarnation asks the server which incarnation it is. It needs no privilege.
//
// Two runs that start within one second can have the same ID. So it waits until
// that second is over: the first of the two then never told its ID to anyone.
func (e *Engine) Incarnation(ctx context.Context, s Session) (Incarnation, error) {
	var id string
	var now int64
	err := Retry(ctx, func() error {
		return s.QueryRowContext(ctx, "SELECT "+e.incarnation.id+", "+e.NowMicros).Scan(&id, &now)
	})
	if err != nil {
		return Incarnation{}, fmt.Errorf("ask the server when it started: %w", err)
	}
	current := Incarnation{ID: id, Now: time.UnixMicro(now).UTC()}
	if up := current.Now.Sub(current.start()); e.incarnation.wholeSeconds && up >= 0 && up < time.Second {
		select {
		case <-time.After(time.Second - up):
			return e.Incarnation(ctx, s)
		case <-ctx.Done():
			return Incarnation{}, ctx.Err()
		}
	}
	return current, nil
}

// start returns when the run began. A cluster has no start, and gets the Unix epoch.
func (i Incarnation) start() time.Time {
	_, text, _ := strings.Cut(i.ID, "/")
	micros, _ := strconv.ParseInt(text, 10, 64)
	return time.UnixMicro(micros)
}

// OnIncarnation returns a condition that is cheap enough for every statement. It
// holds only on the incarnation whose ID is bound to its one placeholder, and
// only on a session that has been through [Engine.RememberIncarnation].
func (e *Engine) OnIncarnation() string {
	switch {
	case !e.HasIncarnations():
		return "'' = ?"
	case e.incarnation.remember != "":
		return e.incarnation.remembered + " = ?"
	}
	return e.incarnation.id + " = ?"
}

// RememberIncarnation readies a connection for [Engine.OnIncarnation].
func (e *Engine) RememberIncarnation(ctx context.Context, s Session) error {
	if e.incarnation.remember == "" {
		return nil
	}
	return Retry(ctx, func() error {
		_, err := s.ExecContext(ctx, e.incarnation.remember)
		return err
	})
}

// mysqlIncarnation serves MySQL and MariaDB, given the table of status variables,
// an expression that names the server, and one that names its cluster or is NULL.
func mysqlIncarnation(status, server, cluster string) incarnationSQL {
	// Within one statement, the clock and Uptime are read at the same moment.
	uptime := "(SELECT CAST(VARIABLE_VALUE AS SIGNED) FROM " + status + " WHERE VARIABLE_NAME = 'Uptime')"
	single := "CONCAT(" + server + ", '/', (UNIX_TIMESTAMP() - " + uptime + ") * 1000000)"
	id := "COALESCE(CAST(NULLIF(" + cluster + ", '') AS BINARY), CAST(" + single + " AS BINARY))"
	return incarnationSQL{
		id:           id,
		wholeSeconds: true,
		remember:     "SET @keywright_incarnation = " + id,
		remembered:   "@keywright_incarnation",
	}
}
