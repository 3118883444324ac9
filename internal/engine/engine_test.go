package engine

import (
	"testing"

	"github.com/keywright/keywright/internal/schema"
)

func TestQuote(t *testing.T) {
	name := schema.Name{Schema: "a.b", Name: "c\"`d"}
	for e, want := range map[*Engine]string{
		MySQL: "`a.b`.`c\"``d`", MariaDB: "`a.b`.`c\"``d`", Postgres: "\"a.b\".\"c\"\"`d\"", SQLite: "\"a.b\".\"c\"\"`d\"",
	} {
		if got := e.QuoteName(name); got != want {
			t.Errorf("%s: got %s, want %s", e.Title, got, want)
		}
	}
}

func TestBindSkipsQuotedText(t *testing.T) {
	const query, want = `SELECT ?, 'it''s ?"', "a""?'" WHERE x = ?`, `SELECT $1, 'it''s ?"', "a""?'" WHERE x = $2`
	if got := Postgres.Bind(query); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGranted(t *testing.T) {
	for _, c := range []struct {
		grants []string
		want   bool
	}{
		{[]string{"GRANT ALL PRIVILEGES ON *.* TO `u`@`%`"}, true},
		{[]string{"GRANT USAGE ON *.* TO `u`@`%`", "GRANT INSERT, SELECT ON `my_shop`.* TO `u`@`%`"}, true},
		{[]string{"GRANT SELECT ON `my\\_%`.* TO `u`@`%`"}, true},
		{[]string{"GRANT SELECT ON `m\\_\\_shop`.* TO `u`@`%`"}, false},
		{[]string{"GRANT SELECT ON `my_shop`.`orders` TO `u`@`%`"}, false},
		{[]string{`GRANT SELECT ON "my_shop".* TO "u"@"%"`}, true},
		{[]string{"GRANT SELECT (`ON`) ON `my_shop`.* TO `u`@`%`", "GRANT `SELECT` TO `u`@`%`"}, false},
		{[]string{"GRANT INSERT ON `my_shop`.* TO `u`@`%`"}, false},
		{[]string{"GRANT SELECT ON *.* TO `u`@`%`", "REVOKE SELECT ON `my_shop`.* FROM `u`@`%`"}, false},
	} {
		if got := Grants(c.grants).Has("my_shop", "", "SELECT"); got != c.want {
			t.Errorf("%q: got %v", c.grants, got)
		}
	}
}
