package gormcases

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	_ "github.com/lib/pq"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/keywright/keywright/internal/tools/testdb"
)

type bound[K any] struct {
	ID     K
	Parent *K
}

// Keys are bound in a form that depends on the driver. Every driver and mode
// must store the same thing, in every kind of column that takes a UUID.
func TestUUIDsReachEveryPostgresColumn(t *testing.T) {
	e := &env{T: t}
	address := testdb.Postgres.DSN(t)
	e.ok(testdb.GORM(t, address).Exec("CREATE DOMAIN own_uuid AS uuid; CREATE DOMAIN own_text AS text"))

	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol", "lib/pq"} {
		t.Run(mode, func(t *testing.T) {
			e := &env{T: t}
			e.db = openPostgres(e, address, mode)
			e.bare = e.db
			for _, column := range []string{"uuid", "own_uuid", "text", "varchar(36)", "char(36)", "own_text"} {
				e.ok(e.db.Exec(fmt.Sprintf("CREATE TABLE bound (id %s, parent %[1]s)", column)))
				storesAndFinds(e, keyA, keyB, keyC)
				storesAndFinds(e, UUIDText(keyA), UUIDText(keyB), UUIDText(keyC))
				e.ok(e.db.Exec("DROP TABLE bound"))
				e.db = openPostgres(e, address, mode) // pgx remembers a statement's types
				e.bare = e.db
			}
			if strings.Contains(mode, "_") && mode != "simple_protocol" { // pgx asks for the column's type
				e.ok(e.db.Exec("CREATE TABLE bound (id bytea, parent bytea)"))
				storesAndFinds(e, keyA, keyB, keyC)
				e.ok(e.db.Exec("DROP TABLE bound"))
			}
		})
	}
}

func openPostgres(e *env, address, mode string) *gorm.DB {
	u, err := url.Parse(address)
	e.must(err)
	config, query := postgres.Config{}, u.Query()
	if mode == "lib/pq" {
		config.DriverName = "postgres"
	} else {
		query.Set("default_query_exec_mode", mode)
	}
	u.RawQuery = query.Encode()
	config.DSN = u.String()
	db, err := gorm.Open(postgres.New(config), &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	e.must(err)
	pool, err := db.DB()
	e.must(err)
	e.Cleanup(func() { e.must(pool.Close()) })
	return db
}

func storesAndFinds[K any](e *env, a, b, c K) {
	e.Helper()
	log := newTranscript()
	db := log.on(e.db).Table("bound").Session(&gorm.Session{})
	rows := []bound[K]{{a, nil}, {b, &a}, {c, &b}}
	e.ok(db.Create(rows[:2]))
	insert := db.Session(&gorm.Session{DryRun: true}).Create(rows[2:])
	e.ok(db.Exec("WITH inserted AS (?) SELECT 1", insert))
	e.holds("SELECT id FROM bound", keyA, keyB, keyC)

	var found []bound[K]
	e.ok(db.Order("id").Find(&found, []K{b, c}))
	e.equal(found, rows[1:])
	e.ok(db.Where("id IN (?)", db.Raw("SELECT parent FROM bound WHERE id IN (?)", b)).Find(&found))
	e.equal(found, rows[:1])
	for _, line := range log.startingWith("INSERT", "WITH", "SELECT") {
		if !strings.Contains(line, "'"+stored(keyB)+"'") {
			e.Fatalf("the log does not show %s: %s", keyB, line)
		}
	}
	e.ok(db.Exec("DELETE FROM bound"))
}
