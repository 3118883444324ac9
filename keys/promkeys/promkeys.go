// Package promkeys exposes the statistics and health of Snowflake generators, sequences and
// round robins to Prometheus:
//
//	prometheus.MustRegister(promkeys.NewCollector(generator))
//
// Every metric's name starts with keywright_. The manual's docs/operations.md has alert
// rules.
//
// A scrape takes a snapshot in memory: it does not wait for any server,
// and adds nothing to the cost of a key.
package promkeys

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/keywright/keywright/keys"
)

// NewCollector returns a collector of g's metrics. They have no labels; to tell
// several generators apart, register each through [prometheus.WrapRegistererWith].
func NewCollector(g *keys.Snowflake) prometheus.Collector { return collector{snowflakeSource{g}} }

type snowflakeSource struct{ *keys.Snowflake }

func (g snowflakeSource) snapshot() []prometheus.Metric { return metrics(g.Stats(), g.Health()) }

// A source takes a snapshot, which always has the same metrics.
type source interface{ snapshot() []prometheus.Metric }

// A collector is comparable, and equal to any other of the same generator. Programs
// keep collectors in maps, and compare them with that of an AlreadyRegisteredError.
type collector struct{ source }

func (c collector) Describe(descs chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, descs) }

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, m := range c.snapshot() {
		out <- m
	}
}

const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

// metrics lists a Snowflake generator's. Dashboards and alerts depend on the names.
func metrics(s keys.Stats, health error) []prometheus.Metric {
	return []prometheus.Metric{
		metric("healthy", gauge, oneIfNil(health), "1 if a key can be issued now, and otherwise 0."),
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

func oneIfNil(err error) float64 {
	if err != nil {
		return 0
	}
	return 1
}

func metric(name string, kind prometheus.ValueType, value float64, help string) prometheus.Metric {
	return labelled(name, nil, kind, value, help)
}

func labelled(name string, labels prometheus.Labels, kind prometheus.ValueType, value float64, help string) prometheus.Metric {
	// Only a wrong name or label could make this panic, and those are ours.
	return prometheus.MustNewConstMetric(prometheus.NewDesc("keywright_"+name, help, nil, labels), kind, value)
}
