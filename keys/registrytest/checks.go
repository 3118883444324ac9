package registrytest

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/keywright/keywright/keys"
)

var checks = []struct {
	name string
	run  func(*suite)
}{
	{"OffersEachNodeOfItsRangeOnce", offersEachNodeOnce},
	{"RefusesRangeBeyondLayout", refusesRangeBeyondLayout},
	{"ReleaseLowersMarkToLastUse", releaseLowersMark},
	{"ExtendRenewsLease", extendRenewsLease},
	{"MarkOutlivesLeaseAndFencesHolder", markOutlivesLease},
	{"TellsFutureMarksFromHeldNodes", tellsFutureMarks},
	{"RefusesAnotherLayout", refusesAnotherLayout},
	{"RefusesClockYearsAhead", refusesWrongClock},
	{"HonoursContext", honoursContext},
	{"Gives200GeneratorsANodeEach", givesCrowdNodes},
}

func offersEachNodeOnce(s *suite) {
	nodes := keys.NodeRange{First: 32, Count: 3}
	seen, tokens := map[int]bool{}, map[string]bool{}
	for range nodes.Count {
		c := claim(time.Minute, long)
		l := s.acquire(s.open(nodes), c)
		if l.Node < 32 || l.Node > 34 || seen[l.Node] || tokens[l.Token] {
			s.Fatalf("got node %d with token %q, after nodes %v and tokens %v", l.Node, l.Token, seen, tokens)
		}
		seen[l.Node], tokens[l.Token] = true, true
		s.covers("the ceiling", l.Ceiling, c.Until)
	}
	_, err := s.open(nodes).Acquire(s.Context(), claim(time.Minute, long))
	s.want(err, keys.ErrNodesHeld)

	// A range that overlaps sees the same holders.
	if l := s.acquire(s.open(keys.NodeRange{First: 34, Count: 2}), claim(time.Minute, long)); l.Node != 35 {
		s.Fatalf("got node %d, want 35", l.Node)
	}
}

func refusesRangeBeyondLayout(s *suite) {
	if l, err := s.open(keys.NodeRange{First: 1020, Count: 5}).Acquire(s.Context(), claim(time.Minute, long)); err == nil {
		s.Fatalf("got node %d from a range that ends beyond node 1023", l.Node)
	}
}

func releaseLowersMark(s *suite) {
	r := s.open(oneNode)
	first := s.acquire(r, claim(time.Hour, long))
	used := time.Now().Add(time.Second)
	s.want(r.Release(s.Context(), first, used), nil)

	second := s.acquire(r, claim(time.Hour, long))
	s.covers("the floor after a release", second.Floor, used)
	if second.Token == first.Token {
		s.Fatal("the node got the same token again")
	}
	s.want(r.Release(s.Context(), second, time.Time{}), nil)
	s.want(r.Release(s.Context(), second, time.Time{}), nil) // as if delivered twice

	_, err := r.Extend(s.Context(), second, claim(time.Hour, long))
	s.want(err, keys.ErrLeaseLost)
	s.covers("the floor after an unused lease", s.acquire(r, claim(time.Hour, long)).Floor, used)
}

func extendRenewsLease(s *suite) {
	r := s.open(oneNode)
	l := s.acquire(r, claim(time.Minute, briefly))
	c := claim(time.Hour, long)
	l = s.extend(r, s.extend(r, l, c), c) // the second changes neither token nor mark
	s.covers("the ceiling", l.Ceiling, c.Until)

	// Once a later brief lease has expired, this one would have.
	other := s.open(keys.NodeRange{Count: 1})
	s.acquire(other, claim(time.Minute, briefly))
	_, err := s.afterExpiry(other, time.Hour)
	s.want(err, nil)
	_, err = r.Acquire(s.Context(), claim(time.Minute, long))
	s.want(err, keys.ErrNodesHeld)
}

func markOutlivesLease(s *suite) {
	r := s.open(oneNode)
	old := s.acquire(r, claim(time.Minute, briefly))
	high := claim(time.Hour, briefly)
	s.extend(r, old, high)
	s.extend(r, old, claim(2*time.Minute, briefly)) // an earlier request that lands late

	successor, err := s.afterExpiry(s.open(oneNode), 2*time.Hour)
	s.want(err, nil)
	s.covers("the successor's floor", successor.Floor, high.Until)

	_, err = r.Extend(s.Context(), old, claim(2*time.Hour, long))
	s.want(err, keys.ErrLeaseLost)
	s.want(r.Release(s.Context(), old, time.Time{}), nil)
	_, err = r.Acquire(s.Context(), claim(time.Minute, long))
	s.want(err, keys.ErrNodesHeld)

	s.want(r.Release(s.Context(), s.extend(r, successor, claim(time.Minute, long)), time.Time{}), nil)
	s.covers("the floor after both", s.acquire(r, claim(time.Minute, long)).Floor, high.Until)
}

func tellsFutureMarks(s *suite) {
	r := s.open(oneNode)
	s.acquire(r, claim(time.Hour, briefly))
	_, err := s.afterExpiry(r, time.Second)
	s.want(err, keys.ErrMarksAhead)
	if errors.Is(err, keys.ErrNodesHeld) {
		s.Fatalf("%v is ErrNodesHeld too", err)
	}
}

func refusesAnotherLayout(s *suite) {
	r := s.open(keys.NodeRange{})
	s.want(r.Release(s.Context(), s.acquire(r, claim(time.Minute, long)), time.Time{}), nil)

	c := claim(time.Minute, long)
	c.Layout = keys.LayoutTwitter
	_, err := s.open(keys.NodeRange{}).Acquire(s.Context(), c)
	s.want(err, keys.ErrLayoutMismatch)

	c.Layout = keys.LayoutDefault // the zero layout, spelled out
	s.acquire(r, c)
}

func refusesWrongClock(s *suite) {
	r := s.open(keys.NodeRange{})
	right := claim(time.Minute, long)
	l := s.acquire(r, right)

	wrong := right
	wrong.Now, wrong.Until = right.Now.AddDate(5, 0, 0), right.Until.AddDate(5, 0, 0)
	_, err := r.Acquire(s.Context(), wrong)
	s.want(err, keys.ErrClockSkew)
	_, err = r.Extend(s.Context(), l, wrong)
	s.want(err, keys.ErrClockSkew)
	s.covers("the ceiling after a refusal", s.extend(r, l, right).Ceiling, right.Until)

	s.want(r.Release(s.Context(), l, time.Now()), nil)
	_, err = r.Acquire(s.Context(), wrong)
	s.want(err, keys.ErrClockSkew)
}

func honoursContext(s *suite) {
	r := s.open(oneNode)
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	_, err := r.Acquire(ctx, claim(time.Minute, long))
	s.want(err, context.Canceled)
	_, err = r.Extend(ctx, s.acquire(r, claim(time.Minute, long)), claim(time.Minute, long))
	s.want(err, context.Canceled)
}

func givesCrowdNodes(s *suite) {
	const crowd = 200
	config := keys.SnowflakeConfig{Registry: s.open(keys.NodeRange{Count: crowd}), Window: long, MaxWait: time.Minute}
	generators, errs := make([]*keys.Snowflake, crowd), make([]error, crowd)
	var wg sync.WaitGroup
	for i := range generators {
		wg.Go(func() { generators[i], errs[i] = keys.NewSnowflake(s.Context(), config) })
	}
	wg.Wait()
	nodes := map[int]bool{}
	for _, g := range generators {
		if g != nil {
			nodes[g.Node()] = true
			defer func() { s.want(g.Close(), nil) }()
		}
	}
	s.want(errors.Join(errs...), nil)
	if len(nodes) != crowd {
		s.Fatalf("%d generators share %d nodes", crowd, len(nodes))
	}
	_, err := keys.NewSnowflake(s.Context(), config)
	s.want(err, keys.ErrNodesHeld)
}
