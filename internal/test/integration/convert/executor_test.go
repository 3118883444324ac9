package convert_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
)

func onServers(t *testing.T, f func(*testing.T, *database)) {
	t.Helper()
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.Postgres, testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		f(t, newDatabase(t, e, "CREATE TABLE a (id int PRIMARY KEY, n int)", "CREATE TABLE other (id int PRIMARY KEY)",
			"CREATE TABLE b (id int PRIMARY KEY, a_id int, other_id int, FOREIGN KEY (a_id) REFERENCES a (id), FOREIGN KEY (other_id) REFERENCES other (id))",
			"INSERT INTO a VALUES (1, 1)", "INSERT INTO b VALUES (1, 1, NULL)"))
	})
}

func (d *database) hasState(t *testing.T, want string) {
	t.Helper()
	// The server frees the lock a moment after the last run has returned.
	eventually(t, "the state is "+want, func() bool {
		status, err := convert.ReadStatus(t.Context(), d.DB, "a")
		must(t, err)
		return status.State == want
	})
}

func TestRunsDoNotOverlap(t *testing.T) {
	onServers(t, func(t *testing.T, db *database) {
		db.hasState(t, "none")
		db.run(t, widening("a"), convert.Options{NoSwap: true, Observe: func(e convert.Event) {
			if e.Step != 2 || e.Kind != convert.Started {
				return
			}
			db.hasState(t, "running")
			if _, err := convert.Abort(t.Context(), db.DB, widening("a"), convert.Options{Patience: time.Millisecond}); !errors.Is(err, convert.ErrRunning) {
				t.Errorf("a second run got %v", err)
			}
		}}, convert.Paused)
		db.hasState(t, "ready")
		db.refuses(t, widening("other"), "unfinished conversion of")
		db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
		db.hasState(t, "none")
		db.run(t, widening("other"), convert.Options{Swap: true}, convert.Converted)
	})
}

func TestAnIndexAddedMeanwhileIsNotLost(t *testing.T) {
	onServers(t, func(t *testing.T, db *database) {
		db.run(t, widening("a"), convert.Options{NoSwap: true}, convert.Paused)
		db.exec(t, "CREATE INDEX late ON a (n, id)")
		db.refuses(t, widening("a"), "changed since the conversion began")
		_, err := convert.Abort(t.Context(), db.DB, widening("a"), convert.Options{})
		must(t, err)
		db.run(t, widening("a"), convert.Options{Swap: true}, convert.Converted)
		if !strings.Contains(strings.Join(db.dump(t), "\n"), "late") {
			t.Error("the index is lost")
		}
	})
}

func TestTheApplicationWorksWhileARunWaitsForALock(t *testing.T) {
	onServers(t, func(t *testing.T, db *database) {
		long, err := db.BeginTx(t.Context(), nil)
		must(t, err)
		_, err = long.ExecContext(t.Context(), "UPDATE a SET n = 2 WHERE id = 1") // a scan would lock InnoDB's gaps against the inserts
		must(t, err)
		_, err = convert.Execute(t.Context(), db.DB, widening("a"), convert.Options{Patience: time.Millisecond})
		if err == nil || !strings.Contains(err.Error(), "held a lock") {
			t.Fatalf("got %v", err)
		}
		db.hasState(t, "interrupted")
		var id string
		must(t, long.QueryRowContext(t.Context(), map[bool]string{false: "SELECT CONNECTION_ID()", true: "SELECT pg_backend_pid()"}[db.engine == engine.Postgres]).Scan(&id))
		waits := 0
		db.run(t, widening("a"), convert.Options{Patience: time.Minute, Observe: func(e convert.Event) {
			if e.Kind != convert.Waiting || waits == 3 || !strings.Contains(e.Reason, " "+id+" ") {
				return
			}
			if status, err := convert.ReadStatus(t.Context(), db.DB, "a"); err != nil || status.WaitsFor == "" {
				t.Errorf("the status is %+v, %v", status, err)
			}
			waits++
			db.exec(t, fmt.Sprintf("INSERT INTO a (id) VALUES (%d)", 10+waits))
			if waits == 3 {
				must(t, long.Commit())
			}
		}}, convert.Converted)
		if got := db.value(t, "SELECT concat(count(*), ' ', sum(n)) FROM a"); got != "4 2" {
			t.Errorf("got %s", got)
		}
	})
}

func TestSeveralKeysInOnePass(t *testing.T) {
	onServers(t, func(t *testing.T, db *database) {
		copies, request := 0, convert.Request{Table: "a", With: []string{"other"}, To: convert.BigInt}
		db.run(t, request, convert.Options{NoSwap: true, Observe: func(e convert.Event) {
			if e.Kind == convert.Started && strings.HasPrefix(e.Title, "Copy the rows") {
				copies++
			}
		}}, convert.Paused)
		db.run(t, widening("other"), readsNoRows(t), convert.Converted)
		db.exec(t, "INSERT INTO a VALUES (5000000000, 0)", "INSERT INTO other VALUES (6000000000)", "INSERT INTO b VALUES (2, 5000000000, 6000000000)")
		if copies != 3 {
			t.Errorf("three tables were copied %d times", copies)
		}
	})
}

func TestThrottleQuery(t *testing.T) {
	onServers(t, func(t *testing.T, db *database) {
		db.exec(t, "INSERT INTO other VALUES (1)")
		paused := false
		db.run(t, widening("a"), convert.Options{ThrottleQuery: "SELECT id FROM other", Observe: func(e convert.Event) {
			if e.Kind == convert.Advanced && !paused {
				t.Error("a batch ran while the query asked for a pause")
			}
			if strings.Contains(e.Reason, "--throttle-query") {
				paused = true
				db.exec(t, "DELETE FROM other")
			}
		}}, convert.Converted)
	})
}

// The table is as the version with journals of format 1 left it, beside the key's.
func TestAnOlderVersionsConversionIsRefused(t *testing.T) {
	onServers(t, func(t *testing.T, db *database) {
		db.exec(t, "CREATE TABLE _kw_journal_a_1f0c88a2 (id integer PRIMARY KEY, journal text NOT NULL)",
			`INSERT INTO _kw_journal_a_1f0c88a2 VALUES (1, '{"format":1,"table":{"Schema":"s","Name":"a"},"request":{"table":"a","to":"bigint"},"phase":"prepare","position":{"after":["7"],"done":1,"total":2}}')`)
		db.fails(t, widening("a"), convert.Options{}, "with that version, finish it (keywright convert s.a --to bigint --execute) or remove it (--abort)")
	})
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func TestMemoryStaysFlat(t *testing.T) {
	if _, err := os.Stat("/proc/self/status"); err != nil || !*exhaustive {
		t.Skip("it fills a million rows, and needs -exhaustive and Linux")
	}
	for _, e := range []testdb.Engine{testdb.Postgres, testdb.MySQL} {
		t.Run(e.Name, func(t *testing.T) {
			var peaks []int
			for _, thousands := range []int{100, 1000} {
				db := newDatabase(t, e, "CREATE TABLE a (id int PRIMARY KEY)", fmt.Sprintf(`INSERT INTO a
					WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 999)
					SELECT high.n * 1000 + low.n FROM s high, s low WHERE high.n < %d ORDER BY 1`, thousands))
				cmd := command(t, db.address, "a", "--to", "bigint", "--execute", "--swap")
				must(t, cmd.Start())
				peak := 0
				for ; ; time.Sleep(10 * time.Millisecond) { // the line goes when the process ends
					status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
					match := peakMemory.FindSubmatch(status)
					if match == nil {
						break
					}
					peak, _ = strconv.Atoi(string(match[1]))
				}
				must(t, cmd.Wait())
				peaks = append(peaks, peak)
			}
			t.Logf("peak memory: %d KiB for 100,000 rows, and %d KiB for a million", peaks[0], peaks[1])
			if peaks[1] > peaks[0]*5/4 {
				t.Error("memory grows with the rows")
			}
		})
	}
}
