package sequences_test

import (
	"cmp"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/migrations"
)

type Ticket struct {
	ID int64 `gorm:"primaryKey;autoIncrement:false" keywright:"tickets"`
}

// withTickets returns GORM on a pool of the given size, with a sequence behind Ticket.
func withTickets(t *testing.T, e testdb.Engine, conns int, config sequence.Config) (*gorm.DB, *sql.DB) {
	t.Helper()
	db := testdb.GORM(t, e.DSN(t))
	pool, err := db.DB()
	check(t, err)
	pool.SetMaxOpenConns(conns)
	check(t, migrations.Up(t.Context(), pool))
	tickets, err := keys.RoundRobin(open(t, pool, config))
	check(t, err)
	check(t, db.Use(gormplugin.New(gormplugin.Config{Generators: []gormplugin.NamedGenerator{gormplugin.Named("tickets", tickets)}})))
	check(t, db.AutoMigrate(&Ticket{}))
	return db, pool
}

func TestThePluginInsideATransaction(t *testing.T) {
	testdb.Each(t, testdb.All(testdb.SQLite.With("sqlite-pool", "")), func(t *testing.T, e testdb.Engine) {
		conns := 1
		if e.Name == "sqlite-pool" {
			conns = 4
		}
		db, pool := withTickets(t, e, conns, sequence.Config{Name: "t", Block: 4, MaxWait: time.Second})
		var refusal error
		check(t, db.Transaction(func(tx *gorm.DB) error {
			if err := tx.Create(&[]Ticket{{ID: 1000}}).Error; err != nil { // takes SQLite's write lock
				return err
			}
			if err := tx.Create(&[]Ticket{{}, {}, {}, {}}).Error; err != nil {
				return err
			}
			refusal = tx.Create(&Ticket{}).Error // the block is used up, and no other can be had
			return nil
		}))
		wantError(t, refusal, keys.ErrUnavailable)
		if !strings.Contains(refusal.Error(), "before the transaction") {
			t.Errorf("the error names no remedy: %v", refusal)
		}
		wantNumbers(t, stored(t, pool, "SELECT id FROM tickets ORDER BY id"), 1, 2, 3, 4, 1000)
		eventually(t, "a key after the transaction", func() bool { return db.Create(&Ticket{}).Error == nil })
	})
}

func TestThePluginOutsideATransactionNeedsOneConnection(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db, pool := withTickets(t, e, 1, sequence.Config{Name: "t"})
		check(t, db.Create(&Ticket{}).Error)
		check(t, db.Create(&[]Ticket{{}, {}}).Error)
		wantNumbers(t, stored(t, pool, "SELECT id FROM tickets ORDER BY id"), 1, 2, 3)
	})
}

func TestGaplessInGORMTransactions(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db, pool := withTickets(t, e, 1, sequence.Config{Name: "t"})
		g, err := sequence.NewGapless(t.Context(), pool)
		check(t, err)
		undo := errors.New("undo")
		write := func(outcome error) func(*gorm.DB) error {
			return func(tx *gorm.DB) error {
				n, err := g.Next(t.Context(), sequence.TxOf(tx), "s")
				if err != nil {
					return err
				}
				return cmp.Or(tx.Create(&Ticket{ID: n}).Error, outcome)
			}
		}
		for _, prepare := range []bool{false, true} {
			db := db.Session(&gorm.Session{PrepareStmt: prepare})
			if sequence.TxOf(db) != nil {
				t.Error("a pool passes for a transaction")
			}
			wantError(t, db.Transaction(write(undo)), undo)
			check(t, db.Transaction(func(tx *gorm.DB) error {
				wantError(t, tx.Transaction(write(undo)), undo) // a savepoint
				return write(nil)(tx)
			}))
		}
		wantNumbers(t, stored(t, pool, "SELECT id FROM tickets ORDER BY id"), 1, 2)
	})
}
