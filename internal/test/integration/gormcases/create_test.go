package gormcases

import (
	"fmt"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/sqltypes"
)

// A hookedTag copies the key that its hook sees into its name.
type hookedTag Tag

func (hookedTag) TableName() string { return "tags" }

func (t *hookedTag) BeforeCreate(*gorm.DB) error {
	t.Name = stored(t.ID)
	return nil
}

type taggedTeam struct {
	ID   int64 `gorm:"autoIncrement:false" keywright:"snowflake"`
	Name string
}

func (taggedTeam) TableName() string { return "teams" }

var createCases = []testCase{
	{name: "structs, slices, arrays and batches", run: func(e *env) {
		one, values, pointers := Team{Name: "one"}, []Team{{Name: "v0"}, {5, "v1"}, {Name: "v2"}}, []*Team{{Name: "p0"}, {Name: "p1"}}
		array, batches := [1]Team{{Name: "a0"}}, []Team{{Name: "b0"}, {Name: "b1"}, {Name: "b2"}}
		e.ok(e.db.Create(&one))
		e.ok(e.db.Create(values))
		e.ok(e.db.Create(&pointers))
		e.ok(e.db.Create(&array))
		e.ok(e.db.CreateInBatches(batches, 2))
		var stored []Team
		e.ok(e.bare.Order("id").Find(&stored))
		e.equal(stored, []Team{{5, "v1"}, one, values[0], values[2], *pointers[0], *pointers[1], array[0], batches[0], batches[1], batches[2]})
		e.equal(values[1].ID, Snowflake(5))
	}},
	{name: "Select stores the key too", run: func(e *env) {
		selects := append(make([]string, 0, 4), "Name")
		session := e.db.Select(selects).Session(&gorm.Session{})
		assigned, set := Tag{Name: "assigned"}, Tag{keyA, "set"}
		e.ok(session.Create(&assigned))
		e.ok(session.Create(&set))
		e.holds("SELECT id FROM tags", assigned.ID, keyA)
		e.equal(selects[:2], []string{"Name", ""})
		_ = e.refuses(e.bare, sqltypes.ErrUnassigned, func(db *gorm.DB) *gorm.DB { return db.Select("Name").Create(&Tag{keyB, "bare"}) })
	}},
	{name: "Omit assigns nothing and stores no NULL key", run: func(e *env) {
		e.withAndWithout(func(db *gorm.DB) {
			tag := Tag{Name: "a"}
			e.mentions(e.refuses(db, sqltypes.ErrUnassigned, func(db *gorm.DB) *gorm.DB { return db.Omit("ID").Create(&tag) }), "Omit")
			e.equal(tag.ID, UUID{})
		})
		e.holds("SELECT id FROM tags")
		account := Account{Name: "a"}
		e.ok(e.db.Omit("PublicID").Create(&account))
		e.equal(account.PublicID, UUID{})
		e.ok(e.db.Omit("ID").Create(&Backed{Name: "a"}))
		e.holds("SELECT id FROM backeds", 2)
	}},
	{name: "maps", run: func(e *env) {
		one := map[string]any{"name": "one"}
		many := []map[string]any{{"Name": "m0"}, {"ID": nil, "name": "m1"}, {"id": Snowflake(0), "name": "m2"}, {"ID": 9, "name": "m3"}}
		e.ok(e.db.Model(&Team{}).Create(one))
		e.ok(e.db.Model(&Team{}).Create(&many))
		for i, id := range []any{many[0]["id"], many[1]["ID"], many[2]["id"], 9} {
			e.holds(fmt.Sprintf("SELECT id FROM teams WHERE name = 'm%d'", i), id)
		}
		e.holds("SELECT id FROM teams WHERE name = 'one'", one["id"].(Snowflake))
		e.equal(len(many), 4)
	}},
	{name: "only the model's own key is filled", run: func(e *env) {
		item, note, order := Item{Code: "l"}, Note{}, Order{Ref: "o"}
		e.ok(e.db.Create(&item))
		e.ok(e.db.Create(&note))
		e.ok(e.db.Create(&order))
		e.holds("SELECT tenant_id FROM items", UUID{})
		e.holds("SELECT serial FROM items WHERE serial > 0", item.Serial)
		e.holds("SELECT owner_id FROM notes", UUID{})
		e.holds("SELECT user_id FROM orders", nil)

		_ = e.refuses(e.db, sqltypes.ErrUnassigned, func(db *gorm.DB) *gorm.DB { return db.Create(&Profile{}) })
		user := User{Name: "u", Profile: &Profile{}}
		e.ok(e.db.Create(&user))
		e.holds("SELECT user_id FROM profiles", user.ID)
	}},
	{name: "a shared key is recognised once GORM meets its owner", run: func(e *env) {
		db := e.reopen(&gorm.Config{})
		e.must(db.Use(e.plugin))
		dry := db.Session(&gorm.Session{DryRun: true})
		e.ok(dry.Create(&Profile{UserID: keyA}))
		e.ok(dry.Find(&User{}))
		_ = e.refuses(dry, sqltypes.ErrUnassigned, func(db *gorm.DB) *gorm.DB { return db.Create(&Profile{}) })
	}},
	{name: "a key that is set is kept", run: func(e *env) {
		tag, team := Tag{Name: "t"}, Team{Name: "t"}
		e.ok(e.db.Create(&tag))
		e.ok(e.db.Create(&team))
		tagID, teamID := tag.ID, team.ID
		user := User{Name: "u", Team: &team, Tags: []*Tag{&tag}}
		_ = e.db.Transaction(func(tx *gorm.DB) error {
			e.ok(tx.Create(&user))
			return gorm.ErrInvalidTransaction
		})
		first := user.ID
		e.ok(e.db.Create(&user))
		e.holds("SELECT id FROM users", first)
		e.holds("SELECT id FROM tags", tagID)
		e.holds("SELECT tag_id FROM user_tags", tagID)
		e.holds("SELECT id FROM teams", teamID)
	}},
	{name: "values that cannot be assigned", run: func(e *env) {
		for value, want := range map[any]error{
			Team{Name: "copy"}:              gorm.ErrInvalidValue,
			[2]Team{{Name: "a"}}:            gorm.ErrInvalidValue,
			&[]*Team{{Name: "a"}, nil}:      gorm.ErrInvalidData,
			&[]map[string]any{nil}:          gorm.ErrInvalidData,
			&[]any{&Team{Name: "in any"}}:   gorm.ErrInvalidData,
			&struct{ Name string }{"other"}: gorm.ErrInvalidData,
			&[]Team{}:                       gorm.ErrEmptySlice,
		} {
			_ = e.refuses(e.db, want, func(db *gorm.DB) *gorm.DB { return db.Model(&Team{}).Create(value) })
		}
		e.holds("SELECT id FROM teams")
	}},
	{name: "embedded and pointer keys", run: func(e *env) {
		shared := new(UUID)
		docs := []Doc{{}, {Base: &Base{}}, {Base: &Base{shared}}, {Base: &Base{shared}}, {Base: &Base{&keyA}}}
		e.ok(e.db.Create(docs))
		e.holds("SELECT id FROM docs WHERE id IS NOT NULL", docs[0].ID, docs[1].ID, docs[2].ID, docs[3].ID, keyA)
		e.ok(e.bare.Delete(&Doc{}, docs[2].ID))
		e.holds("SELECT count(*) FROM docs", 4)
	}},
	{name: "hooks see the key", run: func(e *env) {
		for _, skipTransaction := range []bool{false, true} {
			db := e.reopen(&gorm.Config{SkipDefaultTransaction: skipTransaction})
			e.must(db.Use(e.plugin))
			hooked, skipped := hookedTag{}, hookedTag{Name: "skipped"}
			e.ok(db.Create(&hooked))
			e.ok(db.Session(&gorm.Session{SkipHooks: true}).Create(&skipped))
			e.holds("SELECT name FROM tags", hooked.ID, "skipped")
			e.holds("SELECT id FROM tags", hooked.ID, skipped.ID)
			e.ok(db.Exec("DELETE FROM tags"))
		}
	}},
	{name: "a missing plugin or generator is an error", run: func(e *env) {
		uuidsOnly := e.reopen(&gorm.Config{})
		e.must(uuidsOnly.Use(gormplugin.New(gormplugin.Config{})))
		for _, create := range []func(*gorm.DB) *gorm.DB{
			func(db *gorm.DB) *gorm.DB { return db.Create(&Team{}) },
			func(db *gorm.DB) *gorm.DB { return db.Create([]Team{{1, "a"}, {0, "b"}}) },
			func(db *gorm.DB) *gorm.DB { return db.Model(&Team{}).Create(map[string]any{"name": "m"}) },
		} {
			e.mentions(e.refuses(e.bare, sqltypes.ErrUnassigned, create), "Team.ID", "db.Use")
			e.mentions(e.refuses(uuidsOnly, sqltypes.ErrUnassigned, create), "Config.Lease")
			_ = e.refuses(uuidsOnly.Unscoped().Session(&gorm.Session{}), sqltypes.ErrUnassigned, create)
		}
		_ = e.refuses(uuidsOnly, sqltypes.ErrUnassigned, func(db *gorm.DB) *gorm.DB { return db.Create(&taggedTeam{}) })
		_ = e.refuses(e.bare, sqltypes.ErrUnassigned, func(db *gorm.DB) *gorm.DB { return db.Create(&Account{}) })
		e.holds("SELECT id FROM teams")
	}},
	{name: "first use from many goroutines", concurrent: true, run: func(e *env) {
		db := e.reopen(&gorm.Config{})
		e.must(db.Use(e.plugin))
		e.threeTags()
		e.finds(db.Where(keyA), "a")
		shared := db.Where(keyB).Session(&gorm.Session{})
		accounts := make([]Account, 6)
		var wg sync.WaitGroup
		for i := range accounts {
			wg.Go(func() {
				accounts[i].Name = "one for all"
				var tag Tag
				if err := db.Clauses(clause.OnConflict{DoNothing: true}).Create(&accounts[i]).Error; err != nil {
					e.Error(err)
				}
				if err := shared.Take(&tag).Error; err != nil || tag.ID != keyB {
					e.Errorf("got %v, %v", tag, err)
				}
			})
		}
		wg.Wait()
		for _, account := range accounts {
			e.holds("SELECT public_id FROM accounts", account.PublicID)
		}
		e.ok(db.Exec("DELETE FROM accounts"))
	}},
}
