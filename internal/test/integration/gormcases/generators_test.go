package gormcases

import (
	"testing"

	"github.com/oklog/ulid/v2"
	"github.com/rs/xid"
	"github.com/segmentio/ksuid"
	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// The manual shows these lines.
func TestGeneratorsOfOtherLibraries(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		plugin := gormplugin.New(gormplugin.Config{Generators: []gormplugin.NamedGenerator{
			gormplugin.NamedFunc("ulid", ulid.Make),
			gormplugin.NamedFunc("ksuid", ksuid.New),
			gormplugin.NamedFunc("xid", xid.New),
		}})
		type Event struct {
			ID      ulid.ULID   `gorm:"size:16"`
			Receipt ksuid.KSUID `gorm:"type:varchar(27)" keywright:"ksuid"`
			Trace   string      `gorm:"size:20" keywright:"xid"`
		}

		e := newEnv(t, engine)
		db := e.reopen(&gorm.Config{})
		e.must(db.Use(plugin))
		e.must(db.AutoMigrate(&Event{}))
		var made, found Event
		e.ok(db.Create(&made))
		e.ok(db.First(&found, "trace = ?", made.Trace))
		if found != made || made.ID.IsZero() || made.Receipt.IsNil() || len(made.Trace) != 20 {
			t.Errorf("made %v, and found %v", made, found)
		}
	})
}
