// Package audits tests the audit on real servers.
package audits

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// runScript runs statements that each end a line with a semicolon, on one
// connection, and stops at the first error, as a client does with a file.
func runScript(tb testing.TB, db *sql.DB, script string) error {
	conn, err := db.Conn(tb.Context())
	if err != nil {
		return err
	}
	defer conn.Close()
	return runOn(tb.Context(), conn, script)
}

func runOn(ctx context.Context, conn *sql.Conn, script string) error {
	for statement := range strings.SplitSeq(script+"\n", ";\n") {
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

func exec(tb testing.TB, db *sql.DB, script string) {
	tb.Helper()
	if err := runScript(tb, db, script); err != nil {
		tb.Fatal(err)
	}
}

func text(tb testing.TB, db *sql.DB, query string) (value string) {
	tb.Helper()
	if err := db.QueryRowContext(tb.Context(), query).Scan(&value); err != nil {
		tb.Fatalf("%s: %v", query, err)
	}
	return value
}

func run(tb testing.TB, db *sql.DB, config audit.Config) *audit.Report {
	tb.Helper()
	report, err := audit.Run(tb.Context(), db, config)
	if err != nil {
		tb.Fatal(err)
	}
	return report
}

func label(f audit.Finding) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s %s.%s", f.Severity, f.Rule, f.Table, f.Column), ".")
}

func wantFindings(t *testing.T, report *audit.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		got = append(got, label(f))
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("found\n  %s\nwant\n  %s\nnot checked: %v", strings.Join(got, "\n  "), strings.Join(want, "\n  "), report.NotChecked)
	}
}

// series is a table n with a column i from 1 to the given number, up to ten million.
func series(rows int) string {
	const digit = "(SELECT 0 AS d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 " +
		"UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"
	sum, from := "1", []string{}
	for unit := 1; unit < rows; unit *= 10 {
		sum, from = sum+fmt.Sprintf(" + %d * d%[1]d.d", unit), append(from, fmt.Sprintf("%s d%d", digit, unit))
	}
	return fmt.Sprintf("(SELECT i FROM (SELECT %s AS i FROM %s) s WHERE i <= %d) n", sum, strings.Join(from, ", "), rows)
}

func counterKey(e testdb.Engine) string {
	return map[string]string{"sqlite": "INTEGER", "postgres": "serial", "mysql": "INT AUTO_INCREMENT", "mariadb": "INT AUTO_INCREMENT"}[e.Name] + " PRIMARY KEY"
}
