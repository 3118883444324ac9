package rollout_test

// The guard against a taken key must change no upsert that meets none.

import (
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/internal/tools/testdb"
)

var (
	rename      = clause.OnConflict{Columns: []clause.Column{{Name: "id"}}, DoUpdates: clause.AssignmentColumns([]string{"name"})}
	otherTables = map[string]func(db *gorm.DB, table string) *gorm.DB{
		"an argument": func(db *gorm.DB, table string) *gorm.DB { return db.Table("?", clause.Table{Name: table}) },
		"a clause": func(db *gorm.DB, table string) *gorm.DB {
			return db.Clauses(clause.Insert{Table: clause.Table{Name: table}})
		},
	}
)

// convertedShop has carts, without a counter.
func convertedShop(t *testing.T, e testdb.Engine) (*shop, *gorm.DB) {
	s := &shop{T: t, address: e.DSN(t)}
	s.old = testdb.GORM(t, s.address)
	s.exec("CREATE TABLE carts (id bigint PRIMARY KEY, name varchar(40))")
	db, _ := s.deploy()
	return s, db
}

func TestAnUpsertThatIsUsedTwice(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		s, db := convertedShop(t, e)
		upsert, cart := db.Clauses(rename), Cart{}
		for _, cart.Name = range []string{"first", "second"} {
			s.must(upsert.Create(&cart).Error)
		}
		if stored := s.keysByName("carts"); len(stored) != 1 || stored["second"] != cart.ID {
			t.Errorf("got the rows %v, want only the second, with the key %d", stored, cart.ID)
		}
	})
}

func TestAnUpsertNearTheLimitOfParameters(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.Postgres, testdb.MySQL}, func(t *testing.T, e testdb.Engine) {
		s, db := convertedShop(t, e)
		carts := make([]Cart, 22_000) // two parameters for each fit in 65,535, and three do not
		carts[0].ID = 1
		if result := db.Save(carts); result.Error != nil || result.RowsAffected != int64(len(carts)) {
			s.Errorf("stored %d rows: %v", result.RowsAffected, result.Error)
		}
	})
}

func TestAnUpsertIntoAnotherTable(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		s, db := convertedShop(t, e)
		s.exec("ALTER TABLE carts RENAME TO archive")
		for name, into := range otherTables {
			if db.Name() == "sqlite" && name == "an argument" {
				continue // its driver ignores that
			}
			cart := Cart{Name: name}
			if err := into(db, "archive").Clauses(rename).Create(&cart).Error; err != nil || s.keysByName("archive")[name] != cart.ID {
				t.Errorf("named by %s: the cart with the key %d is not stored: %v", name, cart.ID, err)
			}
		}
	})
}

func TestAnUpsertKeepsItsCondition(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.Postgres, testdb.SQLite}, func(t *testing.T, e testdb.Engine) {
		s, db := convertedShop(t, e)
		s.exec("INSERT INTO carts VALUES (1, 'old')")
		either := rename
		either.Where.Exprs = []clause.Expression{clause.Or(gorm.Expr("carts.name = 'old'")), gorm.Expr("carts.name IS NULL")}
		s.must(db.Clauses(either).Create([]Cart{{ID: 1, Name: "new"}, {}}).Error)
		if stored := s.keysByName("carts"); stored["new"] != 1 {
			t.Errorf("got the rows %v, want row 1 renamed", stored)
		}
	})
}
