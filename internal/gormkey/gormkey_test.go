package gormkey_test

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/utils/tests"

	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/sqltypes"
)

var key = sqltypes.MustParseUUID("01900000-0000-7000-8000-00000000000a")

type (
	Order struct {
		ID     sqltypes.UUID
		TeamID *sqltypes.Snowflake
	}
	ownID [16]byte
)

func (id ownID) Value() (driver.Value, error) { return id[:], nil }

// dryRun returns a GORM that builds statements and has nowhere to send them.
func dryRun(t *testing.T) *gorm.DB {
	t.Helper()
	db, err := gorm.Open(tests.DummyDialector{}, &gorm.Config{DryRun: true, SkipDefaultTransaction: true, Logger: logger.Discard})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// sent returns what a driver would get, or the first error.
func sent(result *gorm.DB) (values []driver.Value, err error) {
	for _, v := range result.Statement.Vars {
		value, err := driver.DefaultParameterConverter.ConvertValue(v)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, result.Error
}

func wantSent(t *testing.T, result *gorm.DB, want ...driver.Value) {
	t.Helper()
	if got, err := sent(result); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s\nsends %v, %v\n want %v", result.Statement.SQL.String(), got, err, want)
	}
}

func TestConditionsHoldWholeKeys(t *testing.T) {
	db := dryRun(t)
	for _, form := range []any{key, &key, key.String(), key[:], sqltypes.UUIDText(key), ownID(key)} {
		for _, query := range []*gorm.DB{
			db.Where(form),
			db.Not(form),
			db.Where("1 = 0").Or(db.Not(form)),
			db.Where("orders.id", form),
			db.Where(map[string]any{"id": form}),
			db.Where(clause.Gte{Column: "ID", Value: form}),
			db.Group("id").Having(form),
		} {
			wantSent(t, query.Find(&[]Order{}), key[:])
		}
	}
	wantSent(t, db.Where("team_id", []string{"7", "8"}).Find(&[]Order{}), int64(7), int64(8))
	wantSent(t, db.Model(&Order{}).Where(key).Update("team_id", "7"), int64(7), key[:])
	wantSent(t, db.Where("others.id", "text").Find(&[]Order{}), "text")
}

func TestWhatIsNoKeyIsRefused(t *testing.T) {
	db := dryRun(t)
	for _, condition := range []any{7, "0190-0000", key[:15], map[string]any{"team_id": key}} {
		if _, err := sent(db.Delete(&Order{}, condition)); !errors.Is(err, sqltypes.ErrInvalid) {
			t.Errorf("%v: got error %v", condition, err)
		}
	}
}

func TestARepairLeavesSharedConditionsAlone(t *testing.T) {
	shared := dryRun(t).Where("1 = 1").Or(key).Session(&gorm.Session{})
	before := fmt.Sprint(shared.Statement.Clauses["WHERE"])
	wantSent(t, shared.Find(&[]Order{}), key[:])
	if after := fmt.Sprint(shared.Statement.Clauses["WHERE"]); after != before {
		t.Errorf("the session's conditions changed from %s to %s", before, after)
	}
}

func TestCreateNeedsItsKey(t *testing.T) {
	db := dryRun(t)
	for _, result := range []*gorm.DB{
		db.Create(&Order{}),
		db.Create([]Order{{ID: key}, {}}),
		db.Create([]*Order{{ID: key}, {}}),
		db.Model(&Order{}).Create(map[string]any{"team_id": 7}),
		db.Omit("ID").Create(&Order{ID: key}),
	} {
		if !errors.Is(result.Error, sqltypes.ErrUnassigned) {
			t.Errorf("%s: got error %v", result.Statement.SQL.String(), result.Error)
		}
	}
	last := sqltypes.UUID{15: 1}
	wantSent(t, db.Create([]Order{{ID: key}, {ID: last}}), key[:], nil, last[:], nil)
}

func parse(t *testing.T, rows any) *gorm.Statement {
	t.Helper()
	stmt := &gorm.Statement{DB: dryRun(t), Context: t.Context(), Dest: rows, ReflectValue: reflect.Indirect(reflect.ValueOf(rows))}
	if err := stmt.Parse(rows); err != nil {
		t.Fatal(err)
	}
	return stmt
}

func TestAddress(t *testing.T) {
	type (
		Inner struct {
			Flag bool
			Text sqltypes.UUIDText
		}
		Shared struct{ Other sqltypes.UUID }
		Row    struct {
			Name string
			Inner
			*Shared
			Pointer *sqltypes.UUID
		}
	)
	slice, array := make([]Row, 3), new([3]Row)
	for _, c := range []struct {
		rows any
		last *Row
	}{{slice, &slice[2]}, {array, &array[2]}, {[]*Row{{}, &slice[1]}, &slice[1]}, {&slice[0], &slice[0]}, {[1]Row{}, nil}} {
		stmt := parse(t, c.rows)
		rows, err := gormkey.RowsOf(stmt)
		if err != nil {
			t.Fatal(err)
		}
		for _, field := range stmt.Schema.Fields {
			var want *sqltypes.UUIDText
			if field.Name == "Text" && c.last != nil {
				want = &c.last.Text
			}
			column := gormkey.NewColumn(field, reflect.TypeFor[sqltypes.UUID]())
			if got := (*sqltypes.UUIDText)(column.Address(&rows, rows.Len-1)); got != want {
				t.Errorf("%s in a %T is at %p, want %p", column, c.rows, got, want)
			}
		}
	}
}

func TestScannedKeysReachTheirField(t *testing.T) {
	order := Order{}
	stmt := parse(t, &order)
	scanned, null := &key, (*sqltypes.UUID)(nil)
	for _, value := range []any{&scanned, &key, key, key.String()} {
		order.ID = sqltypes.UUID{}
		if err := stmt.Schema.LookUpField("ID").Set(t.Context(), stmt.ReflectValue, value); err != nil || order.ID != key {
			t.Errorf("a %T set %v, %v", value, order.ID, err)
		}
	}
	order.ID = sqltypes.UUID{}
	if err := stmt.Schema.LookUpField("ID").Set(t.Context(), stmt.ReflectValue, &null); err != nil || !order.ID.IsZero() {
		t.Errorf("NULL set %v, %v", order.ID, err)
	}
}

func TestConvertRefusesWhatDoesNotFit(t *testing.T) {
	type Row struct {
		Short  string `gorm:"size:35"`
		Signed int64
	}
	schema := parse(t, &Row{}).Schema
	for name, key := range map[string]any{"Short": key, "Signed": uint64(1 << 63)} {
		column := gormkey.NewColumn(schema.LookUpField(name), reflect.TypeOf(key))
		if v, err := column.Convert(reflect.ValueOf(key)); err == nil {
			t.Errorf("%s took %v as %v", column, key, v)
		}
	}
}

func TestAnInsertBindsEachKeyInItsOwnForm(t *testing.T) {
	type mixed struct {
		ID     sqltypes.UUID
		Text   sqltypes.UUIDText
		First  *sqltypes.UUID
		Second *sqltypes.UUID
	}
	row := mixed{ID: key, Text: sqltypes.UUIDText(key), First: &key}
	wantSent(t, dryRun(t).Create([]mixed{row, row}), key[:], key.String(), key[:], nil, key[:], key.String(), key[:], nil)
}
