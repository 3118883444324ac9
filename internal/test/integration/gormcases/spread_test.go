package gormcases

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"testing"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// These key types are the application's own. No model tags them.
type (
	vendorID   sqltypes.UUID
	reversedID [16]byte // stored in another order than it is held
	rawBoundID [16]byte // its GormValue binds a plain []byte
)

func (v vendorID) Value() (driver.Value, error) { return v[:], nil }
func (v *vendorID) Scan(src any) error          { return (*sqltypes.UUID)(v).Scan(src) }

func (v reversedID) Value() (driver.Value, error) {
	slices.Reverse(v[:])
	return v[:], nil
}

func (v *reversedID) Scan(src any) error {
	defer slices.Reverse(v[:])
	return (*sqltypes.UUID)(v).Scan(src)
}

func (v rawBoundID) Value() (driver.Value, error) { return v[:], nil }
func (v *rawBoundID) Scan(src any) error          { return (*sqltypes.UUID)(v).Scan(src) }

func (v rawBoundID) GormValue(context.Context, *gorm.DB) clause.Expr { return gorm.Expr("?", v[:]) }

type vendor[K any] struct {
	DeletedAt gorm.DeletedAt
	ID        K
	Name      string
	ParentID  *K
	Parent    *vendor[K]
	Children  []vendor[K] `gorm:"foreignKey:ParentID"`
}

func (vendor[K]) TableName() string { return "vendors" }

// ownKeyEngines leaves out PostgreSQL's simple protocol, which takes no bytes for a uuid.
var ownKeyEngines = testdb.All(
	testdb.MySQL.With("mysql-lax", lax),
	testdb.MariaDB.With("mariadb-lax-interpolated", lax+"&interpolateParams=true"),
)

// ownA is a key with which MySQL matched every row, since it holds a zero byte.
var ownA = mustParse("01a2adcb-04ec-7b96-94c4-3f22f3838b00")

func TestKeysOfTheApplicationsOwnTypes(t *testing.T) {
	testdb.Each(t, ownKeyEngines, func(t *testing.T, engine testdb.Engine) {
		base := &env{T: t, db: testdb.GORM(t, engine.DSN(t)), plugin: gormplugin.New(gormplugin.Config{})}
		base.bare = base.reopen(&gorm.Config{})
		base.must(base.db.Use(base.plugin))
		key, moment := pick(base, "binary(16)", "uuid", "blob"), pick(base, "datetime(3)", "timestamptz", "datetime")
		base.ok(base.db.Exec("CREATE TABLE vendors (id " + key + " PRIMARY KEY, parent_id " + key + ", name varchar(9), deleted_at " + moment + ")"))
		base.must(base.db.AutoMigrate(&Plain{}))

		for name, run := range map[string]func(*env){
			"vendorID is one value":     func(e *env) { staysWhole(e, vendorID(ownA), vendorID(keyB), vendorID(keyC)) },
			"reversedID is one value":   func(e *env) { staysWhole(e, reversedID(ownA), reversedID(keyB), reversedID(keyC)) },
			"a raw GormValue":           rawGormValue,
			"a key for another column":  keyForAnotherColumn,
			"a key for a []byte column": keyForBytes,
			"zeros are not stored":      zerosAreNotStored,
			"Check names the field":     checkNamesUnassigned,
		} {
			t.Run(name, func(t *testing.T) {
				e := base.with(t)
				e.ok(e.db.Exec("DELETE FROM vendors"))
				run(e)
			})
		}
	})
}

// family creates the vendor a, and its children b and c.
func family[K any](e *env, a, b, c K) {
	e.Helper()
	e.ok(e.db.Exec("DELETE FROM vendors"))
	e.ok(e.db.Create(&vendor[K]{ID: a, Name: "a", Children: []vendor[K]{{ID: b, Name: "b"}, {ID: c, Name: "c"}}}))
}

func vendorNames[K any](rows []vendor[K]) (names string) {
	for _, row := range rows {
		names += row.Name
	}
	return names
}

func staysWhole[K any](e *env, a, b, c K) {
	family(e, a, b, c)
	db, model, pointer := e.db, &vendor[K]{}, &a
	for i, c := range []struct {
		query *gorm.DB
		want  string
	}{
		{db.Where(a), "a"},
		{db.Where(pointer), "a"},
		{db.Not(a), "bc"},
		{db.Where(a).Or(c), "ac"},
		{db.Not(db.Where(a).Or(c)).Where("name <> ''"), "b"},
		{db.Unscoped().Where(a), "a"},
		{db.Scopes(func(db *gorm.DB) *gorm.DB { return db.Where(a) }), "a"},
		{db.Where(a, c), "ac"},
		{db.Where([]K{a, c}), "ac"},
		{db.Where([]K{a}), "a"},
		{db.Where(&[]*K{&a, &c}), "ac"},
		{db.Where("id", a), "a"},
		{db.Where(map[string]any{"parent_id": a}), "bc"},
		{db.Not(map[string]any{"id": []K{a, b}}), "c"},
		{db.Where(&vendor[K]{ParentID: pointer}), "bc"},
		{db.Where("id IN (?)", a), "a"},
		{db.Where("id IN (@key)", sql.Named("key", a)), "a"},
		{db.Where("parent_id IN (?)", db.Model(model).Select("id").Where(a)), "bc"},
		{db.Where("parent_id IN (?)", db.Raw("SELECT id FROM vendors WHERE id IN (?)", a)), "bc"},
		{db.Table("(?) AS vendors", db.Model(model).Where(a)), "a"},
		{db.Select("id", "name").Group("id, name").Having(a), "a"},
		{db.Raw("SELECT * FROM vendors WHERE id IN (?)", a), "a"},
		{db.Joins("JOIN vendors p ON p.id = vendors.parent_id AND p.id IN (?)", a), "bc"},
		{db.InnerJoins("Parent", db.Where(map[string]any{"id": []K{a, b}})), "bc"},
		{db.Joins("Parent").Where(b), "b"},
	} {
		var rows []vendor[K]
		e.ok(c.query.Order("vendors.name").Find(&rows))
		if got := vendorNames(rows); got != c.want {
			e.Errorf("query %d found %q, want %q", i, got, c.want)
		}
	}

	var parent vendor[K]
	e.ok(db.Preload("Children", c).First(&parent, a))
	e.equal(parent.Name+vendorNames(parent.Children), "ac")
	var children []vendor[K]
	e.must(db.Model(&parent).Association("Children").Find(&children, b))
	e.equal(vendorNames(children), "b")
	children, err := gorm.G[vendor[K]](db).Where(c).Find(e.Context())
	e.must(err)
	e.equal(vendorNames(children), "c")
	var name string
	e.must(db.Model(model).Select("name").Where(b).Row().Scan(&name))
	e.equal(name, "b")

	e.ok(db.Model(model).Where(b).Update("name", "z"))
	e.ok(db.Delete(model, a))
	e.holds("SELECT name FROM vendors WHERE deleted_at IS NULL", "z", "c")
	e.ok(db.Unscoped().Delete(model, a))
	e.ok(db.Exec("DELETE FROM vendors WHERE id IN (?)", c))
	e.holds("SELECT name FROM vendors", "z")
}

// GORM spreads these when it reads bound values a second time, where no model
// says which column they are for.
func rawGormValue(e *env) {
	a, b := rawBoundID(ownA), rawBoundID(keyB)
	family(e, a, b, rawBoundID(keyC))
	subquery := e.db.Raw("SELECT id FROM (SELECT id FROM vendors WHERE name <> ? AND id IN (?)) v", "", a)
	var rows []vendor[rawBoundID]
	for _, result := range []*gorm.DB{
		e.db.Exec("DELETE FROM vendors WHERE id IN (?)", subquery),
		e.db.Raw("SELECT * FROM vendors WHERE id IN (?)", subquery).Scan(&rows),
		e.db.Where("id IN (?)", subquery).Delete(&vendor[rawBoundID]{}),
		e.db.InnerJoins("Parent", e.db.Where(map[string]any{"id": []rawBoundID{a, b}})).Find(&rows),
	} {
		e.mentions(result.Error, "16 integers")
	}
	e.ok(e.db.Delete(&vendor[rawBoundID]{}, a))
	e.holds("SELECT name FROM vendors WHERE deleted_at IS NULL", "b", "c")
}

func keyForAnotherColumn(e *env) {
	e.ok(e.db.Create([]Plain{{ID: 1, Name: "a"}, {ID: 4, Name: "b"}, {ID: 200, Name: "c"}}))
	for _, key := range []any{vendorID(ownA), ownA, &ownA, vendorID{}} {
		_ = e.refuses(e.db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Delete(&Plain{}, key) })
		_ = e.refuses(e.db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Not(key).First(&Plain{}) })
	}
	numbers := []uint8{4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 200}
	e.ok(e.db.Exec("DELETE FROM plains WHERE id IN (?)", numbers))
	e.holds("SELECT name FROM plains", "a")
}

func keyForBytes(e *env) {
	family(e, vendorID(ownA), vendorID(keyB), vendorID(keyC))
	type untyped struct{ ID []byte }
	e.ok(e.db.Table("vendors").Delete(&untyped{}, ownA))
	e.holds("SELECT name FROM vendors", "b", "c")
}

type hookedVendor struct{ ID vendorID }

func (v *hookedVendor) BeforeCreate(*gorm.DB) error {
	v.ID = vendorID(keyB)
	return nil
}

type (
	optedOutVendor struct {
		ID vendorID `keywright:"-"`
	}
	taggedVendor struct {
		ID vendorID `keywright:"uuidv7"`
	}
)

func zerosAreNotStored(e *env) {
	db := e.db.Table("vendors").Session(&gorm.Session{})
	for _, result := range []*gorm.DB{
		db.Create(&vendor[vendorID]{Name: "a"}),
		db.Unscoped().Create([]vendor[vendorID]{{ID: vendorID(ownA)}, {}}),
		db.Save(&vendor[vendorID]{Name: "a"}),
		db.Create(&vendor[vendorID]{ID: vendorID(ownA), Children: []vendor[vendorID]{{Name: "b"}}}),
		db.Model(&vendor[vendorID]{}).Create(map[string]any{"id": vendorID{}}),
	} {
		_ = e.refuses(result, sqltypes.ErrUnassigned, func(db *gorm.DB) *gorm.DB { return db })
		e.mentions(result.Error, ".ID is zero", `keywright:"uuidv7"`)
	}
	e.holds("SELECT id FROM vendors")

	var tagged taggedVendor
	e.ok(db.Create(&tagged))
	e.ok(db.Create(&hookedVendor{}))
	e.ok(db.Create(&optedOutVendor{}))
	e.holds("SELECT id FROM vendors", sqltypes.UUID(tagged.ID), keyB, sqltypes.UUID{})

	// A program may keep a row under another library's nil UUID.
	type sentinel struct{ ID uuid.UUID }
	e.ok(db.Session(&gorm.Session{DryRun: true}).Create(&sentinel{}))
}

func (hookedVendor) TableName() string   { return "vendors" }
func (optedOutVendor) TableName() string { return "vendors" }

func checkNamesUnassigned(e *env) {
	e.mentions(e.plugin.Check(e.db, &vendor[vendorID]{}), gormplugin.ErrModel.Error(), ".ID", "nothing assigns", `keywright:"uuidv7"`)
	e.must(e.plugin.Check(e.db, &hookedVendor{}, &optedOutVendor{}))
}
