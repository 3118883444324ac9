package audit

import (
	"fmt"
	"math/big"
	"slices"
	"time"
)

const (
	day     = 24 * time.Hour
	century = 36525 * day
)

// A place is what a finding or a counter is known by from one audit to the next.
type place struct{ rule, schema, table, column string }

// compare marks the findings that are new, and forecasts each counter.
func (r *Report) compare(baseline *Report) {
	takenAt := baseline.TakenAt.UTC()
	r.BaselineAt = &takenAt
	schemaOf := r.schemaMapping(baseline)

	severities, used, limits := map[place]Severity{}, map[place]*float64{}, map[place]*big.Int{}
	for _, f := range baseline.Findings {
		for _, m := range f.faults() {
			at := place{f.Rule, schemaOf(m.Schema), m.Table, m.Column}
			if m.Severity.rank() > severities[at].rank() {
				severities[at], used[at] = m.Severity, m.Used
			}
		}
	}
	for _, t := range baseline.Tables {
		at := place{keyExhaustion, schemaOf(t.Schema), t.Table, ""}
		switch {
		case t.Counter != nil:
			at.column = t.Counter.Column
			used[at], limits[at] = t.Used, t.Counter.Limit
		case len(t.Key) > 0:
			at.column = t.Key[0]
			used[at] = t.Used
		}
	}
	for i, f := range r.Findings {
		r.Findings[i].New = slices.ContainsFunc(f.faults(), func(m Member) bool {
			return m.Severity.rank() > severities[place{f.Rule, m.Schema, m.Table, m.Column}].rank()
		})
	}

	elapsed := r.TakenAt.Sub(baseline.TakenAt)
	if reason := r.whyNoRates(baseline); reason != "" {
		r.NotChecked = append(r.NotChecked, NotChecked{Rule: inventory, Reason: "no counter has a rate, because " + reason})
		return
	}
	for i := range r.Tables {
		t := &r.Tables[i]
		if t.Counter == nil {
			continue
		}
		at := place{keyExhaustion, t.Schema, t.Table, t.Counter.Column}
		if limits[at] != nil && limits[at].Cmp(t.Counter.Limit) != 0 {
			delete(used, at) // shares of different ranges cannot be compared
		}
		if before := used[at]; before != nil && *before <= *t.Used && *t.Used < 1 {
			// The share that is left stands for the numbers that are left.
			left, _ := new(big.Int).Sub(t.Counter.Limit, t.Counter.Next).Float64()
			span := (max(left, -left) + 1) / (1 - *t.Used)
			perDay := (*t.Used - *before) * span * float64(day) / float64(elapsed)
			t.PerDay = &perDay
		}
		t.RunsOutAt = r.runsOut(used[at], t.Used, elapsed)
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Rule == columnExhaustion { // whole percents are too coarse for a rate
			continue
		}
		if f.RunsOutAt = r.runsOut(used[place{f.Rule, f.Schema, f.Table, f.Column}], f.Used, elapsed); f.RunsOutAt != nil {
			f.Message = fmt.Sprintf("At its rate since the baseline, it runs out on an estimated %s. %s", f.RunsOutAt.Format(time.DateOnly), f.Message)
		}
	}
}

// faults returns each place that the finding is about. Baselines are compared place by
// place, so it does not matter how either report groups them.
func (f Finding) faults() []Member {
	faults := []Member{{Reference: Reference{Schema: f.Schema, Table: f.Table, Column: f.Column}, Severity: f.Severity, Used: f.Used}}
	for _, m := range f.Family {
		if m.Severity != "" {
			faults = append(faults, m)
		}
	}
	return faults
}

// schemaMapping translates the baseline's schemas to this report's. On MySQL the
// schema is the database, whose name often differs between CI and production.
func (r *Report) schemaMapping(baseline *Report) func(string) string {
	return func(name string) string {
		isDatabase := name == baseline.Database && (r.Engine == "mysql" || r.Engine == "mariadb")
		switch {
		case isDatabase && r.Database != "":
			return r.Database
		case name == "" && len(r.Tables) > 0: // the JSON may leave it out
			return r.Tables[0].Schema
		}
		return name
	}
}

func (r *Report) whyNoRates(baseline *Report) string {
	switch {
	case baseline.Database != "" && baseline.Database != r.Database:
		return fmt.Sprintf("the baseline is of the database %.64q", baseline.Database)
	case baseline.TakenAt.IsZero() || !baseline.TakenAt.Before(r.TakenAt):
		return "the baseline's taken_at is not in the past"
	}
	return ""
}

// runsOut draws a straight line through two shares. It returns nil if they do
// not rise, if the range is full already, or if it lasts for over a century.
func (r *Report) runsOut(before, now *float64, elapsed time.Duration) *time.Time {
	if before == nil || now == nil || *now <= *before || *now >= 1 {
		return nil
	}
	left := (1 - *now) / (*now - *before) * float64(elapsed)
	if left > float64(century) {
		return nil
	}
	at := r.TakenAt.Add(time.Duration(left)).Truncate(time.Second)
	return &at
}
