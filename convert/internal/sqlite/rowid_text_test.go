package sqlite

import "testing"

func TestWhatUsesTheRowID(t *testing.T) {
	q := rowIDQuestion{Table: "T", IsColumn: func(name string) bool { return name == "oid" }, Indexes: []string{"f"}}
	const trigger = "CREATE TRIGGER g AFTER INSERT ON t BEGIN "
	for _, c := range []struct {
		create, owner string
		uses          bool
	}{
		{`CREATE TABLE t (id integer PRIMARY KEY CHECK (rowid <> 5))`, "t", true},
		{`CREATE UNIQUE INDEX i ON t (body) WHERE _rowid_ > 100`, "t", true},
		{`CREATE VIEW v AS SELECT rowid FROM main.t`, "v", true},
		{`CREATE VIEW v AS SELECT "ROWID" FROM 't'`, "v", true},
		{`CREATE VIEW v AS SELECT d.rowid FROM [t] AS d`, "v", true},
		{`CREATE VIEW v AS SELECT d.rowid FROM u JOIN t d USING (id)`, "v", true},
		{`CREATE VIEW v AS SELECT * FROM u WHERE t_id IN (SELECT rowid FROM t)`, "v", true},
		{`CREATE TRIGGER g AFTER INSERT ON t WHEN new.rowid > 5 BEGIN SELECT 1; END`, "t", true},
		{trigger + `INSERT INTO f (rowid, body) VALUES (new.rowid, new.body); END`, "t", true},
		{trigger + `INSERT INTO f (body) VALUES (new.body); END`, "t", true},
		{trigger + `INSERT INTO f VALUES (new.body); END`, "t", true},
		{trigger + `UPDATE t SET n = 1 WHERE "rowid" = new.id; END`, "t", true},
		{trigger + `UPDATE t SET rowid = new.rowid; END`, "t", true},
		{trigger + `UPDATE t SET n = (SELECT n FROM u WHERE rowid = new.rowid); END`, "t", true},
		{trigger + `INSERT INTO log VALUES (last_insert_rowid()); END`, "t", true},
		{`CREATE TRIGGER g AFTER INSERT ON u BEGIN INSERT INTO t (rowid) VALUES (1); END`, "u", true},
		{`CREATE TRIGGER g AFTER INSERT ON u BEGIN INSERT INTO t VALUES (1); UPDATE u SET n = last_insert_rowid(); END`, "u", true},

		{`CREATE TABLE t (id integer PRIMARY KEY, oid int DEFAULT 'rowid') -- rowid`, "t", false},
		{`CREATE VIEW v AS SELECT rowid FROM t_events`, "v", false},
		{`CREATE VIEW v AS SELECT id FROM t INDEXED BY i JOIN f ON f.rowid = t.id JOIN u x ON x.rowid = t.n`, "v", false},
		{trigger + `INSERT INTO f (rowid, body) SELECT id, body FROM t WHERE id = new.id; END`, "t", false},
		{trigger + `DELETE FROM f WHERE rowid = new.id; INSERT INTO f (f) VALUES ('rebuild'); END`, "t", false},
		{trigger + `UPDATE t SET changed = datetime('now') WHERE rowid = new.rowid; END`, "t", false},
		{trigger + `INSERT INTO log VALUES (1); INSERT INTO more VALUES (last_insert_rowid()); END`, "t", false},
		{`CREATE TRIGGER g AFTER INSERT ON u BEGIN UPDATE t SET n = new.rowid + last_insert_rowid(); END`, "u", false},
	} {
		if got := q.UsedBy(c.create, c.owner); got != c.uses {
			t.Errorf("%s: got %t", c.create, got)
		}
	}
}
