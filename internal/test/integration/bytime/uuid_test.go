package bytime

import (
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
	"github.com/keywright/keywright/sqltypes"
)

type uuidKey interface {
	sqltypes.UUID | sqltypes.UUIDText
}

func giveUUIDs(rows []row[sqltypes.UUID]) (err error) {
	for i := range rows {
		if rows[i].ID, err = keys.UUIDv7At(rows[i].Made); err != nil {
			return err
		}
	}
	return nil
}

// importedUUIDs returns rows in the order of their keys.
func importedUUIDs(t *testing.T, years ...int) []row[sqltypes.UUID] {
	t.Helper()
	rows := aroundNewYear[sqltypes.UUID](years...)
	must(t, giveUUIDs(rows))
	slices.SortFunc(rows, func(a, b row[sqltypes.UUID]) int { return a.ID.Compare(b.ID) })
	return rows
}

func TestUUIDv7(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db, rows := open[sqltypes.UUID](t, e), importedUUIDs(t, 1999, 2015, 2026)
		must(t, db.Create(rows).Error)
		wantEverySpan(t, rows, []time.Time{{}, date(1999), date(2015), date(2026), date(20000)}, func(from, to time.Time) *gorm.DB {
			first, last := keys.UUIDv7Range(from, to)
			query := db.Where("id BETWEEN ? AND ?", first, last)
			return query
		})
	})
}

func TestPartitionsByTime(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		db, from, to := testdb.GORM(t, e.DSN(t)), date(2025), date(2026)
		lower, _ := keys.UUIDv7Range(from, to)
		upper, _ := keys.UUIDv7Range(to, to.AddDate(1, 0, 0))
		postgres := fmt.Sprintf("CREATE TABLE orders_2025 PARTITION OF orders FOR VALUES FROM ('%v') TO ('%v')", lower, upper)
		mysql := fmt.Sprintf("ALTER TABLE orders ADD PARTITION (PARTITION orders_2025 VALUES LESS THAN (X'%x'))", upper)

		partition, statements := "orders PARTITION (orders_2025)", []string{
			fmt.Sprintf("CREATE TABLE orders (id BINARY(16) PRIMARY KEY, made DATETIME(3)) PARTITION BY RANGE COLUMNS (id) (PARTITION earlier VALUES LESS THAN (X'%x'))", lower),
			mysql,
			"ALTER TABLE orders ADD PARTITION (PARTITION later VALUES LESS THAN (MAXVALUE))",
		}
		if e == testdb.Postgres {
			partition, statements = "orders_2025", []string{
				"CREATE TABLE orders (id uuid PRIMARY KEY, made timestamptz) PARTITION BY RANGE (id)",
				postgres,
				"CREATE TABLE other PARTITION OF orders DEFAULT",
			}
		}
		for _, statement := range statements {
			must(t, db.Exec(statement).Error)
		}
		rows := importedUUIDs(t, 2025, 2026)
		must(t, db.Table("orders").Create(rows).Error)
		var got []sqltypes.UUID
		must(t, db.Raw("SELECT id FROM "+partition+" ORDER BY id").Scan(&got).Error)
		if want := []sqltypes.UUID{rows[1].ID, rows[2].ID, rows[3].ID, rows[4].ID}; !slices.Equal(got, want) {
			t.Errorf("the partition has %v, want %v", got, want)
		}
	})
}

func TestSnowflake128(t *testing.T) {
	testdb.Each(t, testdb.All(), testSnowflake128[sqltypes.UUID])
	t.Run("text", func(t *testing.T) { testdb.Each(t, testdb.All(), testSnowflake128[sqltypes.UUIDText]) })
}

// testSnowflake128 stores leased and fallback keys beside a lease of 64-bit ones.
func testSnowflake128[K uuidKey](t *testing.T, e testdb.Engine) {
	ctx, db := t.Context(), open[K](t, e)
	if _, isText := any(K{}).(sqltypes.UUIDText); isText && e == testdb.MariaDB {
		must(t, db.Exec("ALTER TABLE orders MODIFY id UUID").Error) // which has an order of its own, and refuses some UUIDs
	}
	pool, err := db.DB()
	must(t, err)
	must(t, migrations.Up(ctx, pool))
	registry, err := sqlregistry.New(ctx, pool, sqlregistry.Config{Namespace: "uuids"})
	must(t, err)
	var behind atomic.Int64
	gen, err := keys.NewSnowflake128(ctx, keys.Snowflake128Config{
		Registry: registry, Fallback: true, MaxWait: time.Minute, Window: time.Hour, Logger: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return time.Now().Add(-time.Duration(behind.Load())) },
	})
	must(t, err)
	defer gen.Close()
	plugin := gormplugin.New(gormplugin.Config{Lease: true, UUID: gen})
	must(t, db.Use(plugin))
	defer plugin.Close()

	var rows []row[K]
	var times []time.Time
	for _, step := range []time.Duration{0, time.Hour, 0} { // a clock this far behind gets no leased key
		behind.Store(int64(step))
		time.Sleep(2 * time.Millisecond)
		r := row[K]{Made: time.Now()}
		must(t, db.Create(&r).Error)
		parts, leased := keys.DecodeSnowflake128(sqltypes.UUID(r.ID))
		if r.Made = parts.Time; !leased {
			r.Made, _ = sqltypes.UUID(r.ID).Time()
		}
		if leased != (step == 0) || (time.Since(r.Made)-step).Abs() > time.Minute {
			t.Fatalf("%v behind, the key is %v", step, r.ID)
		}
		rows, times = append(rows, r), append(times, r.Made, r.Made.Add(time.Millisecond))
	}
	slices.SortFunc(rows, func(a, b row[K]) int { return a.Made.Compare(b.Made) })
	wantEverySpan(t, rows, times, func(from, to time.Time) *gorm.DB {
		first, last := keys.Snowflake128Range(from, to)
		return db.Where("id BETWEEN ? AND ?", K(first), K(last))
	})
}
