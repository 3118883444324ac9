package keys_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// A flakyMember gives its own name as the key, while it is neither down nor hung.
type flakyMember struct {
	name  string
	down  error
	hung  bool
	calls int
}

func (m *flakyMember) Next(ctx context.Context) (string, error) {
	m.calls++
	if m.hung {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		<-ctx.Done()
		return "", ctx.Err()
	}
	return m.name, m.down
}

func (m *flakyMember) Fill(ctx context.Context, dst []string) error {
	key, err := m.Next(ctx)
	for i := range dst {
		dst[i] = key
	}
	return err
}

// inRoundRobin runs a test on the members a, b and c, under a fake clock.
func inRoundRobin(t *testing.T, test func(t *testing.T, g *keys.Rotation[string], a, b, c *flakyMember)) {
	synctest.Test(t, func(t *testing.T) {
		a, b, c := &flakyMember{name: "a"}, &flakyMember{name: "b"}, &flakyMember{name: "c"}
		g, err := keys.RoundRobin(a, b, c)
		if err != nil {
			t.Fatal(err)
		}
		test(t, g, a, b, c)
	})
}

func wantTurns(ctx context.Context, t *testing.T, g *keys.Rotation[string], want string) {
	t.Helper()
	var got string
	for range want {
		key, err := g.Next(ctx)
		if err != nil {
			t.Fatal(err)
		}
		got += key
	}
	if got != want {
		t.Fatalf("got the turns %s, want %s", got, want)
	}
}

func TestRoundRobinRestsAFailingMemberAndTakesItBack(t *testing.T) {
	inRoundRobin(t, func(t *testing.T, g *keys.Rotation[string], _, b, _ *flakyMember) {
		b.down = errors.New("down")
		wantTurns(t.Context(), t, g, "accacc")
		if b.calls != 1 {
			t.Errorf("the failing member was asked %d times", b.calls)
		}
		b.down = nil
		time.Sleep(time.Second)
		wantTurns(t.Context(), t, g, "abcabc")
	})
}

func TestRoundRobinAsksRestingMembersLast(t *testing.T) {
	inRoundRobin(t, func(t *testing.T, g *keys.Rotation[string], a, b, c *flakyMember) {
		a.down, b.down, c.down = keys.ErrClosed, keys.ErrUnavailable, keys.ErrUnavailable
		batch := make([]string, 2)
		if err := g.Fill(t.Context(), batch); !errors.Is(err, keys.ErrClosed) || !errors.Is(err, keys.ErrUnavailable) {
			t.Fatalf("got %v, want every member's error", err)
		}
		a.down = nil
		if err := g.Fill(t.Context(), batch); err != nil || !slices.Equal(batch, []string{"a", "a"}) {
			t.Fatalf("got %v, %v", batch, err)
		}
	})
}

func TestRoundRobinPassesAHungMemberWithinTheDeadline(t *testing.T) {
	inRoundRobin(t, func(t *testing.T, g *keys.Rotation[string], a, _, _ *flakyMember) {
		a.hung = true
		ctx, cancel := context.WithTimeout(t.Context(), 900*time.Millisecond)
		defer cancel()
		wantTurns(ctx, t, g, "bbc")
		time.Sleep(2 * time.Second) // it hung for 300 ms, so it rests for 3 s
		wantTurns(t.Context(), t, g, "bbc")
		if a.calls != 1 {
			t.Errorf("the hung member was asked %d times", a.calls)
		}
	})
}

func TestRoundRobinBlamesNoMemberForACancelledCall(t *testing.T) {
	inRoundRobin(t, func(t *testing.T, g *keys.Rotation[string], a, _, _ *flakyMember) {
		a.hung = true
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := g.Next(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		a.hung = false
		wantTurns(t.Context(), t, g, "bca")
	})
}

func TestRoundRobinNeedsMembers(t *testing.T) {
	for _, members := range [][]keys.Generator[sqltypes.UUID]{nil, {keys.UUIDv7(), nil}} {
		if _, err := keys.RoundRobin(members...); err == nil {
			t.Errorf("%v was accepted", members)
		}
	}
}

func TestRoundRobinIsHealthyWhileAnyMemberIs(t *testing.T) {
	inRoundRobin(t, func(t *testing.T, g *keys.Rotation[string], a, b, c *flakyMember) {
		a.down, b.down = errCutOff, errCutOff
		_, err := g.Next(t.Context())
		wantError(t, errors.Join(err, g.Health()), nil)
		wantEqual(t, "the first member", g.Stats()[0], keys.MemberStats{Calls: 1, Failures: 1, Health: errCutOff})

		c.down = errCutOff
		_, err = g.Next(t.Context())
		wantError(t, err, errCutOff)
		wantError(t, g.Health(), errCutOff)

		// An unready process gets no calls, so the verdict must not outlast the rest.
		time.Sleep(time.Second)
		wantError(t, g.Health(), nil)
	})
}
