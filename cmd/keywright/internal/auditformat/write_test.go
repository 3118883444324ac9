package auditformat

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/keywright/keywright/audit"
)

const awkward = `</script><img src=x onerror="document.title='run'"> _x_`

func member(table, column, certainty string, parent int) audit.Member {
	return audit.Member{Reference: audit.Reference{Schema: "public", Table: table, Column: column, Type: "integer", Certainty: certainty}, Parent: parent}
}

// large returns a report on 1,000 tables. One error has a family of 200 columns,
// of which only the last is at fault. Of 301 warnings one is new.
func large() *audit.Report {
	now := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	r := &audit.Report{FormatVersion: 1, Engine: "postgres", Database: "shop", TakenAt: now, BaselineAt: new(now.AddDate(0, -1, 0))}
	family := []audit.Member{member("users", "id", "", -1)}
	for i := range 1000 {
		name := fmt.Sprintf("table_%03d", i)
		r.Tables = append(r.Tables, audit.Table{Schema: "public", Table: name, Key: []string{"id"}, Used: new(1e-6), Counter: &audit.Counter{Column: "id"}})
		if i < 198 {
			family = append(family, member(name, "user_id", declared, 0))
		}
		if i < 300 {
			r.Findings = append(r.Findings, audit.Finding{
				Rule: "no-primary-key", Severity: audit.Warning, Schema: "public", Table: name, Message: "It has none.", New: i == 299,
				Remedy: strings.Repeat("ALTER TABLE;\n", 30),
			})
			r.NotChecked = append(r.NotChecked, audit.NotChecked{Rule: "all", Schema: "public", Table: name, Reason: fmt.Sprint("reason ", i), Headroom: i == 200})
		}
	}
	r.Tables[500].Used = new(0.3)
	narrow := member(awkward, "owner", "likely", 150)
	narrow.Severity, narrow.Used = audit.Error, new(0.9)
	r.Findings = append(append([]audit.Finding{{
		Rule: "narrow-reference", Severity: audit.Error, Schema: "public", Table: awkward, Column: "owner", Message: awkward,
		Remedy: "keywright convert users --to bigint", Used: narrow.Used, Family: append(family, narrow),
	}}, r.Findings...), audit.Finding{Rule: "text-uuid", Severity: audit.Warning, Schema: "public", Table: "last", Column: "id"})
	return r
}

func write(t *testing.T, r *audit.Report, format string, whole bool) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, r, format, whole); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestALargeReportSaysWhatToDoInTwoScreens(t *testing.T) {
	for _, format := range []string{"table", "markdown"} {
		out := write(t, large(), format, false)
		rest := strings.Join(strings.Fields(out), " ")
		for _, want := range []string{
			"1 error, 301 warnings", "could be about to run out", "What to do", "Widen narrow references", "300 warnings (1 new)", "Add primary keys",
			"error: narrow-reference", "keywright convert users --to bigint", "table_299 (new)", "text-uuid on last.id",
			"reason 200", "296 more findings", "295 more reasons", "1,000 tables", "--verbose",
		} {
			var found bool
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Fatalf("the %s lacks %q in its place:\n%s", format, want, out)
			}
		}
		if lines := strings.Count(out, "\n"); lines > 80 || strings.Contains(out, "ALTER") {
			t.Errorf("the %s has %d lines:\n%s", format, lines, out)
		}
		whole := write(t, large(), format, true)
		if strings.Count(whole, "ALTER TABLE;") != 9000 || strings.Count(whole, "Reason:") != 300 || !strings.Contains(whole, "table_999") || strings.Contains(whole, "--verbose") {
			t.Errorf("the whole %s leaves something out", format)
		}
	}
}

func TestPrometheusReadsTheMetrics(t *testing.T) {
	r := large()
	r.Database = "\xff\n\"\\"
	r.Findings[0].Family[1].Used = new(0.6)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(write(t, r, "prometheus", false)))
	if err != nil {
		t.Fatal(err)
	}
	// Each table has a counter, and two columns of the family have a share.
	if used, findings := families["keywright_audit_used_ratio"], families["keywright_audit_finding"]; len(used.GetMetric()) != 1002 || len(findings.GetMetric()) != 302 {
		t.Errorf("got %d shares and %d findings", len(used.GetMetric()), len(findings.GetMetric()))
	}
}

func TestOurOwnFilesAreWithinTheLimits(t *testing.T) {
	r := large()
	for i := range r.Findings {
		r.Findings[i].Family, r.Findings[i].Remedy = r.Findings[0].Family, ""
	}
	if read, err := Read(strings.NewReader(strings.Join(strings.Fields(write(t, r, "json", false)), ""))); err != nil || len(read.Findings) != 302 {
		t.Errorf("a report without its white space: %v", err)
	}
}
