package convert_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

func eachMySQL(t *testing.T, f func(*testing.T, testdb.Engine)) {
	t.Helper()
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, f)
}

// script runs statements on one connection, which is then closed with its settings.
func (d *database) script(tb testing.TB, statements ...string) {
	tb.Helper()
	db := testdb.Connect(tb, d.address)
	defer db.Close()
	db.SetMaxOpenConns(1)
	testdb.Exec(tb, db, statements...)
}

// runUntil runs a conversion, and stops it as a step whose title has a phrase starts.
func (d *database) runUntil(tb testing.TB, request convert.Request, phrase string) {
	tb.Helper()
	ctx, cancel := context.WithCancel(tb.Context())
	defer cancel()
	_, err := convert.Execute(ctx, d.DB, request, convert.Options{Swap: true, Observe: func(e convert.Event) {
		if strings.Contains(e.Title, phrase) {
			cancel()
		}
	}})
	if ctx.Err() == nil {
		tb.Fatalf("the run ended with %v before the step %q", err, phrase)
	}
}

// runToEnd runs a conversion as far as the options allow.
func (d *database) runToEnd(tb testing.TB, request convert.Request, options convert.Options) {
	tb.Helper()
	_, err := convert.Execute(tb.Context(), d.DB, request, options)
	must(tb, err)
}

func (d *database) want(tb testing.TB, query, want string) {
	tb.Helper()
	if got := d.value(tb, query); got != want {
		tb.Errorf("%s gives %q, want %q", query, got, want)
	}
}

// counting returns a table of the numbers n from 1 to a limit of at most 1,000.
func counting(limit int) string {
	return fmt.Sprintf("(WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d) SELECT n FROM s) numbers", limit)
}

// withoutSemicolons removes from a dump the semicolon that MySQL stores with a
// trigger that came in a script. A conversion does not keep it.
func withoutSemicolons(dump []string) []string {
	text := regexp.MustCompile(`(?m)^(CREATE DEFINER.* TRIGGER .*?) *;$`).ReplaceAllString(strings.Join(dump, "\n"), "$1")
	return strings.Split(text, "\n")
}

func TestMySQLKeepsEverything(t *testing.T) {
	text, err := os.ReadFile("testdata/mysql_everything.sql")
	must(t, err)
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		build := func(key string) *database {
			d := newDatabase(t, server.With(server.Name, "multiStatements=true&parseTime=false"))
			d.script(t, strings.ReplaceAll(string(text), "KEYTYPE", key))
			return d
		}
		d, twin, request := build("int"), build("bigint"), convert.Request{Table: "item", To: convert.BigInt}
		before := d.dump(t)
		d.runUntil(t, request, "Swap the tables")
		_, err := convert.Abort(t.Context(), d.DB, request, convert.Options{})
		must(t, err)
		equalLines(t, "the schema after an abort", d.dump(t), before)

		// The triggers run once and in order before the swap, as stand-ins, and as themselves.
		for n, step := range []string{"Swap the tables", "Give the triggers", ""} {
			if step == "" {
				d.runToEnd(t, request, convert.Options{})
			} else {
				d.runUntil(t, request, step)
			}
			for _, db := range []*database{d, twin} {
				db.exec(t, fmt.Sprintf("INSERT INTO item (name, changed) VALUES ('new %d', '2020-01-01')", n),
					"UPDATE item SET changed = changed + INTERVAL 1 DAY WHERE id > 1")
			}
		}
		equalLines(t, "the schema", d.dump(t), withoutSemicolons(twin.dump(t)))
		for _, from := range []string{"*, hidden FROM item", "* FROM `odd, (part)`", "* FROM pair", "* FROM remark", "* FROM log", "* FROM few_items"} {
			equalLines(t, from, d.lines(t, "SELECT "+from), twin.lines(t, "SELECT "+from))
		}
	})
}

// A transaction that began before the copy must not meet the new table, in which
// it would see no rows. One that begins later must see them all, and fire triggers.
func TestMySQLOldSnapshots(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)", "CREATE TABLE log (id int)",
			"CREATE TRIGGER logs AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.id)")
		begin := func() *database {
			session := connect(t, d.address)
			session.SetMaxOpenConns(1)
			session.exec(t, "BEGIN", "SELECT * FROM log")
			return session
		}
		old, late, waits := begin(), (*database)(nil), 0
		reason := "connection " + old.value(t, "SELECT CONNECTION_ID()") + " "
		d.runToEnd(t, convert.Request{Table: "t", To: convert.BigInt}, convert.Options{Observe: func(e convert.Event) {
			switch swap := e.Title == "Swap the tables"; {
			case strings.Contains(e.Reason, reason):
				if waits++; waits == 2 {
					old.exec(t, "COMMIT")
				}
			case swap && e.Kind == convert.Started:
				late = begin()
			case swap && e.Kind == convert.Ended:
				late.want(t, "SELECT COUNT(*) FROM t", "2")
				late.exec(t, "INSERT INTO t VALUES (3)", "COMMIT")
			}
		}})
		if waits < 2 {
			old.want(t, "SELECT COUNT(*) FROM t", "2")
			t.Error("the swap did not wait for the old transaction")
		}
		old.exec(t, "COMMIT")
		d.want(t, "SELECT GROUP_CONCAT(id) FROM log", "3")
	})
}

// During the copy a cascade leaves rows in the copy that the original has lost.
func TestMySQLMendsWhatCascadesMissed(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server,
			"CREATE TABLE t (id int PRIMARY KEY, up int, name int UNIQUE, FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE)",
			"INSERT INTO t SELECT n, NULL, n FROM "+counting(900), "UPDATE t SET up = 800 WHERE id IN (1, 2)", "UPDATE t SET up = 1 WHERE id = 3")
		var want []string
		d.runToEnd(t, convert.Request{Table: "t", To: convert.BigInt}, convert.Options{Observe: func(e convert.Event) {
			if e.Kind == convert.Advanced && want == nil {
				// The new rows take a key and a name that the copy still has.
				d.exec(t, "DELETE FROM t WHERE id = 800", "INSERT INTO t VALUES (1, 700, 1001), (1002, NULL, 2)")
				want = d.lines(t, "SELECT * FROM t")
			}
		}})
		equalLines(t, "the rows", d.lines(t, "SELECT * FROM t"), want)
		d.want(t, "SELECT COUNT(*) FROM t", "898")
	})
}

func TestMySQLSwapsNothingThatIsNotProved(t *testing.T) {
	const a, b = "aaaaaaaa-0000-4000-8000-000000000001", "BBBBBBBB000040008000000000000002"
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id varchar(36) COLLATE utf8mb4_bin PRIMARY KEY DEFAULT (uuid()), word varchar(9))",
			"INSERT INTO t (word) SELECT n FROM "+counting(300))
		request := convert.Request{Table: "t", To: convert.Binary}
		d.runToEnd(t, request, convert.Options{})
		d.exec(t, "INSERT INTO t VALUES ('abcd', '')")
		d.failsAtSwap(t, request, `"abcd"`, func() {})
		d.exec(t, "DELETE FROM t WHERE id = 'abcd'")
		d.exec(t, "INSERT INTO t VALUES ('"+a+"', 'one'), (UPPER('"+a+"'), 'two')")
		d.failsAtSwap(t, request, "duplicate UUIDs", func() {})
		d.exec(t, "DELETE FROM t WHERE word = 'two'")
		d.exec(t, "TRUNCATE t", "INSERT INTO t VALUES ('"+b+"', 'word')")
		d.failsAtSwap(t, request, "have changed", func() { d.exec(t, "ALTER TABLE t ADD added int") })
		if _, err := d.ExecContext(t.Context(), "INSERT IGNORE INTO t (id) VALUES (LOWER('"+b+"'))"); err == nil {
			t.Error("after the seal, a row that the copy cannot hold was accepted")
		}
		d.exec(t, "ALTER TABLE t DROP added, FORCE",
			"UPDATE "+d.value(t, `SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE '\_kw\_new%'`)+" SET word = 'WORD'")
		d.runToEnd(t, request, convert.Options{Swap: true})
		d.want(t, "SELECT GROUP_CONCAT(HEX(id), word) FROM t", b+"word")
		d.exec(t, "INSERT INTO t (word) VALUES ('default')")
		d.want(t, "SELECT SUBSTR(HEX(id), 13, 1) FROM t WHERE word = 'default'", "1") // the version of UUID()
	})
}

func TestMySQLRefusals(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server,
			"CREATE TABLE `t-é` (id char(36) PRIMARY KEY DEFAULT '', CONSTRAINT long_enough CHECK (length(id) > 3), KEY short (id(4)))",
			"CREATE TABLE isam (id int PRIMARY KEY, t_id char(36)) ENGINE=MyISAM",
			"CREATE TABLE parts (id int PRIMARY KEY, t_id char(36)) PARTITION BY HASH (id) PARTITIONS 2",
			"INSERT INTO parts VALUES (1, 'abcd')")
		newDatabase(t, server, "CREATE TABLE far (t_id char(36), FOREIGN KEY (t_id) REFERENCES "+d.value(t, "SELECT DATABASE()")+".`t-é` (id))")
		d.refuses(t, convert.Request{Table: "t-é", To: convert.Binary, Also: []string{"isam.t_id", "parts.t_id"}},
			"is no UUID", "check long_enough", "index short", "MyISAM", `"abcd"`, "from another database")
	})
}

var sakila = flag.String("sakila", "", "a folder with sakila-schema.sql and sakila-data.sql")

func TestSakila(t *testing.T) {
	if *sakila == "" {
		t.Skip("it needs -sakila")
	}
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server.With(server.Name, "multiStatements=true"))
		// The files are for the mysql client, and make a database of their own.
		client := regexp.MustCompile(`(?im)^(DELIMITER .*|(DROP|CREATE) SCHEMA .*|USE sakila;)\r?$|\bsakila\.`)
		delimiter := regexp.MustCompile(`END\s*(;;|//|\$\$)`)
		for _, file := range []string{"sakila-schema.sql", "sakila-data.sql"} {
			text, err := os.ReadFile(filepath.Join(*sakila, file))
			must(t, err)
			d.script(t, "SET autocommit = 0", delimiter.ReplaceAllString(client.ReplaceAllString(string(text), ""), "END;"), "COMMIT")
		}
		contents := func() (lines []string) {
			for _, name := range d.rows(t, "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1") {
				for _, row := range d.rows(t, "SELECT * FROM "+name[0]) {
					if last := len(row) - 1; strings.HasSuffix(name[0], "film_list") { // these list the actors in no set order
						row = append(row[:last], slices.Sorted(strings.SplitSeq(row[last], ", "))...)
					}
					lines = append(lines, fmt.Sprintf("%s %q", name[0], row))
				}
			}
			slices.Sort(lines)
			return lines
		}
		rows, before := contents(), strings.Join(withoutSemicolons(d.dump(t)), "\n")
		d.runToEnd(t, convert.Request{Table: "customer", To: convert.BigInt}, convert.Options{})
		d.runToEnd(t, convert.Request{Table: "film", To: convert.BigInt, Also: []string{"film_text.film_id"}}, convert.Options{})
		equalLines(t, "the tables and views", contents(), rows)
		keys := regexp.MustCompile("(?m)^(  `(?:customer|film)_id` )(?:small|medium|big)?int(?:\\(\\d+\\))?")
		after := strings.ReplaceAll(strings.Join(d.dump(t), "\n"), "bigint(20)", "bigint")
		equalLines(t, "the schema", strings.Split(after, "\n"), strings.Split(keys.ReplaceAllString(before, "${1}bigint"), "\n"))
		t.Logf("compared %d rows of tables and views", len(rows))
	})
}
