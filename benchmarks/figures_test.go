package benchmarks_test

import (
	"database/sql"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// Churn and the rebuild are on, to show that they spare the kept table.
func TestFiguresAgreeWithTheKeptTables(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		c := small(address, 1530, "autoinc", "uuidv7", "uuidv4-text")
		if e == testdb.SQLite {
			c.Rows = 430
		}
		c.Keep, c.Churn, c.Rebuild = true, 1, true
		db := testdb.Connect(t, address)
		for _, run := range measure(t, c).Runs {
			if got := ask[int](t, db, "SELECT COUNT(DISTINCT created_at) FROM "+run.Table); got != c.Rows {
				t.Errorf("%s has %d times of creation, want %d", run.Table, got, c.Rows)
			}
			if got := ask[int](t, db, fmt.Sprintf("SELECT COUNT(*) FROM %s a JOIN %[1]s b ON a.parent_id = b.id", run.Table)); got != c.Rows-c.Batch {
				t.Errorf("%d rows of %s have a parent, want all but the first batch", got, run.Table)
			}
			if len(run.Indexes) != 4 || run.Growth[len(run.Growth)-1].Rows != c.Rows {
				t.Fatalf("%s: indexes %v, growth %v", run.Key, run.Indexes, run.Growth)
			}
			for _, index := range run.Indexes {
				leaves, fill := inspect(t, db, e, run, index)
				if *index.LeafPages != leaves || math.Abs(*index.Fill-fill) > 0.01 {
					t.Errorf("%s %s: %d leaves at %.3f, but the engine has %d at %.3f", run.Key, index.Column, *index.LeafPages, *index.Fill, leaves, fill)
				}
				if (index.LeafSplits == nil) != (e == testdb.SQLite) || (e != testdb.SQLite && *index.LeafSplits != leaves-1) {
					t.Errorf("%s %s: splits are %v with %d leaves", run.Key, index.Column, index.LeafSplits, leaves)
				}
			}
			if *run.DiskBytes < *run.TotalBytes || isInnoDB(address) && *run.DiskBytes == *run.TotalBytes {
				t.Errorf("%s: %d bytes on disk, and a size of %d", run.Key, *run.DiskBytes, *run.TotalBytes)
			}
			churned, rebuilt := run.Churn.Primary(), run.Rebuilt.Primary()
			if churned.LeafSplits != nil || run.Churn.RowsReplaced < c.Rows/10 || run.Churn.RowsReplaced > c.Rows/3 {
				t.Errorf("%s: churn replaced %d rows, with splits %v", run.Key, run.Churn.RowsReplaced, churned.LeafSplits)
			}
			if *rebuilt.LeafPages > *churned.LeafPages || *run.Rebuilt.FurtherIndexBytesPerRow < 8 {
				t.Errorf("%s: %d leaves rebuilt, %d after churn", run.Key, *rebuilt.LeafPages, *churned.LeafPages)
			}
		}
	})
}

// inspect looks at the pages themselves, where the benchmark reads statistics.
func inspect(t *testing.T, db *sql.DB, e testdb.Engine, run results.Run, index results.Index) (leaves int64, fill float64) {
	t.Helper()
	schema, table, _ := strings.Cut(run.Table, ".")
	var query string
	switch e {
	case testdb.SQLite:
		query = "SELECT count(*), 1.0 * sum(pgsize - unused) / sum(pgsize) FROM dbstat WHERE pagetype = 'leaf' AND name = '" + index.Name + "'"
	case testdb.Postgres:
		exec(t, db, "CREATE EXTENSION IF NOT EXISTS pageinspect")
		query = fmt.Sprintf(`SELECT count(*), 1 - sum(free_size)::float / sum(page_size - 40)
			FROM generate_series(1, pg_relation_size('%s.%s') / 8192 - 1) n, bt_page_stats('%[1]s.%[2]s', n) WHERE type = 'l'`, schema, index.Name)
	default: // These trees have two levels at most, and the root is the lowest page.
		query = fmt.Sprintf(`WITH p AS (SELECT PAGE_NUMBER n, DATA_SIZE size FROM information_schema.INNODB_BUFFER_PAGE
				WHERE TABLE_NAME LIKE '%%%s_' AND INDEX_NAME = '%s' AND PAGE_TYPE = 'INDEX')
			SELECT COUNT(*), AVG(size) / @@innodb_page_size FROM (SELECT *, MIN(n) OVER () root, COUNT(*) OVER () pages FROM p) q WHERE n > root OR pages = 1`,
			table, index.Name)
	}
	if err := db.QueryRow(query).Scan(&leaves, &fill); err != nil {
		t.Fatal(err)
	}
	return leaves, fill
}

func TestEachKindStoresItsOwnKeys(t *testing.T) {
	t.Parallel()
	address := testdb.SQLite.DSN(t)
	c := small(address, 20, "uuidv7", "uuidv4", "uuidv7-text", "uuidv4-text")
	c.Keep = true
	db := testdb.Connect(t, address)
	for _, run := range measure(t, c).Runs {
		id, stored := ask[sqltypes.UUID](t, db, "SELECT id FROM "+run.Table), ask[string](t, db, "SELECT typeof(id) FROM "+run.Table)
		if got := fmt.Sprint("uuidv", id[6]>>4, map[string]string{"text": "-text"}[stored]); got != run.Key {
			t.Errorf("the table of %s holds %s", run.Key, got)
		}
	}
}

func TestEachWriterHasItsOwnNode(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		c := small(address, 400, "snowflake", "snowflake-lanes")
		c.Writers, c.Batch, c.Keep, c.Reads = []int{4}, 10, true, e != testdb.SQLite
		db := testdb.GORM(t, address)
		for _, run := range measure(t, c).Runs {
			layout, err := keys.ParseLayout(run.Layout)
			var ids []sqltypes.Snowflake
			if err != nil || db.Table(run.Table).Pluck("id", &ids).Error != nil || len(ids) != c.Rows {
				t.Fatalf("%s: %d rows, layout error %v", run.Key, len(ids), err)
			}
			nodes := map[int]bool{}
			for _, id := range ids {
				nodes[layout.Decode(id).Node] = true
			}
			if len(nodes) != 4 {
				t.Errorf("%s came from the nodes %v", run.Key, nodes)
			}
			if c.Reads && (len(run.Reads.ByKeyMs) != 1 || len(run.Reads.ScanMs) != 1) {
				t.Errorf("%s: reads are %+v", run.Key, run.Reads)
			}
		}
	})
}

func TestReadsRunOnFreshStatistics(t *testing.T) {
	t.Parallel()
	address := testdb.MySQL.DSN(t)
	db := testdb.Connect(t, address)
	c := small(limitedUser(t, address, true), 300, "uuidv4") // which keeps the table in this database
	// Churn announces itself right after the reads.
	c.Repeat, c.Reads, c.Churn = 2, true, 1
	rows := -1
	c.Progress = func(task string, _ float64) {
		if strings.HasSuffix(task, "churn") && rows < 0 {
			rows = ask[int](t, db, "SELECT n_rows FROM mysql.innodb_table_stats WHERE database_name = DATABASE()")
		}
	}
	if measure(t, c); rows < c.Rows/2 {
		t.Errorf("the first repetition's reads were planned for %d rows of %d", rows, c.Rows)
	}
}

func TestLanesKeepInnoDBFullUnderAFleet(t *testing.T) {
	t.Parallel()
	c := small(testdb.MySQL.DSN(t), 30_000, "snowflake", "snowflake-lanes")
	c.Writers, c.Replay, c.Batch = []int{16}, true, 1000
	runs := measure(t, c).Runs
	plain, lanes := *runs[0].Primary().Fill, *runs[1].Primary().Fill
	if plain > 0.62 || lanes < 0.80 || !noted(runs[0].Evidence, "Replayed") {
		t.Errorf("fill is %.2f without lanes and %.2f with; notes %q", plain, lanes, runs[0].Notes)
	}
	if curve := runs[0].FillByRate; len(curve) != 5 || curve[0].RowsPerSec != 100 || curve[0].Fill < 0.85 || curve[4].Fill != plain {
		t.Errorf("against the rate, fill is %v", curve)
	}
}

// Not parallel: the connections of one process lend each other cache pages.
func TestRandomKeysOutgrowSQLitesCache(t *testing.T) {
	runs := measure(t, small(testdb.SQLite.With("small cache", "_pragma=cache_size(100)").DSN(t), 2500, "uuidv7", "uuidv4")).Runs
	if ordered, random := *runs[0].PagesRead, *runs[1].PagesRead; random < 5*ordered+100 {
		t.Errorf("UUIDv4 read %d pages and UUIDv7 %d", random, ordered)
	}
}

func TestTheBufferPoolAgreesWithTheDerivedFill(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		c := small(e.DSN(t), 2000, "uuidv7")
		derived := measure(t, c).Runs[0]
		c.Intrusive = true
		read := measure(t, c).Runs[0]
		if !strings.Contains(read.Sources["fill"], "BUFFER_PAGE") || !strings.HasPrefix(derived.Sources["fill"], "derived") ||
			math.Abs(*read.Primary().Fill-*derived.Primary().Fill) > 0.005 {
			t.Errorf("%.3f from %s, but %.3f %s", *read.Primary().Fill, read.Sources["fill"], *derived.Primary().Fill, derived.Sources["fill"])
		}
	})
}

func TestWALTellsRightmostSplitsFromOthers(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	c := small(address, 4000, "uuidv7", "uuidv4")
	c.Intrusive, c.Batch = true, 2000 // two checkpoints a key
	db := testdb.Connect(t, address)
	runs := measure(t, c).Runs
	if ask[int](t, db, "SELECT current_setting('server_version_num')::int") < 160000 {
		if runs[0].FullPageBytes != nil || !noted(runs[0].Evidence, "needs PostgreSQL 16") {
			t.Errorf("notes are %q", runs[0].Notes)
		}
		return
	}
	for _, run := range runs {
		for _, index := range run.Indexes {
			if index.MidTreeSplits == nil || *index.LeafSplits != *index.LeafPages-1 {
				t.Fatalf("%s %s: the WAL has %d splits for %d leaves; notes %q", run.Key, index.Column, *index.LeafSplits, *index.LeafPages, run.Notes)
			}
		}
	}
	ordered, random := runs[0].Primary(), runs[1].Primary()
	if *ordered.MidTreeSplits != 0 || *random.MidTreeSplits < *random.LeafSplits/2 || *runs[1].FullPageBytes <= *runs[0].FullPageBytes {
		t.Errorf("mid-tree splits are %d and %d; images %d and %d", *ordered.MidTreeSplits, *random.MidTreeSplits, *runs[0].FullPageBytes, *runs[1].FullPageBytes)
	}
	schema, _, _ := strings.Cut(runs[0].Table, ".")
	if ask[int](t, db, "SELECT count(*) FROM pg_replication_slots WHERE slot_name = '"+schema+"'") != 0 {
		t.Error("the slot still holds WAL")
	}
}

func TestAutoIncrementGapsAndStalls(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		c := small(e.DSN(t), 10, "autoinc")
		c.Lock = true
		server := measure(t, c).Servers[0]
		lock := server.Lock
		if e == testdb.SQLite {
			if lock != nil || !noted(server.Evidence, "one writer at a time") {
				t.Errorf("lock is %v, notes %q", lock, server.Notes)
			}
			return
		}
		want := map[string][3]int64{"": {3, 0, 1}, "0": {3, 0, 0}, "1": {3, 5, 1}, "2": {3, 5, 1}}[lock.Mode]
		if got := [3]int64{lock.RollbackGap, lock.BulkGap, lock.DuplicateGap}; got != want || len(lock.Stalls) != 3 {
			t.Errorf("in mode %q the gaps are %v, want %v; stalls %v", lock.Mode, got, want, lock.Stalls)
		}
		// The bulk insert sleeps for a second, so load can only lengthen this wait.
		for _, stall := range lock.Stalls {
			if locks := lock.Mode == "0" || lock.Mode == "1"; locks && stall.AutoIncrement && stall.Ms[0] < 100 {
				t.Errorf("in mode %s, %s waited only %v ms", lock.Mode, stall.Key, stall.Ms)
			}
		}
	})
}
