package formats_test

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/migrations"
)

// applyFile runs the up step of one migration, as a team's own tool would.
func applyFile(t *testing.T, db *sql.DB, e *engine.Engine, number int) {
	t.Helper()
	files, err := migrations.SQL(e.ID)
	must(t, err)
	names, err := fs.Glob(files, "*.sql")
	must(t, err)
	text, err := fs.ReadFile(files, names[number-1])
	must(t, err)
	up, _, _ := strings.Cut(string(text), "-- +goose Down")
	testdb.Exec(t, db, strings.Split(strings.TrimSpace(up), ";\n")...)
}

// The server has just failed over, and lost numbers beyond those that the rows show.
func TestCountersOfMigration1InTheMiddleOfAFailover(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}, func(t *testing.T, server testdb.Engine) {
		ctx, db, e := t.Context(), server.Open(t), engine.Named(server.Name)
		applyFile(t, db, e, 1)
		insert := func(name string, stride, reserved int64) {
			_, err := db.ExecContext(ctx, e.Bind("INSERT INTO keywright_sequences VALUES (?, ?, 0, ?)"), []byte(name), stride, reserved)
			must(t, err)
		}
		current, err := e.Incarnation(ctx, db)
		must(t, err)
		insert("unnoticed", 1, 100) // as cb8ae98 leaves every counter
		insert("noted", 1, 100)
		// b064dd0 has written its note, with an Above of 5,000,000,000, and ended before it skipped.
		hash := sha256.Sum256([]byte("noted"))
		insert(fmt.Sprintf("~keywright/failover/%x/%s", hash[:16], current.ID), 0, 5e9)
		applyFile(t, db, e, 2)
		insert("later", 1, 100) // an old process makes this during the upgrade

		for name, lostUpTo := range map[string]int64{"unnoticed": 1_000_000, "noted": 5e9 + 1_000_000, "later": 1_000_000} {
			var last int64
			for range 2 {
				s, err := sequence.New(ctx, db, sequence.Config{Name: name})
				must(t, err)
				n, err := s.Next(ctx)
				if err != nil || n <= lostUpTo || last != 0 && n != last+1 {
					t.Errorf("%s gave %d, %v after %d; want one skip, past %d", name, n, err, last, lostUpTo)
				}
				last = n
				must(t, s.Close())
			}
		}
	})
}
