package gormcases

import (
	"database/sql"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// everydayCases need no repair. They show that the types break nothing.
var everydayCases = []testCase{
	{name: "ordinary conditions", run: func(e *env) {
		e.threeTags()
		e.withAndWithout(func(db *gorm.DB) {
			e.finds(db.Where("id = ?", keyB), "b")
			e.finds(db.Where("id > ?", &keyA), "b", "c")
			e.finds(db.Where("id IN ?", []UUID{keyA, keyC}), "a", "c")
			e.finds(db.Where(map[string]any{"id": []UUID{keyA, keyC}}), "a", "c")
			e.finds(db.Where(&Tag{ID: keyB}), "b")
			e.finds(db.Where("id = @id", sql.Named("id", keyC)), "c")
			e.finds(db.Where("id = @ID", Tag{ID: keyC}), "c")
		})
	}},
	{name: "Pluck, Row and FindInBatches", run: func(e *env) {
		e.threeTags()
		var ids, batched []UUID
		e.ok(e.db.Model(&Tag{}).Order("id").Pluck("id", &ids))
		e.equal(ids, []UUID{keyA, keyB, keyC})
		var tags []Tag
		e.ok(e.db.FindInBatches(&tags, 2, func(*gorm.DB, int) error {
			for _, tag := range tags {
				batched = append(batched, tag.ID)
			}
			return nil
		}))
		e.equal(batched, ids)
		var id UUID
		e.must(e.db.Model(&Tag{}).Select("id").Where("name = ?", "b").Row().Scan(&id))
		e.equal(id, keyB)
	}},
	{name: "every kind of preload and join", run: func(e *env) {
		users := []User{
			{Name: "a", Team: &Team{Name: "a"}, Profile: &Profile{Bio: "a"}, Orders: []Order{{Ref: "a"}}, Tags: []*Tag{{Name: "a"}}, Notes: []Note{{Text: "a"}}},
			{Name: "b", Team: &Team{Name: "b"}, Profile: &Profile{Bio: "b"}, Orders: []Order{{Ref: "b"}}, Tags: []*Tag{{Name: "b"}}, Notes: []Note{{Text: "b"}}},
		}
		e.ok(e.db.Create(users))
		var found []User
		e.ok(e.db.Preload(clause.Associations).Order("id").Find(&found))
		e.equal(found, users)

		e.ok(e.db.Create(&Order{Ref: "orphan"}))
		var orders []Order
		e.ok(e.db.Joins("User").Joins("User.Team").Preload("User.Tags").Order("ref").Find(&orders))
		e.equal([]any{orders[1].User.ID, orders[1].User.Team, orders[1].User.Tags}, []any{users[1].ID, users[1].Team, users[1].Tags})
		e.equal(orders[2].User, (*User)(nil))
		e.ok(e.db.InnerJoins("User", e.db.Where(&User{ID: users[0].ID})).Find(&orders))
		e.equal([]any{len(orders), orders[0].Ref}, []any{1, "a"})
	}},
	{name: "Append, Replace, Delete and Clear", run: func(e *env) {
		user, other := User{Name: "u"}, User{Name: "other", Tags: []*Tag{{keyA, "a"}}, Orders: []Order{{Ref: "other"}}}
		e.ok(e.db.Create([]*User{&user, &other}))
		of := func(name string) *gorm.Association { return e.db.Model(&user).Association(name) }
		b, c, first, second := &Tag{Name: "b"}, &Tag{Name: "c"}, &Order{Ref: "1"}, &Order{Ref: "2"}
		e.must(of("Tags").Append(b, other.Tags[0]))
		e.must(of("Orders").Append(first))
		e.holds("SELECT tag_id FROM user_tags", keyA, keyA, b.ID)
		e.must(of("Tags").Replace(b, c))
		e.must(of("Orders").Replace(second))
		e.holds("SELECT tag_id FROM user_tags", keyA, b.ID, c.ID)
		e.holds("SELECT id FROM orders WHERE user_id IS NULL", first.ID)
		e.must(of("Tags").Delete(b))
		e.equal(of("Tags").Count(), int64(1))
		e.must(of("Orders").Append(&Order{Ref: "3"}))
		e.equal(of("Orders").Count(), int64(2))
		e.must(of("Tags").Clear())
		e.must(of("Orders").Clear())
		e.holds("SELECT user_id FROM user_tags", other.ID)
		e.holds("SELECT user_id FROM orders WHERE user_id IS NOT NULL", other.ID)
		e.ok(e.db.Select("Orders", "Tags").Delete(&other))
		e.holds("SELECT ref FROM orders", 1, 2, 3)
		e.holds("SELECT id FROM users", user.ID)
	}},
	{name: "FirstOrCreate and Save", run: func(e *env) {
		var created, again, byText Tag
		e.ok(e.db.FirstOrCreate(&created, Tag{Name: "a"}))
		e.ok(e.db.FirstOrCreate(&again, Tag{Name: "a"}))
		e.equal(again, created)
		e.ok(e.db.FirstOrCreate(&byText, map[string]any{"id": keyC.String()}))
		saved := Tag{Name: "b"}
		e.ok(e.db.Save(&saved))
		saved.Name = "renamed"
		e.ok(e.db.Save(&saved))
		e.ok(e.db.Save(&saved))
		e.ok(e.db.Save(&Tag{keyB, "set"}))
		e.holds("SELECT id FROM tags", created.ID, saved.ID, keyB, keyC)
		e.holds("SELECT name FROM tags", "a", "renamed", "set", "")

		user := User{Name: "u", Orders: []Order{{Ref: "old"}}, Tags: []*Tag{&saved}}
		e.ok(e.db.Create(&user))
		user.Orders = append(user.Orders, Order{Ref: "new"})
		user.Orders[0].Ref = "changed"
		e.ok(e.db.Session(&gorm.Session{FullSaveAssociations: true}).Save(&user))
		e.holds("SELECT ref FROM orders", "changed", "new")
		e.holds("SELECT id FROM orders", user.Orders[0].ID, user.Orders[1].ID)
	}},
	{name: "PrepareStmt, DryRun and savepoints", run: func(e *env) {
		dry, kept, undone, again := Tag{Name: "dry"}, Tag{Name: "kept"}, Tag{Name: "undone"}, Tag{Name: "kept"}
		e.ok(e.db.Session(&gorm.Session{DryRun: true}).Clauses(doNothing).Create(&dry))
		e.equal(dry.ID.IsZero(), false)
		e.must(e.db.Session(&gorm.Session{PrepareStmt: true}).Transaction(func(tx *gorm.DB) error {
			e.ok(tx.Create(&kept))
			e.ok(tx.SavePoint("halfway"))
			e.ok(tx.Create(&undone))
			e.ok(tx.RollbackTo("halfway"))
			e.finds(tx.Where(kept.ID), "kept")
			return tx.Clauses(doNothing).Create(&again).Error
		}))
		e.holds("SELECT id FROM tags", again.ID)
	}},
}
