package sqltypes

import (
	"fmt"
	"reflect"
)

// PlainText says what an entity with a prefix does with the text that its keys
// had before, such as 42 for ord_42. The entity returns it from a method, which
// is called once:
//
//	func (Order) KeyPlainText() sqltypes.PlainText { return sqltypes.AcceptPlain }
//
// An entity with a codec must not have the method, because its plain text is
// the raw key that the codec hides.
type PlainText int

const (
	// RefusePlain writes and reads only the prefixed text. It is the default.
	RefusePlain PlainText = iota
	// AcceptPlain writes the prefixed text and reads both, so that URLs and
	// tokens that were issued before go on working.
	AcceptPlain
	// WritePlain writes the plain text and reads both. It is for the release
	// that runs beside one which knows no prefix.
	WritePlain
)

func (s *style) readPlainText() (use PlainText, err error) {
	entity, ok := reflect.TypeAssert[interface{ KeyPlainText() PlainText }](reflect.New(s.entity))
	if !ok {
		return RefusePlain, s.misdeclared("must be a concrete type with the method KeyPlainText() sqltypes.PlainText")
	}
	defer s.recoverFrom("KeyPlainText", &err)
	if use = entity.KeyPlainText(); use < RefusePlain || use > WritePlain {
		return RefusePlain, s.misdeclared(fmt.Sprintf("returned %d from KeyPlainText; return RefusePlain, AcceptPlain or WritePlain", use))
	}
	return use, nil
}
