package keys

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The preset layouts. Keys are stored in these, so they will never change.
var (
	// LayoutDefault has 1,024 nodes of 4,096 keys a millisecond, until 2093. The zero Layout means the same.
	LayoutDefault = Layout{Epoch: defaultEpoch, Tick: time.Millisecond, TimeBits: 41, NodeBits: 10, SequenceBits: 12}
	// LayoutLanes is the default, with a run of index pages for each node.
	LayoutLanes = Layout{Epoch: defaultEpoch, Tick: time.Millisecond, TimeBits: 41, NodeBits: 10, SequenceBits: 12, LaneBits: 18}
	// LayoutJS53 has 32 nodes of 128 keys a millisecond. Its keys fit a JavaScript number.
	LayoutJS53 = Layout{Epoch: defaultEpoch, Tick: time.Millisecond, TimeBits: 41, NodeBits: 5, SequenceBits: 7}
	// LayoutWide1ms has 32 nodes of 131,072 keys a millisecond.
	LayoutWide1ms = Layout{Epoch: defaultEpoch, Tick: time.Millisecond, TimeBits: 41, NodeBits: 5, SequenceBits: 17}
	// LayoutWide10ms has 1,024 nodes of 32,768 keys in 10 milliseconds.
	LayoutWide10ms = Layout{Epoch: defaultEpoch, Tick: 10 * time.Millisecond, TimeBits: 38, NodeBits: 10, SequenceBits: 15}
	// LayoutTwitter is also the default of bwmarrin/snowflake.
	LayoutTwitter   = Layout{Epoch: time.UnixMilli(1288834974657).UTC(), Tick: time.Millisecond, TimeBits: 41, NodeBits: 10, SequenceBits: 12}
	LayoutDiscord   = Layout{Epoch: time.UnixMilli(1420070400000).UTC(), Tick: time.Millisecond, TimeBits: 42, NodeBits: 10, SequenceBits: 12}
	LayoutInstagram = Layout{Epoch: time.UnixMilli(1314220021721).UTC(), Tick: time.Millisecond, TimeBits: 41, NodeBits: 13, SequenceBits: 10}
	LayoutSonyflake = Layout{Epoch: time.Date(2014, 9, 1, 0, 0, 0, 0, time.UTC), Tick: 10 * time.Millisecond, TimeBits: 39, NodeBits: 16, SequenceBits: 8, NodeLast: true}
)

var defaultEpoch = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// These are copies, so an assignment to a preset changes neither the zero Layout nor a name's meaning.
var (
	defaultLayout = LayoutDefault
	presets       = map[string]Layout{
		"default": LayoutDefault, "lanes": LayoutLanes, "js53": LayoutJS53,
		"wide-1ms": LayoutWide1ms, "wide-10ms": LayoutWide10ms,
		"twitter": LayoutTwitter, "discord": LayoutDiscord, "instagram": LayoutInstagram, "sonyflake": LayoutSonyflake,
	}
)

// String returns the form that [ParseLayout] reads and that registries store,
// such as "epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12". The bits are
// those of the time, the node and the sequence; ",lanes=18" or ",node=last" may follow.
func (l Layout) String() string {
	l = l.orDefault()
	tick := strings.ReplaceAll(l.Tick.String(), "µ", "u") // ASCII survives any character set
	s := fmt.Sprintf("epoch=%s,tick=%s,bits=%d/%d/%d", l.Epoch.UTC().Format(time.RFC3339Nano), tick, l.TimeBits, l.NodeBits, l.SequenceBits)
	if l.LaneBits != 0 {
		s += fmt.Sprintf(",lanes=%d", l.LaneBits)
	}
	if l.NodeLast {
		s += ",node=last"
	}
	return s
}

var layoutText = regexp.MustCompile(`^epoch=([^,]+),tick=([^,]+),bits=(\d\d?)/(\d\d?)/(\d\d?)(?:,lanes=(\d\d?))?(,node=last)?$`)

// ParseLayout reads a layout from a flag or a file: the form that [Layout.String] prints, or
// the name of a preset. Those are default, lanes, js53, wide-1ms, wide-10ms, twitter, discord,
// instagram and sonyflake.
func ParseLayout(s string) (Layout, error) {
	if preset, ok := presets[s]; ok {
		return preset, nil
	}
	m := layoutText.FindStringSubmatch(s)
	if m == nil {
		return Layout{}, fmt.Errorf("keys: %.64q is not a layout; use one of %s, or the form %v",
			s, strings.Join(slices.Sorted(maps.Keys(presets)), ", "), defaultLayout)
	}
	epoch, err := time.Parse(time.RFC3339Nano, m[1])
	if err != nil || epoch.IsZero() {
		return Layout{}, fmt.Errorf("keys: the layout's epoch %.64q is not a time such as 2024-01-01T00:00:00Z", m[1])
	}
	tick, err := time.ParseDuration(m[2])
	if err != nil {
		return Layout{}, fmt.Errorf("keys: the layout's tick %.64q is not a duration such as 1ms", m[2])
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // one or two digits, or none for 0
		return n
	}
	l := Layout{
		Epoch: epoch.UTC(), Tick: tick, TimeBits: number(m[3]), NodeBits: number(m[4]), SequenceBits: number(m[5]),
		LaneBits: number(m[6]), NodeLast: m[7] != "",
	}
	if err := l.Validate(); err != nil {
		return Layout{}, err
	}
	return l, nil
}
