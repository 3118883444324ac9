package sqltypes

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/keywright/keywright/internal/keytype"
)

// A style is how one entity's keys are written as text. It is worked out once,
// from the entity's methods, and never changes.
type style struct {
	address uintptr      // of the type *E; see styleOf
	entity  reflect.Type // the key's E, without any pointer

	plain      bool   // keys are written as their plain type's are
	readsPlain bool   // that text is accepted
	prefixed   bool   // text with the prefix is accepted
	lead       string // the prefix and its underscore
	coder      any    // a zero entity, if it has a method named KeyCodec
	err        error  // what is wrong with the methods
}

var (
	styles sync.Map // from reflect.Type to *style

	// quickStyles saves most look-ups in styles, which take longer than parsing a
	// UUID does. A type's address chooses its slot, and the first to come keeps it.
	quickStyles [1024]atomic.Pointer[style]
)

func styleOf[E any]() *style {
	// An interface value starts with the address of its type. Reflection takes longer to say so.
	pointer := any((*E)(nil))
	address := *(*uintptr)(unsafe.Pointer(&pointer))           //nolint:gosec // the address is only compared
	slot := &quickStyles[address/32%uintptr(len(quickStyles))] // types lie at least 32 bytes apart
	if s := slot.Load(); s != nil && s.address == address {
		return s
	}
	s := findStyle(reflect.TypeFor[E](), address)
	if slot.Load() == nil {
		slot.Store(s)
	}
	return s
}

func findStyle(t reflect.Type, address uintptr) *style {
	known, ok := styles.Load(t)
	if !ok {
		known, _ = styles.LoadOrStore(t, newStyle(t, address))
	}
	return known.(*style)
}

// entityOf makes UUIDOf[*Order] a key of Order, so that it keeps Order's codec.
func entityOf(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func newStyle(t reflect.Type, address uintptr) *style {
	s := &style{address: address, entity: entityOf(t)}
	methods := reflect.PointerTo(s.entity)
	if s.entity.Kind() == reflect.Interface {
		methods = s.entity
	}
	// The names alone decide, so that a wrong signature cannot show the raw key.
	_, hasPrefix := methods.MethodByName("KeyPrefix")
	_, hasCodec := methods.MethodByName("KeyCodec")
	_, hasPlainText := methods.MethodByName("KeyPlainText")
	switch {
	case hasPlainText && hasCodec:
		s.err = s.misdeclared("has both KeyPlainText and KeyCodec, so a client could guess past the tokens; " +
			"remove KeyPlainText, and if old text must work, accept it in the Decode of a codec of your own")
	case hasPrefix && hasCodec:
		s.err = s.misdeclared("has both KeyPrefix and KeyCodec; keep one, as a codec writes its own prefix")
	case hasCodec:
		s.coder = reflect.New(s.entity).Interface()
	case hasPrefix:
		s.lead, s.err = s.readPrefix()
		use := RefusePlain
		if hasPlainText && s.err == nil {
			use, s.err = s.readPlainText()
		}
		s.prefixed, s.plain, s.readsPlain = true, use == WritePlain, use != RefusePlain
	default:
		s.plain, s.readsPlain = true, true
	}
	return s
}

func (s *style) readPrefix() (lead string, err error) {
	entity, ok := reflect.TypeAssert[interface{ KeyPrefix() string }](reflect.New(s.entity))
	if !ok {
		return "", s.misdeclared("must be a concrete type with the method KeyPrefix() string")
	}
	defer s.recoverFrom("KeyPrefix", &err)
	if lead, err = keytype.TypeIDLead(entity.KeyPrefix()); err != nil {
		return "", s.misdeclared("has a bad KeyPrefix: " + err.Error())
	}
	return lead, nil
}

// recoverFrom is deferred around a call of the entity's method, and turns a panic
// into an error. A method that comes from an embedded pointer panics on a zero entity.
func (s *style) recoverFrom(method string, err *error) {
	if cause := recover(); cause != nil {
		*err = s.misdeclared(fmt.Sprintf("panicked in %s, which is called on a zero entity, where any embedded pointer is nil: %v", method, cause))
	}
}

// misdeclared is not an ErrInvalid, because the fault is the program's and not the input's.
func (s *style) misdeclared(problem string) error {
	return fmt.Errorf("sqltypes: %s %s", s.entity, problem)
}

// secret reports whether a raw key must not be shown.
func (s *style) secret() bool { return s.coder != nil || s.err != nil }
