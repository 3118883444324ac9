package moving_test

import (
	"testing"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

func TestSaveChangesNoOtherRowWhateverTheKeysColumn(t *testing.T) {
	eachApp(t, []testdb.Engine{testdb.MariaDB}, func(a *app) {
		for _, keyType := range []string{"UUID", "CHAR(36) CHARACTER SET ascii", "VARCHAR(36) COLLATE utf8mb4_bin"} {
			a.createNotes(keyType, oldID.String())
			a.exec("CREATE UNIQUE INDEX by_body ON notes (body)")
			db, _ := a.deploy(gormplugin.Config{})
			a.refuses(db.Save([]textNote{{Body: "old"}}).Error, gormplugin.ErrConflict, "another key")
			a.must(db.Save([]textNote{{sqltypes.UUIDText(oldID), "new"}, {Body: "old"}}).Error)
			a.equal([]int{a.count("notes"), a.count("notes WHERE body = 'new' AND id = '" + oldID.String() + "'")}, []int{2, 1})
		}
	})
}
