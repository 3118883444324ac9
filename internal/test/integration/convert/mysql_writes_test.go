package convert_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

const oddWritesSchema = `
CREATE TABLE org (id int PRIMARY KEY);
CREATE TABLE o (id KEYTYPE AUTO_INCREMENT PRIMARY KEY, org_id int, name varchar(20) UNIQUE, v int,
  changed timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  FOREIGN KEY (org_id) REFERENCES org (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE n (id int PRIMARY KEY, o_id KEYTYPE, v int, FOREIGN KEY (o_id) REFERENCES o (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE holds (id int PRIMARY KEY, n_id int, FOREIGN KEY (n_id) REFERENCES n (id));
CREATE TABLE follows (id int PRIMARY KEY, n_id int, FOREIGN KEY (n_id) REFERENCES n (id) ON DELETE SET NULL ON UPDATE CASCADE);
CREATE TABLE fired (what varchar(40));
CREATE TRIGGER inserts AFTER INSERT ON o FOR EACH ROW INSERT INTO fired VALUES (CONCAT('insert ', NEW.id));
CREATE TRIGGER updates AFTER UPDATE ON o FOR EACH ROW INSERT INTO fired VALUES (CONCAT('update ', NEW.id));
CREATE TRIGGER deletes BEFORE DELETE ON o FOR EACH ROW INSERT INTO fired VALUES (CONCAT('delete ', OLD.id))`

// Each # stands for the digits of a round, so each round has rows of its own.
const oddWrites = `INSERT INTO org VALUES (#1), (#2)
INSERT INTO o (id, org_id, name) VALUES (#1, #1, 'a#'), (#2, #1, 'b#'), (#3, #2, 'c#'), (#4, NULL, 'd#'), (#5, NULL, 'e#'), (#6, NULL, 'f#')
INSERT INTO n (id, o_id) VALUES (#1, #1), (#2, #2), (#3, #3), (#4, #4), (#5, #5), (#6, #6), (#7, #1)
INSERT INTO holds VALUES (#1, #1)
INSERT INTO follows VALUES (#2, #2), (#3, #3), (#4, #4)
UPDATE IGNORE n SET id = #9 WHERE id = #1
UPDATE IGNORE n SET o_id = -1 WHERE id = #2
UPDATE IGNORE o SET name = 'b#' WHERE id = #1
UPDATE IGNORE o SET id = #2 WHERE id = #1
UPDATE IGNORE n, holds SET n.id = #9 WHERE n.id = n_id AND n_id = #1
DELETE IGNORE FROM n WHERE id = #1
DELETE FROM o WHERE id = #1
INSERT IGNORE INTO o (id, name) VALUES (#7, 'a#'), (#8, 'h#')
INSERT INTO o (id, name) VALUES (#7, 'g#'), (#9, 'a#')
INSERT INTO o (id, name) VALUES (#7, 'A#') ON DUPLICATE KEY UPDATE name = VALUES(name), v = 1
INSERT INTO o (id, name) VALUES (#2, 'x#') ON DUPLICATE KEY UPDATE id = #0
UPDATE o SET v = v WHERE id = #0
INSERT INTO o (id) VALUES (#0) ON DUPLICATE KEY UPDATE v = v
REPLACE INTO o (id, name) VALUES (#4, 'e#')
UPDATE n SET id = #8 WHERE id = #2
UPDATE org SET id = #3 WHERE id = #1
DELETE FROM org WHERE id = #2
UPDATE o JOIN n ON o.id = o_id SET o.v = 5, n.v = 6 WHERE o.id = #1
DELETE o, n FROM o JOIN n ON o.id = o_id WHERE o.id = #6
SET foreign_key_checks = 0
INSERT INTO n (id, o_id) VALUES (#4, -1), (#5, #8)
DELETE FROM o WHERE id = #8
SET foreign_key_checks = 1
UPDATE n SET v = 7 WHERE id IN (#4, #5)
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'
REPLACE INTO o (id, name, v, changed) VALUES (0, 'a name that is too long for its column', 'no number', 0)
SET sql_mode = DEFAULT
UPDATE o SET v = # WHERE id = 0
LOCK TABLES o WRITE
UPDATE o SET name = 'locked #' WHERE id = #4
UNLOCK TABLES
BEGIN
DELETE FROM o WHERE id = #0
ROLLBACK`

// Writes that skip rows, replace them or bypass checks run between all steps of one
// run. After the proof nothing mends the copy, so a write that it misses is seen.
func TestMySQLOddWrites(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		build := func(key string) (d, session *database) {
			d = newDatabase(t, server, strings.Split(strings.ReplaceAll(oddWritesSchema, "KEYTYPE", key), ";")...)
			session = connect(t, d.address)
			session.SetMaxOpenConns(1)
			return d, session
		}
		d, session := build("int")
		_, twin := build("bigint")
		clock := 1_700_000_000
		d.runToEnd(t, convert.Request{Table: "o", To: convert.BigInt}, convert.Options{Observe: func(e convert.Event) {
			usual := e.Step == 2 || strings.HasPrefix(e.Title, "Prove") || strings.HasPrefix(e.Title, "Seal") || strings.HasPrefix(e.Title, "Swap") || strings.Contains(e.Title, "of holds at")
			if e.Kind != convert.Ended || !usual && !*exhaustive {
				return
			}
			for statement := range strings.SplitSeq(strings.ReplaceAll(oddWrites, "#", fmt.Sprint(e.Step)), "\n") {
				clock++
				var errs [2]error
				for i, db := range []*database{session, twin} {
					db.exec(t, fmt.Sprint("SET timestamp = ", clock))
					_, errs[i] = db.ExecContext(t.Context(), statement)
				}
				// A row that a repointed foreign key holds fails the statement, where IGNORE would skip it.
				held := errs[0] != nil && strings.Contains(statement, "IGNORE") && strings.Contains(errs[0].Error(), "`holds`")
				if (errs[0] == nil) != (errs[1] == nil) && !held {
					t.Errorf("after %q, %s gave the error %v, and %v on the twin", e.Title, statement, errs[0], errs[1])
				}
			}
		}})
		for _, table := range []string{"o", "n", "holds", "follows", "fired"} {
			equalLines(t, table, session.lines(t, "SELECT * FROM "+table), twin.lines(t, "SELECT * FROM "+table))
		}
	})
}

// A TRUNCATE fires no trigger. It is noticed even if the table is as full as before.
func TestMySQLNoticesWhatFiresNoTrigger(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE `t-é` (id int PRIMARY KEY)")
		request := convert.Request{Table: "t-é", To: convert.BigInt}
		fill := func(from int) string {
			return fmt.Sprintf("INSERT INTO `t-é` SELECT %d + 1000 * n + m FROM %s, (SELECT n m FROM %s) low", from, counting(11), counting(1000))
		}
		d.exec(t, fill(0))
		truncate := sync.OnceFunc(func() { d.exec(t, "TRUNCATE `t-é`", fill(100_000)) })
		d.fails(t, request, convert.Options{Observe: func(e convert.Event) {
			switch {
			case e.Title != "Swap the tables":
			case e.Kind == convert.Started:
				truncate()
			case e.Kind == convert.Ended: // this leaves what an ALTER does that gets its lock just ahead of the RENAME
				d.exec(t, "ALTER TABLE "+d.own(t, "old")+" ADD late int DEFAULT 7")
			}
		}}, "old one is kept")
		d.want(t, "SELECT MIN(late) FROM "+d.own(t, "old"), "7")
		d.exec(t, "DROP TABLE "+d.own(t, "old"))
		d.runToEnd(t, request, convert.Options{})
		d.want(t, "SELECT CONCAT(COUNT(*), ' from ', MIN(id)) FROM `t-é`", "11000 from 101001")
	})
}

// failsAtSwap meddles as the swap starts, and checks that the run fails with a phrase.
func (d *database) failsAtSwap(tb testing.TB, request convert.Request, phrase string, meddle func()) {
	tb.Helper()
	_, err := convert.Execute(tb.Context(), d.DB, request, convert.Options{Swap: true, Observe: func(e convert.Event) {
		if e.Title == "Swap the tables" && e.Kind == convert.Started {
			meddle()
		}
	}})
	if err == nil || !strings.Contains(err.Error(), phrase) {
		tb.Fatalf("got %v, want %q", err, phrase)
	}
}
