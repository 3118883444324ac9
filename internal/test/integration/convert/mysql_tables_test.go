package convert_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

const awkwardTables = `
CREATE TABLE t (id KEYTYPE AUTO_INCREMENT PRIMARY KEY, favourite int, family int, name varchar(9) UNIQUE, KEY (family, id));
CREATE TABLE cyclic (id int PRIMARY KEY, t_id KEYTYPE, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE);
ALTER TABLE t ADD FOREIGN KEY (favourite) REFERENCES cyclic (id) ON DELETE SET NULL;
CREATE TABLE keyless (t_id KEYTYPE, word varchar(9), f float, at timestamp NULL, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE);
CREATE TABLE computed (id int PRIMARY KEY, given int, t_id KEYTYPE AS (given + 1) STORED, FOREIGN KEY (t_id) REFERENCES t (id));
CREATE TABLE parts (kind enum('a', 'b,c', 'd') NOT NULL, t_id KEYTYPE NOT NULL, n int, PRIMARY KEY (kind, t_id), KEY (n))
  PARTITION BY RANGE (t_id) (PARTITION low VALUES LESS THAN (500), PARTITION high VALUES LESS THAN MAXVALUE);
/*!80400 SET restrict_fk_on_non_standard_key = OFF */;
CREATE TABLE loose (id int PRIMARY KEY, t_id KEYTYPE, family int, FOREIGN KEY (t_id) REFERENCES t (id), FOREIGN KEY (family) REFERENCES t (family));
INSERT INTO t (id, family, name) SELECT n, n DIV 899, n FROM NUMBERS;
INSERT INTO cyclic SELECT n, n FROM NUMBERS;
UPDATE t SET favourite = id + 1 WHERE id < 900;
INSERT INTO keyless SELECT NULLIF(n DIV 3, 0), 'same', 0.1, '2020-01-01' FROM NUMBERS;
INSERT INTO computed (id, given) VALUES (1, 899);
INSERT INTO parts SELECT 1 + n % 3, n, n FROM NUMBERS;
INSERT INTO loose VALUES (1, 900, 1);
/*M! SET check_constraint_checks = 0 */;
/*M! ALTER TABLE loose ADD CONSTRAINT broken CHECK (id > 1) */`

// Each # stands for the number of a step. The rows of keyless come in threes.
const awkwardWrites = `DELETE FROM t WHERE id = #
DELETE FROM cyclic WHERE id = # + 100
DELETE FROM keyless WHERE t_id = # + 50 LIMIT 1
UPDATE keyless SET word = 'SAME' WHERE t_id = # + 100 LIMIT 1
UPDATE IGNORE keyless SET t_id = -1 WHERE t_id = # + 150
INSERT INTO keyless (t_id) VALUES (NULL), (NULL), (# + 200)
INSERT INTO computed (id, given) VALUES (# + 1, # + 800)
UPDATE parts SET t_id = t_id + 1000 WHERE t_id = #
UPDATE t SET name = # WHERE id = # + 700`

func TestMySQLTakesAwkwardTables(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		build := func(key string) *database {
			d := newDatabase(t, server.With(server.Name, "parseTime=false"))
			d.script(t, strings.Split(strings.NewReplacer("KEYTYPE", key, "NUMBERS", counting(900)).Replace(awkwardTables), ";")...)
			return d
		}
		d, twin := build("int"), build("bigint")
		d.exec(t, map[string]string{"mysql": "ANALYZE TABLE t UPDATE HISTOGRAM ON family WITH 7 BUCKETS", "mariadb": "ANALYZE TABLE t PERSISTENT FOR ALL"}[server.Name])
		d.runToEnd(t, convert.Request{Table: "t", To: convert.BigInt, Also: []string{"parts.t_id"}, Not: []string{"*"}}, convert.Options{Observe: func(e convert.Event) {
			if e.Kind == convert.Ended && e.Phase != convert.Finish {
				for _, db := range []*database{d, twin} {
					db.exec(t, strings.Split(strings.ReplaceAll(awkwardWrites, "#", fmt.Sprint(e.Step)), "\n")...)
				}
			}
		}})
		equalLines(t, "the schema", d.dump(t), twin.dump(t))
		for _, table := range []string{"t", "cyclic", "keyless", "computed", "parts", "loose"} {
			equalLines(t, table, d.lines(t, "SELECT * FROM "+table), twin.lines(t, "SELECT * FROM "+table))
		}
		d.want(t, "SELECT COUNT(*) FROM "+map[string]string{"mysql": "information_schema.column_statistics WHERE schema_name", "mariadb": "mysql.column_stats WHERE db_name"}[server.Name]+
			" = DATABASE() AND table_name = 't' AND column_name = 'family'", "1")
	})
}

// These would fail only once the copy was made.
func TestMySQLRefusesWhatTheServerWould(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY, name varchar(767), KEY (name, id)) CHARSET utf8mb4")
		d.refuses(t, widening("t"), "3072 bytes")
		if server == testdb.MariaDB {
			d.exec(t, "CREATE TABLE u (id int, s date, e date, body text UNIQUE, PERIOD FOR p (s, e), PRIMARY KEY (id), UNIQUE (id, p WITHOUT OVERLAPS))")
			d.refuses(t, widening("u"), "unique index `body` on long values", "WITHOUT OVERLAPS")
		}
	})
}

// Two sessions keep one row locked by turns, and write to it.
func TestMySQLCopiesARowThatIsAlwaysLocked(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t SELECT n, 0 FROM "+counting(900))
		ctx, stop := context.WithCancel(t.Context())
		var group sync.WaitGroup
		commits := make([]int, 2)
		for i := range commits {
			group.Go(func() {
				for ctx.Err() == nil {
					if err := d.transact(t.Context(), "UPDATE t SET v = v + 1 WHERE id = 5", "DO SLEEP(0.01)"); err == nil {
						commits[i]++
					} else if !mayRetry.MatchString(err.Error()) {
						t.Error(err)
					}
				}
			})
		}
		_, err := convert.Execute(t.Context(), d.DB, widening("t"), convert.Options{Patience: time.Minute})
		stop()
		group.Wait()
		must(t, err)
		d.want(t, "SELECT SUM(v) FROM t", fmt.Sprint(commits[0]+commits[1]))
	})
}

// The holder lets go once an attempt has outlasted the second that is the server's least limit.
func TestMySQLWaitsAsLongAsItIsTold(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY)")
		holder := d.session(t, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN", "SELECT * FROM t")
		ended := make(chan error, 1)
		go func() {
			_, err := convert.Execute(t.Context(), d.DB, widening("t"), convert.Options{LockWait: time.Minute, Patience: time.Second})
			ended <- err
		}()
		eventually(t, "one attempt has waited for long", func() bool {
			return len(ended) > 0 || d.value(t, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for%' AND time > 2") == "1"
		})
		holder.exec(t, "COMMIT")
		must(t, <-ended)
	})
}

func TestMySQLTakesACounterAwayWithOneCopy(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY)", "CREATE TABLE c (t_id int PRIMARY KEY, FOREIGN KEY (t_id) REFERENCES t (id))")
		var copied []string
		d.run(t, convert.Request{Table: "t", To: convert.Snowflake}, convert.Options{Swap: true, Observe: func(e convert.Event) {
			if e.Kind == convert.Started && strings.HasPrefix(e.Title, "Copy the rows") {
				copied = append(copied, e.Title)
			}
		}}, convert.Converted)
		if _, err := d.ExecContext(t.Context(), "INSERT INTO t VALUES ()"); err == nil || len(copied) != 2 {
			t.Errorf("an insert without a key gave %v, after the steps %q", err, copied)
		}
	})
}

// The run stops between the RENAME of the copy that gives the check its name, and the DROP.
func TestMySQLResumesAfterTheSecondCopysRename(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (id %s PRIMARY KEY, CONSTRAINT positive CHECK (id > 0))"
	d := newDatabase(t, testdb.MySQL, fmt.Sprintf(table, "int"), "INSERT INTO t VALUES (1)")
	d.runUntil(t, widening("t"), "once more")
	// A reader of the flag holds up the statement that drops it with the old table.
	var holder *database
	_, err := convert.Execute(t.Context(), d.DB, widening("t"), convert.Options{Patience: time.Second, Observe: func(e convert.Event) {
		if e.Kind == convert.Advanced && holder == nil {
			holder = d.session(t, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN", "SELECT * FROM "+d.own(t, "flag")+" LIMIT 0")
		}
	}})
	if err == nil || !strings.Contains(err.Error(), "Drop the old tables") {
		t.Fatalf("got %v", err)
	}
	holder.exec(t, "COMMIT")
	d.runToEnd(t, widening("t"), convert.Options{})
	equalLines(t, "the schema", d.dump(t), newDatabase(t, testdb.MySQL, fmt.Sprintf(table, "bigint")).dump(t))
}

// The unique index allows one open row for each key. The way back is taken first.
func TestMySQLConvertsAColumnThatPassesTheKeyOn(t *testing.T) {
	const id = "aaaaaaaa-0000-4000-8000-000000000001"
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		build := func(key string) *database {
			return newDatabase(t, server, "CREATE TABLE t (id "+key+" PRIMARY KEY)", strings.ReplaceAll(`CREATE TABLE c (n int PRIMARY KEY, t_id KEYTYPE, state varchar(9),
				opened KEYTYPE AS (CASE WHEN state = 'open' THEN t_id END) VIRTUAL UNIQUE, shut KEYTYPE AS (IF(n < 2, NULL, t_id)) VIRTUAL,
				FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE)`, "KEYTYPE", key))
		}
		d, request := build("varchar(36)"), convert.Request{Table: "t", To: convert.Binary}
		d.exec(t, "INSERT INTO t VALUES ('"+id+"')", "INSERT INTO c (n, t_id, state) SELECT 1, id, 'open' FROM t")
		d.runToEnd(t, request, convert.Options{Swap: true, KeepOld: true})
		d.exec(t, "INSERT INTO c (n, t_id, state) SELECT 2, id, 'shut' FROM t")
		d.want(t, "SELECT GROUP_CONCAT(COALESCE(opened, shut) = t_id) FROM c", "1,1")
		equalLines(t, "the table", d.lines(t, "SHOW CREATE TABLE c"), build("binary(16)").lines(t, "SHOW CREATE TABLE c"))
		_, err := convert.Revert(t.Context(), d.DB, request, convert.Options{})
		must(t, err)
		d.want(t, "SELECT GROUP_CONCAT(COALESCE(opened, shut)) FROM c", id+","+id)

		d.exec(t, "ALTER TABLE c ADD tested varchar(36) AS (IF(t_id LIKE 'a%', t_id, NULL)), ADD other varchar(36) AS (IF(n, t_id, '')), ADD cut varchar(8) AS (IF(n > 9, t_id, NULL))")
		d.refuses(t, request, "definition of tested", "definition of other", "definition of cut")
	})
}

// The servers use no index to compare an ENUM, nor to order by one that is constant. A batch
// could so read the whole table. A trigger on the copy shows what the copying session has read.
func TestMySQLReadsEachRowTwiceAlongAnEnum(t *testing.T) {
	const rows = 12_000
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (kind enum('z', '1', 'a,b') NOT NULL, id int NOT NULL AUTO_INCREMENT, PRIMARY KEY (kind, id), KEY (id))",
			"INSERT INTO t (kind) SELECT LEAST(m, 3) FROM "+counting(1000)+", (SELECT n m FROM "+counting(rows/1000)+") thousands",
			"CREATE TABLE seen (n bigint)", "INSERT INTO t VALUES (3, 99999), (1, -1)",
			"ANALYZE TABLE t") // until MySQL does so itself, up to 10 s later, it takes the table for one page and may scan it
		status := map[string]string{"mysql": "performance_schema", "mariadb": "information_schema"}[server.Name] + ".session_status"
		d.runToEnd(t, widening("t"), convert.Options{Workers: 1, Observe: func(e convert.Event) {
			switch {
			case !strings.HasPrefix(e.Title, "Copy the rows"):
			case e.Kind == convert.Started:
				d.exec(t, "CREATE TRIGGER sees AFTER INSERT ON "+d.own(t, "new")+" FOR EACH ROW IF NEW.id IN (-1, 99999) THEN "+
					"INSERT INTO seen SELECT variable_value FROM "+status+" WHERE variable_name = 'Handler_read_next'; END IF")
			case e.Kind == convert.Ended:
				d.exec(t, "DROP TRIGGER sees")
			}
		}})
		d.want(t, fmt.Sprintf("SELECT IF(MAX(n) - MIN(n) BETWEEN %d AND %d, 'few', MAX(n) - MIN(n)) FROM seen", rows, rows*5/2), "few")
	})
}
