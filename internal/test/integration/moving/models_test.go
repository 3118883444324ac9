package moving_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

func TestSaveKeepsASecondKeyThatIsBlank(t *testing.T) {
	type Account struct {
		ID       sqltypes.Snowflake
		PublicID sqltypes.UUID       `keywright:"uuidv4"`
		Number   *sqltypes.Snowflake `keywright:"snowflake"`
		Token    string              `keywright:"uuidv7"`
		Referrer sqltypes.Snowflake  // not the plugin's
		Name     string
	}
	eachApp(t, testdb.All(), func(a *app) {
		db, _ := a.deploy(leased)
		a.must(db.AutoMigrate(&Account{}))
		want := Account{Referrer: 5, Name: "first"}
		a.must(db.Create(&want).Error)
		stores := func(result *gorm.DB) {
			a.Helper()
			a.must(result.Error)
			var stored []Account
			a.must(db.Find(&stored).Error)
			a.equal(stored, []Account{want})
		}
		want.Referrer, want.Name = 0, "second"
		stores(db.Save(&Account{ID: want.ID, Name: "second"}))
		stores(db.Save(&Account{ID: want.ID, Name: "second"})) // which changes no row, so MySQL goes on to an upsert
		stores(db.Save([]Account{{ID: want.ID, Name: "second"}}))
		stores(db.Model(&Account{ID: want.ID}).Select("*").Omit("ID").Updates(Account{Name: "second", Number: new(sqltypes.Snowflake)}))

		want.PublicID = oldID
		stores(db.Save(&Account{ID: want.ID, PublicID: oldID, Name: "second"}))
		want.Number = nil
		stores(db.Select("Number").Save(&Account{ID: want.ID}))

		absent := Account{ID: 9}
		a.must(db.Save(&absent).Error)
		a.must(db.Where("public_id = ?", absent.PublicID).Not(&Account{ID: want.ID}).Take(&Account{}).Error)
		a.equal(absent.PublicID.IsZero(), false)
	})
}

func TestATypeThatLostItsMethodsIsNotLeftToACounter(t *testing.T) {
	type (
		ID      sqltypes.Snowflake
		Forgot  struct{ ID ID }
		Counted struct {
			ID ID `gorm:"autoIncrement"`
		}
		OptedOut struct {
			ID ID `keywright:"-"`
		}
		Plain  struct{ ID int64 }
		Number uint
		Other  struct{ ID Number }
	)
	eachApp(t, testdb.All(), func(a *app) {
		db, plugin := a.deploy(leased)
		a.must(db.AutoMigrate(&Forgot{}, &Counted{}, &OptedOut{}, &Plain{}, &Other{}))
		a.refuses(db.Create(&Forgot{}).Error, sqltypes.ErrUnassigned, "Forgot.ID", "type ID = sqltypes.Snowflake", `gorm:"autoIncrement"`)
		a.refuses(db.Model(&Forgot{}).Create(map[string]any{}).Error, sqltypes.ErrUnassigned)
		a.refuses(plugin.Check(db, &Forgot{}), gormplugin.ErrModel, "Forgot.ID")
		a.equal(a.count("forgots"), 0)

		for _, row := range []any{&Counted{}, &OptedOut{}, &Plain{}, &Other{}} {
			a.must(db.Create(row).Error)
			a.must(plugin.Check(db, row))
		}
		withoutSnowflakes, _ := a.deploy(gormplugin.Config{})
		a.must(withoutSnowflakes.Create(&Forgot{}).Error)
		a.must(db.Create(&Forgot{ID: 70}).Error)
	})
}

type (
	wrappedID struct{ sqltypes.UUID }
	// A halfID has a text of its own in three methods only.
	halfID struct{ sqltypes.UUID }
	// A wholeID has it in all.
	wholeID struct{ sqltypes.UUID }
)

func (id halfID) String() string               { return "n-" + id.UUID.String() }
func (id halfID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

func (id *halfID) UnmarshalText(b []byte) error {
	text, ok := strings.CutPrefix(string(b), "n-")
	if !ok {
		return sqltypes.ErrInvalid
	}
	return id.UUID.UnmarshalText([]byte(text))
}

func (id wholeID) String() string                      { return halfID(id).String() }
func (id wholeID) Format(f fmt.State, _ rune)          { fmt.Fprint(f, id.String()) }
func (id wholeID) MarshalText() ([]byte, error)        { return id.AppendText(nil) }
func (id wholeID) AppendText(b []byte) ([]byte, error) { return append(b, id.String()...), nil }
func (id wholeID) MarshalJSON() ([]byte, error)        { return json.Marshal(id.String()) }
func (id *wholeID) UnmarshalText(b []byte) error       { return (*halfID)(id).UnmarshalText(b) }
func (id *wholeID) UnmarshalParam(s string) error      { return id.UnmarshalText([]byte(s)) }
func (id *wholeID) UnmarshalJSON(b []byte) error {
	return id.UnmarshalParam(strings.Trim(string(b), `"`))
}

func TestAnEmbeddedKeyWhoseOwnTextIsBypassedIsRefused(t *testing.T) {
	t.Parallel()
	a := newApp(t, testdb.SQLite)
	a.createNotes("BLOB", oldID)
	db, plugin := a.deploy(gormplugin.Config{})
	for _, err := range []error{db.First(&note[halfID]{}).Error, db.Create(&note[*halfID]{}).Error, plugin.Check(db, &note[halfID]{})} {
		a.refuses(err, gormplugin.ErrModel, "inherits Format, AppendText, MarshalJSON, UnmarshalJSON, UnmarshalParam,", "KeyPrefix")
	}
	for _, row := range []any{&note[wrappedID]{}, &note[wholeID]{}} {
		a.must(db.First(row).Error)
		a.must(plugin.Check(db, row))
	}
}
