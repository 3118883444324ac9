package lease

import (
	"slices"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
)

func TestOffersApart(t *testing.T) {
	for _, c := range []struct {
		neighbours map[int]bool
		want       []int
	}{
		{nil, []int{0, 1}},
		{map[int]bool{0: true, 2: true}, []int{1, 3}},
		{map[int]bool{0: true, 1: true, 2: true, 3: true}, []int{0, 1}},
	} {
		s := newSearch(keys.Claim{Now: time.Now()}, view{neighbours: c.neighbours}, keys.NodeRange{Count: 4}, false)
		offers, err := s.offersApart(2)
		var got []int
		for _, o := range offers {
			got = append(got, o.node.Number)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("beside %v: got %v, %v; want %v", c.neighbours, got, err, c.want)
		}
	}
}
