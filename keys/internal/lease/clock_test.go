package lease_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
)

// clockless tells no time. Like etcd after a restart, it also takes every node
// with a token for held, however long it was down.
type clockless struct {
	memstore.Store
	down atomic.Bool
}

func (s *clockless) Nodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	if s.down.Load() {
		return lease.Snapshot{}, errors.New("down")
	}
	snapshot, err := s.Store.Nodes(ctx, first, last)
	for i, n := range snapshot.Nodes {
		snapshot.Nodes[i].Held = n.Token != ""
	}
	return lease.Snapshot{Nodes: snapshot.Nodes}, err
}

func TestMarksStandInForAClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
		store := new(clockless)
		registry, _ := lease.New(store, lease.Config{})
		want := func(what string, err, want error) {
			t.Helper()
			if !errors.Is(err, want) {
				t.Fatalf("%s: got %v, want %v", what, err, want)
			}
		}
		start := func(what string, skew time.Duration, wantErr error) (*keys.Snowflake, *atomic.Int64) {
			t.Helper()
			offset := new(atomic.Int64)
			offset.Store(int64(skew))
			g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{
				Registry: registry, Now: func() time.Time { return time.Now().Add(time.Duration(offset.Load())) },
			})
			if err == nil {
				t.Cleanup(func() { _ = g.Close() })
			}
			want(what, err, wantErr)
			return g, offset
		}

		start("a slow clock, alone", -10*time.Minute, nil)
		start("a clock beyond MaxJump", 31*24*time.Hour, keys.ErrClockSkew)
		g, offset := start("a right clock beside one slow one", 0, nil)
		start("a fast clock against two holders", 10*time.Minute, keys.ErrClockSkew)

		store.down.Store(true)
		time.Sleep(time.Hour)
		store.down.Store(false)
		_, err := g.Next(t.Context())
		want("a steady clock after an outage", err, nil)

		time.Sleep(time.Second)
		third, _ := start("a third holder", 0, nil)
		offset.Store(int64(time.Hour))
		_, err = g.Next(t.Context())
		want("a holder's clock that jumps", err, keys.ErrClockSkew)

		// The store was suspended with the process, so its old lease looks alive.
		want("closing the third", third.Close(), nil)
		_, err = g.Next(t.Context())
		want("a holder that resumes from a suspend", err, nil)
	})
}
