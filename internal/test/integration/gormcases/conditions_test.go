package gormcases

import (
	"database/sql"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/sqltypes"
)

var conditionCases = []testCase{
	{name: "an inline key selects one row", run: func(e *env) {
		e.threeTags()
		e.withAndWithout(func(db *gorm.DB) {
			var tag Tag
			e.ok(db.First(&tag, keyB))
			e.equal(tag.Name, "b")
			e.finds(db.Where(keyB), "b")
			e.finds(db.Where(&keyB), "b")
			e.finds(db.Not(keyB), "a", "c")
			e.finds(db.Where(keyA).Or(keyC), "a", "c")
			e.finds(db.Not(db.Where(keyA).Or(keyC)).Where("name <> ?", "c"), "b")
			e.finds(db.Scopes(func(db *gorm.DB) *gorm.DB { return db.Where(keyC) }), "c")
			e.finds(db.Where("id IN (?)", db.Model(&Tag{}).Select("id").Where(keyC)), "c")
			var name string
			e.must(db.Model(&Tag{}).Select("name").Where(keyC).Row().Scan(&name))
			e.equal(name, "c")
			tag, err := gorm.G[Tag](db).Where(keyC).First(e.Context())
			e.must(err)
			e.equal(tag.Name, "c")
		})
	}},
	{name: "an inline key updates and deletes one row", run: func(e *env) {
		e.withAndWithout(func(db *gorm.DB) {
			e.threeTags()
			e.ok(db.Model(&Tag{}).Where(keyC).Update("name", "z"))
			e.ok(db.Delete(&Tag{}, keyB))
			e.ok(db.Delete(&Tag{}, UUID{}))
			e.holds("SELECT name FROM tags", "a", "z")
			e.ok(db.Unscoped().Not(keyA).Delete(&Tag{}))
			e.holds("SELECT name FROM tags", "a")
		})
	}},
	{name: "an inline key narrows a preload", run: func(e *env) {
		e.ok(e.db.Create(&User{Name: "u", Tags: []*Tag{{keyA, "a"}, {keyB, "b"}}}))
		e.withAndWithout(func(db *gorm.DB) {
			var user User
			e.ok(db.Preload("Tags", keyB).First(&user))
			e.equal(user.Tags, []*Tag{{keyB, "b"}})
			var tags []Tag
			e.must(db.Model(&user).Association("Tags").Find(&tags, keyA))
			e.equal(tags, []Tag{{keyA, "a"}})
		})
	}},
	{name: "a soft delete declared before the key", run: func(e *env) {
		e.withAndWithout(func(db *gorm.DB) {
			e.ok(db.Exec("DELETE FROM memos"))
			e.ok(db.Create([]Memo{{ID: keyA, Text: "a"}, {ID: keyB, Text: "b"}, {ID: keyC, Text: "c"}}))
			e.ok(db.Delete(&Memo{}, keyB))
			e.holds("SELECT text FROM memos WHERE deleted_at IS NULL", "a", "c")
			e.ok(db.Where(keyB).Or(keyC.String()).Delete(&Memo{}))
			e.holds("SELECT text FROM memos WHERE deleted_at IS NULL", "a")
			e.holds("SELECT count(*) FROM memos", 3)
		})
	}},
	{name: "a list of keys", run: func(e *env) {
		e.threeTags()
		teams := []Team{{Name: "a"}, {Name: "b"}, {Name: "c"}}
		e.ok(e.db.Create(teams))
		ids := []UUID{keyA, keyC}
		e.withAndWithout(func(db *gorm.DB) {
			e.finds(db.Where(ids), "a", "c")
			e.finds(db.Where(keyA, keyC), "a", "c")
			e.finds(db.Where("id", ids), "a", "c")
			e.finds(db.Not("id", ids), "b")
			e.finds(db.Where("id", ids[:0]))
			e.finds(db.Where(clause.Neq{Column: "id", Value: ids}), "b")
			var found []Team
			e.ok(db.Order("name").Find(&found, []Snowflake{teams[0].ID, teams[1].ID}))
			e.equal(found, teams[:2])
		})
	}},
	{name: "a key in a raw subquery", run: func(e *env) {
		e.threeTags()
		e.withAndWithout(func(db *gorm.DB) {
			e.finds(db.Where("id IN (?)", db.Raw("SELECT id FROM tags WHERE id IN (?)", keyB)), "b")
			e.finds(db.Where("id IN (?)", db.Raw("SELECT id FROM tags WHERE id IN (?)", []UUID{keyA, keyB})), "a", "b")
			e.finds(db.Where("id IN (@id)", sql.Named("id", keyC)), "c")
		})
	}},
	{name: "a key in another form is converted", run: func(e *env) {
		e.threeTags()
		text := stored(keyB)
		e.ok(e.db.Create([]Note{{ID: UUIDText(keyA), Text: "a"}, {ID: UUIDText(keyB), Text: "b"}}))
		e.withAndWithout(func(db *gorm.DB) {
			for _, key := range []any{text, keyB.String(), strings.ToUpper(text), &text, uuid.UUID(keyB), UUIDText(keyB), keyB, keyB[:], [16]byte(keyB)} {
				e.finds(db.Where(key), "b")
				e.finds(db.Where("tags.id", key), "b")
				e.finds(db.Where(map[string]any{"id": key}), "b")
				e.finds(db.Not(map[string]any{"id": key}), "a", "c")
				var note Note
				e.ok(db.First(&note, key))
				e.equal(note.Text, "b")
			}
			e.finds(db.Where([]string{text, keyC.String()}), "b", "c")
			e.finds(db.Where(clause.Gt{Column: clause.PrimaryColumn, Value: text}), "c")
			e.finds(db.Where("00000000-0000-7000-8000-000000000001")) // as SQL, this is true
			e.finds(db.Where("TRUE"), "a", "b", "c")
			e.finds(db.Where(gorm.Expr(pick(e, "1", "TRUE", "1"))), "a", "b", "c")
		})
	}},
	{name: "what is no key is refused", run: func(e *env) {
		e.threeTags()
		e.ok(e.db.Create([]Team{{1, "one"}, {12, "twelve"}}))
		e.withAndWithout(func(db *gorm.DB) {
			for _, key := range []any{0, "0", "0190-0000", Snowflake(7), map[string]any{"id": "nonsense"}, []string{keyA.String(), ""}} {
				err := e.refuses(db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Delete(&Tag{}, key) })
				e.mentions(err, "Tag.ID")
				_ = e.refuses(db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB {
					return db.Where("name NOT IN (?)", db.Model(&Tag{}).Select("name").Where(key)).Delete(&Team{})
				})
			}
			for _, key := range []any{keyA, 12.0, "99999999999999999999", map[string]any{"id": "12abc"}, map[string]any{"id": Snowflake(-1)}} {
				_ = e.refuses(db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Delete(&Team{}, key) })
			}
		})
		e.holds("SELECT name FROM tags", "a", "b", "c")
		e.holds("SELECT name FROM teams", "one", "twelve")
	}},
	{name: "a bare word as the inline condition is a key", run: func(e *env) {
		e.threeTags()
		e.oneInvoice()
		e.withAndWithout(func(db *gorm.DB) {
			for _, word := range []string{"true", "TRUE", "1.5", "current_date", "cus_1"} {
				_ = e.refuses(db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Delete(&Tag{}, word) })
				_ = e.refuses(db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.First(&Invoice{}, word) })
			}
			for _, column := range []string{"paid", "PAID", "invoices.paid"} {
				e.ok(db.Delete(&Invoice{}, column))
			}
		})
		e.holds("SELECT name FROM tags", "a", "b", "c")
		e.holds("SELECT count(*) FROM invoices", 1)
	}},
	{name: "Snowflakes as text are not compared as floats", run: func(e *env) {
		e.ok(e.db.Create([]Team{{1050118621198921728, "a"}, {1050118621198921729, "b"}, {1050118621198921730, "c"}}))
		e.ok(e.bare.Delete(&Team{}, []string{Snowflake(1050118621198921728).String(), Snowflake(1050118621198921730).String()}))
		e.holds("SELECT name FROM teams", "b")
	}},
	{name: "a key written as text is converted", run: func(e *env) {
		e.ok(e.db.Create([]User{{ID: keyA, Name: "a"}, {ID: keyB, Name: "b"}}))
		e.ok(e.bare.Model(&Order{}).Create(map[string]any{"id": Snowflake(7).String(), "UserID": keyA.String(), "ref": "r"}))
		owner := "SELECT name FROM users JOIN orders ON user_id = users.id"
		e.holds(owner, "a")
		change := map[string]any{"user_id": keyB.String()}
		e.ok(e.bare.Model(&Order{ID: 7}).Updates(change))
		e.holds(owner, "b")
		e.equal(change["user_id"], keyB.String())
		e.ok(e.bare.Model(&Order{ID: 7}).Update("user_id", uuid.UUID(keyA)))
		_ = e.refuses(e.bare, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Model(&Order{ID: 7}).Update("user_id", "nonsense") })
		e.holds(owner, "a")
	}},
	{name: "the log shows keys", run: func(e *env) {
		e.threeTags()
		log := newTranscript()
		db := e.db.Session(&gorm.Session{Logger: gormplugin.SQLLogger(log)}).Debug()
		e.finds(db.Where(keyB), "b")
		if len(log.lines) != 1 || !strings.Contains(log.lines[0], stored(keyB)) {
			e.Fatalf("the log does not show %s: %q", keyB, log.lines)
		}
	}},
}
