package keys

import (
	"math"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
)

// A nodeOutcome is a node, or a part of an error's text.
type nodeOutcome struct {
	node  int
	cause string
}

func (want nodeOutcome) check(t *testing.T, input string, node int, err error) {
	t.Helper()
	if node != want.node || (err == nil) != (want.cause == "") || err != nil && !strings.Contains(err.Error(), want.cause) {
		t.Errorf("%q: got %d and %v, want %+v", input, node, err, want)
	}
}

func TestNodeFromEnv(t *testing.T) {
	unfit := nodeOutcome{cause: "from 0 to 1023"}
	for text, want := range map[string]nodeOutcome{
		"0": {}, "1023": {node: 1023}, " 7\r\n": {node: 7}, "010": {node: 10},
		"": {cause: "not set"}, " ": {cause: "not set"},
		"1024": unfit, "-1": unfit, "0x10": unfit, "7.0": unfit, "$NODE": unfit, "18446744073709551617": unfit,
	} {
		t.Setenv("KEYWRIGHT_TEST_NODE", text)
		node, err := NodeFromEnv("KEYWRIGHT_TEST_NODE", Layout{})
		want.check(t, text, node, err)
	}
}

func TestNodeFromOrdinal(t *testing.T) {
	none := nodeOutcome{cause: "does not end in an ordinal"}
	for pod, want := range map[string]nodeOutcome{
		"web-0": {}, "web-2-31": {node: 31}, "web-3.web-7.svc.cluster.local": {node: 3},
		"web-32": {cause: "from 0 to 31"}, "web-5d8f7c9b6-24567": {cause: "from 0 to 31"},
		"web": none, "web-": none, "7": none, "-7": none, "web-07": none, "web-7x": none, "web.zone-1": none,
	} {
		node, err := NodeFromOrdinal(pod, presets["js53"])
		want.check(t, pod, node, err)
	}
	host, _ := os.Hostname()
	node, err := NodeFromOrdinal(host, Layout{})
	want := nodeOutcome{node: node}
	if err != nil {
		want.cause = err.Error()
	}
	node, err = NodeFromOrdinal("", Layout{})
	want.check(t, "", node, err)
}

func TestNodeFromIP(t *testing.T) {
	for input, want := range map[string]nodeOutcome{
		"10.1.4.0 10.1.4.0/22":           {},
		"10.1.7.255 10.1.4.0/22":         {node: 1023},
		"10.1.5.3 10.1.5.77/24":          {node: 3},
		"::ffff:10.1.5.3 10.1.4.0/22":    {node: 259},
		"fe80::1:2ff%eth0 fe80::1:0/118": {node: 767},
		"10.1.8.0 10.1.4.0/22":           {cause: "not in the prefix"},
		"::1 10.1.4.0/22":                {cause: "not in the prefix"},
		"10.1.0.1 10.1.0.0/21":           {cause: "use a /22"},
		"10.1.0.1 none":                  {cause: "not valid"},
		"own 127.0.0.0/31":               {node: 1},
		"own 0.0.0.0/30":                 {cause: "has 0 addresses"},
	} {
		a, p, _ := strings.Cut(input, " ")
		addr, _ := netip.ParseAddr(a)
		prefix, _ := netip.ParsePrefix(p)
		node, err := NodeFromIP(addr, prefix, Layout{})
		want.check(t, input, node, err)
	}
}

func TestNodeFromMACNeedsARealAddress(t *testing.T) {
	for _, mac := range []net.HardwareAddr{{}, {1, 2}, make([]byte, 6)} {
		node, err := NodeFromMAC(mac, Layout{})
		nodeOutcome{cause: "no hardware address"}.check(t, mac.String(), node, err)
	}
	want := net.HardwareAddr{2, 0, 0, 0, 0, 2}
	got := firstMAC([]net.Interface{
		{Flags: net.FlagUp | net.FlagLoopback},
		{HardwareAddr: net.HardwareAddr{2, 0, 0, 0, 0, 1}},
		{Flags: net.FlagUp, HardwareAddr: want},
	})
	if !slices.Equal(got, want) {
		t.Errorf("chose %v", got)
	}
}

func TestNodeFromMACCollidesAsDocumented(t *testing.T) {
	const fleets = 2000
	for hosts, want := range map[int]float64{5: 0.01, 10: 0.04, 38: 0.5} {
		collisions := 0
		for fleet := range fleets {
			seen := map[int]bool{}
			for host := range hosts {
				node, _ := NodeFromMAC(net.HardwareAddr{2, 0, 0, byte(fleet >> 8), byte(fleet), byte(host)}, Layout{})
				seen[node] = true
			}
			if len(seen) < hosts {
				collisions++
			}
		}
		if got := float64(collisions) / fleets; math.Abs(got-want) > 3*math.Sqrt(want*(1-want)/fleets) {
			t.Errorf("%d hosts collide in %.3f of the fleets, want about %v", hosts, got, want)
		}
	}
}

func TestNodeSourcesRefuseABadLayout(t *testing.T) {
	bad := Layout{NodeBits: 99}
	want := nodeOutcome{cause: bad.Validate().Error()}
	node, err := NodeFromOrdinal("web-0", bad)
	want.check(t, "ordinal", node, err)
	node, err = NodeFromIP(netip.IPv6Loopback(), netip.MustParsePrefix("::/120"), bad)
	want.check(t, "IP", node, err)
	node, err = NodeFromMAC(nil, bad)
	want.check(t, "MAC", node, err)
}
