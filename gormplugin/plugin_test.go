package gormplugin_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func using(t *testing.T, generators ...gormplugin.NamedGenerator) *gorm.DB {
	t.Helper()
	db := dryRun()
	if err := db.Use(gormplugin.New(gormplugin.Config{Generators: generators})); err != nil {
		t.Fatal(err)
	}
	return db
}

func constant[K comparable](name string, key K) gormplugin.NamedGenerator {
	return gormplugin.NamedFunc(name, func() K { return key })
}

func wantError(t *testing.T, err, sentinel error, phrase string) {
	t.Helper()
	if err == nil || sentinel != nil && !errors.Is(err, sentinel) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got error %v, want %v with %q", err, sentinel, phrase)
	}
}

func TestBadConfig(t *testing.T) {
	one := func(g ...gormplugin.NamedGenerator) gormplugin.Config { return gormplugin.Config{Generators: g} }
	for phrase, config := range map[string]gormplugin.Config{
		"choose one":           {Lease: true, Snowflake: &keys.Snowflake{}},
		"needs Lease":          {Namespace: "shop"},
		"to lease from":        {Lease: true},
		`"uuidv7" is reserved`: one(constant("uuidv7", 1)),
		`"-" is reserved`:      one(constant("-", 1)),
		`"" is reserved`:       one(gormplugin.NamedGenerator{}),
		`"twice" is reserved`:  one(constant("twice", 1), constant("twice", 2)),
		`"none" is nil`:        one(gormplugin.NamedFunc[int]("none", nil)),
		"makes struct":         one(constant("pair", struct{ A, B int }{})),
		"makes [4]uint8":       one(constant("bare", [4]byte{})),
	} {
		wantError(t, dryRun().Use(gormplugin.New(config)), nil, phrase)
	}
	wantError(t, gormplugin.New(gormplugin.Config{}).Check(using(t)), nil, "db.Use")
}

func TestBadFields(t *testing.T) {
	type (
		lostMethods sqltypes.UUID

		Unknown struct {
			Key string `keywright:"uuid7"`
		}
		Narrow struct {
			Key int32 `keywright:"snowflake"`
		}
		Integer struct {
			Key sqltypes.Snowflake `keywright:"uuidv7"`
		}
		Defined struct {
			Key lostMethods `keywright:"uuidv7"`
		}
		Ignored struct {
			Key string `gorm:"-" keywright:"uuidv7"`
		}
		Counted struct {
			ID sqltypes.Snowflake `gorm:"autoIncrement"`
		}
	)
	for phrase, row := range map[string]any{
		`Unknown.Key names the unknown generator "uuid7"`: &Unknown{},
		"Narrow.Key is a int32, which cannot hold":        &Narrow{},
		"Integer.Key is a sqltypes.Snowflake, which":      &Integer{},
		"loses its methods":                               &Defined{},
		"Ignored.Key is tagged":                           &Ignored{},
		"Counted.ID is auto-increment":                    &Counted{},
	} {
		wantError(t, using(t).Create(row).Error, gormplugin.ErrModel, phrase)
	}
}

func TestKeysThatDoNotFit(t *testing.T) {
	type (
		Short struct {
			Key string `gorm:"size:32" keywright:"uuidv7"`
		}
		Unsigned struct {
			Key uint64 `keywright:"negative"`
		}
		Zero struct {
			Key int64 `keywright:"zero"`
		}
	)
	db := using(t, constant("negative", int64(-1)), constant("zero", int64(0)))
	wantError(t, db.Create(&Short{}).Error, nil, "does not fit")
	wantError(t, db.Create(&Unsigned{}).Error, nil, "does not fit")
	wantError(t, db.Create([]Zero{{}, {}}).Error, sqltypes.ErrUnassigned, "Zero.Key")
}

// obedient fails once its context is done, as a generator that waits would.
type obedient struct{}

func (obedient) Next(ctx context.Context) (int64, error)   { return 1, ctx.Err() }
func (obedient) Fill(ctx context.Context, _ []int64) error { return ctx.Err() }

func TestGeneratorsGetTheStatementsContext(t *testing.T) {
	type Invoice struct {
		Number int64 `keywright:"numbers"`
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	db := using(t, gormplugin.Named("numbers", obedient{})).WithContext(ctx)
	wantError(t, db.Create(&Invoice{}).Error, context.Canceled, "Invoice.Number")
	wantError(t, db.Create([]Invoice{{}, {}}).Error, context.Canceled, "Invoice.Number")
}

func TestABuiltInTypeIsFilledOnlyByTag(t *testing.T) {
	type Country struct{ ID string }
	var country Country
	if err := using(t, constant("text", "key")).Create(&country).Error; err != nil || country.ID != "" {
		t.Errorf("got %q, %v", country.ID, err)
	}
}

func TestSQLLoggerKeepsParametersHidden(t *testing.T) {
	hiding := gormplugin.SQLLogger(logger.New(printer{}, logger.Config{ParameterizedQueries: true}))
	if _, params := hiding.(gorm.ParamsFilter).ParamsFilter(t.Context(), "?", newULID()); len(params) > 0 {
		t.Errorf("the log would show %v", params)
	}
}

// A ulid is another library's key, which is stored as 16 bytes.
type ulid [16]byte

func newULID() ulid { return ulid(keys.NewUUIDv7()) }

func (u ulid) Value() (driver.Value, error) { return u[:], nil }

func (u *ulid) Scan(value any) error {
	stored, _ := value.([]byte)
	copy(u[:], stored)
	return nil
}
