package moving_test

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"testing"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// A swappedID is stored as by UUID_TO_BIN(u, 1).
type swappedID sqltypes.UUID

func (id swappedID) Value() (driver.Value, error) {
	return slices.Concat(id[6:8], id[4:6], id[0:4], id[8:]), nil
}

func (id *swappedID) Scan(value any) error {
	var b sqltypes.UUID
	err := b.Scan(value)
	*id = swappedID(slices.Concat(b[4:8], b[2:4], b[0:2], b[8:]))
	return err
}

func TestRowsThatWereStoredWithTheSwapFlagAreNotMisread(t *testing.T) {
	type swappedNote struct {
		ID   swappedID `gorm:"type:binary(16)" keywright:"uuidv7"`
		Body string
	}
	eachApp(t, []testdb.Engine{testdb.MySQL}, func(a *app) {
		a.rightNotes()
		var id sqltypes.UUID
		for i := range 4 {
			id = sqltypes.MustParseUUID(fmt.Sprintf("c232ab0%d-9414-11ec-b3c8-9f6bdeced846", i))
			a.must(a.old.Exec("INSERT INTO notes VALUES (UUID_TO_BIN(?, 1), 'old')", id.String()).Error)
		}
		db, plugin := a.deploy(gormplugin.Config{})
		for _, err := range []error{db.Find(&[]binaryNote{}).Error, db.Create(&binaryNote{}).Error, plugin.Check(db, &binaryNote{})} {
			a.refuses(err, gormplugin.ErrSchema, "notes.id", "UUID_TO_BIN(u, 1)")
		}

		var text sqltypes.UUIDText // the two remedies
		a.must(db.Raw("SELECT BIN_TO_UUID(id, 1) FROM notes WHERE id = UUID_TO_BIN(?, 1)", sqltypes.UUIDText(id)).Row().Scan(&text))
		a.equal(sqltypes.UUID(text), id)
		db, _ = a.deploy(gormplugin.Config{})
		var found swappedNote
		a.must(db.Table("notes").First(&found, "id = ?", swappedID(id)).Error)
		a.equal(found, swappedNote{swappedID(id), "old"})
	})
}
