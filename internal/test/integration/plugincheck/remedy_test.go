package plugincheck_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// Each field of a Parcel has a column that does not suit it.
type Parcel struct {
	ID, Number, Label sqltypes.Snowflake
	Code              sqltypes.UUIDText
	Token             sqltypes.UUID
}

// definition returns a table's definition without its name.
func (s *service) definition(table string) (text string) {
	s.Helper()
	s.must(s.db.Raw("SHOW CREATE TABLE "+table).Row().Scan(new(string), &text))
	return strings.ReplaceAll(text, table, "")
}

func TestRemedyKeepsTheRestOfTheColumn(t *testing.T) {
	const table = `CREATE TABLE %s (
		id %s COMMENT 'it''s\na \\ key with AUTO_INCREMENT, é?' PRIMARY KEY,
		number %s(7) zerofill DEFAULT 7 INVISIBLE CHECK (number > 3),
		label %[3]s AS (number + 1) STORED,
		code %s CHARACTER SET latin1 COLLATE latin1_bin NOT NULL DEFAULT (concat('a', 'b')) CHECK (length(code) > 1),
		token %s DEFAULT 'ab' COMMENT 'last'
	)`
	engines := []testdb.Engine{testdb.MySQL, testdb.MariaDB,
		testdb.MySQL.With("mysql-ansi", "sql_mode=%27ANSI%27"), testdb.MariaDB.With("mariadb-unquoted", "sql_quote_show_create=0")}
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		s := unleased(t, e)
		for _, id := range []string{"int", "bigint"} { // too narrow, and only auto-increment
			s.exec("DROP TABLE IF EXISTS parcels, wanted",
				fmt.Sprintf(table, "parcels", id+" unsigned AUTO_INCREMENT", "int", "char(20)", "binary(8)"),
				fmt.Sprintf(table, "wanted", "bigint unsigned", "bigint", "varchar(36)", "binary(16)"))
			s.apply(s.reports(&Parcel{}, "parcels.id is", "parcels.number is", "parcels.label is", "parcels.code is", "parcels.token is"))
			if got, want := s.definition("parcels"), s.definition("wanted"); got != want {
				t.Errorf("got %s\nwant %s", got, want)
			}
		}
	})
}

func TestRemedyDropsASequenceAndKeepsTheCheck(t *testing.T) {
	t.Parallel()
	s := unleased(t, testdb.MariaDB)
	s.exec("CREATE SEQUENCE numbers", "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT nextval(numbers) CHECK (id > 0))",
		"CREATE TABLE wanted (id bigint PRIMARY KEY CHECK (id > 0))")
	s.apply(s.reports(&Order{}, "orders.id is auto-increment"))
	if got, want := s.definition("orders"), s.definition("wanted"); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

// SHOW CREATE TABLE has a ? for some characters, and escapes others in a way that not every session reads.
func TestRemedyRepeatsNoTextThatTheServerGarbles(t *testing.T) {
	type Note struct{ Code sqltypes.UUIDText }
	engines := []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.MariaDB.With("no-escapes", "sql_mode=%27NO_BACKSLASH_ESCAPES%27")}
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		s := unleased(t, e)
		for _, value := range []string{`'𠮷田'`, `(concat('𠮷', '田'))`, `'a\\b'`} {
			s.exec("DROP TABLE IF EXISTS notes", "CREATE TABLE notes (code char(20) DEFAULT "+value+") CHARACTER SET utf8mb4", "INSERT INTO notes VALUES ()")
			problems := s.reports(&Note{}, "VARCHAR(36)")
			if !strings.Contains(problems[0], "MODIFY it to VARCHAR(36) and repeat its other attributes") {
				s.apply(problems)
			}
			var defaults []string
			s.exec("INSERT INTO notes VALUES ()")
			if s.must(s.db.Table("notes").Pluck("code", &defaults).Error); defaults[0] != defaults[1] {
				t.Errorf("the remedy changed the default %q to %q", defaults[0], defaults[1])
			}
		}
	})
}
