package formats_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

// Each .sql fixture has the rows that a release left on a PostgreSQL server, which
// are the same on every server. Its second line names that server and the time,
// and says how far a node and the tickets had been used, in lost commits too.
type used struct {
	node    int
	ceiling time.Time
	ticket  int64
}

var timeInFixture = regexp.MustCompile(`\b1798\d{12}\b`)

// load creates the tables of the fixture's migration, and fills them as if the fixture had
// been taken on this server just now.
func load(t *testing.T, db *sql.DB, path string) (u used) {
	e, err := engine.Detect(t.Context(), db)
	must(t, err)
	current, err := e.Incarnation(t.Context(), db)
	must(t, err)
	files, err := migrations.SQL(e.Name)
	must(t, err)
	text, err := os.ReadFile(path)
	must(t, err)
	migration := 1
	if strings.Contains(path, "migration2") {
		migration = 2
	}
	names, err := fs.Glob(files, "*.sql")
	must(t, err)
	var tables string
	for _, name := range names[:migration] {
		file, err := fs.ReadFile(files, name)
		must(t, err)
		up, _, _ := strings.Cut(string(file), "-- +goose Down")
		tables += strings.TrimSpace(up) + "\n"
	}
	lines := strings.SplitN(string(text), "\n", 3)

	var server string
	var then, ceiling int64
	_, err = fmt.Sscanf(lines[1], "-- server=%s now=%d node=%d ceiling=%d ticket=%d", &server, &then, &u.node, &ceiling, &u.ticket)
	must(t, err)
	since := current.Now.UnixMicro() - then
	rows := timeInFixture.ReplaceAllStringFunc(strings.ReplaceAll(lines[2], server, "{server}"), func(digits string) string {
		micros, _ := strconv.ParseInt(digits, 10, 64)
		return strconv.FormatInt(micros+since, 10)
	})
	script := tables + strings.ReplaceAll(rows, "{server}", current.ID)
	db.SetMaxOpenConns(1) // a migration may keep variables in its session
	testdb.Exec(t, db, strings.Split(strings.TrimSpace(script), ";\n")...)
	testdb.Exec(t, db, "CREATE TABLE keywright_schema_version (id SERIAL PRIMARY KEY, version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL, tstamp TIMESTAMP NULL)")
	for version := range migration + 1 {
		testdb.Exec(t, db, fmt.Sprintf("INSERT INTO keywright_schema_version (version_id, is_applied) VALUES (%d, TRUE)", version))
	}
	u.ceiling = time.UnixMicro(ceiling + since)
	return u
}

func TestServersThatEarlierReleasesLeft(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/*.sql")
	want(t, "the number of fixtures", len(paths), 6, nil)
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				ctx, db := t.Context(), e.Open(t)
				u := load(t, db, path)
				must(t, migrations.Up(ctx, db))

				// The first release recorded no window, so there the next generator has to have the same.
				window := time.Minute
				if strings.Contains(path, "cb8ae98") {
					window = 10 * time.Minute
				}
				registry, err := sqlregistry.New(ctx, db, sqlregistry.Config{})
				must(t, err)
				l, err := registry.Acquire(ctx, keys.Claim{Now: time.Now(), Until: time.Now().Add(window), Window: window, MaxLead: time.Second})
				want(t, "the first free node", l.Node, 1, err)
				if l.Node == u.node && l.Floor.Before(u.ceiling) {
					t.Errorf("the floor is %v, and a lost lease reaches %v", l.Floor, u.ceiling)
				}
				want(t, "the absence of a fence", l.Fence == keys.Fence{}, strings.HasSuffix(path, "b064dd0_in_use.sql"), nil)

				tickets, err := sequence.New(ctx, db, sequence.Config{Name: "tickets", FailoverGap: 1000, MaxWait: time.Minute})
				must(t, err)
				defer tickets.Close()
				if ticket, err := tickets.Next(ctx); err != nil || ticket <= u.ticket {
					t.Errorf("the ticket after %d is %d, %v", u.ticket, ticket, err)
				}
			})
		}
	})
}
