package convert

import (
	"context"
	"database/sql"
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
	r := recipeFor(e.ID)
	if r == nil {
		return nil, fmt.Errorf("keys cannot be converted on %s", e.Title)
	}
	if err := refuseImitation(ctx, db, e); err != nil {
		return nil, err
	}
	s, err := recipe.Open(ctx, db, e, r, options)
	return &run{s}, err
}

// withLock does work under the conversion lock, on what a survey finds for the request.
func withLock(ctx context.Context, db *sql.DB, request Request, options Options, work func(*run, *survey) (*Result, error)) (*Result, error) {
	s, err := openRun(ctx, db, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if _, err := s.AskThrottleQuery(ctx); err != nil {
		return nil, err
	}
	if err := s.lock(ctx); err != nil {
		return nil, err
	}
	found, err := s.survey(ctx, request)
	if err != nil {
		return nil, err
	}
	result, err := work(s, found)
	if err != nil {
		return nil, err
	}
	if result.Outcome != Paused && result.Outcome != Unchanged {
		recipe.DropSpentAdvice(result.Plan)
	}
	return result, nil
}

// lock takes the conversion lock.
func (s *run) lock(ctx context.Context) error {
	for deadline := time.Now().Add(min(lockPatience, s.Options.Patience)); s.Online != nil; {
		if taken, err := s.Online.TryLock(ctx, s.Session); taken || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return ErrRunning
		}
		if err := recipe.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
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
