package promkeys

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/keywright/keywright/keys"
)

// An alert on a metric that does not exist never fires, and nothing complains.
func TestManualNamesRealMetrics(t *testing.T) {
	g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: keys.Static(0)})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	registry := prometheus.NewRegistry()
	registry.MustRegister(NewCollector(g))
	exposed := slices.Sorted(maps.Keys(gather(t, registry)))

	page, err := os.ReadFile("../../docs/operations.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Metrics")
	table, rules, _ := strings.Cut(section, "```yaml")
	name := regexp.MustCompile(`keywright_\w+`)
	if listed := slices.Sorted(slices.Values(name.FindAllString(table, -1))); !slices.Equal(listed, exposed) {
		t.Errorf("the manual lists %v, and the collector has %v", listed, exposed)
	}
	expressions := regexp.MustCompile(`expr: .*`).FindAllString(rules, -1)
	if len(expressions) == 0 {
		t.Error("the manual has no alert rules")
	}
	for _, e := range expressions {
		for term := range strings.SplitSeq(e, " and ") {
			metric := name.FindString(term)
			overTime := strings.Contains(term, "rate(") || strings.Contains(term, "increase(")
			if !slices.Contains(exposed, metric) || overTime != strings.HasSuffix(metric, "_total") {
				t.Errorf("%q names no metric, or takes a gauge for a counter or a counter for a gauge", term)
			}
		}
	}
}
