package audits

import (
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestEachFaultIsFoundAndItsRemedyMendsIt(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		for _, p := range plantedSchemas {
			if slices.Contains(strings.Fields(p.engines), e.Name) {
				t.Run(p.name, func(t *testing.T) { p.check(t, e) })
			}
		}
	})
}

// remedyKind returns "sql", "convert", "bench" or "none".
func remedyKind(f audit.Finding) string {
	switch words := strings.Fields(f.Remedy); {
	case len(words) == 0:
		return "none"
	case words[0] == "keywright" && !strings.Contains(f.Remedy, " --format sql"):
		return words[1]
	}
	return "sql"
}

// sqlOf returns a remedy's SQL, which a command may have to print.
func sqlOf(t *testing.T, address string, f audit.Finding) string {
	t.Helper()
	if strings.HasPrefix(f.Remedy, "keywright ") {
		return shell(t, address, f.Remedy)
	}
	return f.Remedy
}

func (p planted) check(t *testing.T, e testdb.Engine) {
	address := e.DSN(t)
	db := testdb.Connect(t, address)
	db.SetMaxOpenConns(1)
	exec(t, db, p.script)
	report := run(t, db, audit.Config{})
	var want []string
	for _, entry := range p.want {
		finding, _, _ := strings.Cut(entry, ": ")
		want = append(want, finding)
	}
	wantFindings(t, report, want...)
	for _, f := range report.Findings {
		kind := remedyKind(f)
		if !slices.Contains(p.want, label(f)+": "+kind) || kind == "none" && !strings.Contains(f.Message, "because") {
			t.Errorf("%s has the remedy %q: %s", label(f), f.Remedy, f.Message)
		}
	}

	// One remedy can mend several findings, so the audit runs again after each.
	// Going from the last finding to the first respells keys before they become bytes.
	for {
		var mended audit.Finding
		for _, f := range report.Findings {
			if kind := remedyKind(f); kind == "sql" || kind == "convert" {
				mended = f
			}
		}
		switch remedyKind(mended) {
		case "none":
			p.checkKept(t, address)
			return
		case "sql":
			exec(t, db, sqlOf(t, address, mended))
		case "convert":
			shell(t, address, mended.Remedy)
			shell(t, address, mended.Remedy+" --execute --swap")
		}
		report = run(t, db, audit.Config{})
		for _, f := range report.Findings {
			if label(f) == label(mended) || !slices.Contains(want, label(f)) {
				t.Fatalf("after\n%s\nthere is %s: %s", mended.Remedy, label(f), f.Message)
			}
		}
	}
}

func (p planted) checkKept(t *testing.T, address string) {
	db := testdb.Connect(t, address)
	for query, want := range p.kept {
		if got := text(t, db, query); got != want {
			t.Errorf("%s yields %q, want %q", query, got, want)
		}
	}
}

func TestTheBenchCommandRunsAsPrinted(t *testing.T) {
	t.Parallel()
	address := testdb.SQLite.DSN(t)
	db := testdb.Connect(t, address)
	exec(t, db, `CREATE TABLE "it's" (id BLOB PRIMARY KEY);`+"\n"+`INSERT INTO "it's" VALUES (X'919108f752d143209bacf847db4148a8');`)
	report := run(t, db, audit.Config{})
	wantFindings(t, report, "info random-key it's.id")
	if out := shell(t, address, report.Findings[0].Remedy+" --rows 1000 --repeat 1"); !strings.Contains(out, "it's") {
		t.Errorf("the benchmark printed\n%s", out)
	}
}
