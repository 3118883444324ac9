package convert

import (
	"context"
	"errors"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// sqlite converts in one transaction, which builds each table anew. SQLite's own
// write lock keeps a second run out, and its own journal undoes an interrupted
// one. So there is never anything to resume, finish or abort.
type sqlite struct {
	// version is the schema's, from before it was read.
	version []string
}

func (lite *sqlite) read(ctx context.Context, s *session, request Request) (db *schema.Database, err error) {
	if lite.version, err = s.texts(ctx, "PRAGMA schema_version"); err != nil {
		return nil, err
	}
	db, err = s.engine.ReadSchema(ctx, s.conn, engine.Scope{Sizes: true})
	if err != nil {
		return nil, err
	}
	// A column with no type, or with one such as "uuid", holds whatever the key does.
	for _, t := range db.Tables {
		for _, c := range t.Columns {
			switch {
			case c.Type.SQL != "" && c.Type.Kind != schema.Other:
			case request.To == Binary:
				c.Type.Kind = schema.Text
			case c.Type.SQL == "":
				c.Type.Kind, c.Type.Bytes = schema.Integer, 8
			}
		}
	}
	return db, nil
}

// configure keeps a rename from rewriting references to the table, and a drop from cascading.
func (*sqlite) configure(ctx context.Context, s *session) error {
	return s.send(ctx, "PRAGMA foreign_keys = OFF", "PRAGMA legacy_alter_table = ON")
}

// SQLite's result codes. The low byte of one says its kind.
const (
	sqliteBusy        = 5
	sqliteConstraint  = 19
	sqliteBrokenCheck = 1<<8 | sqliteConstraint
)

// sqliteCode returns an error's result code, or 0.
func sqliteCode(err error) int {
	var failure interface{ Code() int }
	if errors.As(err, &failure) {
		return failure.Code()
	}
	return 0
}

func (*sqlite) busy(err error) bool { return sqliteCode(err)&0xff == sqliteBusy }

func (*sqlite) limitWaits(_ context.Context, _ *session, attempt func() error) error {
	return attempt()
}
func (*sqlite) tryLock(context.Context, *session) (bool, error)           { return true, nil }
func (*sqlite) locked(context.Context, *session) (bool, error)            { return false, nil }
func (*sqlite) lag(context.Context, *session) (time.Duration, error)      { return 0, nil }
func (*sqlite) longText() string                                          { return "text" }
func (*sqlite) swapped(context.Context, *session, *journal) (bool, error) { return false, nil }
func (*sqlite) finish(*journal) []Step                                    { return nil }
func (*sqlite) undo(context.Context, *session, *journal) ([]Step, error)  { return nil, nil }
