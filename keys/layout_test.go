package keys_test

import (
	"flag"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// Registries store the text, and tables hold the keys: neither may ever change.
func TestPresets(t *testing.T) {
	for name, want := range map[string]struct {
		text     string
		endYear  int
		capacity float64
	}{
		"default":   {"epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12", 2093, 4_096_000},
		"lanes":     {"epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12,lanes=18", 2093, 4_096_000},
		"js53":      {"epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/5/7", 2093, 128_000},
		"wide-1ms":  {"epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/5/17", 2093, 131_072_000},
		"wide-10ms": {"epoch=2024-01-01T00:00:00Z,tick=10ms,bits=38/10/15", 2111, 3_276_800},
		"twitter":   {"epoch=2010-11-04T01:42:54.657Z,tick=1ms,bits=41/10/12", 2080, 4_096_000},
		"discord":   {"epoch=2015-01-01T00:00:00Z,tick=1ms,bits=42/10/12", 2084, 4_096_000},
		"instagram": {"epoch=2011-08-24T21:07:01.721Z,tick=1ms,bits=41/13/10", 2046, 1_024_000},
		"sonyflake": {"epoch=2014-09-01T00:00:00Z,tick=10ms,bits=39/16/8,node=last", 2188, 25_600},
	} {
		l := preset(t, name)
		wantEqual(t, name, l.String(), want.text)
		wantEqual(t, name+" parsed", preset(t, want.text), l)
		wantEqual(t, name+"'s end", l.End().Year(), want.endYear)
		wantEqual(t, name+"'s capacity", l.Capacity(), want.capacity)
	}
	wantEqual(t, "the zero layout", keys.Layout{}.String(), preset(t, "default").String())
	js := preset(t, "js53")
	_, last := js.Range(js.Epoch, js.End().AddDate(1, 0, 0))
	wantEqual(t, "js53's last key", last, 1<<53-1)
}

func TestDecodeKnownKeys(t *testing.T) {
	// Discord's API reference: worker 1, process 0, increment 7.
	wantEqual(t, "Discord's key", preset(t, "discord").Decode(175928847299117063),
		keys.Parts{Time: time.Date(2016, 4, 30, 11, 18, 25, 796e6, time.UTC), Node: 1 << 5, Sequence: 7})
	sony, lanes := preset(t, "sonyflake"), preset(t, "lanes")
	wantEqual(t, "a Sonyflake", sony.Decode(100<<24|3<<16|513), keys.Parts{Time: sony.Epoch.Add(time.Second), Node: 513, Sequence: 3})
	low := lanes.LaneBits
	wantEqual(t, "a key in a lane", lanes.Decode(1<<(22+low)|5<<(12+low)|2<<12|3),
		keys.Parts{Time: lanes.Epoch.Add((1<<low + 2) * time.Millisecond), Node: 5, Sequence: 3})
}

func TestBadLayoutsAreRefused(t *testing.T) {
	const good = "epoch=2024-01-01T00:00:00Z,tick=1ms,"
	for text, want := range map[string]string{
		"":                                       "use one of default, discord",
		"Default":                                "is not a layout",
		good + "bits=41/10":                      "is not a layout",
		good + "bits=41/10/12,x":                 "is not a layout",
		good + "bits=43/10/12":                   "at most 64",
		good + "bits=0/10/12":                    "at least 1",
		good + "bits=20/31/1":                    "from 0 to 30",
		good + "bits=9/1/1,lanes=9":              "LaneBits",
		good + "bits=41/10/12,lanes=1,node=last": "exclude each other",
		"epoch=2024,tick=1ms,bits=41/10/12":      "epoch",
		"epoch=0001-01-01T00:00:00Z,tick=0s,bits=0/0/0":     "epoch",
		"epoch=2024-01-01T00:00:00Z,tick=1,bits=41/10/12":   "tick",
		"epoch=2024-01-01T00:00:00Z,tick=1ns,bits=41/10/12": "Tick must be",
	} {
		if _, err := keys.ParseLayout(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseLayout(%q) = %v, want an error that says %q", text, err, want)
		}
	}
	bad := keys.Layout{NodeBits: -1}
	first, last := bad.Range(time.Unix(0, 0), time.Now())
	if bad.Decode(1) != (keys.Parts{}) || !bad.End().IsZero() || bad.Nodes() != 0 || bad.Capacity() != 0 || first <= last {
		t.Error("an invalid layout gave an answer")
	}
}

func TestEncodeRefusesWhatDoesNotFit(t *testing.T) {
	l := preset(t, "default")
	for _, p := range []keys.Parts{
		{Time: l.Epoch.Add(-1)}, {Time: l.End()}, {Time: l.Epoch, Node: 1024}, {Time: l.Epoch, Node: -1},
		{Time: l.Epoch, Sequence: 4096}, {Time: l.Epoch, Sequence: -1},
	} {
		if id, err := l.Encode(p); err == nil {
			t.Errorf("%+v became %d", p, id)
		}
	}
}

func anyLayout(t *rapid.T) keys.Layout {
	l := keys.Layout{
		Epoch:        time.Unix(0, rapid.Int64().Draw(t, "epoch")).UTC(),
		Tick:         time.Duration(rapid.Int64Range(1e3, 6e10).Draw(t, "tick")),
		NodeBits:     rapid.IntRange(0, 30).Draw(t, "node bits"),
		SequenceBits: rapid.IntRange(0, 30).Draw(t, "sequence bits"),
		NodeLast:     rapid.Bool().Draw(t, "node last"),
	}
	l.TimeBits = rapid.IntRange(2, 64-l.NodeBits-l.SequenceBits).Draw(t, "time bits")
	if !l.NodeLast {
		l.LaneBits = rapid.IntRange(0, l.TimeBits-2).Draw(t, "lane bits")
	}
	return l
}

func TestLayoutProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := anyLayout(t)
		if parsed, err := keys.ParseLayout(l.String()); err != nil || parsed != l {
			t.Fatalf("%v parsed as %v, %v", l, parsed, err)
		}
		ticks := rapid.Int64Range(0, int64(l.End().Sub(l.Epoch)/l.Tick)-1)
		at := func(label string) time.Time { return l.Epoch.Add(time.Duration(ticks.Draw(t, label)) * l.Tick) }
		p := keys.Parts{
			Time: at("time"), Node: rapid.IntRange(0, l.Nodes()-1).Draw(t, "node"),
			Sequence: rapid.IntRange(0, 1<<l.SequenceBits-1).Draw(t, "sequence"),
		}
		id, err := l.Encode(p)
		if err != nil || id < 0 || l.Decode(id) != p {
			t.Fatalf("%+v became %d, %v, and then %+v", p, id, err, l.Decode(id))
		}
		from, to := at("from"), at("to")
		first, last := l.Range(from, to)
		inSpan, inRange := !p.Time.Before(from) && p.Time.Before(to), first <= id && id <= last
		if inSpan && !inRange || inRange && !inSpan && l.LaneBits == 0 {
			t.Fatalf("%v from %v to %v: in the span %v, in the range %v", p.Time, from, to, inSpan, inRange)
		}
		l.Decode(sqltypes.Snowflake(rapid.Int64().Draw(t, "any key"))) // must not panic
	})
}

func FuzzParseLayout(f *testing.F) {
	f.Add("lanes")
	f.Add("epoch=2014-09-01T02:00:00.5+02:00,tick=1.5us,bits=39/16/8,node=last")
	f.Fuzz(func(t *testing.T, text string) {
		if l, err := keys.ParseLayout(text); err == nil {
			wantEqual(t, "the layout read again", preset(t, l.String()), l)
		}
	})
}
