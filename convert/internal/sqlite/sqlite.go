// Package sqlite is the recipe for SQLite.
package sqlite

import (
	"context"
	"errors"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// A converter works in one transaction, which builds each table anew. SQLite's own
// write lock keeps a second run out, and its own journal undoes an interrupted
// one. So there is never anything to resume, finish or abort.
type converter struct {
	// version is the schema's, from before it was read.
	version []string
}

// New returns the recipe for one session.
func New() recipe.Recipe { return new(converter) }

func (lite *converter) Read(ctx context.Context, s *recipe.Session, request recipe.Request, _ bool) (db *schema.Database, err error) {
	if lite.version, err = s.Texts(ctx, "PRAGMA schema_version"); err != nil {
		return nil, err
	}
	db, err = catalog.Read(ctx, s.Engine, s.Conn, catalog.Scope{Sizes: true})
	if err != nil {
		return nil, err
	}
	// A column with no type, or with one such as "uuid", holds whatever the key does.
	for _, t := range db.Tables {
		for _, c := range t.Columns {
			switch {
			case c.Type.SQL != "" && c.Type.Kind != schema.Other:
			case request.To == recipe.Binary:
				c.Type.Kind = schema.Text
			case c.Type.SQL == "":
				c.Type.Kind, c.Type.Bytes = schema.Integer, 8
			}
		}
	}
	return db, nil
}

// Configure prepares the connection for rebuilding tables.
func (*converter) Configure(ctx context.Context, s *recipe.Session) error {
	return s.Send(ctx, ddl.SQLiteSettings...)
}

// SQLite's result codes. The low byte of one says its kind.
const (
	codeBusy        = 5
	codeConstraint  = 19
	codeBrokenCheck = 1<<8 | codeConstraint
)

// resultCode returns an error's result code, or 0.
func resultCode(err error) int {
	var failure interface{ Code() int }
	if errors.As(err, &failure) {
		return failure.Code()
	}
	return 0
}

func (*converter) Busy(err error) bool { return resultCode(err)&0xff == codeBusy }

func (*converter) LimitWaits(_ context.Context, _ *recipe.Session, attempt func() error) error {
	return attempt()
}
