package rollout_test

import (
	"errors"
	"maps"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

type Basket struct {
	ID    sqltypes.Snowflake
	Items []Item
}

type Item struct {
	ID       sqltypes.Snowflake `keywright:"next"`
	BasketID sqltypes.Snowflake
	Name     string
}

func TestAnUpsertDoesNotHideThatANewKeyIsTaken(t *testing.T) {
	testdb.Each(t, testdb.All(lax...), func(t *testing.T, e testdb.Engine) {
		const taken = leastSnowflake
		next := sqltypes.Snowflake(taken)
		s := &shop{T: t, old: testdb.GORM(t, e.DSN(t))}
		db := s.old
		s.must(db.Use(gormplugin.New(gormplugin.Config{Generators: []gormplugin.NamedGenerator{
			gormplugin.NamedFunc("next", func() sqltypes.Snowflake { return next }),
		}})))
		s.must(db.AutoMigrate(&Basket{}, &Item{}))
		theirs, own := Item{taken, 1, "theirs"}, Item{5, 2, "own"}
		s.must(db.Create([]Basket{{1, []Item{theirs}}, {2, []Item{own}}}).Error)

		ignore := map[string]clause.Expression{
			"mysql": clause.Insert{Modifier: "IGNORE"}, "sqlite": clause.Insert{Modifier: "OR IGNORE"}, "postgres": clause.OnConflict{DoNothing: true},
		}[db.Name()]
		for name, create := range map[string]func() *gorm.DB{
			"an association":      func() *gorm.DB { return db.Create(&Basket{3, []Item{{}}}) },
			"beside a stored row": func() *gorm.DB { return db.Save(&Basket{2, []Item{own, {}}}) },
			"Save":                func() *gorm.DB { return db.Save([]Item{{BasketID: 2}}) },
			"a constraint": func() *gorm.DB {
				conflict := clause.OnConflict{DoUpdates: clause.AssignmentColumns([]string{"name"})}
				if db.Name() == "postgres" { // the others need no target
					conflict.OnConstraint = "items_pkey"
				}
				return db.Clauses(conflict).Create(&Item{BasketID: 2})
			},
			"DoNothing": func() *gorm.DB { return db.Clauses(clause.OnConflict{DoNothing: true}).Create(&Item{BasketID: 2}) },
			"DoNothing beside a key that is set": func() *gorm.DB {
				return db.Clauses(clause.OnConflict{DoNothing: true}).Create([]Item{{ID: 6, BasketID: 2}, {BasketID: 2}})
			},
			"IGNORE beside a key that is set": func() *gorm.DB {
				return db.Clauses(ignore).Create([]Item{{ID: 7, BasketID: 2}, {BasketID: 2}})
			},
		} {
			err := create().Error
			var stored Item
			s.must(db.First(&stored, taken).Error)
			if !errors.Is(err, gormplugin.ErrConflict) || stored != theirs {
				t.Errorf("%s: got the error %v and the row %v, want ErrConflict and %v", name, err, stored, theirs)
			}
		}
		next++
		twice := &Item{BasketID: 2} // it meets only itself
		s.must(db.Clauses(clause.OnConflict{DoNothing: true}).Create([]*Item{twice, twice}).Error)
		next++
		s.must(db.Save(&Basket{2, []Item{own, {}}}).Error)
		next++
		s.must(db.Clauses(ignore).Create([]Item{own, {ID: 8, BasketID: 2}, {BasketID: 2}}).Error)
	})
}

func TestARowThatATriggerStoresElsewhereIsNoCollision(t *testing.T) {
	t.Parallel()
	s := &shop{T: t, address: testdb.Postgres.DSN(t)}
	s.old = testdb.GORM(t, s.address)
	s.exec("CREATE TABLE carts (id bigint PRIMARY KEY, name text)", "CREATE TABLE recent () INHERITS (carts)",
		"CREATE FUNCTION divert() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO recent VALUES (NEW.*); RETURN NULL; END'",
		"CREATE TRIGGER divert BEFORE INSERT ON carts FOR EACH ROW EXECUTE FUNCTION divert()")
	db, _ := s.deploy()
	cart := Cart{Name: "diverted"}
	s.must(db.Clauses(clause.OnConflict{DoNothing: true}).Create(&cart).Error)
	if stored := s.keysByName("recent")[cart.Name]; stored != cart.ID {
		t.Errorf("the cart has the key %d, and its row %d", cart.ID, stored)
	}
}

func TestAStoredKeyAmongTheNewOnesIsNoCollision(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		var last sqltypes.Snowflake
		s := &shop{T: t, old: testdb.GORM(t, e.DSN(t))}
		s.must(s.old.Use(gormplugin.New(gormplugin.Config{Generators: []gormplugin.NamedGenerator{
			gormplugin.NamedFunc("next", func() sqltypes.Snowflake { last += 10; return last }),
		}})))
		s.must(s.old.AutoMigrate(&Item{}))
		s.must(s.old.Create(&Item{ID: 15}).Error)
		s.must(s.old.Save([]Item{{Name: "a"}, {ID: 15, Name: "b"}, {Name: "c"}}).Error)
		if stored := s.keysByName("items"); !maps.Equal(stored, map[string]sqltypes.Snowflake{"a": 10, "b": 15, "c": 20}) {
			t.Errorf("got the rows %v, want 10, 15 and 20", stored)
		}
	})
}
