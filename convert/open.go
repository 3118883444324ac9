package convert

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/convert/internal/mysql"
	"github.com/keywright/keywright/convert/internal/postgres"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/convert/internal/sqlite"
	"github.com/keywright/keywright/internal/engine"
)

// ErrRunning says that another run holds the database's conversion lock.
var ErrRunning = errors.New("another conversion is running in this database, or the server is still finishing a statement of one that was killed")

// lockPatience is how long a run waits for the server to notice that the last one has gone.
const lockPatience = 5 * time.Second

// A run is one call's session, with the methods that carry a plan out.
type run struct{ *recipe.Session }

func openRun(ctx context.Context, db *sql.DB, options Options) (*run, error) {
	e, err := engine.Identify(ctx, db)
	if err != nil {
		return nil, err
	}
	s := &run{&recipe.Session{Pool: db, Engine: e, Recipe: recipeFor(e.ID), Options: options.WithDefaults()}}
	if s.Recipe == nil {
		return nil, fmt.Errorf("keys cannot be converted on %s", e.Title)
	}
	if s.Conn, err = db.Conn(ctx); err != nil {
		return nil, err
	}
	if err = s.refuseImitation(ctx); err == nil {
		err = s.Recipe.Configure(ctx, s.Session)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// close discards the connection, and with it the lock and the session's settings.
func (s *run) close() {
	_ = s.Conn.Raw(func(any) error { return driver.ErrBadConn })
}

// lock takes the conversion lock.
func (s *run) lock(ctx context.Context) error {
	for deadline := time.Now().Add(min(lockPatience, s.Options.Patience)); ; {
		if taken, err := s.Recipe.TryLock(ctx, s.Session); taken || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return ErrRunning
		}
		if err := recipe.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

// recipeFor returns a new recipe for the engine with this ID, or nil.
func recipeFor(id string) recipe.Recipe {
	switch id {
	case "postgres":
		return postgres.New()
	case "sqlite":
		return sqlite.New()
	case "mysql", "mariadb":
		return mysql.New(id == "mariadb")
	}
	return nil
}
