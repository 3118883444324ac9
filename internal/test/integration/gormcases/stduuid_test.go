//go:build go1.27

package gormcases

import (
	"fmt"
	"testing"
	"uuid"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

type Visit struct {
	ID       uuid.UUID  `keywright:"uuidv7"`
	Cookie   *uuid.UUID `keywright:"uuidv4"`
	Name     string     `gorm:"uniqueIndex"`
	ParentID *uuid.UUID
	Children []Visit `gorm:"foreignKey:ParentID"`
}

func TestTheStandardUUID(t *testing.T) {
	testdb.Each(t, engines, func(t *testing.T, engine testdb.Engine) {
		e := newEnv(t, engine)
		column := pick(e, "char(36)", "uuid", "char(36)")
		e.ok(e.db.Exec(fmt.Sprintf("CREATE TABLE visits (id %s PRIMARY KEY, cookie %[1]s, parent_id %[1]s, name varchar(40) UNIQUE)", column)))
		e.must(e.plugin.Check(e.db, &Visit{}))
		visits := []Visit{{ID: uuid.UUID(ownA), Name: "a", Children: []Visit{{Name: "child"}}}, {Name: "b"}, {Name: "c"}}
		e.ok(e.db.Create(visits))
		a, b, c := visits[0], visits[1], visits[2]
		e.equal([]byte{b.ID[6] >> 4, b.Cookie[6] >> 4}, []byte{7, 4})
		e.holds("SELECT id FROM visits", a.ID, a.Children[0].ID, b.ID, c.ID)

		for _, condition := range [][]any{
			{a.ID}, {&a.ID}, {a.ID.String()}, {sqltypes.UUID(a.ID)}, {[]uuid.UUID{a.ID}}, {&Visit{Cookie: a.Cookie}},
			{"id", a.ID}, {"id = ?", a.ID}, {"id IN ?", []uuid.UUID{a.ID}}, {map[string]any{"id": a.ID}},
		} {
			var found []Visit
			e.ok(e.db.Preload("Children").Find(&found, condition...))
			e.equal(found, []Visit{a})
		}
		again := Visit{Name: "b"}
		e.ok(e.db.Clauses(doNothing).Create(&again))
		e.equal(again, b)

		_ = e.refuses(e.db, nil, func(db *gorm.DB) *gorm.DB { return db.Delete(&Visit{}, "id IN (?)", a.ID) })
		_ = e.refuses(e.db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Delete(&Visit{}, "0") })
		e.ok(e.db.Exec("DELETE FROM visits WHERE parent_id = ?", a.ID))
		e.ok(e.db.Delete(&Visit{}, a.ID))
		e.holds("SELECT name FROM visits", "b", "c")

		type untagged struct{ ID uuid.UUID }
		db := e.db.Table("visits").Session(&gorm.Session{})
		e.ok(db.Session(&gorm.Session{DryRun: true}).Create(&untagged{})) // left alone, as any library's UUID is
		e.ok(db.Delete(&untagged{}, b.ID))
		e.holds("SELECT name FROM visits", "c")
	})
}

func TestTheStandardUUIDsColumn(t *testing.T) {
	type Native struct {
		ID uuid.UUID `gorm:"type:uuid" keywright:"uuidv7"`
	}
	type Text struct {
		ID uuid.UUID `gorm:"type:char(36)" keywright:"uuidv7"`
	}
	type Binary struct {
		ID uuid.UUID `gorm:"type:binary(16)" keywright:"uuidv7"`
	}
	e := newEnv(t, testdb.Postgres)
	var row Native
	e.must(e.db.AutoMigrate(&row))
	e.must(e.plugin.Check(e.db, &row))
	e.ok(e.db.Create(&row))
	e.ok(e.db.First(&Native{}, row.ID))

	e = newEnv(t, testdb.MySQL)
	e.must(e.db.AutoMigrate(&Text{}, &Binary{}))
	e.must(e.plugin.Check(e.db, &Text{}))
	_ = e.reports(&Binary{}, "declare the field as sqltypes.UUID")
}
