//go:build unix

package peers_test

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// BenchmarkPlan compares the plan of a conversion with one SELECT from each table.
// A plan reads them all, to find references that no foreign key declares.
func BenchmarkPlan(b *testing.B) {
	for _, engine := range testdb.All() {
		for _, tables := range []int{10, 1000} {
			b.Run(fmt.Sprint(engine.Name, "/tables=", tables), func(b *testing.B) {
				db := engine.Open(b)
				testdb.Exec(b, db, "CREATE TABLE t0 (id CHAR(36) PRIMARY KEY)", "INSERT INTO t0 VALUES ('"+codecTexts[0]+"')")
				for i := 1; i < tables; i++ {
					testdb.Exec(b, db, fmt.Sprintf("CREATE TABLE t%d (id INT PRIMARY KEY, t%d_id INT, total INT)", i, max(i-1, 1)),
						fmt.Sprintf("INSERT INTO t%d VALUES (1, 1, 5), (2, 1, 7)", i))
				}
				race(b, func() error {
					plan, err := convert.Preview(b.Context(), db, convert.Request{Table: "t0", To: convert.Binary}, convert.Options{})
					if err == nil && len(plan.Steps) == 0 {
						err = fmt.Errorf("there is no plan: %q", plan.Obstacles)
					}
					return err
				}, func() error { return readEach(b, db, tables) })
			})
		}
	}
}

func readEach(b *testing.B, db *sql.DB, tables int) (err error) {
	for i := 0; i < tables && err == nil; i++ {
		err = db.QueryRowContext(b.Context(), fmt.Sprint("SELECT id FROM t", i)).Scan(new(string))
	}
	return err
}
