// Package formats_test opens databases that released versions wrote.
package formats_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T comparable](t *testing.T, what string, got, want T, err error) {
	t.Helper()
	if err != nil || got != want {
		t.Errorf("%s is %v, %v; want %v", what, got, err, want)
	}
}

func TestDatabaseOfMigration1(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "copy.db")
	fixture, err := os.ReadFile("testdata/migration1.db")
	must(t, err)
	must(t, os.WriteFile(path, fixture, 0o600))
	db := testdb.Connect(t, "sqlite:"+path)
	must(t, migrations.Up(ctx, db))

	registry, err := sqlregistry.New(ctx, db, sqlregistry.Config{Namespace: "orders", Nodes: keys.NodeRange{Count: 1}})
	must(t, err)
	claim := keys.Claim{Now: time.Now(), Until: time.Now(), Window: time.Minute, MaxLead: 1 << 60}
	_, err = registry.Acquire(ctx, claim)
	want(t, "the refusal of another layout", errors.Is(err, keys.ErrLayoutMismatch), true, nil)
	claim.Layout, err = keys.ParseLayout("twitter")
	must(t, err)
	lease, err := registry.Acquire(ctx, claim)
	want(t, "node 0's mark", lease.Floor.UnixMilli(), 1798182647203, err)

	snowflakes, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: keys.Static(1)})
	must(t, err)
	defer snowflakes.Close()
	checkouts, err := sequence.NewIdempotent(ctx, db, snowflakes, sequence.IdempotentConfig{Name: "checkout"})
	must(t, err)
	id, err := checkouts.Key(ctx, "request-1")
	want(t, "the request's Snowflake", id, 2136358980350377984, err)
	uploads, err := sequence.NewIdempotent(ctx, db, keys.UUIDv7(), sequence.IdempotentConfig{Name: "upload"})
	must(t, err)
	uuid, err := uploads.Key(ctx, "request-1")
	want(t, "the request's UUID", uuid.String(), "01a2ac09-b5a5-7f28-9f6c-0a98fddb9d0a", err)

	tickets, err := sequence.New(ctx, db, sequence.Config{Name: "tickets", Stride: 2, Offset: 1})
	must(t, err)
	defer tickets.Close()
	ticket, err := tickets.Next(ctx)
	want(t, "the ticket after 1, 3 and 5", ticket, 7, err)

	invoices, err := sequence.NewGapless(ctx, db)
	must(t, err)
	tx, err := db.BeginTx(ctx, nil)
	must(t, err)
	invoice, err := invoices.Next(ctx, tx, "invoices")
	want(t, "the invoice after 1 and 2", invoice, 3, errors.Join(err, tx.Commit()))
}
