package gormplugin

// A type such as "type vendorID sqltypes.UUID" cannot be told from a ULID or a
// hash, so without a tag the plugin makes no keys for it. It only sees to it
// that a forgotten tag does not store zeros.

import (
	"database/sql/driver"
	"encoding"
	"fmt"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/sqltypes"
)

const tagAdvice = `tag it keywright:"uuidv7", add its generator to Config.Generators, or tag it keywright:"-" to leave it to your own code`

// noteUnassigned records a field without a generator, if it is a 16-byte primary key.
func (m *model) noteUnassigned(field *schema.Field) {
	t := field.IndirectFieldType
	if !keytype.IsByteArray(t) || t.Len() != keytype.UUIDLen {
		return
	}
	if column := gormkey.NewColumn(field, t); column.Required() && sendsZeros(t) && !fromALibrary(t) {
		m.unassigned = column
	}
}

// sendsZeros is false for a type whose zero is sent as NULL, which the database may fill.
func sendsZeros(t reflect.Type) bool {
	zero, ok := reflect.TypeAssert[driver.Valuer](reflect.New(t))
	if !ok {
		return false
	}
	sent, _ := zero.Value()
	return sent != nil
}

// fromALibrary is true of Google's and Gofrs's UUIDs and of ULIDs, whose models the
// plugin leaves alone. They have MarshalBinary, which our key types never will.
func fromALibrary(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
}

// refuseZero returns an error if a create would store zeros in m.unassigned.
func (m *model) refuseZero(stmt *gorm.Statement) error {
	if !m.unassigned.SendsZero(stmt) {
		return nil
	}
	return fmt.Errorf("%w: %s is zero, and no generator makes a %s; set it, %s",
		sqltypes.ErrUnassigned, m.unassigned, m.unassigned.Key, tagAdvice)
}

// advice returns what Check says of a binary primary key that neither the
// plugin, a hook nor a parent row would fill.
func (m *model) advice() error {
	key := m.unassigned
	if key == nil || key.Stored().Form != keytype.Bytes {
		return nil
	}
	if s := key.Schema; s.BeforeCreate || s.BeforeSave || isForeignKey(key.Field, check.RelationsOf(s)) {
		return nil
	}
	return fmt.Errorf("%w: %s is a %s, which nothing assigns; %s", ErrModel, key, key.Key, tagAdvice)
}
