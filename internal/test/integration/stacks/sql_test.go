package stacks

import (
	"database/sql"
	"errors"
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
	"github.com/keywright/keywright/sqltypes/pgxtypes"
)

const bigKey sqltypes.Snowflake = 1<<63 - 2 // no float holds it

var zeroBytes = sqltypes.MustParseUUID("01900000-0000-7000-8000-00000000005c")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// roundTrip stores two rising keys and a NULL, through database/sql and sqlx, and finds them again.
func (k rising[K]) roundTrip(t *testing.T, pool *sql.DB, driver, column string) {
	t.Helper()
	low, high := k[0], k[1]
	db, ctx := sqlx.NewDb(pool, driver), t.Context()
	db.MustExec("CREATE TABLE items (id " + column + " PRIMARY KEY, parent " + column + ")")
	defer db.MustExec("DROP TABLE items")
	type item struct {
		ID     K
		Parent *K
	}
	_, err := pool.ExecContext(ctx, db.Rebind("INSERT INTO items VALUES (?, ?)"), high, sql.Null[K]{V: low, Valid: true})
	must(t, err)
	_, err = db.NamedExecContext(ctx, "INSERT INTO items VALUES (:id, :parent)", item{ID: low})
	must(t, err)

	var id K
	var parent sql.Null[K]
	byKey := db.Rebind("SELECT id, parent FROM items WHERE id = ?")
	must(t, pool.QueryRowContext(ctx, byKey, &high).Scan(&id, &parent))
	equal(t, []any{id, parent}, []any{high, sql.Null[K]{V: low, Valid: true}})
	must(t, pool.QueryRowContext(ctx, byKey, low).Scan(&id, &parent))
	equal(t, parent.Valid, false)
	equal(t, errors.Is(pool.QueryRowContext(ctx, byKey, low).Scan(&id, &id), sqltypes.ErrInvalid), true)

	query, args, err := sqlx.In("SELECT * FROM items WHERE id IN (?) ORDER BY id", []K{high, low})
	must(t, err)
	var items []item
	must(t, db.SelectContext(ctx, &items, db.Rebind(query), args...))
	equal(t, items, []item{{low, nil}, {high, &low}})
}

func TestDatabaseSQLAndSqlx(t *testing.T) {
	engines := testdb.All(testdb.MySQL.With("mysql-interpolated", "interpolateParams=true"))
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		driver, binary, text := "mysql", []string{"BINARY(16)"}, []string{"CHAR(36)"}
		switch e.Name {
		case "sqlite":
			binary, text = []string{"BLOB"}, []string{"TEXT"}
		case "postgres":
			driver, binary, text = "pgx", []string{"uuid", "bytea"}, []string{"uuid", "text"}
		}
		pool := e.Open(t)
		pool.SetMaxIdleConns(0) // pgx would keep statements for a table that changes type
		snowflakes.roundTrip(t, pool, driver, "BIGINT")
		for _, column := range binary {
			uuids.roundTrip(t, pool, driver, column)
		}
		for _, column := range text {
			uuidTexts.roundTrip(t, pool, driver, column)
		}
	})
}

func TestSqlxInLeavesOneKeyWhole(t *testing.T) {
	query, args, err := sqlx.In("parent = ? AND id IN (?)", zeroBytes, []sqltypes.UUID{{1}, {2}})
	must(t, err)
	equal(t, query, "parent = ? AND id IN (?, ?)")
	equal(t, args[0], zeroBytes[:]) // as bytes, which is why pgxtypes cannot help with it
}

func TestBytesAreThoseOfUUIDToBin(t *testing.T) {
	id, same := keys.NewUUIDv7(), false
	must(t, testdb.MySQL.Open(t).QueryRowContext(t.Context(), "SELECT UUID_TO_BIN(?) = ?", id.String(), id).Scan(&same))
	equal(t, same, true)
}

func TestDatabaseSQLInPgxSimpleProtocol(t *testing.T) {
	config, err := pgx.ParseConfig(testdb.Postgres.DSN(t))
	must(t, err)
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(pgxtypes.AfterConnect))
	defer pool.Close()
	uuids.roundTrip(t, pool, "pgx", "uuid")
}

func TestLibPQ(t *testing.T) {
	pool, err := sql.Open("postgres", testdb.Postgres.DSN(t))
	must(t, err)
	defer pool.Close()
	low, high := sqltypes.UUIDText(zeroBytes), sqltypes.UUIDText(keys.NewUUIDv7())
	snowflakes.roundTrip(t, pool, "postgres", "BIGINT")
	uuidTexts.roundTrip(t, pool, "postgres", "uuid")

	var found bool
	must(t, pool.QueryRowContext(t.Context(), "SELECT $1::uuid = ANY($2)", high, pq.Array([]sqltypes.UUIDText{low, high})).Scan(&found))
	equal(t, found, true)
	if pool.QueryRowContext(t.Context(), "SELECT $1::uuid IS NULL", zeroBytes).Scan(&found) == nil {
		t.Error("lib/pq now takes a binary UUID; the docs say that it does not")
	}
}

func TestPQArrayOfBinaryUUIDs(t *testing.T) {
	pool, err := sql.Open("postgres", testdb.Postgres.DSN(t))
	must(t, err)
	defer pool.Close()
	ids, found := []sqltypes.UUID{keys.NewUUIDv7(), zeroBytes}, false
	query := "SELECT '" + zeroBytes.String() + "'::uuid = ANY($1)"
	if pool.QueryRowContext(t.Context(), query, pq.Array(ids)).Scan(&found) == nil {
		t.Error("pq.Array now takes binary UUIDs; the docs say that it does not")
	}

	texts := make([]sqltypes.UUIDText, len(ids))
	for i, id := range ids {
		texts[i] = sqltypes.UUIDText(id)
	}
	must(t, pool.QueryRowContext(t.Context(), query, pq.Array(texts)).Scan(&found))
	equal(t, found, true)
}

type Order struct {
	ID         sqltypes.Snowflake `bun:",pk,type:bigint"`
	CustomerID sqltypes.UUIDText  `bun:",type:uuid"`
}

func TestBun(t *testing.T) {
	db, ctx := bun.NewDB(testdb.Postgres.Open(t), pgdialect.New()), t.Context()
	_, err := db.NewCreateTable().Model((*Order)(nil)).Exec(ctx)
	must(t, err)
	throughBun[sqltypes.Snowflake, sqltypes.UUIDText](t, db)
	throughBun[sqltypes.SnowflakeOf[prefixed], sqltypes.UUIDTextOf[prefixed]](t, db)
	throughBun[sqltypes.SnowflakeOf[invoice], sqltypes.UUIDTextOf[patient]](t, db)
	if db.NewSelect().Model(&[]Order{}).Where("customer_id = ?", zeroBytes).Scan(ctx) == nil {
		t.Error("bun now takes a binary UUID; the docs say that it does not")
	}
}

func throughBun[S ~int64, U ~[16]byte](t *testing.T, db *bun.DB) {
	type order struct {
		bun.BaseModel `bun:"table:orders,alias:o"`
		ID            S `bun:",pk"`
		CustomerID    U
	}
	ctx := t.Context()
	orders := []order{{ID: S(bigKey - 1), CustomerID: U(zeroBytes)}, {ID: S(bigKey), CustomerID: U(keys.NewUUIDv7())}}
	_, err := db.NewInsert().Model(&orders).Exec(ctx)
	must(t, err)

	one := order{ID: S(bigKey)}
	must(t, db.NewSelect().Model(&one).WherePK().Scan(ctx))
	equal(t, one, orders[1])
	var found []order
	must(t, db.NewSelect().Model(&found).Where("customer_id IN (?)", bun.List([]U{orders[0].CustomerID})).Scan(ctx))
	equal(t, found, orders[:1])
	_, err = db.NewDelete().Model(&orders).WherePK().Exec(ctx)
	must(t, err)
}
