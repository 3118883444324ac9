// Package pgxtypes teaches native pgx to send [sqltypes.UUID] to PostgreSQL's
// uuid in every exec mode, and to send slices of keys as arrays.
//
// Without it, the exec and simple_protocol modes, which are usual behind
// PgBouncer, send a UUID's bytes where the server wants its text.
package pgxtypes

import (
	"context"
	"database/sql"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/keywright/keywright/sqltypes"
)

// AfterConnect calls [Register] on a new connection. It suits pgxpool's
// Config.AfterConnect and stdlib.OptionAfterConnect, and never fails.
func AfterConnect(_ context.Context, conn *pgx.Conn) error {
	Register(conn.TypeMap())
	return nil
}

// Register adds the key types to a connection's type map.
func Register(m *pgtype.Map) {
	m.TryWrapEncodePlanFuncs = slices.Insert(m.TryWrapEncodePlanFuncs, 0, wrapUUID)
	// In the modes that do not ask the server, the Go type decides the parameter's type.
	m.RegisterDefaultPgType(nullUUID{}, "uuid")
	m.RegisterDefaultPgType(sqltypes.UUID{}, "uuid")
	m.RegisterDefaultPgType([]sqltypes.UUID{}, "_uuid")
	m.RegisterDefaultPgType([]sqltypes.UUIDText{}, "_uuid")
	m.RegisterDefaultPgType([]sqltypes.Snowflake{}, "_int8")
}

// A nullUUID is a key in the terms of pgx's codecs for uuid and for bytea.
type nullUUID sql.Null[sqltypes.UUID]

func (n nullUUID) UUIDValue() (pgtype.UUID, error) {
	return pgtype.UUID{Bytes: n.V, Valid: n.Valid}, nil
}

func (n nullUUID) BytesValue() ([]byte, error) {
	if !n.Valid {
		return nil, nil
	}
	return n.V[:], nil
}

// asNullUUID accepts the types whose Value method would give pgx a UUID's bytes.
func asNullUUID(value any) (nullUUID, bool) {
	switch v := value.(type) {
	case sqltypes.UUID:
		return nullUUID{V: v, Valid: true}, true
	case sql.Null[sqltypes.UUID]:
		return nullUUID(v), true
	case *sqltypes.UUID:
		return deref(v)
	case *sql.Null[sqltypes.UUID]:
		return deref(v)
	}
	return nullUUID{}, false
}

func deref[T any](p *T) (nullUUID, bool) {
	if p == nil {
		return nullUUID{}, true
	}
	return asNullUUID(*p)
}

func wrapUUID(value any) (pgtype.WrappedEncodePlanNextSetter, any, bool) {
	if wrapped, ok := asNullUUID(value); ok {
		return &uuidPlan{}, wrapped, true
	}
	return nil, nil, false
}

type uuidPlan struct{ next pgtype.EncodePlan }

func (p *uuidPlan) SetNext(next pgtype.EncodePlan) { p.next = next }

func (p *uuidPlan) Encode(value any, buf []byte) ([]byte, error) {
	wrapped, _ := asNullUUID(value)
	return p.next.Encode(wrapped, buf)
}
