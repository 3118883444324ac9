package gormcases

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/rs/xid"
	"github.com/segmentio/ksuid"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

const lax = "sql_mode=%27%27"

var engines = testdb.All(
	testdb.MySQL.With("mysql-interpolated", "interpolateParams=true&clientFoundRows=true"),
	testdb.MySQL.With("mysql-lax", lax),
	testdb.MySQL.With("mysql-lax-interpolated", lax+"&interpolateParams=true"),
	testdb.Postgres.With("postgres-simple", "default_query_exec_mode=simple_protocol"),
)

type testCase struct {
	name string
	run  func(*env)
	// A case that changes the schema or needs two sessions cannot run inside a
	// transaction. The first kind still runs on one connection.
	ddl, concurrent bool
}

// TestSuite runs every case twice on every engine: on a pool, and inside a
// transaction that holds the pool's only connection.
func TestSuite(t *testing.T) {
	cases := slices.Concat(conditionCases, createCases, upsertCases, rewriteCases, tagCases, schemaCases, everydayCases, entityCases, limitCases)
	testdb.Each(t, engines, func(t *testing.T, engine testdb.Engine) {
		base := newEnv(t, engine)
		base.must(base.db.SetupJoinTable(&Person{}, "Clubs", &Membership{}))
		base.must(base.db.AutoMigrate(models...))
		pool, err := base.db.DB()
		base.must(err)
		written := recordWrites(base)

		for _, c := range cases {
			t.Run("pool/"+c.name, func(t *testing.T) {
				e := base.with(t)
				defer written.empty(e)
				c.run(e)
			})
		}
		pool.SetMaxOpenConns(1)
		for _, c := range cases {
			if c.concurrent {
				continue
			}
			t.Run("one connection/"+c.name, func(t *testing.T) {
				e := base.with(t)
				if !c.ddl {
					e.db, e.inTx = e.db.Begin(), true
					e.ok(e.db)
					defer e.db.Rollback()
					e.bare.Statement.ConnPool = e.db.Statement.ConnPool
				}
				c.run(e)
			})
		}
	})
}

// An env is one database, with the plugin and without it.
type env struct {
	*testing.T
	db, bare *gorm.DB
	plugin   *gormplugin.Plugin
	inTx     bool
}

func newEnv(t *testing.T, engine testdb.Engine) *env {
	e := &env{T: t, db: testdb.GORM(t, engine.DSN(t))}
	e.bare = e.reopen(&gorm.Config{})
	e.plugin = gormplugin.New(gormplugin.Config{Lease: true, Generators: []gormplugin.NamedGenerator{
		gormplugin.NamedFunc("ulid", ulid.Make),
		gormplugin.NamedFunc("ksuid", ksuid.New),
		gormplugin.NamedFunc("xid", xid.New),
	}})
	e.must(e.db.Use(e.plugin))
	t.Cleanup(func() { e.must(e.plugin.Close()) })
	if e.db.Name() == "sqlite" {
		e.ok(e.db.Exec("PRAGMA journal_mode = WAL"))
	}
	return e
}

// with returns the env for a subtest. Its deadline turns a wait for a second
// connection into a failure.
func (e *env) with(t *testing.T) *env {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	session := &gorm.Session{NewDB: true, Context: ctx}
	return &env{T: t, db: e.db.Session(session), bare: e.bare.Session(session), plugin: e.plugin}
}

// reopen returns a GORM with no plugin and no cached schema, on the same connections.
func (e *env) reopen(config *gorm.Config) *gorm.DB {
	if config.Logger == nil {
		config.Logger = logger.Discard
	}
	config.DisableAutomaticPing = true
	db, err := gorm.Open(dialector(e.db), config)
	e.must(err)
	db.Statement.ConnPool = e.db.Statement.ConnPool
	return db
}

// withAndWithout runs f with the plugin, and then with the types alone.
func (e *env) withAndWithout(f func(db *gorm.DB)) {
	f(e.db)
	f(e.bare)
}

func (e *env) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *env) ok(result *gorm.DB) {
	e.Helper()
	e.must(result.Error)
}

// refuses checks a statement's error. Inside a transaction it uses a savepoint,
// since PostgreSQL would refuse all that follows.
func (e *env) refuses(db *gorm.DB, want error, statement func(*gorm.DB) *gorm.DB) error {
	e.Helper()
	run := func(db *gorm.DB) error { return statement(db).Error }
	var err error
	if e.inTx {
		err = db.Transaction(run)
	} else {
		err = run(db)
	}
	if err == nil || want != nil && !errors.Is(err, want) {
		e.Fatalf("got error %v, want %v", err, want)
	}
	return err
}

func (e *env) equal(got, want any) {
	e.Helper()
	if !reflect.DeepEqual(got, want) {
		e.Fatalf("got %+v, want %+v", got, want)
	}
}

// column returns a query's one column as sorted text, read without GORM's scanning.
func (e *env) column(query string, args ...any) []string {
	e.Helper()
	rows, err := e.bare.Raw(query, args...).Rows()
	e.must(err)
	defer rows.Close()
	var all []string
	for rows.Next() {
		var v any
		e.must(rows.Scan(&v))
		if b, ok := v.([]byte); ok && len(b) == 16 {
			v = sqltypes.UUID(b)
		} else if ok {
			v = string(b)
		}
		all = append(all, fmt.Sprint(v))
	}
	e.must(rows.Err())
	slices.Sort(all)
	return all
}

// holds checks that a query yields exactly the given values, in any order.
func (e *env) holds(query string, want ...any) {
	e.Helper()
	var text []string
	for _, v := range want {
		text = append(text, stored(v))
	}
	slices.Sort(text)
	if got := e.column(query); !slices.Equal(got, text) {
		e.Fatalf("%s\n got %q\nwant %q", query, got, text)
	}
}
