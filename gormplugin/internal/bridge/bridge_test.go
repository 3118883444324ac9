package bridge

import (
	"database/sql/driver"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/sqltypes"
)

var (
	bridged = Columns{"orders.id", "items.order_id"}
	key     = sqltypes.UUIDText{0xab, 15: 1}
)

// Each statement has § for a placeholder that is bridged, and ¡ for one that is refused.
func TestRewrite(t *testing.T) {
	both := regexp.MustCompile(`IF\((CHARSET\(\S+\)|\(SELECT CHARSET.*? keywright\)) = 'binary', UNHEX\(\?\), \?\)`)
	for _, want := range []string{
		"SELECT * FROM `orders` WHERE `orders`.`id` = § AND user_id = ? LIMIT 1",
		"SELECT * FROM orders WHERE id IN (§,§) OR id NOT IN (§) OR § = orders.id OR id = (§)",
		"SELECT * FROM orders WHERE id NOT BETWEEN § AND § AND note = 'id = ?' /* ? */ -- ?",
		"SELECT * FROM shop.orders AS o, users u WHERE o.id > § AND u.id = ?",
		"SELECT * FROM users orders WHERE orders.id = ?",
		"SELECT * FROM users JOIN items i ON i.id = ? AND order_id = §",
		"SELECT * FROM orders WHERE user_id IN (SELECT id FROM users WHERE id = ? AND orders.id <> §) AND id = §",
		"SELECT id FROM orders WHERE id = § UNION SELECT id FROM users WHERE id = ?",
		"SELECT * FROM items WHERE (`items`.`id`,`items`.`order_id`) IN ((?,§),(?,§)) OR (order_id, id) > (§, ?)",
		"INSERT INTO `items` (`id`,`order_id`,`n`) VALUES (?,§,f(1,2)),(?,§,DEFAULT) ON DUPLICATE KEY UPDATE order_id=§,id=?",
		"INSERT orders (id) VALUES (§)",
		"UPDATE `items` SET `order_id`=§,`other`=? WHERE `id` = ?",
		"DELETE FROM orders WHERE id = §",
		"SELECT * FROM (SELECT id AS k FROM orders WHERE id = §) AS o JOIN users u ON u.id = ? WHERE o.k = § OR k = §",
		"WITH a AS (SELECT 1), o (k) AS (SELECT id FROM orders) SELECT * FROM o WHERE o.k = § OR k IN (§)",
		"SELECT * FROM (orders o, users) JOIN (items) ON order_id = § WHERE o.id = § AND users.id = ?",
		"SELECT * FROM orders WHERE id = § AND x IN (SELECT * FROM (",
		"SELECT * FROM users WHERE id = lower(?)",
		"SELECT * FROM orders WHERE id = lower(¡) OR lower(id) = ¡",
		"INSERT INTO orders VALUES (¡, 1)",
	} {
		query := strings.NewReplacer("§", "?", "¡", "?").Replace(want)
		got, args := bridged.Rewrite(query, slices.Repeat([]any{key}, len(parse(query).placeholders)))
		if len(args) != len(parse(got).placeholders) {
			t.Errorf("%s has %d arguments", got, len(args))
		}
		refused := 0
		for _, arg := range args {
			if _, err := driver.DefaultParameterConverter.ConvertValue(arg); err != nil {
				refused++
			}
		}
		if got = both.ReplaceAllString(got, "§"); got != strings.ReplaceAll(want, "¡", "?") || refused != strings.Count(want, "¡") {
			t.Errorf("got  %s, with %d refused\nwant %s", got, refused, want)
		}
	}
}

func TestArguments(t *testing.T) {
	const digits, text = "ab000000000000000000000000000001", "ab000000-0000-0000-0000-000000000001"
	_, got := bridged.Rewrite("DELETE FROM orders WHERE id IN (?,?,?,?,?)", []any{&key, sqltypes.UUID(key), strings.ToUpper(text), nil, "other"})
	if want := []any{digits, text, digits, text, digits, strings.ToUpper(text), nil, "other"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestValidate(t *testing.T) {
	for _, name := range []string{"orders", "orders.", ".id", "shop.orders.id"} {
		if (Columns{name}).Validate() == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
