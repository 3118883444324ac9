package convert_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// The cascade comes before the copy has its foreign keys, and stays uncommitted
// for as long as the run lets it. A proof made meanwhile would see equal tables.
func TestMySQLWaitsForAnOpenCascade(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		for _, parent := range []string{"top", "org", "t"} {
			d := newDatabase(t, server, "CREATE TABLE top (id int PRIMARY KEY)",
				"CREATE TABLE org (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES top (id) ON DELETE CASCADE)", "CREATE TABLE t (id int PRIMARY KEY)",
				"CREATE TABLE c (id int PRIMARY KEY, t_id int, org_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE, FOREIGN KEY (org_id) REFERENCES org (id) ON DELETE CASCADE)",
				"INSERT INTO top VALUES (1), (2)", "INSERT INTO org VALUES (1), (2)", "INSERT INTO t VALUES (1), (2)", "INSERT INTO c VALUES (1, 1, 1), (2, 2, 2)")
			var open *database
			commit := sync.OnceFunc(func() { open.exec(t, "COMMIT") })
			d.runToEnd(t, widening("t"), convert.Options{Observe: func(e convert.Event) {
				switch {
				case !strings.HasPrefix(e.Title, "Prove"):
				case e.Kind == convert.Started:
					open = d.session(t, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN", "DELETE FROM "+parent+" WHERE id = 1")
				case e.Kind == convert.Ended || strings.HasPrefix(e.Reason, "a lock"):
					commit()
				}
			}})
			d.want(t, "SELECT GROUP_CONCAT(id) /* after a delete from "+parent+" */ FROM c", "2")
		}
	})
}

// A cascade has left a row in the copy of c. Until the proof mends that, it must hold no parent back.
func TestMySQLLetsNoStaleRowFailAWrite(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE p (id int PRIMARY KEY)", "INSERT INTO p SELECT n FROM "+counting(6),
			"CREATE TABLE t (id int PRIMARY KEY, p_id int, FOREIGN KEY (p_id) REFERENCES p (id) ON DELETE CASCADE)",
			`CREATE TABLE c (id int PRIMARY KEY, t_id int, gone int, plain int, follows int, dies int, FOREIGN KEY (t_id) REFERENCES t (id),
				FOREIGN KEY (gone) REFERENCES p (id) ON DELETE CASCADE, FOREIGN KEY (plain) REFERENCES p (id),
				FOREIGN KEY (follows) REFERENCES p (id) ON UPDATE CASCADE, FOREIGN KEY (dies) REFERENCES p (id) ON DELETE CASCADE)`,
			"INSERT INTO t VALUES (1, 5), (2, 6)", "INSERT INTO c VALUES (1, 1, 1, 2, 3, 4), (2, 2, 6, 6, 6, 6)")
		tried := false
		d.runToEnd(t, widening("t"), convert.Options{Observe: func(e convert.Event) {
			switch {
			case strings.HasPrefix(e.Title, "Replay") && e.Kind == convert.Ended:
				d.exec(t, "DELETE FROM p WHERE id = 1")
			case strings.HasPrefix(e.Title, "Prove") && e.Kind == convert.Advanced && !tried:
				tried = true
				for _, write := range []string{"DELETE FROM p WHERE id = 2", "DELETE FROM p WHERE id = 3", "UPDATE p SET id = 7 WHERE id = 4", "DELETE FROM p WHERE id = 5"} {
					if err := d.transact(t.Context(), write, "ROLLBACK"); err != nil {
						t.Errorf("%s: %v", write, err)
					}
				}
			}
		}})
		d.want(t, "SELECT GROUP_CONCAT(id) FROM c", map[bool]string{true: "2"}[tried])
	})
}

// The counter has passed the old type's end, although no row is left there.
func TestMySQLRevertsToNoSpentCounter(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id tinyint AUTO_INCREMENT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
		d.runToEnd(t, widening("t"), convert.Options{KeepOld: true})
		d.exec(t, "INSERT INTO t VALUES (200)", "DELETE FROM t WHERE id = 200")
		if _, err := convert.Revert(t.Context(), d.DB, widening("t"), convert.Options{}); err == nil || !strings.Contains(err.Error(), "AUTO_INCREMENT") {
			t.Errorf("got %v", err)
		}
		d.exec(t, "INSERT INTO t VALUES ()", "DELETE FROM t WHERE id = 201", "ALTER TABLE t AUTO_INCREMENT = 9")
		_, err := convert.Revert(t.Context(), d.DB, widening("t"), convert.Options{})
		must(t, err)
		d.exec(t, "INSERT INTO t VALUES ()")
		d.want(t, "SELECT GROUP_CONCAT(id ORDER BY id) FROM t", "1,9")
	})
}

// After the proofs, the copy of t misses an update that cascades to c. Only the seal's look at the log finds
// that, and only a second proof of c mends its copy.
func TestMySQLProvesAChildAgainAfterItsParentsMiss(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)",
			"CREATE TABLE c (id int PRIMARY KEY, t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON UPDATE CASCADE)", "INSERT INTO c VALUES (1, 1)")
		miss := sync.OnceFunc(func() { d.exec(t, "INSERT INTO "+d.own(t, "new_t")+" VALUES (2)", "UPDATE t SET id = 2") })
		d.runToEnd(t, widening("t"), convert.Options{Observe: func(e convert.Event) {
			if strings.HasPrefix(e.Title, "Seal") && e.Kind == convert.Started {
				miss()
			}
		}})
		d.want(t, "SELECT CONCAT((SELECT GROUP_CONCAT(id) FROM t), ' ', t_id) FROM c", "2 2")
	})
}

// A cascade leaves row 900's unique value stale in the copy, and the row that takes that value pushes it out.
// Deleting row 900 then reaches row 1 in the original alone, after the proof has passed row 1 and before it gets to 900.
func TestMySQLLetsNoWrongRowSlipBehindTheProof(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE p (id int PRIMARY KEY)", "INSERT INTO p VALUES (1)",
			`CREATE TABLE t (id int PRIMARY KEY, up int, p_id int UNIQUE,
				FOREIGN KEY (up) REFERENCES t (id) ON DELETE SET NULL, FOREIGN KEY (p_id) REFERENCES p (id) ON DELETE SET NULL)`,
			"INSERT INTO t SELECT n, NULL, IF(n = 900, 1, NULL) FROM "+counting(900), "UPDATE t SET up = 900 WHERE id = 1")
		slip := sync.OnceFunc(func() { d.exec(t, "DELETE FROM t WHERE id = 900") })
		d.runToEnd(t, widening("t"), convert.Options{Observe: func(e convert.Event) {
			switch {
			case strings.HasPrefix(e.Title, "Copy the rows") && e.Kind == convert.Ended:
				d.exec(t, "DELETE FROM p", "INSERT INTO p VALUES (1)", "UPDATE t SET p_id = 1 WHERE id = 2")
			case strings.HasPrefix(e.Title, "Prove") && e.Kind == convert.Advanced:
				slip()
			}
		}})
		d.want(t, "SELECT CONCAT(COUNT(*), ' ', COUNT(up)) FROM t", "899 0")
	})
}

// A cascade leaves t.y stale in the copy, and c.z follows t.y. The tables form a cycle, so c is proved
// first. A write to that row of t then reaches c in the original alone, and leaves nothing wrong in t.
func TestMySQLLetsNoStaleParentSpoilAProvedChild(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		for write, want := range map[string]string{"UPDATE t SET y = 6": "6", "DELETE FROM t": "0", "DELETE FROM q": "0"} {
			d := newDatabase(t, server, "CREATE TABLE p (x int PRIMARY KEY)", "CREATE TABLE c (id int PRIMARY KEY, t_id int, z int)",
				"CREATE TABLE q (id int PRIMARY KEY)", "INSERT INTO q VALUES (1)",
				`CREATE TABLE t (id int PRIMARY KEY, c_id int, y int UNIQUE, q_id int, FOREIGN KEY (c_id) REFERENCES c (id),
					FOREIGN KEY (y) REFERENCES p (x) ON UPDATE CASCADE, FOREIGN KEY (q_id) REFERENCES q (id) ON DELETE CASCADE)`,
				"ALTER TABLE c ADD FOREIGN KEY (t_id) REFERENCES t (id), ADD FOREIGN KEY (z) REFERENCES t (y) ON UPDATE CASCADE ON DELETE SET NULL",
				"INSERT INTO p VALUES (4), (6)", "INSERT INTO t VALUES (1, NULL, 4, 1)", "INSERT INTO c VALUES (1, NULL, 4)")
			proofs := 0
			d.runToEnd(t, widening("t"), convert.Options{Workers: 1, Observe: func(e convert.Event) {
				switch {
				case strings.HasPrefix(e.Title, "Replay") && e.Kind == convert.Ended:
					d.exec(t, "UPDATE p SET x = 5 WHERE x = 4")
				case strings.HasPrefix(e.Title, "Prove") && e.Kind == convert.Advanced:
					if proofs++; proofs == 2 { // the first found c wrong
						d.exec(t, write)
					}
				}
			}})
			d.want(t, "SELECT COALESCE(z, 0) /* after "+write+" */ FROM c", want)
		}
	})
}
