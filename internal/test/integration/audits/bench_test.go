package audits

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// eachEngine gives f a server of its own, so that other databases do not weigh on its catalog.
func eachEngine(b *testing.B, f func(*testing.B, testdb.Engine)) {
	for _, e := range testdb.All() {
		b.Run(e.Name, func(b *testing.B) {
			if e != testdb.SQLite {
				e = testdb.Private(b, e.Name).Engine()
			}
			f(b, e)
		})
	}
}

// BenchmarkManyTables audits 2,000 tables, each of which refers to the one before.
func BenchmarkManyTables(b *testing.B) {
	const tables = 2000
	eachEngine(b, func(b *testing.B, e testdb.Engine) {
		db := e.Open(b)
		for i := range tables {
			exec(b, db, fmt.Sprintf("CREATE TABLE t%d (id %s, t%d_id INT);\nINSERT INTO t%[1]d (t%[3]d_id) VALUES (1);", i+1, counterKey(e), i))
		}
		for b.Loop() {
			timeAudit(b, db, tables)
		}
	})
}

// BenchmarkLargeTable audits a table of 50,000 rows and one of 5 million, by
// turns. It reports the median time of each, and their ratio.
func BenchmarkLargeTable(b *testing.B) {
	eachEngine(b, func(b *testing.B, e testdb.Engine) {
		small, large := events(b, e, 50_000), events(b, e, 5_000_000)
		var smallTimes, largeTimes []float64
		for b.Loop() {
			for range 25 {
				smallTimes, largeTimes = append(smallTimes, timeAudit(b, small, 1)), append(largeTimes, timeAudit(b, large, 1))
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(smallTimes), "ms/50k")
		b.ReportMetric(median(largeTimes), "ms/5M")
		b.ReportMetric(median(largeTimes)/median(smallTimes), "ratio")
	})
}

// events returns a database with one table of this many rows.
func events(b *testing.B, e testdb.Engine, rows int) *sql.DB {
	db := e.Open(b)
	exec(b, db, "CREATE TABLE events (id "+counterKey(e)+", n INT);\nINSERT INTO events (n) SELECT i FROM "+series(50_000))
	for have := 50_000; have < rows; have *= 2 {
		exec(b, db, fmt.Sprintf("INSERT INTO events (n) SELECT n FROM events LIMIT %d", min(have, rows-have)))
	}
	return db
}

// timeAudit returns the milliseconds of one audit, which must have read every table and found no fault.
func timeAudit(b *testing.B, db *sql.DB, tables int) float64 {
	start := time.Now()
	report := run(b, db, audit.Config{})
	took := time.Since(start)
	if len(report.Tables) != tables || slices.ContainsFunc(report.Tables, func(t audit.Table) bool { return t.Kind != "autoinc" }) {
		b.Fatalf("saw %d tables, and did not check %v", len(report.Tables), report.NotChecked)
	}
	if len(report.Findings) > 0 {
		b.Fatalf("found %+v", report.Findings[0])
	}
	return 1000 * took.Seconds()
}

func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }
