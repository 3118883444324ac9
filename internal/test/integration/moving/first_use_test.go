package moving_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// A note is a row of the table notes, whatever type a release gives its key.
type note[K any] struct {
	ID   K
	Body string
}

func (note[K]) TableName() string { return "notes" }

type (
	binaryNote = note[sqltypes.UUID]
	textNote   = note[sqltypes.UUIDText]
)

var (
	servers = []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}
	oldID   = sqltypes.MustParseUUID("919108f7-52d1-4320-9bac-f847db4148a8")
)

func (a *app) createNotes(keyType string, ids ...any) {
	a.Helper()
	a.exec("DROP TABLE IF EXISTS notes", "CREATE TABLE notes (id "+keyType+" PRIMARY KEY, body VARCHAR(20))")
	for _, id := range ids {
		a.must(a.old.Exec("INSERT INTO notes VALUES (?, 'old') -- "+keyType, id).Error) // pgx remembers a statement's types
	}
}

// wrongNotes makes a table that cannot hold a binaryNote, and rightNotes one that can.
func (a *app) wrongNotes() { a.createNotes(pick(a, "CHAR(36)", "bigint", "TEXT")) }
func (a *app) rightNotes() { a.createNotes(pick(a, "BINARY(16)", "uuid", "BLOB")) }

func TestEveryStatementIsRefusedOnUUIDsThatAreStoredAsText(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		for _, keyType := range pick(a, []string{"CHAR(36)", "VARBINARY(36)"}, []string{"bytea"}, []string{"TEXT", "uuid", "BLOB", ""}) {
			a.createNotes(keyType, uuid.UUID(oldID))
			db, plugin := a.deploy(gormplugin.Config{})
			_, rowsErr := db.Model(&binaryNote{}).Rows() //nolint:rowserrcheck // there are none
			for _, err := range []error{
				db.First(&binaryNote{}, oldID).Error,
				db.Save(&binaryNote{oldID, "new"}).Error,
				db.Create(&binaryNote{}).Error,
				db.Delete(&binaryNote{}, oldID).Error,
				db.Model(&binaryNote{}).Count(new(int64)).Error,
				db.Model(&binaryNote{}).Select("body").Row().Scan(new(string)),
				db.Table("notes n").Find(&[]binaryNote{}).Error,
				rowsErr,
				plugin.Check(db, &binaryNote{}),
			} {
				a.refuses(err, gormplugin.ErrSchema, "notes.id", "sqltypes.UUIDText")
			}
			a.equal(a.count("notes WHERE body = 'old'"), a.count("notes"))

			a.must(db.Save(&textNote{sqltypes.UUIDText(oldID), "new"}).Error) // the remedy
			a.equal([]int{a.count("notes"), a.count("notes WHERE body = 'new'")}, []int{1, 1})
		}
	})
}

func TestSQLOfOnesOwnSendsNoBinaryKeyToOtherColumns(t *testing.T) {
	eachApp(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.SQLite}, func(a *app) {
		keyTypes := pick(a, []string{"CHAR(36)", "VARCHAR(40)", "BIGINT"}, nil, []string{"TEXT", "uuid", "BLOB", "", "INTEGER"})
		if strings.HasSuffix(a.Name(), "mariadb") {
			keyTypes = append(keyTypes, "UUID") // which reads a parameter's bytes as text
		}
		for _, keyType := range keyTypes {
			var old any = oldID.String()
			if strings.Contains(keyType, "INT") {
				old = 7
			}
			a.createNotes(keyType, old)
			db, _ := a.deploy(gormplugin.Config{})
			refused := func(key any) {
				for _, err := range []error{
					db.Exec("DELETE FROM notes WHERE id <> ?", key).Error,
					db.Exec("INSERT INTO notes (id) VALUES (?)", key).Error,
					db.Raw("SELECT body FROM notes WHERE id = ?", key).Scan(new([]string)).Error,
					db.Table("notes").Where("id = ?", key).Count(new(int64)).Error,
				} {
					a.refuses(err, sqltypes.ErrInvalid, "notes.id", "sqltypes.UUIDText")
				}
			}
			refused(oldID)
			// From here on the plugin knows a model of the table, by which it would turn text into bytes.
			inner := db.Model(&binaryNote{}).Select("body").Where("id <> ?", oldID)
			a.refuses(db.Table("(?) AS n", inner).Count(new(int64)).Error, sqltypes.ErrInvalid, "notes.id")
			refused(oldID)
			refused(oldID.String())
			a.equal(a.count("notes WHERE body = 'old'"), 1)

			a.rightNotes()
			a.must(db.Exec("INSERT INTO notes (id) VALUES (?)", oldID).Error)
			a.equal(db.Exec("DELETE FROM notes WHERE id = ?", oldID).RowsAffected, int64(1))
		}
	})
}

func TestAJoinIsAUseOfTheJoinedModel(t *testing.T) {
	type Owner struct {
		ID       sqltypes.Snowflake
		PublicID sqltypes.UUID
	}
	type Pet struct {
		ID, OwnerID sqltypes.Snowflake
		Owner       Owner
	}
	type Visit struct {
		ID, PetID sqltypes.Snowflake
		Pet       Pet
	}
	eachApp(t, testdb.All(), func(a *app) {
		a.exec("CREATE TABLE pets (id BIGINT PRIMARY KEY, owner_id BIGINT)", "CREATE TABLE visits (id BIGINT PRIMARY KEY, pet_id BIGINT)",
			"CREATE TABLE owners (id BIGINT PRIMARY KEY, public_id "+pick(a, "CHAR(36)", "bytea", "TEXT")+")",
			"INSERT INTO owners VALUES (1, '"+oldID.String()+"')", "INSERT INTO pets VALUES (2, 1)", "INSERT INTO visits VALUES (3, 2)")
		db, _ := a.deploy(gormplugin.Config{})
		ofOwner := func(tx *gorm.DB) error {
			return tx.Joins("Owner").Where(clause.Eq{Column: clause.Column{Table: "Owner", Name: "public_id"}, Value: oldID}).Take(&Pet{}).Error
		}
		for _, err := range []error{ofOwner(db), db.Transaction(ofOwner), db.Joins("Pet.Owner").Take(&Visit{}).Error} {
			a.refuses(err, gormplugin.ErrSchema, "owners.public_id", "sqltypes.UUIDText")
		}
		a.must(db.Joins("Pet").Take(&Visit{}).Error)

		a.exec("DROP TABLE owners")
		a.must(errors.Join(db.AutoMigrate(&Owner{}), db.Create(&Owner{1, oldID}).Error, ofOwner(db)))
	})
}

func TestOneRowOfTextAmongBytesIsFoundOnSQLite(t *testing.T) {
	t.Parallel()
	a := newApp(t, testdb.SQLite)
	a.createNotes("uuid")
	a.exec("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 500) INSERT INTO notes SELECT randomblob(16), 'old' FROM n")
	db, _ := a.deploy(gormplugin.Config{})
	a.must(db.First(&binaryNote{}).Error)
	a.exec("INSERT INTO notes VALUES ('" + oldID.String() + "', 'old')")
	db, _ = a.deploy(gormplugin.Config{})
	a.refuses(db.First(&binaryNote{}).Error, gormplugin.ErrSchema, "they hold text")
	a.refuses(db.First(&textNote{}).Error, gormplugin.ErrSchema, "they hold 16 bytes")
}

func TestTextInAnotherFormIsRefusedUnlessItIsFound(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		type tagged struct {
			ID   string `keywright:"uuidv7"`
			Body string
		}
		upper, bare := strings.ToUpper(oldID.String()), strings.ReplaceAll(oldID.String(), "-", "")
		for text, found := range map[string]bool{oldID.String(): true, upper: pick(a, true, false, false), bare: false} {
			a.createNotes("VARCHAR(36)", text)
			db, _ := a.deploy(gormplugin.Config{})
			if err := db.First(&textNote{}, sqltypes.UUIDText(oldID)).Error; found {
				a.must(err)
			} else {
				a.refuses(err, gormplugin.ErrSchema, "lower case with hyphens")
			}
			a.must(db.Table("notes").Save(&tagged{text, "new"}).Error)
			a.equal(a.count("notes"), 1)
		}
	})
}

func TestWhatWorksIsLeftAlone(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		db, _ := a.deploy(leased)
		a.createNotes("DECIMAL(20)", 7)
		a.must(db.Create(&note[sqltypes.Snowflake]{}).Error)

		var report []struct{ ID sqltypes.UUID } // it is not that table's id
		a.must(db.Table("notes").Select("'" + oldID.String() + "' AS id").Find(&report).Error)
		a.must(db.Table("(?) AS notes", db.Raw("SELECT '"+oldID.String()+"' AS id")).Find(&[]binaryNote{}).Error)

		if db.Name() == "postgres" { // where the key travels as text
			db, _ := a.deploy(gormplugin.Config{})
			a.createNotes("text", oldID.String())
			a.must(db.First(&binaryNote{}, oldID).Error)
		}
	})
}

func TestANarrowColumnRefusesOnlyNewSnowflakes(t *testing.T) {
	eachApp(t, append(servers, testdb.MySQL.With("mysql-lax", "sql_mode=%27%27")), func(a *app) {
		a.createNotes("INT", 7)
		db, _ := a.deploy(leased)
		a.must(db.Save(&note[sqltypes.Snowflake]{7, "new"}).Error)
		a.refuses(db.Create(&note[sqltypes.Snowflake]{}).Error, gormplugin.ErrSchema, "notes.id is int", "keywright convert notes")
		a.equal(a.count("notes"), 1)
	})
}

func TestAMissingOrMendedTableIsLookedAtAgain(t *testing.T) {
	eachApp(t, testdb.All(testdb.PgBouncer), func(a *app) {
		db, _ := a.deploy(gormplugin.Config{})
		for range 3 {
			if err := db.Create(&binaryNote{}).Error; err == nil || strings.Contains(err.Error(), gormplugin.ErrSchema.Error()) {
				a.Fatalf("got %v, want the server's own error", err)
			}
		}
		a.wrongNotes()
		a.refuses(db.Create(&binaryNote{}).Error, gormplugin.ErrSchema)
		a.must(db.Session(&gorm.Session{DryRun: true}).Create(&binaryNote{}).Error)
		a.must(db.Migrator().DropTable(&binaryNote{}))
		a.must(db.AutoMigrate(&binaryNote{}))
		a.must(db.Create(&binaryNote{}).Error)

		a.exec("CREATE TABLE archive (id BIGINT PRIMARY KEY, body VARCHAR(20))")
		a.refuses(db.Table("archive").Create(&binaryNote{}).Error, gormplugin.ErrSchema, "archive.id")
	})
}

func TestTheLookWorksInATransactionOnOneConnection(t *testing.T) {
	eachApp(t, testdb.All(testdb.PgBouncer), func(a *app) {
		a.wrongNotes()
		a.exec("CREATE TABLE numbers (id BIGINT PRIMARY KEY, body VARCHAR(20))", "CREATE TABLE ahead (id BIGINT PRIMARY KEY, body VARCHAR(20))",
			"INSERT INTO ahead VALUES (9000000000000000000, 'old')")
		db, _ := a.deploy(leased)
		a.pool(db).SetMaxOpenConns(1)
		a.must(db.Transaction(func(tx *gorm.DB) error {
			a.must(tx.Table("numbers").Create(&note[sqltypes.Snowflake]{}).Error)
			a.refuses(tx.Create(&binaryNote{}).Error, gormplugin.ErrSchema, "notes.id")
			a.refuses(tx.Table("ahead").Create(&note[sqltypes.Snowflake]{}).Error, gormplugin.ErrSchema, "sort before")
			return tx.Table("numbers").Create(&note[sqltypes.Snowflake]{}).Error
		}))
		a.equal(a.count("numbers"), 2)
	})
}

// A transaction that locks a row and then reads must see what was committed up to that read.
func TestTheLookTakesNoSnapshotForTheTransaction(t *testing.T) {
	eachApp(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(a *app) {
		a.createNotes("CHAR(36)", oldID.String())
		a.exec("CREATE TABLE events (n INT)")
		for connections, writesFirst := range map[int]bool{1: false, 2: true} {
			db, _ := a.deploy(gormplugin.Config{})
			a.pool(db).SetMaxOpenConns(connections)
			a.must(db.Transaction(func(tx *gorm.DB) error {
				if writesFirst {
					a.must(tx.Exec("INSERT INTO events VALUES (0)").Error)
				}
				a.must(tx.Clauses(clause.Locking{Strength: "UPDATE"}).First(&textNote{}).Error)
				a.must(a.old.Exec("INSERT INTO events VALUES (?)", connections).Error)
				return tx.Table("events").Where("n = ?", connections).Take(&map[string]any{}).Error
			}))
		}
	})
}

// SQLite's BEGIN takes no lock by default, and a transaction that has read does not wait for one.
func TestAFirstWriteStillWaitsForTheLockOnSQLite(t *testing.T) {
	t.Parallel()
	a := newApp(t, testdb.SQLite)
	a.createNotes("TEXT", oldID.String())
	db, _ := a.deploy(gormplugin.Config{})
	a.must(db.Transaction(func(tx *gorm.DB) error {
		a.must(tx.Exec("COMMIT; BEGIN DEFERRED").Error)
		writer, committed := a.old.Begin(), make(chan error)
		a.must(writer.Exec("UPDATE notes SET body = 'locked'").Error)
		time.AfterFunc(200*time.Millisecond, func() { committed <- writer.Commit().Error })
		err := tx.Create(&textNote{}).Error
		if err != nil {
			tx.Rollback() // or the writer would wait
		}
		return errors.Join(err, <-committed)
	}))
}

func TestTheLookNeedsNoPrivilegeOfItsOwn(t *testing.T) {
	eachApp(t, servers, func(a *app) {
		_, owner := a.deploy(leased)
		a.wrongNotes()
		a.exec("CREATE TABLE numbers (id BIGINT PRIMARY KEY, body VARCHAR(20))", "INSERT INTO numbers VALUES (1, 'old')")
		for _, privileges := range []string{"INSERT", "INSERT, SELECT (body)", "INSERT, SELECT"} {
			role := "keywright_" + strings.ToLower(rand.Text()[:12])
			a.exec("CREATE USER "+role+pick(a, " IDENTIFIED BY", " PASSWORD", "")+" 'throwaway'",
				"GRANT "+privileges+" ON notes TO "+role, "GRANT "+privileges+" ON numbers TO "+role)
			defer a.exec(pick(a, "DO 1", "DROP OWNED BY "+role, ""), "DROP USER "+role)
			address, err := url.Parse(a.address)
			a.must(err)
			address.User = url.UserPassword(role, "throwaway")
			limited := app{T: a.T, address: address.String()}
			db, _ := limited.deploy(gormplugin.Config{Snowflake: owner.Snowflake()})
			a.must(db.Transaction(func(tx *gorm.DB) error {
				a.refuses(tx.Create(&binaryNote{}).Error, gormplugin.ErrSchema, "notes.id")
				return tx.Table("numbers").Create(&note[sqltypes.Snowflake]{}).Error
			}))
		}
	})
}

// A countingPool counts the queries that pass through it.
type countingPool struct {
	*sql.Conn
	queries int
}

func (p *countingPool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	p.queries++
	return p.Conn.QueryContext(ctx, query, args...)
}

func TestLaterStatementsAskNothing(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		a.rightNotes()
		costs := func(db *gorm.DB, table string) (queries []int) {
			conn, err := a.pool(db).Conn(a.Context())
			a.must(err)
			defer conn.Close()
			pool := &countingPool{Conn: conn}
			db = db.WithContext(a.Context())
			db.Statement.ConnPool = pool
			if table != "" {
				a.must(db.Exec("CREATE TEMPORARY TABLE " + table + " AS SELECT * FROM notes").Error)
				db = db.Table(table).Session(&gorm.Session{})
			}
			for range 4 {
				pool.queries = 0
				a.must(db.Find(&[]binaryNote{}).Error)
				queries = append(queries, min(pool.queries, 2))
			}
			return queries
		}
		db, _ := a.deploy(gormplugin.Config{})
		a.equal(costs(db, ""), []int{2, 1, 1, 1})
		a.equal(costs(db, "unlisted")[2:], []int{1, 1})

		db, plugin := a.deploy(gormplugin.Config{})
		a.must(plugin.Check(db, &binaryNote{}))
		a.equal(costs(db, ""), []int{1, 1, 1, 1})
	})
}
