package nodes

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
)

var mark5 = time.Date(2026, 5, 1, 9, 30, 0, 0, time.UTC)

// withNode5 returns a namespace whose node 5 has mark5, and is held for the given life.
func withNode5(t *testing.T, life time.Duration) (*memstore.Store, keys.Registry) {
	t.Helper()
	store := new(memstore.Store)
	_, headerErr := store.SwapHeader(t.Context(), lease.Header{}, lease.Header{Layout: keys.Layout{}.String()})
	_, nodeErr := store.SwapNode(t.Context(), lease.Node{}, lease.Node{Number: 5, Token: "t", Mark: mark5}, life)
	registry, err := lease.New(store, lease.Config{})
	if err := errors.Join(headerErr, nodeErr, err); err != nil {
		t.Fatal(err)
	}
	return store, registry
}

func TestSetMarkLowersOnlyTheMarkThatWasConfirmed(t *testing.T) {
	earlier, later := mark5.Add(-time.Hour), mark5.Add(time.Hour)
	for name, tc := range map[string]struct {
		request MarkRequest
		life    time.Duration
		refusal string
	}{
		"raise":                  {request: MarkRequest{Node: 5, Mark: later}},
		"lower, confirmed":       {request: MarkRequest{Node: 5, Mark: earlier, LowerFrom: mark5}},
		"lower":                  {request: MarkRequest{Node: 5, Mark: earlier}, refusal: "not confirmed"},
		"lower by a microsecond": {request: MarkRequest{Node: 5, Mark: mark5.Add(-time.Microsecond)}, refusal: "not confirmed"},
		"another mark confirmed": {request: MarkRequest{Node: 5, Mark: earlier, LowerFrom: later}, refusal: "not confirmed"},
		"held":                   {request: MarkRequest{Node: 5, Mark: earlier, LowerFrom: mark5}, life: time.Hour, refusal: "is held"},
		"another node":           {request: MarkRequest{Node: 6, Mark: later}, refusal: "never held"},
	} {
		t.Run(name, func(t *testing.T) {
			store, registry := withNode5(t, tc.life)
			err := SetMark(t.Context(), registry, tc.request)
			if (err == nil) != (tc.refusal == "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
				t.Fatalf("got %v, want the refusal %q", err, tc.refusal)
			}
			mark, token := tc.request.Mark, ""
			if err != nil {
				mark, token = mark5, "t"
			}
			if _, s, err := read(t.Context(), store); err != nil || !s[0].Mark.Equal(mark) || s[0].Token != token {
				t.Errorf("got %+v, %v; want the mark %v and the token %q", s, err, mark, token)
			}
		})
	}
}

func TestKeysOfNodeMissesNoKeyAndHasNoOtherNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout, err := keys.ParseLayout(rapid.SampledFrom([]string{"default", "twitter", "sonyflake", "lanes"}).Draw(t, "layout"))
		if err != nil {
			t.Fatal(err)
		}
		nodes := rapid.SampledFrom([]int{0, 1, 5, layout.Nodes() - 1})
		node, maker := nodes.Draw(t, "node"), nodes.Draw(t, "maker")
		ticks := rapid.SampledFrom([]int{-1_000_000, 0, 1, 2, 3, 1_000_000}).Draw(t, "ticks")
		at := func(ticks int) time.Time { return mark5.Add(time.Duration(ticks) * layout.Tick) }
		set, setErr := keysOfNode(layout, node, at(0), at(3))
		key, err := layout.Encode(keys.Parts{Time: at(ticks), Node: maker, Sequence: rapid.IntRange(0, 255).Draw(t, "sequence")})
		if err := errors.Join(setErr, err); err != nil {
			t.Fatal(err)
		}
		got := set.First <= int64(key) && int64(key) <= set.Last && int64(key)&set.NodeMask == set.NodeBits
		if want := maker == node && 0 <= ticks && ticks <= 3; got != want {
			t.Fatalf("%+v holds %d: %v, want %v", set, key, got, want)
		}
	})
}

func TestChangeLayoutKeepsTheOldOneWhenItRefuses(t *testing.T) {
	synctest.Test(t, changeLayouts)
}

func changeLayouts(t *testing.T) {
	time.Sleep(time.Until(mark5.Add(time.Hour)))
	for name, refusal := range map[string]string{
		"wide-1ms": "",
		"js53":     "never gets above",
		"epoch=2025-01-01T00:00:00Z,tick=1ms,bits=41/10/12": "only after",
		"epoch=2000-01-01T00:00:00Z,tick=1ms,bits=30/10/12": "no key could be made",
		"epoch=2030-01-01T00:00:00Z,tick=1ms,bits=41/10/12": "no key could be made",
	} {
		layout, err := keys.ParseLayout(name)
		if err != nil {
			t.Fatal(err)
		}
		store, registry := withNode5(t, 0)
		err = ChangeLayout(t.Context(), registry, layout)
		if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Fatalf("%s: got %v, want the refusal %q", name, err, refusal)
		}
		if err != nil {
			layout = keys.Layout{}
		}
		if h, _, err := read(t.Context(), store); err != nil || h.Frozen || h.Layout != layout.String() {
			t.Errorf("%s: the header is %+v, %v", name, h, err)
		}
	}
}

// In an overtakenStore, a process takes each node just after it was read.
type overtakenStore struct{ *memstore.Store }

func (s overtakenStore) Nodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	snapshot, _ := s.Store.Nodes(ctx, first, last)
	_, err := s.SwapNode(ctx, snapshot.Nodes[0], lease.Node{Number: 5, Token: "new", Mark: mark5.Add(time.Hour)}, time.Hour)
	return snapshot, err
}

func TestSetMarkMissesNoHolderThatCameBetween(t *testing.T) {
	store, _ := withNode5(t, 0)
	registry, err := lease.New(overtakenStore{store}, lease.Config{})
	if err != nil {
		t.Fatal(err)
	}
	if err := SetMark(t.Context(), registry, MarkRequest{Node: 5, Mark: mark5}); !errors.Is(err, errRaced) {
		t.Errorf("got %v, want %v", err, errRaced)
	}
}

func TestARegistryWithoutRecordsIsRefused(t *testing.T) {
	if _, err := List(t.Context(), keys.Static(1)); err == nil || !strings.Contains(err.Error(), "keys.static") {
		t.Errorf("got %v", err)
	}
}
