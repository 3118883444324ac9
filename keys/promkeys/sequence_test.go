package promkeys

import (
	"errors"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/sqltypes"
)

// wantMetrics also checks that the manual lists each of them.
func wantMetrics(t *testing.T, c prometheus.Collector, want map[string]float64) {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	if got := gather(t, registry); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	page, err := os.ReadFile("../../docs/sequences.md")
	if err != nil {
		t.Fatal(err)
	}
	for series := range want {
		if name, _, _ := strings.Cut(series, " "); !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}

func TestEverySequenceStatHasItsMetric(t *testing.T) {
	stats := sequence.Stats{Issued: 2, InMemory: 3, Highest: 4, Waits: 5, Reservations: 6, ReservationErrors: 7}
	want := map[string]float64{
		"keywright_sequence_healthy": 0, "keywright_sequence_issued_total": 2, "keywright_sequence_in_memory": 3,
		"keywright_sequence_highest": 4, "keywright_sequence_waits_total": 5,
		"keywright_sequence_reservations_total": 6, "keywright_sequence_reservation_errors_total": 7,
	}
	wantMetrics(t, collector{fixed(sequenceMetrics(stats, errors.New("down")))}, want)
	if fields := reflect.TypeFor[sequence.Stats]().NumField(); fields+1 != len(want) {
		t.Errorf("Stats has %d fields, and there are %d metrics besides health", fields, len(want)-1)
	}
}

func TestRotationShowsEachMember(t *testing.T) {
	var members []keys.Generator[sqltypes.Snowflake]
	for node := range 2 {
		g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: keys.Static(node)})
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()
		if members = append(members, g); node == 0 {
			g.Close()
		}
	}
	g, err := keys.RoundRobin(members...)
	if err == nil {
		_, err = g.Next(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	wantMetrics(t, NewRotationCollector(g), map[string]float64{
		"keywright_member_healthy 0": 0, "keywright_member_calls_total 0": 1, "keywright_member_failures_total 0": 1,
		"keywright_member_healthy 1": 1, "keywright_member_calls_total 1": 1, "keywright_member_failures_total 1": 0,
	})
}

// fixed is a source whose metrics never change.
type fixed []prometheus.Metric

func (f fixed) snapshot() []prometheus.Metric { return f }
