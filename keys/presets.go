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

var (
	defaultEpoch  = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	defaultLayout = presets["default"]
)

// Keys are stored under these names' meanings: never change one.
var presets = map[string]Layout{
	"default":   {Epoch: defaultEpoch, Tick: time.Millisecond, TimeBits: 41, NodeBits: 10, SequenceBits: 12},
	"lanes":     {Epoch: defaultEpoch, Tick: time.Millisecond, TimeBits: 41, NodeBits: 10, SequenceBits: 12, LaneBits: 18},
	"js53":      {Epoch: defaultEpoch, Tick: time.Millisecond, TimeBits: 41, NodeBits: 5, SequenceBits: 7},
	"wide-1ms":  {Epoch: defaultEpoch, Tick: time.Millisecond, TimeBits: 41, NodeBits: 5, SequenceBits: 17},
	"wide-10ms": {Epoch: defaultEpoch, Tick: 10 * time.Millisecond, TimeBits: 38, NodeBits: 10, SequenceBits: 15},
	"twitter":   {Epoch: time.UnixMilli(1288834974657).UTC(), Tick: time.Millisecond, TimeBits: 41, NodeBits: 10, SequenceBits: 12},
	"discord":   {Epoch: time.UnixMilli(1420070400000).UTC(), Tick: time.Millisecond, TimeBits: 42, NodeBits: 10, SequenceBits: 12},
	"instagram": {Epoch: time.UnixMilli(1314220021721).UTC(), Tick: time.Millisecond, TimeBits: 41, NodeBits: 13, SequenceBits: 10},
	"sonyflake": {Epoch: time.Date(2014, 9, 1, 0, 0, 0, 0, time.UTC), Tick: 10 * time.Millisecond, TimeBits: 39, NodeBits: 16, SequenceBits: 8, NodeLast: true},
}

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

// ParseLayout reads the form that [Layout.String] prints, or a preset's name:
//
//	default    1,024 nodes of 4,096 keys a millisecond, until 2093
//	lanes      the same, with a run of index pages for each node
//	js53       32 nodes of 128 keys a millisecond; fits a JavaScript number
//	wide-1ms   32 nodes of 131,072 keys a millisecond
//	wide-10ms  1,024 nodes of 32,768 keys in 10 milliseconds
//	twitter, discord, instagram, sonyflake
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
