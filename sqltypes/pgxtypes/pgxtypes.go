// Package pgxtypes teaches native pgx to send keys in every exec mode. Add one line to a
// pgxpool.Config:
//
//	config.AfterConnect = pgxtypes.AfterConnect
//
// Keys then work alone, behind a pointer, an sql.Null or an embedding struct, under a type
// name of your own, and in slices and arrays of those.
//
// Without it, the exec and simple_protocol modes, which are usual behind PgBouncer, send a
// UUID's bytes where the server wants its text, and cannot send a list of keys at all. In
// those modes, give sqlx.In a lone key as a UUIDText, since it turns a UUID into bytes
// before pgx sees it.
package pgxtypes

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// AfterConnect calls [Register] on a new connection. It suits pgxpool's
// Config.AfterConnect and stdlib.OptionAfterConnect, and never fails.
func AfterConnect(_ context.Context, conn *pgx.Conn) error {
	Register(conn.TypeMap())
	return nil
}

// Register adds the key types to a connection's type map.
//
// In the modes that do not ask the server, a binary UUID is then sent as text,
// which suits a uuid column and not a bytea. For a type that is kept in a bytea,
// call m.RegisterDefaultPgType with it and "bytea".
func Register(m *pgtype.Map) {
	// pgx tries these in order. Lists come last, so only those that it cannot send are touched.
	m.TryWrapEncodePlanFuncs = slices.Concat(
		[]pgtype.TryWrapEncodePlanFunc{uuidWrapper(m), nilWrapper},
		m.TryWrapEncodePlanFuncs,
		[]pgtype.TryWrapEncodePlanFunc{listWrapper(m)},
	)
	m.TryWrapScanPlanFuncs = append(slices.Clip(m.TryWrapScanPlanFuncs), arrayWrapper)
	// In the modes that do not ask the server, the Go type decides how a value is written.
	m.RegisterDefaultPgType(nullUUID{}, "uuid")
	m.RegisterDefaultPgType(textList{}, "_text")
}

// A plan converts a value, and has the next plan encode the result.
type plan[T any] struct {
	convert func(value any) (T, error)
	next    pgtype.EncodePlan
}

func (p *plan[T]) SetNext(next pgtype.EncodePlan) { p.next = next }

func (p *plan[T]) Encode(value any, buf []byte) ([]byte, error) {
	converted, err := p.convert(value)
	if err != nil {
		return nil, err
	}
	return p.next.Encode(converted, buf)
}
