//go:build !lowest

package gormcases

import (
	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// The lowest GORM that we support lacks these calls.
func init() {
	createCases = append(createCases, testCase{name: "the generic Set", run: func(e *env) {
		e.must(gorm.G[Tag](e.db).Set(clause.Assignment{Column: clause.Column{Name: "name"}, Value: "g"}).Create(e.Context()))
		var tag Tag
		e.ok(e.db.First(&tag))
		e.equal(tag.ID[6]>>4, byte(7))

		e.ok(e.db.Create([]User{{ID: keyA, Name: "a"}, {ID: keyB, Name: "b"}}))
		e.ok(e.bare.Model(&Order{}).Create(map[string]any{"id": 7, "UserID": keyB, "ref": "r"}))
		_, err := gorm.G[Order](e.bare).Where(7).Set(clause.Assignment{Column: clause.Column{Name: "user_id"}, Value: uuid.UUID(keyA)}).Update(e.Context())
		e.must(err)
		e.holds("SELECT name FROM users JOIN orders ON user_id = users.id", "a")
	}}, testCase{name: "Append with a map", run: func(e *env) {
		user := User{Name: "u"}
		e.ok(e.db.Create(&user))
		e.must(e.db.Model(&user).Association("Orders").Append(map[string]any{"ref": "r"}))
		e.holds("SELECT user_id FROM orders WHERE id > 0", user.ID)
	}}, testCase{name: "a table's name in a map of strings", run: func(e *env) {
		e.ok(e.db.Create([]User{{ID: keyA, Name: "a"}, {ID: keyB, Name: "b"}}))
		e.ok(e.db.Where(map[string]string{"users.id": keyA.String()}).Delete(&User{}))
		e.holds("SELECT name FROM users", "b")
	}})
}
