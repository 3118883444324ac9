package auditformat

import (
	"fmt"
	"io"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
)

// A gauge sets the series that has these values in its labels.
type gauge func(value float64, labels ...string)

// newGauge registers a gauge whose first label is the database. If a series is
// set twice, as when two rules name one column, the greater value stands.
func (r view) newGauge(registry *prometheus.Registry, name, help string, labels ...string) gauge {
	vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "keywright_audit_" + name, Help: help}, append([]string{"database"}, labels...))
	registry.MustRegister(vector)
	greatest := map[string]float64{}
	return func(value float64, labels ...string) {
		labels = append([]string{r.Database}, labels...)
		for i, label := range labels {
			labels[i] = strings.ToValidUTF8(label, "?")
		}
		series := fmt.Sprintf("%q", labels)
		greatest[series] = max(greatest[series], value)
		vector.WithLabelValues(labels...).Set(greatest[series])
	}
}

func (r view) writePrometheus(w io.Writer) error {
	registry := prometheus.NewRegistry()
	var (
		used       = r.newGauge(registry, "used_ratio", "Share of a column's range that is used, from 0 to 1.", "schema", "table", "column")
		runsOut    = r.newGauge(registry, "runs_out_timestamp_seconds", "Estimated time at which a column's range is used up, at the rate since the baseline.", "schema", "table", "column")
		keyBytes   = r.newGauge(registry, "key_bytes", "Estimated bytes that a primary key takes in rows, indexes and references.", "schema", "table")
		finding    = r.newGauge(registry, "finding", "1 for each finding.", "schema", "table", "column", "rule", "severity")
		findings   = r.newGauge(registry, "findings", "Number of findings of each severity.", "severity")
		notChecked = r.newGauge(registry, "not_checked", "Number of things that the audit could not see.")
		takenAt    = r.newGauge(registry, "timestamp_seconds", "Time at which the audit was taken.")
	)
	for _, t := range r.Tables {
		if t.KeyBytes != nil {
			keyBytes(float64(*t.KeyBytes), t.Schema, t.Table)
		}
		if t.Counter == nil || t.Used == nil {
			continue
		}
		used(*t.Used, t.Schema, t.Table, t.Counter.Column)
		if t.RunsOutAt != nil {
			runsOut(float64(t.RunsOutAt.Unix()), t.Schema, t.Table, t.Counter.Column)
		}
	}
	for _, f := range r.Findings {
		finding(1, f.Schema, f.Table, f.Column, f.Rule, string(f.Severity))
		if f.Used != nil {
			used(*f.Used, f.Schema, f.Table, f.Column)
		}
		for _, m := range f.Family {
			if m.Used != nil {
				used(*m.Used, m.Schema, m.Table, m.Column)
			}
		}
		if f.RunsOutAt != nil {
			runsOut(float64(f.RunsOutAt.Unix()), f.Schema, f.Table, f.Column)
		}
	}
	for _, severity := range severities {
		findings(float64(r.countOf(severity)), string(severity))
	}
	notChecked(float64(len(r.NotChecked)))
	takenAt(float64(r.TakenAt.Unix()))

	families, err := registry.Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
