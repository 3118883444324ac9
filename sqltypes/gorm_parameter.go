package sqltypes

import (
	"database/sql"
	"database/sql/driver"
	"reflect"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/gormkey"
)

// A driverKind says in which form the driver under a gorm.DB takes a UUID.
type driverKind int

const (
	binaryDriver   driverKind = iota // MySQL, MariaDB and SQLite
	pgxDriver                        // PostgreSQL through pgx
	postgresDriver                   // PostgreSQL through lib/pq, or through a wrapper that hides pgx
)

func driverOf(db *gorm.DB) driverKind {
	if !engine.KeysOf(db.Name()).NativeUUID {
		return binaryDriver
	}
	pool, _ := db.ConnPool.(*sql.DB)
	if wrapper, ok := db.ConnPool.(gorm.GetDBConnector); ok { // as with PrepareStmt
		pool, _ = wrapper.GetDBConn()
	}
	if pool == nil {
		return postgresDriver
	}
	// The library imports no driver, so it knows pgx by its package's name.
	t := reflect.TypeOf(pool.Driver())
	if t != nil && t.Kind() == reflect.Pointer && t.Elem().PkgPath() == "github.com/jackc/pgx/v5/stdlib" {
		return pgxDriver
	}
	return postgresDriver
}

// parameter returns what GORM binds for a UUID of the type K.
//
// It is always a Valuer of a private type, because GORM reads bound values again
// when it builds a subquery or a join. It would spread a []byte into a list of
// integers then, and call a UUID's GormValue for ever.
func parameter[K ~[16]byte](d driverKind, key K) gormkey.Parameter {
	switch d {
	case pgxDriver:
		return pgxParameter[K](key)
	case postgresDriver:
		return textParameter[K](key)
	}
	parameter := binaryParameter[K](key)
	return &parameter
}

type binaryParameter[K any] [16]byte

func (p *binaryParameter[K]) Value() (driver.Value, error) { return p[:], nil }
func (p *binaryParameter[K]) String() string               { return UUID(*p).String() }
func (*binaryParameter[K]) KeyType() reflect.Type          { return reflect.TypeFor[K]() }

// A textParameter suits every PostgreSQL driver and mode, but is slow in pgx,
// which first tries to send it as binary and builds an error when that fails.
type textParameter[K any] [16]byte

func (p textParameter[K]) Value() (driver.Value, error) { return UUID(p).String(), nil }
func (textParameter[K]) KeyType() reflect.Type          { return reflect.TypeFor[K]() }

// BytesValue is what pgx calls, instead of Value, for a bytea column.
func (p textParameter[K]) BytesValue() ([]byte, error) { return p[:], nil }

// A pgxParameter's Value is not a standard driver.Value. Only pgx accepts it.
type pgxParameter[K any] [16]byte

func (p pgxParameter[K]) Value() (driver.Value, error) { return pgxUUID(p), nil }
func (pgxParameter[K]) KeyType() reflect.Type          { return reflect.TypeFor[K]() }

// A pgxUUID is sent by pgx at the first try: as binary to a uuid or a bytea, and
// as text to a text column or where pgx does not know the column. It must have
// no Value method, which pgx would prefer.
type pgxUUID [16]byte

func (u pgxUUID) BytesValue() ([]byte, error) { return u[:], nil }
func (u pgxUUID) String() string              { return UUID(u).String() }
