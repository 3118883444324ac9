package gormplugin

// A type such as "type vendorID sqltypes.UUID" cannot be told from a ULID or a
// hash, nor "type orderID sqltypes.Snowflake" from "type orderID int64". So without
// a tag the plugin makes no keys for them. It only sees to it that a forgotten tag
// does not store zeros, or leave the keys to a counter.

import (
	"database/sql/driver"
	"encoding"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/sqltypes"
)

func tagAdvice(key *gormkey.Column) string {
	if key.Key.Kind() == reflect.Int64 {
		return "for Snowflakes declare its type as an alias (type ID = sqltypes.Snowflake) or a typed key, as a defined type loses a key's methods; " +
			`for the database's counter tag it gorm:"autoIncrement"`
	}
	return `tag it keywright:"uuidv7", add its generator to Config.Generators, or tag it keywright:"-" to leave it to your own code`
}

// noteUnassigned records a field without a generator, if it is such a primary key.
func (m *model) noteUnassigned(field *schema.Field, generators []NamedGenerator, foreign bool) {
	t := field.IndirectFieldType
	makesSnowflakes := func(g NamedGenerator) bool { return g.name == keytype.SnowflakeGenerator && g.source != nil }
	if mayBeSnowflake(field) && !foreign && slices.ContainsFunc(generators, makesSnowflakes) {
		m.unassigned = gormkey.NewColumn(field, t)
	}
	if !keytype.IsByteArray(t) || t.Len() != keytype.UUIDLen {
		return
	}
	if column := gormkey.NewColumn(field, t); column.Required() && sendsZeros(t) && !fromALibrary(t) {
		m.unassigned = column
	}
}

// mayBeSnowflake reports whether a field is a primary key of a defined int64 type,
// and has no tag that says where its keys come from.
func mayBeSnowflake(field *schema.Field) bool {
	t := field.IndirectFieldType
	_, hasDefault := field.TagSettings["DEFAULT"]
	_, namesCounter := field.TagSettings["AUTOINCREMENT"]
	told := hasDefault || namesCounter && field.AutoIncrement || field.Tag.Get(gormkey.Tag) != ""
	return t.Kind() == reflect.Int64 && t.PkgPath() != "" && field == field.Schema.PrioritizedPrimaryField && field.Creatable && !told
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

// refuseZero returns an error if a create has no key in m.unassigned.
func (m *model) refuseZero(stmt *gorm.Statement) error {
	missing := m.unassigned.SendsZero(stmt)
	if m.unassigned.Key.Kind() == reflect.Int64 { // a key that is not sent at all is left to the counter too
		rows, err := gormkey.RowsOf(stmt)
		missing = err == nil && lacksKey(m.unassigned, rows)
	}
	if !missing {
		return nil
	}
	return fmt.Errorf("%w: %s is zero, and no generator makes a %s; set it, or %s",
		sqltypes.ErrUnassigned, m.unassigned, m.unassigned.Key, tagAdvice(m.unassigned))
}

// advice returns what Check says of a primary key that neither the
// plugin, a hook nor a parent row would fill.
func (m *model) advice() error {
	key := m.unassigned
	if key == nil || key.Stored().Form != keytype.Bytes && key.Key.Kind() != reflect.Int64 {
		return nil
	}
	if s := key.Schema; s.BeforeCreate || s.BeforeSave || isForeignKey(key.Field, check.RelationsOf(s)) {
		return nil
	}
	return fmt.Errorf("%w: %s is a %s, which nothing assigns; %s", ErrModel, key, key.Key, tagAdvice(key))
}
