package sqltypes

// An INSERT may hold thousands of keys. This file binds them directly, which
// spares each the allocations of GormValue. The SQL is the same either way.

import (
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
)

func onCreateUUID(field *schema.Field) []clause.Interface {
	return append(gormkey.OnCreate(field), directValues{})
}

// directValues has buildValues write the statement's VALUES clause.
type directValues struct{}

func (directValues) Name() string         { return clause.Values{}.Name() }
func (directValues) Build(clause.Builder) {}

func (directValues) MergeClause(c *clause.Clause) {
	if c.Builder == nil {
		c.Builder = buildValues
	}
}

func buildValues(c clause.Clause, builder clause.Builder) {
	c.Builder = nil
	stmt, isStatement := builder.(*gorm.Statement)
	values, isValues := c.Expression.(clause.Values)
	if !isStatement || !isValues || c.BeforeExpression != nil || c.AfterNameExpression != nil || c.AfterExpression != nil {
		c.Build(builder) // another plugin's expression may need the real statement
		return
	}
	count := len(values.Values) * len(values.Columns)
	stmt.Vars = slices.Grow(stmt.Vars, count)
	stmt.SQL.Grow(count * len("($999),"))
	c.Build(&valuesBuilder{Statement: stmt, driver: driverOf(stmt.DB), rows: len(values.Values)})
}

// A valuesBuilder is a statement that binds UUIDs itself.
type valuesBuilder struct {
	*gorm.Statement
	driver driverKind
	rows   int
	spare  []byte // allocated, but not yet handed out by take

	known  reflect.Type // of the last key
	isText bool         // whether that type is stored as text
}

// AddVar is called with each row's values.
func (b *valuesBuilder) AddVar(_ clause.Writer, row ...any) {
	stmt := b.Statement
	for i, value := range row {
		if i > 0 {
			_ = stmt.WriteByte(',')
		}
		key, ok := value.(uuidKey)
		if !ok || reflect.TypeOf(value) != b.known && !b.learn(key) {
			stmt.AddVar(stmt, row[i:i+1]...)
			continue
		}
		parameter := b.parameter(key.uuid())
		stmt.Vars = append(stmt.Vars, parameter)
		b.writePlaceholder(parameter)
	}
}

// learn notes how a key is stored. It returns false for a nil pointer and for a
// struct that embeds a key, which have the methods too.
func (b *valuesBuilder) learn(key uuidKey) bool {
	v := reflect.ValueOf(key)
	if reflect.Indirect(v).Kind() != reflect.Array {
		return false
	}
	b.known, b.isText = v.Type(), key.keyType().Form == keytype.Text
	if v.Kind() == reflect.Pointer {
		b.known = nil // the next may be nil
	}
	return true
}

func (b *valuesBuilder) writePlaceholder(parameter any) {
	if b.driver != pgxDriver {
		b.BindVarTo(b.Statement, b.Statement, parameter)
		return
	}
	var buffer [20]byte // GORM's own way allocates the number
	b.SQL.Write(strconv.AppendInt(append(buffer[:0], '$'), int64(len(b.Vars)), 10))
}

func (b *valuesBuilder) parameter(u UUID) any {
	switch {
	case b.isText:
		text := (*[canonicalLen]byte)(b.take(canonicalLen))
		encodeUUID(text, &u)
		return unsafe.String(&text[0], len(text)) //nolint:gosec // text is never written again
	case b.driver == binaryDriver:
		bound := (*binaryParameter[UUID])(b.take(len(u)))
		*bound = binaryParameter[UUID](u)
		return bound
	case b.driver == pgxDriver && !b.DryRun:
		return pgxUUID(u) // GORM would spread this in a subquery, but only a dry run can become one
	}
	return parameter(b.driver, u)
}

// take returns n new bytes. It allocates for a whole column at once.
func (b *valuesBuilder) take(n int) []byte {
	if len(b.spare) < n {
		b.spare = make([]byte, n*b.rows)
	}
	taken := b.spare[:n]
	b.spare = b.spare[n:]
	return taken
}
