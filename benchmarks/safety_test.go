package benchmarks_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/benchmarks"
	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestASuccessLeavesNothingBehind(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		// The user's own registry, which the writers must not lease from.
		exec(t, db, "CREATE TABLE keywright_nodes (mine INT)", "INSERT INTO keywright_nodes VALUES (7)")
		before := objects(t, db, e, "")

		c := small(address, 60, "snowflake")
		c.Repeat, c.Churn, c.Rebuild = 2, 1, true
		run := measure(t, c).Runs[0]
		schema, _, _ := strings.Cut(run.Table, ".")
		if after := objects(t, db, e, schema); after != before {
			t.Errorf("there were %d objects, and now there are %d", before, after)
		}
		if got := ask[int](t, db, "SELECT SUM(mine) FROM keywright_nodes"); got != 7 || len(run.Rates) != 2 {
			t.Errorf("the user's table holds %d; rates are %v", got, run.Rates)
		}
	})
}

// Keep is set, and the first key's table is finished when the run is cancelled.
func TestAnInterruptionLeavesNothingBehind(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		before := objects(t, db, e, "")

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		c := small(address, 400, "uuidv7", "uuidv7-text")
		c.Keep, c.Writers = true, []int{2, 3} // no other test's tables end in _text_2
		var schema string
		c.Progress = func(task string, _ float64) {
			if strings.HasSuffix(task, "-text") && ctx.Err() == nil {
				if isInnoDB(address) {
					_ = db.QueryRow(`SELECT TABLE_SCHEMA FROM information_schema.TABLES
						WHERE TABLE_NAME LIKE 'keywright_bench_%_uuidv7_text_2' ORDER BY CREATE_TIME DESC`).Scan(&schema)
				}
				cancel()
			}
		}
		if _, err := benchmarks.Run(ctx, c); !errors.Is(err, context.Canceled) || err.Error() != "interrupted: context canceled" {
			t.Fatalf("got %v", err)
		}
		if after := objects(t, db, e, schema); after != before || isInnoDB(address) && schema == "" {
			t.Errorf("there were %d objects, and now there are %d (schema %q)", before, after, schema)
		}
	})
}

func TestAFailureLeavesNothingBehind(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		// The first database is measured and would be kept; the second refuses.
		first, second := testdb.SQLite.DSN(t), limitedUser(t, e.DSN(t), false)
		c := small(first, 10, "uuidv7")
		c.DSNs, c.Keep = append(c.DSNs, second), true
		_, err := benchmarks.Run(t.Context(), c)
		u, _ := url.Parse(second)
		password, _ := u.User.Password()
		if err == nil || !strings.Contains(err.Error(), "grant it CREATE") || strings.Contains(err.Error(), password) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v", err)
		}
		if _, err := os.Stat(strings.TrimPrefix(first, "sqlite:")); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the SQLite file that the run created is still there: %v", err)
		}
	})
}

func TestMissingPrivilegesCostOnlyTheirFigures(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		c := small(limitedUser(t, address, true), 500, "snowflake")
		c.Intrusive, c.Churn, c.Rebuild = true, 1, true
		before := objects(t, db, e, "")

		run := measure(t, c).Runs[0]
		grants := []string{"CREATE EXTENSION pgstattuple", "pg_checkpoint"}
		if isInnoDB(address) {
			grants = []string{"GRANT PROCESS", "GRANT SELECT ON mysql.innodb_index_stats"}
		}
		for _, grant := range grants {
			if !noted(run.Evidence, grant) {
				t.Errorf("no note names %q: %q", grant, run.Notes)
			}
		}
		if p := run.Primary(); p.LeafPages != nil || p.LeafSplits != nil || p.Fill != nil || run.SplitCounter != nil {
			t.Errorf("figures were made up: %+v", p)
		}
		countsReads := e != testdb.Postgres || ask[int](t, db, "SELECT current_setting('server_version_num')::int") >= 150000
		if *run.RowsPerSec <= 0 || *run.Primary().Bytes <= 0 || *run.TotalBytes <= 0 || *run.LogBytesPerRow <= 0 || countsReads != (run.PagesRead != nil) {
			t.Errorf("figures were lost: %+v", run)
		}
		if after := objects(t, db, e, ""); after != before {
			t.Errorf("there were %d objects, and now there are %d", before, after)
		}
	})
}

func TestTheEmbeddedRunRemovesItsFolder(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	c := small("", 10, "snowflake")
	c.DSNs = nil
	if run := measure(t, c).Runs[0]; run.Engine != "sqlite" || run.LogBytesPerRow == nil {
		t.Errorf("got %+v", run)
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left %v (%v)", left, err)
	}
}

func TestASQLiteFileThatTheRunCreatedIsRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, address := range []string{"sqlite:a b.db", "file:a%20b.db"} {
		measure(t, small(address, 10, "uuidv7"))
		if left, err := os.ReadDir("."); err != nil || len(left) > 0 {
			t.Errorf("%s left %v (%v)", address, left, err)
		}
	}
}

func TestTheNextRunNamesWhatAKilledOneLeft(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		before := objects(t, db, e, "")
		prefix := "keywright_bench_" + strings.ToLower(rand.Text()[:8])
		exec(t, db, "CREATE TABLE "+prefix+"_uuidv7 (id INT)")
		if e != testdb.SQLite {
			exec(t, db, "CREATE SCHEMA "+prefix, "CREATE TABLE "+prefix+"."+prefix+"_monitor_on (id INT)")
		}

		c, notice := small(address, 10, "uuidv7"), ""
		c.Notice = func(message string) {
			if strings.Contains(message, prefix) {
				notice = message
			}
		}
		server := measure(t, c).Servers[0]
		_, remedy, _ := strings.Cut(strings.TrimSuffix(notice, ";"), "run: ")
		if !noted(server.Evidence, prefix) || strings.Contains(remedy, "innodb_monitor_disable") == (e == testdb.SQLite) {
			t.Errorf("the notice is %q, and the notes %q", notice, server.Notes)
		}
		for statement := range strings.SplitSeq(remedy, "; ") {
			if strings.HasPrefix(statement, "DROP") { // other tests need the monitor
				exec(t, db, statement)
			}
		}
		if after := objects(t, db, e, prefix); after != before {
			t.Errorf("there were %d objects, and after %q there are %d", before, remedy, after)
		}
	})
}

func TestALargeRunFirstSaysHowMuchSpaceItNeeds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, notice := small(testdb.SQLite.DSN(t), 1_000_000_000, "autoinc", "uuidv4"), ""
	c.Notice = func(message string) { notice = message; cancel() }
	c.Progress = func(string, float64) { t.Error("rows went in first"); cancel() }
	if _, err := benchmarks.Run(ctx, c); !errors.Is(err, context.Canceled) || !regexp.MustCompile(`about 4\d\d\.\d GiB`).MatchString(notice) {
		t.Errorf("the notice is %q (%v)", notice, err)
	}
}

func TestAFailedCleanUpKeepsTheResults(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	db := testdb.Connect(t, address)
	c := small(address, 10, "uuidv7")
	c.Progress = func(string, float64) { // a view keeps the table from being dropped
		exec(t, db, "CREATE VIEW held AS SELECT id FROM "+ask[string](t, db, "SELECT oid::regclass::text FROM pg_class WHERE relname LIKE 'keywright_bench_%_uuidv7'"))
	}
	measured, err := benchmarks.Run(t.Context(), c)
	if err == nil || !strings.Contains(err.Error(), "is left behind") || measured == nil {
		t.Fatalf("got %v and %v", measured, err)
	}
	if saved, err := measured.MarshalJSON(); err != nil || !strings.Contains(string(saved), `"key": "uuidv7"`) {
		t.Errorf("got %s (%v)", saved, err)
	}
}

// Whether the keys need further repetitions depends on the machine's noise, so
// two that are alike are measured until they do.
func TestFurtherRepetitionsLeaveOnlyTheKeptTables(t *testing.T) {
	t.Parallel()
	for range 20 {
		address := testdb.SQLite.DSN(t)
		c := small(address, 5, "uuidv7", "uuidv4")
		c.Repeat, c.Settle, c.Keep = 2, time.Hour, true
		file := measure(t, c)
		first, second := len(file.Runs[0].Rates), len(file.Runs[1].Rates)
		tables := ask[int](t, testdb.Connect(t, address), "SELECT count(*) FROM sqlite_schema WHERE type = 'table'")
		if first != second || !slices.Contains([]int{2, 4, 8, 16, 32}, first) || file.Servers[0].Looks != 5 || tables != 2 {
			t.Fatalf("%d and %d repetitions in %d looks left %d tables", first, second, file.Servers[0].Looks, tables)
		}
		if first > 2 {
			return
		}
	}
	t.Error("no run repeated its timings")
}
