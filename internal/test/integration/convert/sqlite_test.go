package convert_test

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

const sqliteID = "0198c1de-7a3b-7c00-8f00-0123456789ab"

func TestSQLiteKeepsTheTextAndTheRowIDs(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.SQLite, `
		CREATE TABLE [a b] ( -- a comment, with (brackets
			'name' TEXT DEFAULT 'id text, x', `+"`id`"+` VARCHAR ( 36 ) /* the key */ COLLATE NOCASE, PRIMARY KEY (id));
		CREATE TABLE untyped (n integer PRIMARY KEY AUTOINCREMENT, a_id REFERENCES "A B" ON DELETE CASCADE, twice AS (n * 2));
		CREATE TABLE keyed (a_id text PRIMARY KEY REFERENCES [a b] (id)) STRICT, WITHOUT ROWID;
		CREATE VIEW v AS SELECT name FROM [a b] JOIN untyped ON a_id = id;
		INSERT INTO [a b] (rowid, id) VALUES (77, upper('`+sqliteID+`'));
		INSERT INTO untyped (n, a_id) VALUES (5, '`+sqliteID+`'), (9, NULL); DELETE FROM untyped WHERE n = 9;
		INSERT INTO keyed VALUES ('`+sqliteID+`')`)
	want := strings.NewReplacer("VARCHAR ( 36 )", "blob", "a_id REF", "a_id blob REF", "a_id text", "a_id blob").Replace(strings.Join(db.dump(t), "\n"))
	request := convert.Request{Table: "a b", To: convert.Binary}
	db.run(t, request, convert.Options{}, convert.Paused)
	db.run(t, request, convert.Options{Swap: true}, convert.Converted)
	equalLines(t, "the schema", db.dump(t), strings.Split(want, "\n"))
	for query, want := range map[string]string{
		"SELECT rowid || lower(hex(id)) FROM [a b] JOIN keyed ON a_id = id": "77" + strings.ReplaceAll(sqliteID, "-", ""),
		"SELECT count(*) FROM v":                                                        "1",
		"INSERT INTO untyped DEFAULT VALUES RETURNING twice":                            "20",
		"SELECT count(*) FROM pragma_foreign_key_check":                                 "0",
		"SELECT group_concat(name || seq) FROM sqlite_sequence WHERE name <> 'untyped'": "NULL",
	} {
		if got := db.value(t, query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestSQLiteRefusals(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.SQLite, `
		CREATE TABLE a (id text PRIMARY KEY ON CONFLICT REPLACE DEFAULT (hex(randomblob(16))));
		CREATE TABLE b (a_id blob REFERENCES a);
		INSERT INTO a VALUES ('`+sqliteID+`'), (upper('`+sqliteID+`')), ('abcd'); INSERT INTO b VALUES ('abcd')`)
	db.refuses(t, convert.Request{Table: "a", To: convert.Binary}, "has the default", "several spellings", `not UUIDs in text, such as "abcd"`, "holds text")
}

// A value that is computed from the key's text would change with it.
func TestSQLiteUndoesACopyThatDiffers(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.SQLite, "CREATE TABLE a (id text PRIMARY KEY, size AS (length(id)) STORED); INSERT INTO a VALUES ('"+sqliteID+"')")
	before := db.dump(t)
	_, err := convert.Execute(t.Context(), db.DB, convert.Request{Table: "a", To: convert.Binary}, convert.Options{Swap: true})
	if err == nil || !strings.Contains(err.Error(), "differs") {
		t.Errorf("got %v", err)
	}
	equalLines(t, "the schema", db.dump(t), before)
}

// The application is stopped for the swap, so the plan must know beforehand.
func TestSQLitePlanFindsWhatTakesTheKeyForText(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.SQLite, `
		CREATE TABLE a (id text PRIMARY KEY CONSTRAINT whole CHECK (length(id) = 36));
		CREATE TABLE b (a_id text REFERENCES a CHECK (typeof(a_id) = 'text'));
		CREATE VIEW guests AS SELECT * FROM a WHERE id = '`+sqliteID+`';
		CREATE TRIGGER adopt AFTER INSERT ON b BEGIN UPDATE b SET a_id = '`+sqliteID+`' WHERE a_id IS NULL; END;
		INSERT INTO a VALUES ('`+sqliteID+`'); INSERT INTO b SELECT id FROM a`)
	request := convert.Request{Table: "a", To: convert.Binary}
	db.refuses(t, request, "whole", "typeof(a_id)")
	db.warns(t, request, "guests", "adopt")
}

func TestSQLiteKeepsWhatTouchesTheType(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.SQLite, `
		CREATE TABLE a (id CHAR(36)PRIMARY KEY);
		CREATE TABLE b (one CHAR(36)UNIQUE REFERENCES a, two CHAR(36)NOT NULL REFERENCES a, "three"REFERENCES a, four"TEXT"REFERENCES a);
		CREATE TABLE counted (id"INTEGER"PRIMARY KEY)`)
	db.run(t, convert.Request{Table: "a", To: convert.Binary}, convert.Options{Swap: true}, convert.Converted)
	db.run(t, convert.Request{Table: "counted", To: convert.Snowflake}, convert.Options{Swap: true}, convert.Converted)
	equalLines(t, "the schema", db.lines(t, "SELECT sql FROM sqlite_master WHERE type = 'table'"), []string{
		`["CREATE TABLE a (id blob PRIMARY KEY)"]`,
		`["CREATE TABLE b (one blob UNIQUE REFERENCES a, two blob NOT NULL REFERENCES a, \"three\" blob REFERENCES a, four blob REFERENCES a)"]`,
		`["CREATE TABLE counted (id bigint NOT NULL PRIMARY KEY)"]`,
	})
}

// A key without its counter is no longer the rowid.
func TestSQLiteRefusesWhatGoesByTheRowID(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.SQLite, `
		CREATE TABLE docs (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT UNIQUE, body text);
		CREATE UNIQUE INDEX late ON docs (body) WHERE rowid > 100;
		CREATE TABLE log (n);
		CREATE VIRTUAL TABLE plain USING fts5(body, content=docs);
		CREATE VIRTUAL TABLE spelled USING FTS5(body, CONTENT = 'DOCS', content_rowid = "rowid");
		CREATE VIEW numbered AS SELECT d.oid AS n FROM docs d;
		CREATE TRIGGER logs AFTER DELETE ON docs BEGIN INSERT INTO log VALUES (old._rowid_); END;
		CREATE TRIGGER adds AFTER DELETE ON log BEGIN INSERT INTO docs VALUES (old.n, ''); INSERT INTO log VALUES (last_insert_rowid()); END;

		CREATE VIRTUAL TABLE by_key USING fts5(body, content=docs, content_rowid=id);
		CREATE TRIGGER indexes AFTER INSERT ON docs BEGIN INSERT INTO by_key (rowid, body) VALUES (new.id, new.body); END;
		CREATE VIEW found AS SELECT docs.id FROM by_key JOIN docs ON docs.id = by_key.rowid WHERE by_key MATCH 'new'`)
	request := convert.Request{Table: "docs", To: convert.Snowflake}
	db.refuses(t, request, "index plain", "index spelled", "view numbered", "trigger logs", "trigger adds", "index late")
	db.exec(t, "DROP INDEX late; DROP TABLE plain; DROP TABLE spelled; DROP VIEW numbered; DROP TRIGGER logs; DROP TRIGGER adds; INSERT INTO docs (body) VALUES ('new')")
	db.run(t, request, convert.Options{Swap: true}, convert.Converted)
	db.exec(t, "INSERT INTO docs VALUES (4000000000, 'new')", "INSERT INTO by_key (by_key, rank) VALUES ('integrity-check', 1)")
	db.want(t, "SELECT group_concat(id) FROM found", "1,4000000000")
}

// The index would keep the words of the text, and be asked to delete those of the bytes.
func TestSQLiteRefusesAFullTextIndexOfTheKey(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.SQLite, `
		CREATE TABLE docs (id text PRIMARY KEY, body text);
		CREATE VIRTUAL TABLE words USING fts5("ID", body, content=docs);
		CREATE VIEW shown AS SELECT rowid n, id FROM docs;
		CREATE VIRTUAL TABLE viewed USING fts5(id, content=shown, content_rowid=n);
		CREATE VIRTUAL TABLE carries USING fts5(id UNINDEXED, body, content=docs)`)
	request := convert.Request{Table: "docs", To: convert.Binary}
	db.refuses(t, request, "index words", "index viewed")
	db.exec(t, "DROP TABLE words; DROP TABLE viewed")
	db.run(t, request, convert.Options{Swap: true}, convert.Converted)
}
