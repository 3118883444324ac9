package stacks

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/oklog/ulid/v2"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
	"github.com/keywright/keywright/sqltypes/pgxtypes"
)

// These are the application's own names for keys.
type (
	bareUUID      sqltypes.UUID
	bareSnowflake sqltypes.Snowflake
	vendorID      sqltypes.UUID
	storedInBytea sqltypes.UUID

	embedsUUID      struct{ sqltypes.UUID }
	embedsText      struct{ sqltypes.UUIDTextOf[prefixed] }
	embedsSnowflake struct{ sqltypes.SnowflakeOf[invoice] }
)

func (v vendorID) Value() (driver.Value, error)      { return v[:], nil }
func (v *vendorID) Scan(src any) error               { return (*sqltypes.UUID)(v).Scan(src) }
func (v storedInBytea) Value() (driver.Value, error) { return v[:], nil }
func (v *storedInBytea) Scan(src any) error          { return (*sqltypes.UUID)(v).Scan(src) }

func embedded[K, W comparable](keys rising[K], wrap func(K) W) rising[W] {
	return rising[W]{wrap(keys[0]), wrap(keys[1]), wrap(keys[2])}
}

var (
	ownUUIDs = kinds{
		arrays[bareUUID](), arrays[vendorID](), arrays[uuid.UUID](),
		embedded(arrays[sqltypes.UUID](), func(k sqltypes.UUID) embedsUUID { return embedsUUID{k} }),
		embedded(arrays[sqltypes.UUIDTextOf[prefixed]](), func(k sqltypes.UUIDTextOf[prefixed]) embedsText { return embedsText{k} }),
	}
	ownSnowflakes = kinds{
		integers[bareSnowflake](),
		embedded(integers[sqltypes.SnowflakeOf[invoice]](), func(k sqltypes.SnowflakeOf[invoice]) embedsSnowflake { return embedsSnowflake{k} }),
	}
)

func TestPgxInEveryMode(t *testing.T) {
	engines := []testdb.Engine{testdb.PgBouncer}
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		engines = append(engines, testdb.Postgres.With(mode, "default_query_exec_mode="+mode))
	}
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		config, err := pgxpool.ParseConfig(e.DSN(t))
		must(t, err)
		config.AfterConnect = pgxtypes.AfterConnect
		pool, err := pgxpool.NewWithConfig(context.WithoutCancel(t.Context()), config)
		must(t, err)
		defer pool.Close()

		for column, all := range map[string][]kinds{
			"bigint": {snowflakes, ownSnowflakes},
			"uuid":   {uuids, uuidTexts, ownUUIDs},
			"text":   {uuidTexts},
			"bytea":  {{arrays[ulid.ULID]()}}, // it has 16 bytes, but is no UUID
		} {
			for _, kinds := range all {
				kinds.nativeRoundTrip(t, pool, column)
			}
		}
		if mode := config.ConnConfig.DefaultQueryExecMode; mode != pgx.QueryExecModeExec && mode != pgx.QueryExecModeSimpleProtocol {
			uuids.nativeRoundTrip(t, pool, "bytea")
		}
	})
}

func TestPgxIsToldOfABytea(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), testdb.Postgres.With("exec", "default_query_exec_mode=exec").DSN(t))
	must(t, err)
	defer conn.Close(t.Context())
	pgxtypes.Register(conn.TypeMap())
	conn.TypeMap().RegisterDefaultPgType(storedInBytea{}, "bytea")
	id := storedInBytea(zeroBytes)
	for _, arg := range []any{id, &id, sql.Null[storedInBytea]{V: id, Valid: true}} {
		var stored []byte
		must(t, conn.QueryRow(t.Context(), "SELECT $1::bytea", arg).Scan(&stored))
		equal(t, stored, id[:])
	}
}

// nativeRoundTrip stores the keys, and finds them through every wrapper and list.
func (k rising[K]) nativeRoundTrip(t *testing.T, pool *pgxpool.Pool, column string) {
	t.Run(column+" "+reflect.TypeFor[K]().Name(), func(t *testing.T) {
		a, b, c := k[0], k[1], k[2]
		ctx, table := t.Context(), "keys_"+column
		_, err := pool.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+table+" (id "+column+" PRIMARY KEY, parent "+column+"); DELETE FROM "+table)
		must(t, err)
		_, err = pool.Exec(ctx, "INSERT INTO "+table+" VALUES ($1, $2)", a, (*K)(nil))
		must(t, err)
		_, err = pool.CopyFrom(ctx, pgx.Identifier{table}, []string{"id", "parent"}, pgx.CopyFromRows([][]any{{b, &a}, {c, valid(b)}}))
		must(t, err)

		type item struct {
			ID     K
			Parent *K
		}
		finds := func(where string, want []item, args ...any) {
			t.Helper()
			for _, arg := range args {
				rows, _ := pool.Query(ctx, "SELECT * FROM "+table+" WHERE "+where+" ORDER BY id", arg)
				if items, err := pgx.CollectRows(rows, pgx.RowToStructByName[item]); err != nil || !reflect.DeepEqual(items, want) {
					t.Errorf("%s with a %T: got %v, %v; want %v", where, arg, items, err, want)
				}
			}
		}
		type list []K
		none, ends := []item{}, []item{{a, nil}, {c, &b}}
		finds("id = $1", []item{{b, &a}}, b, &b, new(&b), valid(b), new(valid(b)), valid(&b))
		finds("id = @id", []item{{b, &a}}, pgx.NamedArgs{"id": b})
		finds("parent IS NOT DISTINCT FROM $1", []item{{a, nil}}, (*K)(nil), sql.Null[K]{}, (*sql.Null[K])(nil), &sql.Null[K]{V: b})
		finds("id = ANY($1)", ends, []K{c, a}, &[]K{c, a}, list{c, a}, [2]K{c, a}, []any{c, nil, &a},
			[]*K{&c, nil, &a}, []sql.Null[K]{valid(c), {V: b}, valid(a)}, pgtype.FlatArray[K]{c, a})
		finds("id = ANY($1)", none, []K{}, []K(nil))
		finds("id <> ALL($1)", none, []K(nil), []*K{nil})

		var all []K
		var parents []*K
		must(t, pool.QueryRow(ctx, "SELECT array_agg(id ORDER BY id), array_agg(parent ORDER BY id) FROM "+table).Scan(&all, &parents))
		equal(t, all, []K{a, b, c})
		equal(t, parents, []*K{nil, &a, &b})
	})
}

func valid[K any](key K) sql.Null[K] { return sql.Null[K]{V: key, Valid: true} }
