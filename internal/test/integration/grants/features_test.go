package grants_test

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/nodes"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

func useLeases(ctx context.Context, db *sql.DB, name string) error {
	registry, err := sqlregistry.New(ctx, db, sqlregistry.Config{Namespace: name})
	if err != nil {
		return err
	}
	// The second window is longer, which the registry must record.
	for _, window := range []time.Duration{time.Minute, time.Hour} {
		l, err := registry.Acquire(ctx, keys.Claim{Now: time.Now(), Until: time.Now().Add(window), Window: window})
		if err != nil {
			return err
		}
		if err := registry.Release(ctx, l, time.Time{}); err != nil {
			return err
		}
	}
	listing, err := nodes.List(ctx, registry)
	if err != nil {
		return err
	}
	n := listing.Nodes[0]
	return errors.Join(nodes.SetMark(ctx, registry, nodes.MarkRequest{Node: n.Number, Mark: n.Mark}), nodes.ChangeLayout(ctx, registry, keys.Layout{}))
}

// listNodes goes for a namespace in use, whose nodes it has to read.
func listNodes(ctx context.Context, db *sql.DB, _ string) error {
	var namespace string
	if err := db.QueryRowContext(ctx, "SELECT MAX(namespace) FROM keywright_namespaces").Scan(&namespace); err != nil {
		return err
	}
	registry, err := sqlregistry.New(ctx, db, sqlregistry.Config{Namespace: namespace})
	if err != nil {
		return err
	}
	_, err = nodes.List(ctx, registry)
	return err
}

func checkMigrations(ctx context.Context, db *sql.DB, _ string) error {
	_, _, err := migrations.Status(ctx, db)
	return errors.Join(err, migrations.Up(ctx, db))
}

// useSequence comes back with larger blocks, which the counter's note must record.
func useSequence(ctx context.Context, db *sql.DB, name string) error {
	for _, block := range []int64{1, 1000} {
		s, err := sequence.New(ctx, db, sequence.Config{Name: name, Block: block, MaxWait: time.Minute})
		if err != nil {
			return err
		}
		_, err = s.Next(ctx)
		if err = errors.Join(err, s.Close()); err != nil {
			return err
		}
	}
	return nil
}

func useGapless(ctx context.Context, db *sql.DB, name string) error {
	gapless, err := sequence.NewGapless(ctx, db)
	if err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if _, err := gapless.Next(ctx, tx, name); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// useIdempotent asks again after its request has expired, which replaces the key.
func useIdempotent(ctx context.Context, db *sql.DB, name string) error {
	requests, err := sequence.NewIdempotent(ctx, db, keys.UUIDv7(), sequence.IdempotentConfig{Name: name, TTL: time.Millisecond})
	if err != nil {
		return err
	}
	for range 2 {
		if _, err := requests.Key(ctx, "request"); err != nil {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
	_, err = requests.Prune(ctx)
	return err
}
