// Package promkeys exposes a Snowflake generator's statistics and health to
// Prometheus. Every metric's name starts with keywright_.
//
// A scrape takes a snapshot in memory: it does not wait for the node registry,
// and adds nothing to the cost of a key.
package promkeys

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/keywright/keywright/keys"
)

// NewCollector returns a collector of g's metrics. They have no labels; to tell
// several generators apart, register each through [prometheus.WrapRegistererWith].
func NewCollector(g *keys.Snowflake) prometheus.Collector { return collector{g} }

type collector struct{ generator *keys.Snowflake }

func (collector) Describe(descs chan<- *prometheus.Desc) {
	for _, m := range metrics(keys.Stats{}, nil) {
		descs <- m.Desc()
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, m := range metrics(c.generator.Stats(), c.generator.Health()) {
		out <- m
	}
}

// metrics is the one list of them. Dashboards and alerts depend on the names.
func metrics(s keys.Stats, health error) []prometheus.Metric {
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	healthy := 0.0
	if health == nil {
		healthy = 1
	}
	return []prometheus.Metric{
		metric("healthy", gauge, healthy, "1 if a key can be issued now, and otherwise 0."),
		metric("node", gauge, float64(s.Node), "The node that the keys carry."),
		metric("keys_issued_total", counter, float64(s.Issued), "Keys issued."),
		metric("sequence_use_ratio", gauge, s.SequenceUse, "The share of its sequence that the busiest tick of about the last minute drew."),
		metric("waits_total", counter, float64(s.Waits), "Times that a caller slept."),
		metric("wait_seconds_total", counter, s.WaitTime.Seconds(), "Time that callers slept."),
		metric("clock_steps_total", counter, float64(s.ClockSteps), "Readings of the wall clock that were before the previous one."),
		metric("lead_seconds", gauge, s.Lead.Seconds(), "How far the last key is ahead of the clock."),
		metric("clock_skew_seconds", gauge, s.Skew.Seconds(), "How far the clock was ahead of the registry's at the last renewal."),
		metric("reservation_left_seconds", gauge, s.ReservationLeft.Seconds(), "How long keys would last if the registry went down now."),
		metric("lease_losses_total", counter, float64(s.LeaseLosses), "Times that the node went to another process."),
		metric("registry_errors_total", counter, float64(s.RegistryErrors), "Renewals that failed."),
		metric("layout_left_seconds", gauge, s.LayoutLeft.Seconds(), "Time until the layout is used up."),
	}
}

func metric(name string, kind prometheus.ValueType, value float64, help string) prometheus.Metric {
	// Only a wrong name or label could make this panic, and those are constants.
	return prometheus.MustNewConstMetric(prometheus.NewDesc("keywright_"+name, help, nil, nil), kind, value)
}
