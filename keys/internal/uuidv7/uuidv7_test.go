package uuidv7_test

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/uuidv7"
	"github.com/keywright/keywright/sqltypes"
)

func draw(g keys.Generator[sqltypes.UUID], t *testing.T, n int) []sqltypes.UUID {
	t.Helper()
	ids := make([]sqltypes.UUID, n)
	if err := g.Fill(t.Context(), ids[1:]); err != nil {
		t.Fatal(err)
	}
	last, err := g.Next(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return append(ids[1:], last)
}

func wantAscending(t *testing.T, ids []sqltypes.UUID) {
	t.Helper()
	for i := 1; i < len(ids); i++ {
		// Without the random bits, so that luck cannot pass the test.
		if slices.Compare(ids[i][:10], ids[i-1][:10]) <= 0 {
			t.Fatalf("key %d is %v, after %v", i, ids[i], ids[i-1])
		}
	}
}

func millisecondOf(u sqltypes.UUID) time.Time {
	return time.Unix(uuid.UUID(u).Time().UnixTime()).UTC()
}

func TestUUIDv7CarriesTheFractionOfItsMillisecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.UnixMilli(1645557742000)))
		g := uuidv7.New(time.Now)
		for _, want := range []string{"017f22e2-79b0-7000", "017f22e2-79b0-7c00", "017f22e2-79b1-7800"} {
			if got := draw(g, t, 1)[0].String(); got[:18] != want {
				t.Errorf("got %s, want %s-…", got, want)
			}
			time.Sleep(750 * time.Microsecond)
		}
	})
}

func TestUUIDv7AscendsWhenTheClockStopsOrStepsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now().UTC()
		wall := start
		g := uuidv7.New(func() time.Time { return wall })
		ids := draw(g, t, 200_000) // many times what one step's counter holds
		for _, wall = range []time.Time{start, start.Add(-time.Hour), time.Unix(-1, 0)} {
			time.Sleep(time.Second)
			ids = append(ids, draw(g, t, 5000)...)
		}
		if got := millisecondOf(ids[len(ids)-1]); got != start {
			t.Errorf("the timestamp ran ahead to %v", got)
		}
		time.Sleep(time.Second)
		wall = start.Add(time.Hour)
		ids = append(ids, draw(g, t, 1)...)
		if got := millisecondOf(ids[len(ids)-1]); got != wall {
			t.Errorf("the timestamp is %v, after the clock went on to %v", got, wall)
		}
		wantAscending(t, ids)
	})
}

func TestUUIDv7ClonesDivergeInTheNextMillisecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := uuidv7.New(time.Now), uuidv7.New(time.Now)
		b.CloneRandomOf(a)
		if draw(a, t, 1)[0] != draw(b, t, 1)[0] {
			t.Fatal("these are not clones")
		}
		time.Sleep(time.Millisecond)
		if id := draw(a, t, 1)[0]; id == draw(b, t, 1)[0] {
			t.Errorf("both clones made %v", id)
		}
	})
}

// oneByOne returns keys from Next, most of which take no mutex.
func oneByOne(g *uuidv7.Generator, n int) []sqltypes.UUID {
	ids := make([]sqltypes.UUID, n)
	for i := range ids {
		g.Write(&ids[i])
	}
	return ids
}

func TestUUIDv7DropsSpareBitsWithTheirMillisecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := uuidv7.New(time.Now), uuidv7.New(time.Now)
		b.CloneRandomOf(a)
		if !slices.Equal(oneByOne(a, 5), oneByOne(b, 5)) {
			t.Fatal("these are not clones")
		}
		time.Sleep(time.Millisecond)
		ours, theirs := oneByOne(a, 100), oneByOne(b, 100)
		for i := range ours {
			if slices.Equal(ours[i][10:], theirs[i][10:]) {
				t.Errorf("the clones made %v and %v", ours[i], theirs[i])
			}
		}
	})
}

func TestUUIDv7CarriesBeyondTheCursorsBits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wraps := time.UnixMilli(400 * uuidv7.CursorMilliseconds).UTC()
		time.Sleep(time.Until(wraps.Add(-1)))
		ids := oneByOne(uuidv7.New(time.Now), 3*uuidv7.CounterSize) // the clock stands still
		wantAscending(t, ids)
		wantFirst, wantLast := wraps.Add(-time.Millisecond), wraps
		if first, last := millisecondOf(ids[0]), millisecondOf(ids[len(ids)-1]); first != wantFirst || last != wantLast {
			t.Errorf("the keys carry %v to %v, want %v to %v", first, last, wantFirst, wantLast)
		}
	})
}

func TestUUIDv7UsesRandomBitsOnce(t *testing.T) {
	g, got := uuidv7.New(time.Now), make([][]sqltypes.UUID, 4)
	var wg sync.WaitGroup
	for i := range got {
		wg.Go(func() { got[i] = oneByOne(g, 25_000) })
	}
	wg.Wait()
	for _, ids := range got {
		wantAscending(t, ids)
	}
	all := slices.SortedFunc(slices.Values(slices.Concat(got...)), sqltypes.UUID.Compare)
	wantAscending(t, all)
	endings := map[[6]byte]bool{}
	for _, id := range all {
		endings[[6]byte(id[10:])] = true
	}
	if repeats := len(all) - len(endings); repeats > 1 { // chance gives one in every 56,000 runs
		t.Errorf("%d keys end as another does", repeats)
	}
}

func TestUUIDv7HasOneOrderInTheProcess(t *testing.T) {
	before := time.Now().Truncate(time.Millisecond)
	got := make([][]sqltypes.UUID, 4)
	var wg sync.WaitGroup
	for i := range got {
		wg.Go(func() {
			for range 1000 {
				got[i] = append(append(got[i], keys.NewUUIDv7()), draw(keys.UUIDv7(), t, 20)...)
			}
		})
	}
	wg.Wait()
	for _, ids := range got {
		wantAscending(t, ids)
	}
	all := slices.SortedFunc(slices.Values(slices.Concat(got...)), sqltypes.UUID.Compare)
	wantAscending(t, all)
	if first, last := millisecondOf(all[0]), millisecondOf(all[len(all)-1]); first.Before(before) || last.After(time.Now()) {
		t.Errorf("keys made since %v carry %v to %v", before, first, last)
	}
}

func TestUUIDv7AllocatesNothing(t *testing.T) {
	g, ctx, ids := keys.UUIDv7(), t.Context(), make([]sqltypes.UUID, 1000)
	if n := testing.AllocsPerRun(1000, func() {
		ids[0] = keys.NewUUIDv7()
		ids[0], _ = g.Next(ctx)
		_ = g.Fill(ctx, ids[:10])
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
