package convert_test

import (
	"context"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/test/testdb"
)

func TestPostgresAsksBeforeItReordersColumns(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE accounts (name text, id int PRIMARY KEY);
		CREATE TABLE credits (account int REFERENCES accounts, cents int);
		INSERT INTO accounts VALUES ('a', 7), ('b', 500)`)
	db.run(t, widening("accounts"), convert.Options{}, convert.Paused)
	db.warns(t, widening("accounts"), "public.credits", "(cents, account)", "--swap")
	db.exec(t, "INSERT INTO credits VALUES (7, 500)")
	db.run(t, widening("accounts"), convert.Options{}, convert.Paused)
	db.run(t, widening("accounts"), convert.Options{Swap: true}, convert.Converted)
	if got := db.value(t, "SELECT concat(account, ' ', cents) FROM credits"); got != "7 500" {
		t.Errorf("got %s", got)
	}
}

func TestPostgresDoesNotAskWhereTheOrderIsKept(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE a (name text, id int PRIMARY KEY, up int REFERENCES a, gone int); ALTER TABLE a DROP gone`)
	db.run(t, widening("a"), convert.Options{NoSwap: true}, convert.Paused)
	db.exec(t, "ALTER TABLE a ADD late text") // it comes after the shadows
	db.run(t, widening("a"), convert.Options{}, convert.Converted)
	db.exec(t, "INSERT INTO a VALUES ('x', 1, NULL, 'y')")
	if got := db.value(t, "SELECT concat(name, id, up, late) FROM a"); got != "x1y" {
		t.Errorf("got %s", got)
	}
}

func TestPostgresAsksAboutAColumnAddedBeforeTheShadows(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, "CREATE TABLE a (id int PRIMARY KEY)")
	options := at("Add shadow", func() { db.exec(t, "ALTER TABLE a ADD late int") })
	options.Swap = false
	db.fails(t, widening("a"), options, "order of columns")
	db.run(t, widening("a"), convert.Options{}, convert.Paused)
}

func TestPostgresConfirmsOneSwapOfSnowflakeAtATime(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, `
		CREATE TABLE direct (id serial PRIMARY KEY, n int);
		CREATE TABLE resumed (id serial PRIMARY KEY, n int);
		CREATE TABLE kept (n int, id serial PRIMARY KEY)`)
	snowflake := func(table string) convert.Request { return convert.Request{Table: table, To: convert.Snowflake} }
	has := func(table, want string) {
		t.Helper()
		got := db.value(t, "SELECT concat(atttypid::regtype, ' ', atthasdef) FROM pg_attribute WHERE attname = 'id' AND attrelid = '"+table+"'::regclass")
		if got != want {
			t.Fatalf("the type of %s.id, and whether it has a counter: got %s, want %s", table, got, want)
		}
	}
	confirmed := convert.Options{Swap: true}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := convert.Execute(ctx, db.DB, snowflake("resumed"), convert.Options{Swap: true, Observe: func(e convert.Event) {
		if e.Kind == convert.Ended && e.Phase == convert.Swap {
			cancel()
		}
	}})
	if err == nil {
		t.Fatal("the run was not interrupted")
	}
	for _, table := range []string{"resumed", "direct"} {
		db.run(t, snowflake(table), confirmed, convert.Paused)
		has(table, "bigint t")
		db.run(t, snowflake(table), confirmed, convert.Converted)
		has(table, "bigint f")
	}
	db.run(t, snowflake("kept"), confirmed, convert.Converted)
	has("kept", "bigint f")
}
