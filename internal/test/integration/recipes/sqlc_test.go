package recipes

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/keywright/keywright/internal/test/integration/recipes/model"
	"github.com/keywright/keywright/internal/test/integration/recipes/sqlc/mysql"
	"github.com/keywright/keywright/internal/test/integration/recipes/sqlc/postgres"
	"github.com/keywright/keywright/internal/test/integration/recipes/sqlc/sqlite"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// sqlcOrder is the struct that sqlc must generate for each engine.
type sqlcOrder = struct {
	ID         sqltypes.Snowflake
	ParentID   *sqltypes.Snowflake
	CustomerID sqltypes.UUID
	CourierID  *sqltypes.UUID
	TraceID    sqltypes.UUIDText
	InvoiceID  *model.InvoiceID
	StoreID    model.StoreID
	CouponID   *model.CouponID
}

type sqlcQueries[Params, Row ~sqlcOrder] interface {
	AddOrder(context.Context, Params) error
	Order(context.Context, sqltypes.Snowflake) (Row, error)
	// These two have no pointers, though one has sqlc.narg and the other a LEFT JOIN.
	OrderOfStore(context.Context, model.StoreID) (sqltypes.Snowflake, error)
	JoinedParent(context.Context, sqltypes.Snowflake) (sqltypes.Snowflake, error)
}

func TestSqlc(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		pool := testdb.Connect(t, address)
		switch e {
		case testdb.Postgres:
			conn, err := pgx.Connect(t.Context(), address)
			must(t, err)
			defer conn.Close(t.Context())
			sqlcRoundTrip(t, pool, "sqlc/postgres.sql", postgres.New(conn))
		case testdb.SQLite:
			sqlcRoundTrip(t, pool, "sqlc/sqlite.sql", sqlite.New(pool))
		default:
			sqlcRoundTrip(t, pool, "sqlc/mysql.sql", mysql.New(pool))
		}
	})
}

func sqlcRoundTrip[Params, Row ~sqlcOrder](t *testing.T, pool *sql.DB, schemaFile string, queries sqlcQueries[Params, Row]) {
	ctx := t.Context()
	schema, err := os.ReadFile(schemaFile)
	must(t, err)
	_, err = pool.ExecContext(ctx, string(schema))
	must(t, err)

	bare := sqlcOrder{ID: snowflake - 1, CustomerID: uuid, TraceID: plainUUIDText.key, StoreID: typedUUID.key}
	full := sqlcOrder{
		ID: snowflake, ParentID: &bare.ID, CustomerID: keys.NewUUIDv7(), CourierID: new(keys.NewUUIDv7()), TraceID: plainUUIDText.key,
		InvoiceID: &typedSnowflake.key, StoreID: model.StoreID(keys.NewUUIDv7()), CouponID: &typedUUIDText.key,
	}
	for _, order := range []sqlcOrder{bare, full} {
		must(t, queries.AddOrder(ctx, Params(order)))
		row, err := queries.Order(ctx, order.ID)
		must(t, err)
		equal(t, sqlcOrder(row), order)
		id, err := queries.OrderOfStore(ctx, order.StoreID)
		must(t, err)
		equal(t, id, order.ID)
	}

	var withNulls sqltypes.Snowflake
	must(t, pool.QueryRowContext(ctx, `SELECT id FROM orders
		WHERE parent_id IS NULL AND courier_id IS NULL AND invoice_id IS NULL AND coupon_id IS NULL`).Scan(&withNulls))
	equal(t, withNulls, bare.ID)

	if _, err := queries.JoinedParent(ctx, bare.ID); !errors.Is(err, sqltypes.ErrInvalid) {
		t.Errorf("NULL from a LEFT JOIN gives error %v; the manual says ErrInvalid", err)
	}
}
