//go:build unix

package peers_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// A keyRow has nothing but its key, so that no other column hides the key's cost.
type keyRow[K any] struct {
	ID K `gorm:"primaryKey;type:uuid"` // the type makes GORM treat every K as a column
}

// A keyTable writes and reads a batch of keys of one Go type through GORM.
type keyTable struct{ insert, scan side }

func newKeyTable[K any](b *testing.B, db *gorm.DB, name, column string, convert func(sqltypes.UUID) K) keyTable {
	rows := make([]keyRow[K], batchSize)
	for i := range rows {
		rows[i].ID = convert(keys.NewUUIDv7())
	}
	// With no index, the same batch can go in many times.
	written, read := db.Table(name+"_written").Session(&gorm.Session{}), db.Table(name+"_read").Session(&gorm.Session{})
	for _, table := range []*gorm.DB{written, read} {
		if err := db.Exec(fmt.Sprintf("CREATE TEMPORARY TABLE %s (id %s NOT NULL)", table.Statement.Table, column)).Error; err != nil {
			b.Fatal(err)
		}
	}
	if err := read.Create(rows).Error; err != nil {
		b.Fatal(err)
	}
	found := make([]keyRow[K], 0, batchSize)
	return keyTable{
		insert: side{name, func() error { return written.Create(rows).Error }},
		scan: side{name, func() error {
			err := read.Find(&found).Error
			if err == nil && len(found) != batchSize {
				err = fmt.Errorf("read %d rows of %d", len(found), batchSize)
			}
			return err
		}},
	}
}

// oneConnection returns a GORM whose statements all see the same temporary tables.
func oneConnection(b *testing.B, engine testdb.Engine) *gorm.DB {
	db := testdb.GORM(b, engine.DSN(b))
	pool, err := db.DB()
	if err != nil {
		b.Fatal(err)
	}
	pool.SetMaxOpenConns(1)
	return db.Session(&gorm.Session{SkipDefaultTransaction: true})
}

func insertAndScan(b *testing.B, variant string, tables ...keyTable) {
	var inserts, scans []side
	for _, table := range tables {
		inserts, scans = append(inserts, table.insert), append(scans, table.scan)
	}
	b.Run(variant+"insert", func(b *testing.B) { contest(b, batchSize, inserts...) })
	b.Run(variant+"scan", func(b *testing.B) { contest(b, batchSize, scans...) })
}

func asUUID(u sqltypes.UUID) sqltypes.UUID         { return u }
func asUUIDText(u sqltypes.UUID) sqltypes.UUIDText { return sqltypes.UUIDText(u) }

func BenchmarkPostgres(b *testing.B) {
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		b.Run(mode, func(b *testing.B) {
			db := oneConnection(b, testdb.Postgres.With(mode, "default_query_exec_mode="+mode))
			insertAndScan(b, "",
				newKeyTable(b, db, "keywright_uuid", "uuid", asUUID),
				newKeyTable(b, db, "keywright_uuidtext", "uuid", asUUIDText),
				newKeyTable(b, db, "pgtype", "uuid", func(u sqltypes.UUID) pgtype.UUID { return pgtype.UUID{Bytes: u, Valid: true} }),
				newKeyTable(b, db, "string", "uuid", sqltypes.UUID.String))
		})
	}
}

func BenchmarkMySQL(b *testing.B) {
	plain := testdb.MySQL.With("prepared", "sslmode=disable") // encryption would hide a part of the key's cost
	for _, engine := range []testdb.Engine{plain, plain.With("interpolated", "interpolateParams=true")} {
		b.Run(engine.Name, func(b *testing.B) {
			db := oneConnection(b, engine)
			insertAndScan(b, "binary/",
				newKeyTable(b, db, "keywright_uuid", "binary(16)", asUUID),
				newKeyTable(b, db, "bytes", "binary(16)", func(u sqltypes.UUID) []byte { return u[:] }))
			insertAndScan(b, "text/",
				newKeyTable(b, db, "keywright_uuidtext", "char(36)", asUUIDText),
				newKeyTable(b, db, "bytes_of_text", "char(36)", func(u sqltypes.UUID) []byte { return []byte(u.String()) }),
				newKeyTable(b, db, "string", "char(36)", sqltypes.UUID.String))
		})
	}
}
