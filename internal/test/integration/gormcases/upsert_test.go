package gormcases

import (
	"fmt"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
)

var (
	doNothing = clause.OnConflict{DoNothing: true}
	byName    = clause.OnConflict{Columns: []clause.Column{{Name: "name"}}, UpdateAll: true}
)

// A politeTag turns its own inserts into upserts.
type politeTag Tag

func (politeTag) TableName() string { return "tags" }

func (*politeTag) BeforeCreate(tx *gorm.DB) error {
	tx.Statement.AddClause(doNothing)
	return nil
}

// An untaggedTag does not know of its table's unique index.
type untaggedTag struct {
	ID   UUID
	Name string
}

func (untaggedTag) TableName() string { return "tags" }

var upsertCases = []testCase{
	{name: "an upsert takes the stored row's key before its children are saved", run: func(e *env) {
		e.ok(e.db.Create(&User{ID: keyA, Name: "old"}))
		for i, conflict := range []clause.OnConflict{doNothing, byName} {
			users := []User{
				{Name: fmt.Sprint("new", i), Orders: []Order{{Ref: fmt.Sprint("new", i)}}},
				{Name: "old", Age: 7, Orders: []Order{{Ref: fmt.Sprint("old", i)}}},
			}
			e.ok(e.db.Clauses(conflict).Create(&users))
			e.equal(users[1].ID, keyA)
			e.holds(fmt.Sprintf("SELECT id FROM users WHERE name = 'new%d'", i), users[0].ID)
			e.holds(fmt.Sprintf("SELECT user_id FROM orders WHERE ref LIKE '%%%d'", i), users[0].ID, keyA)
			e.holds("SELECT age FROM users WHERE name = 'old'", 7*i)
		}
	}},
	{name: "every way of skipping a duplicate", run: func(e *env) {
		e.threeTags()
		polite, untagged, selected, m := politeTag{Name: "a"}, untaggedTag{Name: "b"}, Tag{Name: "c"}, map[string]any{"name": "c"}
		e.ok(e.db.Create(&polite))
		e.ok(e.db.Clauses(doNothing).Create(&untagged))
		e.ok(e.db.Clauses(doNothing).Select("Name").Create(&selected))
		e.ok(e.db.Model(&Tag{}).Clauses(doNothing).Create(m))
		e.equal([]any{polite.ID, untagged.ID, selected.ID, m["id"]}, []any{keyA, keyB, keyC, keyC})

		ignored := Tag{Name: "b"}
		e.ok(e.db.Clauses(pick[clause.Expression](e, clause.Insert{Modifier: "IGNORE"}, doNothing, clause.Insert{Modifier: "OR IGNORE"})).Create(&ignored))
		e.equal(ignored.ID, keyB)

		twins := []Tag{{Name: "twin"}, {Name: "twin"}}
		e.ok(e.db.Clauses(doNothing).Create(twins))
		e.holds("SELECT id FROM tags", keyA, keyB, keyC, twins[0].ID)
		e.equal(twins[1], twins[0])
	}},
	{name: "associations whose unique name exists", run: func(e *env) {
		e.threeTags()
		e.ok(e.db.Create(&Team{7, "t"}))
		shared := &Tag{Name: "shared"}
		users := []User{
			{Name: "u", Team: &Team{Name: "t"}, Tags: []*Tag{{Name: "b"}, shared}},
			{Name: "v", Team: &Team{Name: "t"}, Tags: []*Tag{{Name: "b"}, shared}},
		}
		e.ok(e.db.Create(users))
		e.must(e.db.Model(&users[0]).Association("Tags").Append(&Tag{Name: "c"}))
		e.holds("SELECT tag_id FROM user_tags", keyB, keyB, keyC, shared.ID, shared.ID)
		e.holds("SELECT id FROM tags", keyA, keyB, keyC, shared.ID)
		e.holds("SELECT team_id FROM users", 7, 7)
	}},
	{name: "the column's collation decides what matches", run: func(e *env) {
		e.threeTags()
		tag := Tag{Name: "B"}
		e.ok(e.db.Clauses(doNothing).Create(&tag))
		e.equal(tag.ID == keyB, pick(e, true, false, false))
		e.equal(len(e.column("SELECT id FROM tags WHERE id = ?", tag.ID)), 1)
	}},
	{name: "a conflict on a column that was not named", run: func(e *env) {
		email := "a@example.com"
		e.ok(e.db.Create([]User{{ID: keyA, Name: "a", Email: &email}, {ID: keyB, Name: "b"}}))
		onName := clause.OnConflict{Columns: byName.Columns, DoNothing: true}
		user := User{Name: "other", Email: &email}
		upsert := func(db *gorm.DB) *gorm.DB { return db.Clauses(onName).Create(&user) }
		if e.db.Name() == "mysql" {
			e.ok(upsert(e.db))
			e.equal(user.ID, keyA)
		} else {
			_ = e.refuses(e.db, nil, upsert)
		}
		_ = e.refuses(e.db, gormplugin.ErrConflict, func(db *gorm.DB) *gorm.DB {
			return db.Clauses(doNothing).Create([]User{{Name: "innocent"}, {Name: "b", Email: &email}})
		})
		e.holds("SELECT name FROM users", "a", "b")
	}},
	{name: "children never dangle from a key that the caller set", run: func(e *env) {
		e.threeTags()
		e.ok(e.db.Create(&User{ID: keyA, Name: "a"}))
		childless := User{ID: keyB, Name: "a"}
		e.ok(e.db.Clauses(doNothing).Create(&childless))
		e.equal(childless.ID, keyB)
		for _, user := range []User{
			{ID: keyB, Name: "a", Notes: []Note{{}}},
			{Name: "b", Tags: []*Tag{{UUID{1}, "a"}}},
		} {
			_ = e.refuses(e.db, gormplugin.ErrConflict, func(db *gorm.DB) *gorm.DB { return db.Clauses(doNothing).Create(&user) })
		}
		e.ok(e.db.Clauses(doNothing).Create(&User{ID: keyA, Name: "a", Notes: []Note{{}}}))
		e.holds("SELECT owner_id FROM notes", keyA)
		e.holds("SELECT id FROM users", keyA)
		e.holds("SELECT tag_id FROM user_tags")
	}},
	{name: "Save changes no row that has another key", run: func(e *env) {
		e.ok(e.db.Create(&User{ID: keyA, Name: "a", Age: 1, Orders: []Order{{ID: 5, Ref: "theirs"}}}))
		e.ok(e.db.Create(&Team{7, "t"}))
		e.ok(e.db.Create(&Item{keyA, 7, "old"}))
		e.ok(e.db.Create(&Account{Name: "a", Balance: 1}))
		for _, rows := range []any{
			&User{ID: keyB, Name: "a", Age: 2},
			[]User{{Name: "innocent"}, {ID: keyB, Name: "a", Age: 2}},
			[]User{{Name: "a", Age: 2}},
			&Team{8, "t"},
			[]Team{{Name: "t"}},
			&Item{keyB, 7, "old"},
			[]Account{{Name: "a", Balance: 2}},
			&User{Name: "b", Orders: []Order{{Ref: "theirs"}}},
			&User{Name: "b", Orders: []Order{{ID: 6, Ref: "theirs"}}},
		} {
			_ = e.refuses(e.db, pick(e, gormplugin.ErrConflict, nil, nil), func(db *gorm.DB) *gorm.DB { return db.Save(rows) })
		}
		e.holds("SELECT age FROM users", 1)
		e.holds("SELECT user_id FROM orders", keyA)
		e.holds("SELECT balance FROM accounts", 1)

		e.ok(e.db.Save(&User{ID: keyB, Name: "b"}))
		e.ok(e.db.Save(&User{ID: keyB, Name: "b", Age: 2, Orders: []Order{{ID: 5, Ref: "theirs"}}}))
		e.ok(e.db.Save([]User{{ID: keyA, Name: "a", Age: 3}, {Name: "c", Age: 4}}))
		e.holds("SELECT age FROM users", 2, 3, 4)
		e.holds("SELECT user_id FROM orders", keyB)
		if e.db.Name() == "mysql" { // these mean the other row, or leave it as it is
			meant, own := User{Name: "a", Age: 5}, User{ID: keyB, Name: "b", Age: 6, Orders: []Order{{Ref: "theirs"}}}
			e.ok(e.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&meant))
			e.ok(e.db.Clauses(byName).Save([]User{{Name: "c", Age: 7}}))
			e.ok(e.db.Save(&own))
			e.equal([]any{meant.ID, own.Orders[0].ID}, []any{keyA, Snowflake(5)})
			e.holds("SELECT age FROM users", 5, 6, 7)
		}
	}},
	{name: "an upsert keeps a stored public key", run: func(e *env) {
		e.ok(e.db.Create([]Account{{Name: "a", PublicID: keyA}, {Name: "b", PublicID: keyB}}))
		one := Account{Name: "a", Balance: 1}
		e.ok(e.db.Clauses(byName).Create(&one))
		e.equal(one.PublicID, keyA)
		mixed := []Account{{Name: "a", Balance: 2}, {Name: "b", PublicID: keyC}, {Name: "c"}}
		e.ok(e.db.Clauses(byName).Create(mixed))
		e.equal(mixed[0].PublicID, keyA)
		e.holds("SELECT public_id FROM accounts", keyA, keyC, mixed[2].PublicID)
		byID := []Account{{ID: one.ID, Name: "renamed", Balance: 3}}
		e.ok(e.db.Save(byID))
		e.equal(byID[0].PublicID, keyA)
		e.holds("SELECT public_id FROM accounts WHERE balance = 3", keyA)
	}},
	{name: "an upsert into a composite key", run: func(e *env) {
		e.ok(e.db.Create(&Item{keyA, 7, "old"}))
		items := []Item{{TenantID: keyA, Code: "old"}, {TenantID: keyA, Code: "new"}}
		e.ok(e.db.Clauses(doNothing).Create(items))
		e.equal(items[0].Serial, Snowflake(7))
		e.holds("SELECT serial FROM items", 7, items[1].Serial)
	}},
	{name: "keys do not shift in a batch upsert", run: func(e *env) {
		e.ok(e.db.Create(&Team{100, "a"}))
		e.ok(e.db.Create(&Backed{100, "a", 9}))
		teams, backed := []Team{{100, "a"}, {200, "b"}, {300, "c"}}, []Backed{{100, "a", 1}, {200, "b", 1}, {0, "c", 1}}
		skipFirst := func(table string) clause.OnConflict {
			conflict := clause.OnConflict{UpdateAll: true}
			if e.db.Name() != "mysql" {
				conflict.Where.Exprs = []clause.Expression{gorm.Expr(table + ".name <> 'a'")}
			}
			return conflict
		}
		e.ok(e.db.Clauses(skipFirst("teams")).Create(&teams))
		e.ok(e.db.Clauses(skipFirst("backeds")).Create(&backed))
		e.equal(teams, []Team{{100, "a"}, {200, "b"}, {300, "c"}})
		for _, b := range backed {
			e.holds("SELECT id FROM backeds WHERE name = '"+b.Name+"'", b.ID)
		}
	}},
	{name: "an upsert costs a few queries, whatever its size", run: func(e *env) {
		e.threeTags()
		for conflicts, want := range map[bool]int{false: pick(e, 1, 0, 0), true: 2} {
			tags := make([]Tag, 30)
			for i := range tags {
				tags[i].Name = fmt.Sprint(conflicts, i)
			}
			if conflicts {
				tags[3].Name, tags[20].Name = "a", "b"
			}
			log := newTranscript()
			e.ok(log.on(e.db).Clauses(doNothing).Create(tags))
			e.equal(len(log.startingWith("SELECT", "(SELECT")), want)
		}
	}},
	{name: "a large batch that conflicts gets the stored keys", run: func(e *env) {
		old, again := make([]Tag, 1100), make([]Tag, 1101)
		for i := range old {
			old[i].Name = fmt.Sprint("name", i)
			again[i].Name = old[i].Name
		}
		e.ok(e.db.Create(old))
		again[7].Name, again[1100].Name = pick(e, "NAME7", "name7", "name7"), "new" // only the collation finds that one
		log := newTranscript()
		e.ok(log.on(e.db).Clauses(doNothing).Create(again))
		for i := range old {
			e.equal(again[i].ID, old[i].ID)
		}
		e.holds("SELECT id FROM tags WHERE name = 'new'", again[1100].ID)
		e.equal(strings.Contains(strings.Join(log.lines, ""), "UNION"), false)
	}},
	{name: "the conflicting row is newer than the snapshot", concurrent: true, run: func(e *env) {
		tx := e.db.Begin()
		defer tx.Rollback()
		if e.db.Name() != "sqlite" { // where a stale snapshot cannot write at all
			e.finds(tx)
		}
		e.threeTags()
		tag := Tag{Name: "b"}
		err := tx.Clauses(doNothing).Create(&tag).Error
		if err != nil { // MariaDB, with innodb_snapshot_isolation
			e.mentions(err, "Record has changed since last read")
			return
		}
		e.equal(tag.ID, keyB)
	}},
}
