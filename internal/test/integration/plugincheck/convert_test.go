package plugincheck_test

import (
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// A plain ALTER fails here, on the view and on the foreign key.
func TestTheRemedyConvertsTheWholeFamily(t *testing.T) {
	type Token struct{ ID sqltypes.UUID }
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		s := unleased(t, e)
		s.exec("CREATE TABLE orders (id int PRIMARY KEY)", "CREATE TABLE items (id int PRIMARY KEY, order_id int, FOREIGN KEY (order_id) REFERENCES orders (id))",
			"CREATE VIEW listed AS SELECT order_id FROM items", "CREATE TABLE tokens (id char(36) PRIMARY KEY)")
		s.reports(&Order{}, "with: keywright convert orders --to bigint;", "with: keywright convert orders --to bigint;")
		s.reports(&Token{}, "with: keywright convert tokens --to binary")
		pool, err := s.db.DB()
		s.must(err)
		for table, to := range map[string]convert.Target{"orders": convert.BigInt, "tokens": convert.Binary} {
			_, err := convert.Execute(t.Context(), pool, convert.Request{Table: table, To: to}, convert.Options{Swap: true})
			s.must(err)
		}
		s.reports(&Order{})
		s.reports(&Token{})
	})
}
