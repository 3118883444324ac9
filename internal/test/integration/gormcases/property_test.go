package gormcases

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/internal/tools/testdb"
)

// A Thing is a row of the property test, with a key of any type.
type Thing[K comparable] struct {
	ID    K
	Name  string `gorm:"size:40;uniqueIndex"`
	Count int
}

// TestRandomOperationsMatchAModel compares the table with a map after every step.
func TestRandomOperationsMatchAModel(t *testing.T) {
	testdb.Each(t, engines, func(t *testing.T, engine testdb.Engine) {
		e := newEnv(t, engine)
		// The keys that the test sets are mostly 0x00 bytes, or differ below a float's precision.
		runModel(e, 1, func(n int) UUID { return UUID{14: byte(n >> 8), 15: byte(n)} })
		runModel(e, 2, func(n int) UUIDText { return UUIDText{14: byte(n >> 8), 15: byte(n)} })
		runModel(e, 3, func(n int) Snowflake { return Snowflake(1<<62 + n) })
	})
}

type thingModel[K comparable] struct {
	*env
	random *rand.Rand
	rows   map[K]Thing[K]
	known  []K // every key so far, the deleted ones too
	ownKey func() K
}

func runModel[K comparable](e *env, seed uint64, key func(int) K) {
	table := fmt.Sprint("things", seed)
	e.must(e.db.Table(table).AutoMigrate(&Thing[K]{}))
	own := 1
	m := &thingModel[K]{env: e, random: rand.New(rand.NewPCG(seed, 0)), rows: map[K]Thing[K]{}, known: []K{key(own)}}
	m.ownKey = func() K { own++; return key(own) }
	operations := []func(*gorm.DB){m.create, m.upsert, m.upsert, m.update, m.remove}
	for step := range 80 {
		operation := m.random.IntN(len(operations))
		operations[operation](e.db.Table(table))
		var stored []Thing[K]
		e.ok(e.bare.Table(table).Find(&stored))
		got := map[K]Thing[K]{}
		for _, thing := range stored {
			got[thing.ID] = thing
		}
		if len(stored) != len(got) || !maps.Equal(got, m.rows) {
			e.Fatalf("seed %d, step %d, operation %d:\n table %v\n model %v", seed, step, operation, stored, m.rows)
		}
	}
}

// batch returns a few rows with distinct names, from few enough that they often exist.
func (m *thingModel[K]) batch() []Thing[K] {
	things := make([]Thing[K], 1+m.random.IntN(3))
	for i, name := range m.random.Perm(12)[:len(things)] {
		things[i] = Thing[K]{Name: fmt.Sprint("name", name), Count: m.random.IntN(1000)}
		if _, taken := m.named(things[i].Name); !taken && m.random.IntN(2) == 0 {
			things[i].ID = m.ownKey()
		}
	}
	return things
}

func (m *thingModel[K]) named(name string) (Thing[K], bool) {
	for _, thing := range m.rows {
		if thing.Name == name {
			return thing, true
		}
	}
	return Thing[K]{}, false
}

func (m *thingModel[K]) insert(thing Thing[K]) {
	var zero K
	if thing.ID == zero || slices.Contains(m.known, thing.ID) {
		m.Fatalf("the key of %v is zero or was used before", thing)
	}
	m.rows[thing.ID], m.known = thing, append(m.known, thing.ID)
}

func (m *thingModel[K]) create(db *gorm.DB) {
	things := m.batch()
	conflicts := slices.ContainsFunc(things, func(t Thing[K]) bool { _, taken := m.named(t.Name); return taken })
	m.equal(db.Create(things).Error != nil, conflicts)
	for _, thing := range things {
		if !conflicts {
			m.insert(thing)
		}
	}
}

func (m *thingModel[K]) upsert(db *gorm.DB) {
	things, conflict := m.batch(), []clause.OnConflict{doNothing, byName}[m.random.IntN(2)]
	m.ok(db.Clauses(conflict).Create(things))
	for _, thing := range things {
		old, taken := m.named(thing.Name)
		if !taken {
			m.insert(thing)
			continue
		}
		m.equal(thing.ID, old.ID)
		if conflict.UpdateAll {
			m.rows[old.ID] = thing
		}
	}
}

// byKey picks a recent key, and one of the ways to name it.
func (m *thingModel[K]) byKey(db *gorm.DB) (*gorm.DB, K) {
	id := m.known[len(m.known)-1-m.random.IntN(min(len(m.known), 15))]
	ways := []any{id, &id, []K{id}, fmt.Sprint(id), map[string]any{"id": fmt.Sprint(id)}, &Thing[K]{ID: id}, gorm.Expr("id = ?", id)}
	return db.Where(ways[m.random.IntN(len(ways))]), id
}

func (m *thingModel[K]) update(db *gorm.DB) {
	db, id := m.byKey(db)
	m.ok(db.Model(&Thing[K]{}).Update("count", gorm.Expr("count + 1")))
	if thing, exists := m.rows[id]; exists {
		thing.Count++
		m.rows[id] = thing
	}
}

func (m *thingModel[K]) remove(db *gorm.DB) {
	db, id := m.byKey(db)
	m.ok(db.Delete(&Thing[K]{}))
	delete(m.rows, id)
}
