package audit

import (
	"math"
	"testing"
	"time"
)

// compared audits now, with a baseline from ten days ago.
func compared(before, now sketch) *Report {
	before.now = testNow.Add(-10 * day)
	report := now.audit()
	report.compare(before.audit())
	return report
}

func TestABaselineGivesARateAndADate(t *testing.T) {
	const end = 1 << 31
	for _, r := range []*Report{
		compared(keyed("int").counting(end-40e6), keyed("int").counting(end-30e6)),
		compared(keyed("bigint", "posts: id* int, user_id int").counting(end-40e6), keyed("bigint", "posts: id* int, user_id int").counting(end-30e6)),
	} {
		rate, at := r.Tables[0].PerDay, r.Findings[0].RunsOutAt
		if rate == nil || at == nil || math.Abs(*rate-1e6) > 1 || at.Sub(testNow.Add(30*day)).Abs() > time.Second {
			t.Errorf("%s: got %v a day until %v, want a million for 30 days", r.Findings[0].Rule, orZero(rate), at)
		}
	}
}

func TestNoDateIsMadeUp(t *testing.T) {
	for name, before := range map[string]sketch{
		"a counter at rest":      keyed("int").counting(2e9),
		"a counter that was set": keyed("int").counting(2.1e9),
		"a counter that crawls":  keyed("int").counting(2e9 - 1),
		"another range":          keyed("uint").counting(1e9),
		"another database":       keyed("int").counting(1e9).with(func(s sketch) { s.server.Database = "staging" }),
		"a table that is new":    newSketch("others: id* int").counting(1e9),
		"a hidden position":      keyed("int").counting(1).with(withoutPosition),
	} {
		if r := compared(before, keyed("int").counting(2e9)); r.Tables[0].RunsOutAt != nil || r.Findings[0].RunsOutAt != nil {
			t.Errorf("%s runs out on %v", name, r.Findings[0].RunsOutAt)
		}
	}
}

func TestAFindingIsNewIfItIsWorseThanInTheBaseline(t *testing.T) {
	const clean, warning, failing = 1, 1.2e9, 2e9
	for _, c := range []struct {
		before, now int64
		want        bool
	}{{clean, warning, true}, {warning, failing, true}, {warning, warning + 1, false}, {failing, warning, false}} {
		if got := compared(keyed("int").counting(c.before), keyed("int").counting(c.now)).Findings[0].New; got != c.want {
			t.Errorf("from %d to %d: new is %v", c.before, c.now, got)
		}
	}
}

func TestARegroupedFindingIsNewOnlyForANewColumn(t *testing.T) {
	// This is how a report listed them when each column had a finding of its own.
	old := &Report{Findings: []Finding{
		{Rule: narrowReference, Severity: Warning, Schema: "s", Table: "b", Column: "user_id"},
		{Rule: narrowReference, Severity: Warning, Schema: "s", Table: "c", Column: "user_id"},
	}}
	const a, b, c, d = "a: id* int, user_id int", "b: id* int, user_id int", "c: id* int, user_id int", "d: id* int, user_id int"
	for _, baseline := range []*Report{old, keyed("bigint", b, c).audit()} {
		for _, now := range []struct {
			tables []string
			want   bool
		}{{[]string{b, c}, false}, {[]string{c}, false}, {[]string{a, b, c}, true}, {[]string{b, c, d}, true}} {
			r := keyed("bigint", now.tables...).audit()
			if r.compare(baseline); len(r.Findings) != 1 || r.Findings[0].New != now.want {
				t.Errorf("%q: got %+v", now.tables, r.Findings)
			}
		}
	}
}
