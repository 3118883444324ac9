package lease

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/failover"
)

const reach = 61 * time.Second // of the default Window and MaxLead

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// changeAt returns the record of a change that is noticed at once.
func changeAt(previous failover.Record, at time.Time) failover.Record {
	return recordChange(failover.Status{Record: previous, Current: engine.Incarnation{ID: at.String(), Now: at}, RecordedEnd: at}, at, reach)
}

func TestOffersAfterAChange(t *testing.T) {
	record := changeAt(failover.Record{}, noon)
	record.SpareStart = 0.5
	holding := func(n int) (held []Node) {
		for number := range n {
			held = append(held, Node{Number: number, Token: "t", Held: true})
		}
		return held
	}
	for name, c := range map[string]struct {
		count int
		nodes []Node
		since time.Duration
		want  int           // the node
		wait  time.Duration // or else
	}{
		"a spare node":                        {count: 1024, want: 768},
		"not one whose lease merely expired":  {count: 1024, nodes: []Node{{Number: 768, Token: "t"}}, want: 769},
		"spare for a minute beyond the reach": {count: 1024, since: 2 * time.Minute, want: 768},
		"and then the lowest again":           {count: 1024, since: 2*time.Minute + 2*time.Second, want: 0},
		"a huge range":                        {count: 1 << 30, want: 3 << 28},
		"the smallest range with a spare":     {count: 25, want: 24},
		"a range without":                     {count: 24, wait: reach},
		"which is free after the reach":       {count: 24, since: reach + time.Second, want: 0},
		"eight free ordinary nodes":           {count: 32, nodes: holding(16), want: 28},
		"seven":                               {count: 32, nodes: holding(17), wait: reach},
	} {
		claim := keys.Claim{Now: noon.Add(c.since), Window: time.Minute, MaxLead: time.Second}
		v := view{change: change{record, reach}, snapshot: Snapshot{Nodes: c.nodes}}
		offers, err := newSearch(claim, v, keys.NodeRange{Count: c.count}, false).offers(1)
		refusal, _ := errors.AsType[waitError](err)
		if refusal.wait != c.wait || c.wait == 0 && (err != nil || offers[0].node.Number != c.want) {
			t.Errorf("%s: got %+v, %v", name, offers, err)
		}
	}
}

// The manual gives these distances, for the 512 spare nodes of the default layout.
func TestTwoChangesBeginAtDifferentSpareNodes(t *testing.T) {
	nodesApart := func(a, b failover.Record) float64 {
		d := math.Abs(a.SpareStart - b.SpareStart)
		return 512 * min(d, 1-d)
	}
	for start := range 130 {
		first := changeAt(failover.Record{}, noon.Add(time.Duration(start)*time.Second))
		for seconds := 1; seconds <= 60; seconds++ {
			at := first.Noticed.Add(time.Duration(seconds) * time.Second)
			if apart := nodesApart(first, changeAt(first, at)); apart < 63.99 {
				t.Fatalf("with the first on record, %d s later they are %.1f nodes apart", seconds, apart)
			}
			if apart := nodesApart(first, changeAt(failover.Record{}, at)); apart < 3*float64(seconds) {
				t.Fatalf("with the first lost, %d s later they are %.1f nodes apart", seconds, apart)
			}
		}
	}
}

func TestALongLeaseIsRememberedThroughTwoChanges(t *testing.T) {
	first := changeAt(failover.Record{Reach: time.Hour}, noon)
	second := changeAt(first, noon.Add(time.Minute))
	if got, want := (change{second, reach}).floor(), noon.Add(time.Hour+clockError); !got.Equal(want) {
		t.Errorf("the floor is %v, want %v", got, want)
	}
}
