package leasing

import (
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
)

func TestANodeHasOneUseAtATime(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(1e9+seconds, 0) }
	lease := func(token string, ceiling int64) keys.Lease {
		return keys.Lease{Node: 3, Token: token, Ceiling: at(ceiling)}
	}
	space, table := keySpace{namespace: "default", tick: time.Second}, new(nodeTable)
	want := func(what string, got, want bool) {
		t.Helper()
		if got != want {
			t.Fatalf("%s: granted is %v", what, got)
		}
	}
	want("the first", table.take(space, lease("a", 60), at(0)), true)
	want("its renewal", table.take(space, lease("a", 80), at(20)), true)
	want("another", table.take(space, lease("b", 130), at(70)), false)
	want("another namespace", table.take(keySpace{namespace: "other"}, lease("b", 130), at(70)), true)
	want("another, in the last tick", table.take(space, lease("b", 140), at(80)), false)
	want("another, after it", table.take(space, lease("b", 141), at(81)), true)
	want("the first, back from an outage", table.take(space, lease("a", 150), at(90)), false)

	table.free(space, lease("a", 80), at(10))
	want("after a release by the former holder", table.take(space, lease("c", 150), at(90)), false)
	table.free(space, lease("b", 141), at(95))
	want("while released keys are ahead", table.take(space, lease("c", 150), at(90)), false)
	above := lease("c", 150)
	above.Floor = at(95)
	want("a lease that begins above them", table.take(space, above, at(90)), true)
}
