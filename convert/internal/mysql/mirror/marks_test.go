package mirror

import (
	"testing"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/test/testdb"
)

// The servers use no index to compare an ENUM, so a range could cost a scan of the whole table.
func TestARangeReadsOnlyItsRows(t *testing.T) {
	const rows, size = 900, 50
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		ctx, db := t.Context(), testdb.Connect(t, e.DSN(t))
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		testdb.Exec(t, db, "CREATE TABLE t (kind enum('z', '1', 'a,b') NOT NULL, id int NOT NULL, PRIMARY KEY (kind, id))", "CREATE TABLE n LIKE t",
			"INSERT INTO t WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900) SELECT 1 + n % 3, n FROM s")
		conn, err := db.Conn(ctx)
		must(err)
		defer conn.Close()
		s := &recipe.Session{Conn: conn}
		found, err := catalog.Read(ctx, map[string]*engine.Engine{"mysql": engine.MySQL, "mariadb": engine.MariaDB}[e.Name], conn, catalog.Scope{})
		must(err)
		original, _, err := recipe.FindKey(found, "t", false)
		must(err)
		table := &Table{Member: &recipe.Member{Table: original}, Server: new(server.Server), Name: "t", Copy: "n"}
		reads := func() (sum int64) {
			counters, err := engine.Rows(ctx, conn, "SHOW SESSION STATUS WHERE variable_name IN ('Handler_read_next', 'Handler_read_prev')")
			must(err)
			for _, counter := range counters {
				sum += counter.Number("Value")
			}
			return sum
		}
		must(s.Send(ctx, "INSERT INTO n SELECT * FROM t LIMIT 0")) // MySQL counts the reads that open a table
		for r, more := (recipe.Range{}), true; more; r.After, more = r.Last, r.Last != nil {
			before := reads()
			r.Last, err = table.next(ctx, s, r.After, size)
			must(err)
			must(s.Send(ctx, table.copy(table.original(), table.within("o", r))))
			if read := reads() - before; read > 2*size+5 || read < size && r.Last != nil {
				t.Fatalf("finding and copying the %d rows of %v read %d", size, r, read)
			}
		}
		if copied, err := recipe.Ask[int](ctx, s, "SELECT COUNT(*) FROM t JOIN n USING (kind, id)"); copied != rows {
			t.Errorf("%d rows were copied: %v", copied, err)
		}
	})
}
