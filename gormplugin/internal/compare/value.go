package compare

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/sqltypes"
)

// value gives one value the form of a key column, or says why it cannot.
func (r *review) value(kind meeting.Kind, t counterpart, v meeting.Value, mixed bool) error {
	arg := r.arg(v)
	direct := t.way == meeting.Unchanged && v.Way == meeting.Unchanged && kind != meeting.Matched
	if direct && reflect.TypeOf(arg) == t.key.FieldType || v.Arg >= 0 && arg == nil {
		return nil
	}
	text, isText := r.textOf(v)
	switch {
	case t.guessed && (!looksLikeKey(text) || r.hasNativeUUID() || t.form != keytype.Integer && len(text) < keytype.UUIDLen):
		return nil
	case !direct && !isText:
		return nil
	case !direct:
		return r.checkIndirect(kind, t, v, text)
	case v.Arg >= 0:
	case isText && (text != "" || t.form == keytype.Integer):
		arg = text
	case v.Kind == sqltext.Number && t.form == keytype.Bytes && !strings.HasPrefix(v.Text, "0x"):
		return fmt.Errorf("%s: %w: the number %s cannot be compared with a binary key", t.key, keytype.ErrInvalid, v.Text)
	default:
		return nil
	}

	key, changed := r.coerce(t, arg)
	refusal, refused := key.(gormkey.Refusal)
	switch stores := kind == meeting.Assigned || kind == meeting.Inserted; {
	case !changed:
		return nil
	case refused && t.guessed:
		return fmt.Errorf("%w; if this is a typed key's text, pass its model to the plugin's Check at start-up", refusal.Err)
	case refused && isText && t.form == keytype.Text && !stores && !t.key.HasCodec() && !isKey(arg):
		return nil // text may meet text
	case refused && v.Arg < 0 && r.hasNativeUUID() && !t.key.HasCodec():
		return nil // PostgreSQL reads the literal as the column's type, or fails
	case refused:
		return refusal.Err
	case mixed:
		return fmt.Errorf("%s: %w: one value meets this key and a column of another type; pass it once for each", t.key, keytype.ErrInvalid)
	case v.Arg >= 0:
		r.setArg(v, r.bindable(key))
	default:
		if literal := r.literal(key); literal != v.Text {
			r.edits = append(r.edits, meeting.Edit{Start: v.Start, End: v.End(), Text: literal})
		}
	}
	return nil
}

// coerce is [gormkey.Column.Coerce] for an argument that GORM has bound.
func (r *review) coerce(t counterpart, arg any) (any, bool) {
	if _, refused := arg.(gormkey.Refusal); refused {
		return arg, false
	}
	if own := r.ownPlainKey(t.name); own != nil && own.form == t.form && isKey(arg) {
		t.column = own // a plain field takes any entity's key
	}
	bound, isBound := arg.(gormkey.Parameter)
	if !isBound {
		return t.key.Coerce(arg)
	}
	if err := t.key.CheckEntity(arg); err != nil {
		return gormkey.Refusal{Err: err}, true
	}
	if t.form == keytype.Bytes || t.form == keytype.Text && r.hasNativeUUID() {
		return arg, false
	}
	return t.key.Coerce(sqltypes.UUID(keytype.BytesOf(reflect.Indirect(reflect.ValueOf(bound)))))
}

// ownPlainKey returns a column of the statement's model that holds untyped keys, if Table gave that model another's table.
func (r *review) ownPlainKey(name string) *column {
	if r.stmt.TableExpr == nil || len(r.found.Tables) != 1 {
		return nil
	}
	if own := r.own[name]; own != nil && own.key != nil && keytype.EntityOf(own.key.FieldType) == nil {
		return own
	}
	return nil
}

// checkIndirect judges text that cannot be converted, because it is a pattern, or
// because a function or an operator changes it or the column on the way.
func (r *review) checkIndirect(kind meeting.Kind, t counterpart, v meeting.Value, text string) error {
	if isKey(r.arg(v)) && t.form == keytype.Text {
		return nil
	}
	_, isBytes := r.arg(v).([]byte) // which may be a part of a binary key
	stillText := !isBytes && t.way == meeting.Unchanged && (kind == meeting.Matched || v.Way == meeting.Reworded && v.Arg >= 0)
	switch {
	case t.guessed && kind == meeting.Matched && t.form == keytype.Integer && isDigits(text): // the column is read as text
		return nil
	case stillText && t.form != keytype.Text:
	case t.key.HasCodec() && v.Arg >= 0 && t.name != meeting.AnyColumn: // which would let a client guess raw keys
	case slices.ContainsFunc(strings.FieldsFunc(text, separatesKeys), func(part string) bool { return r.misreads(t, v, part) }):
	default:
		return nil
	}
	return fmt.Errorf("%s: %w: text meets this key as a pattern, through a function or an operator, or in an INSERT that names no columns, "+
		`where it cannot be converted; write "column = ?" or "column IN ?"`, t.key, keytype.ErrInvalid)
}

// separatesKeys is true of what stands between the items of a list in one string, such as a JSON array.
func separatesKeys(r rune) bool { return strings.ContainsRune(`,{}[]" `, r) }

// misreads reports whether text is a key's, and the database may not take it for that key.
func (r *review) misreads(t counterpart, v meeting.Value, text string) bool {
	key, changed := t.key.Coerce(text)
	if _, refused := key.(gormkey.Refusal); refused || !changed {
		return false
	}
	if t.form == keytype.Integer && isDigits(text) { // against a number, MySQL reads digits as a float, and SQLite leaves them text
		return v.Arg >= 0 && t.way != meeting.Reworded && t.name != meeting.AnyColumn && !r.hasNativeUUID()
	}
	return !strings.EqualFold(strings.Trim(r.literal(key), "'"), text)
}

// checkPlain refuses a key's prefixed text for a field of plain numbers, such as a foreign key that is still an int64.
func (r *review) checkPlain(m *meeting.Meeting, t counterpart) error {
	if !t.number || t.way != meeting.Unchanged || r.ownRows && m.Kind == meeting.Inserted && fromStructs(r.stmt) {
		return nil
	}
	for _, v := range m.Values {
		text, _ := r.textOf(v)
		if v.Way != meeting.Unchanged || !strings.Contains(text, "_") {
			continue
		}
		if len(text) >= fewestDigits && looksLikeKey(text) || r.known.isTypedKey(text) {
			r.refused = v
			return fmt.Errorf("%w: a typed key's text meets the numbers of the column %s; give its field that key's type", keytype.ErrInvalid, t.name)
		}
	}
	return nil
}

func (r *review) isText(v meeting.Value) bool {
	_, isText := r.textOf(v)
	return isText
}

// textOf returns a value's text, if it is sent as a string, or as bytes that are too many or too few for a UUID.
func (r *review) textOf(v meeting.Value) (string, bool) {
	if v.Arg < 0 {
		text := v.Name()
		return text, len(text) < len(v.Text) // it had quotes, and no letter before them
	}
	switch arg := r.arg(v).(type) {
	case string:
		return arg, true
	case nil, int, int64, uint, uint64, bool, time.Time, gormkey.Parameter:
		return "", false
	default:
		if kind := reflect.TypeOf(arg).Kind(); reflect.Int <= kind && kind <= reflect.Float64 {
			return "", false
		}
		sent, _ := driver.DefaultParameterConverter.ConvertValue(arg)
		if b, ok := sent.([]byte); ok && len(b) != keytype.UUIDLen && len(b) > 0 {
			return unsafe.String(&b[0], len(b)), true //nolint:gosec // a blob may be large, and nothing keeps the text
		}
		text, ok := sent.(string)
		return text, ok
	}
}

// hasKeyLike reports whether a meeting has a value that is worth a question to the database.
func (r *review) hasKeyLike(m *meeting.Meeting) bool {
	if _, spread := r.spreadIn(m); spread || r.hasNativeUUID() { // PostgreSQL itself refuses text that does not fit
		return spread
	}
	return slices.ContainsFunc(m.Values, func(v meeting.Value) bool {
		text, _ := r.textOf(v)
		return looksLikeKey(text)
	})
}

// hasOtherThanKeys reports whether a meeting has a value that a key column would convert or refuse.
func (r *review) hasOtherThanKeys(m *meeting.Meeting, c *column) bool {
	return slices.ContainsFunc(m.Values, func(v meeting.Value) bool {
		arg := r.arg(v)
		return v.Arg < 0 || arg != nil && reflect.TypeOf(arg) != c.key.FieldType && !isKey(arg)
	})
}

// fewestDigits is the length of the shortest Snowflake that is known for one without a prefix.
const fewestDigits = 16

// looksLikeKey reports whether text is a UUID or a Snowflake, or has a prefix and ends as a number, a TypeID or a token does.
func looksLikeKey(text string) bool {
	const longest = keytype.MaxPrefixLen + 60
	if len(text) > longest {
		return false
	}
	prefix, rest, prefixed := "", text, false
	if at := strings.LastIndexByte(text, '_'); at > 0 {
		prefix, rest, prefixed = text[:at], text[at+1:], true
	}
	const largest = "9223372036854775807" // more digits are an unsigned column's
	switch {
	case len(rest) < fewestDigits && !prefixed, rest == "", !isLowerWord(prefix):
		return false
	case isDigits(rest) && len(rest) <= len(largest): // also a counter's, from before the table had Snowflakes
		return prefixed || len(rest) < len(largest) || rest <= largest
	case prefixed:
		return len(rest) >= keytype.TypeIDLen && isLowerWord(rest)
	case len(text) < 2*keytype.UUIDLen, strings.ContainsAny(text, " @/"): // no UUID, and an error would allocate
		return false
	}
	_, err := sqltypes.ParseUUID(text)
	return err == nil
}

func isDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

func isLowerWord(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') && r != '_' })
}

// isKey reports whether an argument is one of our key types, or holds one.
func isKey(arg any) bool {
	if _, bound := arg.(gormkey.Parameter); bound || arg == nil {
		return bound
	}
	return isKeyType(keytype.Held(reflect.TypeOf(arg)))
}

func (r *review) hasNativeUUID() bool { return r.engine != nil && r.engine.Keys.NativeUUID }

// bindable returns what GORM would bind for a key.
func (r *review) bindable(key any) any {
	if valuer, ok := key.(gorm.Valuer); ok {
		if e := valuer.GormValue(r.stmt.Context, r.stmt.DB); e.SQL == "?" && len(e.Vars) == 1 {
			return e.Vars[0]
		}
	}
	return key
}

// literal returns a key as SQL.
func (r *review) literal(key any) string {
	switch sent, _ := driver.DefaultParameterConverter.ConvertValue(key); sent := sent.(type) {
	case int64:
		return strconv.FormatInt(sent, 10)
	case string:
		return "'" + strings.ReplaceAll(sent, "'", "''") + "'"
	case []byte:
		switch {
		case !r.hasNativeUUID():
			return fmt.Sprintf("X'%x'", sent)
		case isKey(key):
			return "'" + sqltypes.UUID(sent).String() + "'"
		}
		return fmt.Sprintf(`'\x%x'`, sent)
	}
	return "NULL"
}
