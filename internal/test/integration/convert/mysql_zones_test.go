package convert_test

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// In the zone Berlin, the times 1698539400 and 1698543000 are both 02:30.
func TestMySQLKeepsTheHourThatRepeats(t *testing.T) {
	if !*exhaustive {
		t.Skip("it starts servers to give them a time zone, and needs -exhaustive")
	}
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, testdb.Private(t, server.Name).Engine().With(server.Name, "parseTime=false"),
			"INSERT INTO mysql.time_zone VALUES (1, 'N')", "INSERT INTO mysql.time_zone_name VALUES ('Berlin', 1)",
			"INSERT INTO mysql.time_zone_transition VALUES (1, 1679792400, 1), (1, 1698541200, 0)",
			"INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST')",
			"CREATE TABLE t (id int, at timestamp(3), seen timestamp NULL DEFAULT CURRENT_TIMESTAMP, v int, PRIMARY KEY (id, at))")
		d.script(t, "SET time_zone = '+00:00', sql_mode = '', @first = FROM_UNIXTIME(1698539400.5), @second = FROM_UNIXTIME(1698543000.5)",
			"INSERT INTO t VALUES (1, @first, @second, 1), (1, @second, @second, 2), (2, @first, NULL, 3), (2, @second, 0, 4), (3, 0, 0, 5)")
		const rows = "SELECT id, UNIX_TIMESTAMP(at), UNIX_TIMESTAMP(seen), seen IS NULL, v FROM t"
		var want []string
		d.runToEnd(t, convert.Request{Table: "t", To: convert.BigInt}, convert.Options{Observe: func(e convert.Event) {
			if e.Kind == convert.Ended && strings.HasPrefix(e.Title, "Prove") {
				d.script(t, "SET time_zone = 'Berlin', timestamp = 1698543000", "UPDATE t SET v = v + 10", "DELETE FROM t WHERE v = 14",
					"INSERT INTO t (id, at) VALUES (4, '2020-01-01')")
				want = d.lines(t, rows)
			}
		}})
		equalLines(t, "the rows", d.lines(t, rows), want)
	})
}

func TestMySQLComputesNoColumnAnew(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY, at timestamp NULL, day date AS (DATE(at)) STORED)")
		d.script(t, "SET time_zone = '+09:00'", "INSERT INTO t (id, at) VALUES (1, '2020-01-02 03:00:00')")
		d.failsAtSwap(t, convert.Request{Table: "t", To: convert.BigInt}, "t.day would change", func() {})
		d.want(t, "SELECT CONCAT(day) FROM t", "2020-01-02")
	})
}
