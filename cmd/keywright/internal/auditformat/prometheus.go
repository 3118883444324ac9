package auditformat

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/audit"
)

// A gauge is one metric in Prometheus's text format.
type gauge struct {
	name, help string
	series     []string // the labels of each, in braces
	values     map[string]float64
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// set takes labels as names and values in turn. Prometheus refuses a series
// that appears twice, so the greater value stands.
func (g *gauge) set(value float64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+labelEscaper.Replace(strings.ToValidUTF8(pair[1], "?"))+`"`)
	}
	series := "{" + strings.Join(pairs, ",") + "}"
	if earlier, repeated := g.values[series]; repeated {
		value = max(value, earlier)
	} else {
		g.series = append(g.series, series)
	}
	g.values[series] = value
}

func (r view) writePrometheus(w io.Writer) error {
	var gauges []*gauge
	newGauge := func(name, help string) *gauge {
		gauges = append(gauges, &gauge{name: "keywright_audit_" + name, help: help, values: map[string]float64{}})
		return gauges[len(gauges)-1]
	}
	var (
		used       = newGauge("used_ratio", "Share of a column's range that its counter has used, from 0 to 1.")
		runsOut    = newGauge("runs_out_timestamp_seconds", "Estimated time at which a column's range is used up, at the rate since the baseline.")
		keyBytes   = newGauge("key_bytes", "Estimated bytes that a primary key takes in rows, indexes and references.")
		finding    = newGauge("finding", "1 for each finding.")
		findings   = newGauge("findings", "Number of findings of each severity.")
		notChecked = newGauge("not_checked", "Number of things that the audit could not see.")
		takenAt    = newGauge("timestamp_seconds", "Time at which the audit was taken.")
	)
	database := []string{"database", r.Database}
	for _, t := range r.Tables {
		table := slices.Concat(database, []string{"schema", t.Schema, "table", t.Table})
		if t.KeyBytes != nil {
			keyBytes.set(float64(*t.KeyBytes), table...)
		}
		if t.Counter == nil || t.Used == nil {
			continue
		}
		column := slices.Concat(table, []string{"column", t.Counter.Column})
		used.set(*t.Used, column...)
		if t.RunsOutAt != nil {
			runsOut.set(float64(t.RunsOutAt.Unix()), column...)
		}
	}
	for _, f := range r.Findings {
		column := slices.Concat(database, []string{"schema", f.Schema, "table", f.Table, "column", f.Column})
		finding.set(1, slices.Concat(column, []string{"rule", f.Rule, "severity", string(f.Severity)})...)
		if f.Used != nil {
			used.set(*f.Used, column...)
		}
		if f.RunsOutAt != nil {
			runsOut.set(float64(f.RunsOutAt.Unix()), column...)
		}
	}
	for _, severity := range []audit.Severity{audit.Error, audit.Warning, audit.Info} {
		findings.set(float64(r.countOf(severity)), slices.Concat(database, []string{"severity", string(severity)})...)
	}
	notChecked.set(float64(len(r.NotChecked)), database...)
	takenAt.set(float64(r.TakenAt.Unix()), database...)

	var text strings.Builder
	for _, g := range gauges {
		if len(g.series) > 0 {
			fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %[1]s gauge\n", g.name, g.help)
		}
		for _, series := range g.series {
			fmt.Fprintln(&text, g.name+series, strconv.FormatFloat(g.values[series], 'f', -1, 64))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
