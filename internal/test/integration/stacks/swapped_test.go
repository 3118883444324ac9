package stacks

import (
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

func TestRowsStoredWithTheSwapFlag(t *testing.T) {
	db, ctx := testdb.MySQL.Open(t), t.Context()
	id := sqltypes.UUIDText(sqltypes.MustParseUUID("c232ab00-9414-11ec-b3c8-9f6bdeced846"))
	_, err := db.ExecContext(ctx, "CREATE TABLE users (id BINARY(16) PRIMARY KEY)")
	must(t, err)
	_, err = db.ExecContext(ctx, "INSERT INTO users VALUES (UUID_TO_BIN(?, 1))", id)
	must(t, err)

	var asStored sqltypes.UUID
	var found int
	must(t, db.QueryRowContext(ctx, "SELECT id, id = ? FROM users", sqltypes.UUID(id)).Scan(&asStored, &found))
	equal(t, []any{asStored.String(), found}, []any{"11ec9414-c232-ab00-b3c8-9f6bdeced846", 0})

	var original sqltypes.UUIDText
	must(t, db.QueryRowContext(ctx, "SELECT BIN_TO_UUID(id, 1) FROM users WHERE id = UUID_TO_BIN(?, 1)", id).Scan(&original))
	equal(t, original, id)
}
