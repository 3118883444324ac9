package convert_test

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// MySQL shows a character of four bytes as "????", unless it is asked for bytes.
// The dumps do not ask, so this test tries what the definitions do.
func TestMySQLKeepsEveryCharacterOfADefinition(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, `CREATE TABLE t (id int PRIMARY KEY DEFAULT (ascii('𠮷')), name varchar(9),
			CHECK (name IN ('plain', '𠮷田', '?')), CONSTRAINT named CHECK (name <> '😀' OR id < 0), CHECK (name <> _latin1 X'e9')) CHARSET utf8mb4`,
			"CREATE TRIGGER fills BEFORE INSERT ON t FOR EACH ROW SET NEW.name = COALESCE(NEW.name, '𠮷田')")
		d.runToEnd(t, convert.Request{Table: "t", To: convert.BigInt}, convert.Options{})
		d.exec(t, "INSERT INTO t () VALUES ()", "INSERT INTO t (id, name) VALUES (1, '?')")
		d.want(t, "SELECT GROUP_CONCAT(id, name ORDER BY id) FROM t", "1?,240𠮷田")
		if _, err := d.ExecContext(t.Context(), "INSERT INTO t VALUES (2, '????田')"); err == nil {
			t.Error("the check accepts '????田'")
		}
	})
}

// The servers show these tables otherwise than a fresh copy of them.
func TestMySQLConvertsTablesThatWereAltered(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server,
			"CREATE TABLE t (id char(36) PRIMARY KEY, a int NOT NULL, b int NOT NULL, dropped char(36), long_one text, UNIQUE (a), UNIQUE (b))",
			"ALTER TABLE t MODIFY a int NULL", "ALTER TABLE t ALTER dropped DROP DEFAULT")
		_, before := d.ExecContext(t.Context(), "INSERT INTO t (id, b) VALUES (uuid(), 1)")
		d.runToEnd(t, convert.Request{Table: "t", To: convert.Binary, Also: []string{"t.dropped", "t.long_one"}}, convert.Options{Swap: true})
		d.exec(t, "INSERT INTO t (id, b, dropped) VALUES (repeat('a', 16), 2, NULL)")
		if _, after := d.ExecContext(t.Context(), "INSERT INTO t (id, b) VALUES (repeat('b', 16), 3)"); (before == nil) != (after == nil) {
			t.Errorf("an insert without the column that has no default gave %v, and now gives %v", before, after)
		}
	})
}

// Each change to a copy stands for a fault in the statements that built it.
func TestMySQLSwapsNoCopyThatIsDefinedDifferently(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY COMMENT 'kept')",
			"CREATE TABLE c (id int PRIMARY KEY, t_id int NOT NULL DEFAULT 5, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE)",
			"CREATE TABLE n (c_id int, FOREIGN KEY (c_id) REFERENCES c (id) ON DELETE CASCADE)",
			"CREATE TRIGGER fires BEFORE INSERT ON t FOR EACH ROW SET @fired = 1")
		request, before := convert.Request{Table: "t", To: convert.BigInt}, d.dump(t)
		withoutCascade := func(child, column, parent string) []string {
			name := d.value(t, "SELECT constraint_name FROM information_schema.referential_constraints "+
				"WHERE constraint_schema = DATABASE() AND table_name = '"+child+"'")
			return []string{"ALTER TABLE " + child + " DROP FOREIGN KEY " + name,
				"ALTER TABLE " + child + " ADD CONSTRAINT " + name + " FOREIGN KEY (" + column + ") REFERENCES " + parent + " (id)"}
		}
		for phrase, meddle := range map[string]func() []string{
			"kept":      func() []string { return []string{"ALTER TABLE " + d.own(t, "new_t") + " MODIFY id bigint NOT NULL"} },
			"DEFAULT":   func() []string { return []string{"ALTER TABLE " + d.own(t, "new_c") + " ALTER t_id SET DEFAULT 6"} },
			"(`t_id`) ": func() []string { return withoutCascade(d.own(t, "new_c"), "t_id", d.own(t, "new_t")) },
			"(`c_id`) ": func() []string { return withoutCascade("n", "c_id", d.own(t, "new_c")) },
			"fires": func() []string {
				return []string{"DROP TRIGGER " + d.value(t, `SELECT trigger_name FROM information_schema.triggers
					WHERE trigger_schema = DATABASE() AND trigger_name LIKE '\_kw\_trigger%'`)}
			},
		} {
			d.failsAtSwap(t, request, phrase, func() { d.exec(t, meddle()...) })
			_, err := convert.Abort(t.Context(), d.DB, request, convert.Options{})
			must(t, err)
			d.exec(t, "ALTER TABLE n DROP FOREIGN KEY n_ibfk_1", "ALTER TABLE n ADD CONSTRAINT n_ibfk_1 FOREIGN KEY (c_id) REFERENCES c (id) ON DELETE CASCADE")
		}
		equalLines(t, "the schema", d.dump(t), before)
	})
}

// The day of 20:00 UTC is the next one at +09:00. MySQL computes it again only in
// some statements, so the copy must do so in just those.
func TestMySQLKeepsGeneratedValuesAfterTheProof(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server.With(server.Name, "parseTime=false"), `CREATE TABLE t (at timestamp NULL, id int PRIMARY KEY, v int, price int,
			seen timestamp NULL ON UPDATE CURRENT_TIMESTAMP, day date AS (DATE(at)) STORED, twice int AS (price * 2) STORED, yr int AS (YEAR(seen)) STORED)`)
		d.script(t, "SET time_zone = '+00:00'", "INSERT INTO t (id, at, v, price) SELECT n, '2020-01-01 20:00', 0, 0 FROM "+counting(8))
		var want []string
		d.runToEnd(t, convert.Request{Table: "t", To: convert.BigInt}, convert.Options{Observe: func(e convert.Event) {
			if e.Kind != convert.Ended || !strings.HasPrefix(e.Title, "Prove") {
				return
			}
			session := connect(t, d.address)
			session.SetMaxOpenConns(1)
			session.exec(t, "SET time_zone = '+09:00'", "UPDATE t SET v = 1 WHERE id = 1", "UPDATE t SET at = at WHERE id = 2",
				"UPDATE t SET at = at + INTERVAL 1 HOUR WHERE id = 3", "REPLACE INTO t (id, at) VALUES (4, '2020-01-02 05:00')",
				"UPDATE t SET id = 15, seen = seen WHERE id = 5", "DELETE FROM t WHERE id = 6", "INSERT INTO t (id, at) VALUES (9, '2020-01-02 05:00')",
				"UPDATE t SET price = 3 WHERE id = 7", "UPDATE t SET price = 3, at = at WHERE id = 8")
			want = d.lines(t, "SELECT * FROM t")
		}})
		equalLines(t, "the rows", d.lines(t, "SELECT * FROM t"), want)
	})
}

// On MySQL the trigger's own sql_mode gives the copy another value. On MariaDB an
// upsert keeps the old value, and the trigger's UPDATE does not.
func TestMySQLTakesNoWriteThatTheCopyComputesDifferently(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		expression := map[string]string{"mysql": "LENGTH(name)", "mariadb": "HOUR(at)"}[server.Name]
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY, name char(9), at timestamp NULL, n int AS ("+expression+") STORED)")
		d.script(t, "SET time_zone = '+00:00'", "INSERT INTO t (id, name, at) VALUES (1, 'a', '2020-01-01')")
		session := connect(t, d.address)
		session.SetMaxOpenConns(1)
		session.exec(t, "SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH', time_zone = '+09:00'")
		var want []string
		d.runToEnd(t, convert.Request{Table: "t", To: convert.BigInt}, convert.Options{Observe: func(e convert.Event) {
			if e.Kind == convert.Ended && strings.HasPrefix(e.Title, "Seal") {
				_, err := session.ExecContext(t.Context(), "INSERT INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE name = 'b'")
				if err == nil || !strings.Contains(err.Error(), "generated column") {
					t.Errorf("the write gave %v", err)
				}
				want = d.lines(t, "SELECT * FROM t")
			}
		}})
		equalLines(t, "the rows", d.lines(t, "SELECT * FROM t"), want)
	})
}
