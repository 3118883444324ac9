package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
)

// A flaw takes one safeguard out. It does so from outside, by changing what
// passes between the generator, the rules and the store. So the library needs no
// switch for it, and its source can change freely.
type flaw string

const (
	noFlaw             flaw = ""
	ignoresCeiling     flaw = "keys are not checked against the ceiling"
	ignoresFloor       flaw = "a new holder ignores its floor"
	extendsAnyToken    flaw = "extend does not check the token"
	releasesAnyToken   flaw = "release does not check the token"
	extendLowersMark   flaw = "a late extend lowers the mark"
	releaseBelowFloor  flaw = "release lowers the mark below the floor"
	hidesFailover      flaw = "a failover goes unnoticed"
	noFence            flaw = "there is no fence"
	noHorizon          flaw = "there is no horizon"
	extendCrossesFence flaw = "a renewal includes the ticks below the fence"
	noClockError       flaw = "the fence does not allow for the servers' clocks"
	forgetsReach       flaw = "the reach is not stored"
	asksOnlyBefore     flaw = "a step does not ask for the server again after its write"
	movesUnasked       flaw = "a generator moves to an earlier time unasked"
)

// slowToShow are the flaws that take hundreds or thousands of schedules to repeat a key.
var slowToShow = []flaw{extendLowersMark, releaseBelowFloor, noClockError, forgetsReach, asksOnlyBefore, noHorizon, extendCrossesFence}

// TestEachSafeguardIsNeeded shows that the simulation can fail.
func TestEachSafeguardIsNeeded(t *testing.T) {
	const repeat, disorder = "repeat", "disorder"
	for flaw, want := range map[flaw]string{
		ignoresCeiling: repeat, ignoresFloor: repeat, extendsAnyToken: repeat, releasesAnyToken: repeat,
		extendLowersMark: repeat, releaseBelowFloor: repeat,
		hidesFailover: repeat, noFence: repeat, noHorizon: repeat, extendCrossesFence: repeat,
		noClockError: repeat, forgetsReach: repeat, asksOnlyBefore: repeat,
		movesUnasked: disorder,
	} {
		for _, width := range widths {
			// The 128-bit generator has no FreshNode, and so never moves.
			if width == 128 && (flaw == movesUnasked || slices.Contains(slowToShow, flaw) && !*long) {
				continue
			}
			t.Run(fmt.Sprintf("%d bits/%s", width, flaw), func(t *testing.T) {
				for seed := range uint64(100_000) {
					if found := runSchedule(t, seed, width, flaw).finding; strings.Contains(found, want) {
						t.Log(found)
						return
					}
				}
				t.Errorf("the simulation found no %s", want)
			})
		}
	}
}

// flawed is the real rules, with a flaw around them.
type flawed struct {
	rules  keys.Registry
	flaw   flaw
	server *server
}

const farAhead = time.Hour

func (f flawed) Acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	l, err := f.rules.Acquire(ctx, c)
	if f.flaw == ignoresFloor {
		l.Floor = time.Time{}
	}
	return f.toGenerator(l), err
}

func (f flawed) Extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	switch f.flaw {
	case ignoresCeiling:
		l.Ceiling = l.Ceiling.Add(-farAhead)
	case extendsAnyToken:
		l.Token = f.stored(ctx, l).Token
	}
	floor := l.Floor
	l, err := f.rules.Extend(ctx, l, c)
	if f.flaw == extendCrossesFence {
		l.Floor = floor
	}
	if n := f.stored(ctx, l); f.flaw == extendLowersMark && err == nil && n.Token == l.Token {
		lowered := n
		lowered.Mark = c.Until
		_, err = f.server.SwapNode(ctx, n, lowered, c.Window)
	}
	return f.toGenerator(l), err
}

func (f flawed) Release(ctx context.Context, l keys.Lease, used time.Time) error {
	switch f.flaw {
	case releasesAnyToken:
		l.Token = f.stored(ctx, l).Token
	case releaseBelowFloor:
		l.Floor = time.Time{}
	}
	return f.rules.Release(ctx, l, used)
}

func (f flawed) toGenerator(l keys.Lease) keys.Lease {
	if f.flaw == ignoresCeiling {
		l.Ceiling = l.Ceiling.Add(farAhead)
	}
	return l
}

// stored returns the record of the lease's node, whoever holds it.
func (f flawed) stored(ctx context.Context, l keys.Lease) lease.Node {
	snapshot, _ := f.server.Nodes(ctx, l.Node, l.Node) // memory does not fail
	for _, n := range snapshot.Nodes {
		if n.Number == l.Node {
			return n
		}
	}
	return lease.Node{}
}
