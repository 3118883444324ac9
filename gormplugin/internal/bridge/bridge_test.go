package bridge

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/sqltypes"
)

const text = "ab000000-0000-0000-0000-000000000001"

var key = sqltypes.UUIDText{0xab, 15: 1}

// rewritten bridges o.id, which has the given collation.
func rewritten(collation, sql string, args ...any) (string, []any, error) {
	s, found := Statement{SQL: sql, Args: args}, meeting.Find(sqltext.MySQL, sql)
	for i, m := range found.Meetings {
		for _, c := range m.Columns {
			if (Columns{"o.id"}).Has(c.Tables[0].Name, c.Name) {
				s.Uses = append(s.Uses, Use{Meeting: &found.Meetings[i], Column: c, Table: c.Tables[0]})
			}
		}
	}
	return s.rewrite(map[site]string{{"o", "id"}: collation})
}

func TestAStatementChecksEachColumnOnce(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT * FROM o WHERE NOT o.id IN (?,?) OR id = ?": "SELECT * FROM o WHERE NOT (o.id IN (?,?) AND (TRUE OR o.id COLLATE `binary` IS NULL)) OR id = ?",
		"INSERT INTO o (n,id) VALUES (1,?),(2,?)":           "INSERT INTO o (n,id) VALUES (1,COALESCE(?, o.id COLLATE `binary`)),(2,?)",
		"UPDATE o SET id = ? WHERE id = '" + text + "'":     "UPDATE o SET id = COALESCE(?, id COLLATE `binary`) WHERE id = X'ab000000000000000000000000000001'",
		"SELECT ? IN (SELECT id FROM o)": "SELECT (? IN (SELECT id FROM o) AND (TRUE OR " +
			"(SELECT `id` COLLATE `binary` FROM (SELECT `id` FROM o LIMIT 0) keywright) IS NULL))",
	} {
		if got, _, err := rewritten("binary", sql, slices.Repeat([]any{key}, strings.Count(sql, "?"))...); got != want || err != nil {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestArguments(t *testing.T) {
	given := []any{&key, sqltypes.UUID(key), strings.ToUpper(text), nil, text}
	for collation, want := range map[string][]any{
		"binary":     {key[:], key[:], key[:], nil, text},
		"latin1_bin": {text, text, strings.ToUpper(text), nil, text},
	} {
		if _, got, err := rewritten(collation, "DELETE FROM o WHERE id IN (?,?,?,?) OR note = ?", given...); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v, want %v", collation, got, err, want)
		}
	}
}

// What could not work after the swap fails before it too.
func TestWhatCannotBeBridgedFails(t *testing.T) {
	for sql, arg := range map[string]any{
		"DELETE FROM o WHERE id = lower(?)": text, "DELETE FROM o WHERE lower(id) = ?": key, "INSERT INTO o VALUES (?, 1)": key,
		"DELETE FROM o WHERE id <> ?": "other", "DELETE FROM o WHERE id > ?": 0, "DELETE FROM o WHERE id LIKE ?": "ab%",
	} {
		for _, collation := range []string{"binary", "latin1_bin"} {
			if _, _, err := rewritten(collation, sql, arg); !errors.Is(err, sqltypes.ErrInvalid) {
				t.Errorf("%s with %v: got error %v", sql, arg, err)
			}
		}
	}
}

func TestValidate(t *testing.T) {
	for _, name := range []string{"orders", "orders.", ".id", "shop.orders.id"} {
		if (Columns{name}).Validate() == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
