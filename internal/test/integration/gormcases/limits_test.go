package gormcases

import (
	"database/sql"
	"strings"

	"gorm.io/gorm"

	"github.com/keywright/keywright/sqltypes"
)

type (
	embedsUUID      struct{ UUID }
	embedsSnowflake struct{ Snowflake }
)

// limitCases show each limit that the manual names, and then the way round it.
var limitCases = []testCase{
	{name: "a map without a model gets no key, and no row", run: func(e *env) {
		create := func(table string, rows any) func(*gorm.DB) *gorm.DB {
			return func(db *gorm.DB) *gorm.DB { return db.Table(table).Create(rows) }
		}
		if !strings.Contains(e.Name(), "lax") { // where MySQL stores zeros
			want := pick(e, nil, nil, sqltypes.ErrUnassigned)
			_ = e.refuses(e.db, want, create("teams", map[string]any{"name": "a"}))
			_ = e.refuses(e.db, want, create("tags", []map[string]any{{"id": keyA, "name": "a"}, {"name": "b"}}))
		}
		e.ok(create("tags", map[string]any{"id": keyA, "name": "a"})(e.db))
		e.ok(create("backeds", map[string]any{"name": "a"})(e.db))
		e.ok(e.db.Model(&Tag{}).Create(map[string]any{"name": "b"}))
		e.holds("SELECT name FROM tags WHERE id IS NOT NULL", "a", "b")
		e.holds("SELECT id FROM backeds", 2)
	}},
	{name: "Pluck of NULL", run: func(e *env) {
		e.ok(e.db.Create(&User{ID: keyA, Orders: []Order{{Ref: "a"}}}))
		e.ok(e.db.Create(&Order{Ref: "b"}))
		db := e.db.Order("ref").Session(&gorm.Session{})
		var pointers []*UUID
		e.mentions(db.Model(&Order{}).Pluck("user_id", &pointers).Error, "NULL does not fit")

		var ids []sql.Null[UUID]
		e.ok(db.Model(&Order{}).Pluck("user_id", &ids))
		e.equal(ids, []sql.Null[UUID]{{V: keyA, Valid: true}, {}})
	}},
	{name: "Pluck and Take of one Snowflake", run: func(e *env) {
		e.ok(e.db.Create(&Team{7, "a"}))
		db := e.db.Model(&Team{}).Select("id").Session(&gorm.Session{})
		var id Snowflake
		e.mentions(db.Pluck("id", &id).Error, "without calling Next")
		e.mentions(db.Take(&id).Error, "without calling Next")

		e.must(db.Row().Scan(&id))
		e.equal(id, Snowflake(7))
	}},
	{name: "a struct that embeds a key is assigned by tag", run: func(e *env) {
		{
			type Tag struct{ ID embedsUUID }
			err := e.refuses(e.db, sqltypes.ErrUnassigned, func(db *gorm.DB) *gorm.DB { return db.Create(&Tag{}) })
			e.mentions(err, `Tag.ID is zero; set it, or tag it keywright:"uuidv7"`)
		}
		type Tag struct {
			ID   embedsUUID `keywright:"uuidv7"`
			Name string
		}
		type Team struct {
			ID *embedsSnowflake `keywright:"snowflake"`
		}
		tags, team := []Tag{{Name: "a"}, {Name: "b"}, {embedsUUID{keyA}, "c"}}, Team{}
		e.ok(e.db.Create(tags))
		e.ok(e.db.Create(&team))
		e.holds("SELECT id FROM tags", tags[0].ID.UUID, tags[1].ID.UUID, keyA)
		e.holds("SELECT id FROM teams WHERE id > 0", team.ID.Snowflake)
		e.must(e.plugin.Check(e.db, &Tag{}, &Team{}))

		again := Tag{Name: "b"}
		e.ok(e.db.Clauses(doNothing).Create(&again))
		e.equal(again, tags[1])
		for _, key := range []any{again.ID, again.ID.UUID, again.ID.String()} {
			var found []Tag
			e.ok(e.db.Find(&found, key))
			e.equal(found, tags[1:2])
		}
		list := []embedsUUID{tags[0].ID, tags[1].ID}
		_ = e.refuses(e.db, nil, func(db *gorm.DB) *gorm.DB { return db.Delete(&Tag{}, list) })
		e.ok(e.db.Delete(&Tag{}, "id IN ?", list))
		e.holds("SELECT name FROM tags", "c")
	}},
}
