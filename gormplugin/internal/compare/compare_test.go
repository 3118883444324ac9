package compare

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"reflect"
	"slices"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/schema"
	"gorm.io/gorm/utils/tests"

	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/sqltypes"
)

var key = sqltypes.MustParseUUID("01900000-0000-7000-8000-00000000000a")

type (
	Order struct {
		ID     sqltypes.UUID
		TeamID sql.Null[sqltypes.SnowflakeOf[Team]]
		Note   string
	}
	Team struct{ ID sqltypes.SnowflakeOf[Team] }

	ownID  [16]byte
	Vendor struct {
		ID    ownID
		Hash  []byte
		Level uint8
	}
)

func (Team) KeyPrefix() string                { return "team" }
func (id ownID) Value() (driver.Value, error) { return id[:], nil }

// dryRun returns a GORM that builds statements and has nowhere to send them. It has parsed the models, and used none.
func dryRun(t *testing.T) *gorm.DB {
	t.Helper()
	db, err := gorm.Open(tests.DummyDialector{}, &gorm.Config{DryRun: true, SkipDefaultTransaction: true, Logger: logger.Discard})
	if err == nil {
		_, err = Install(db, nil, func(*schema.Schema) []*gormkey.Column { return nil })
		err = errors.Join(err,
			db.Callback().Query().Before("gorm:query").Register("rejoin", func(db *gorm.DB) { Rejoin(db.Statement) }),
			(&gorm.Statement{DB: db}).Parse(&Order{}), (&gorm.Statement{DB: db}).Parse(&Team{}))
	}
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

func TestOnlyWhatMeetsAKeyIsConverted(t *testing.T) {
	db, text := dryRun(t), key.String()
	wantSent(t, db.Exec("UPDATE orders SET note = ?, team_id = ? WHERE id = ?", text, "team_7", text), text, int64(7), key[:])
	wantSent(t, db.Exec("DELETE FROM others WHERE id = ? AND n IN (SELECT 1 FROM teams WHERE id = ?)", "team_7", "team_7"), "team_7", int64(7))
	wantSent(t, db.Exec("DELETE FROM orders WHERE id = UNHEX(?) OR HEX(id) LIKE ? OR id IS ?", "0f", "0f%", nil), "0f", "0f%", nil)
	wantSent(t, db.Table("orders_2026 o").Where("o.id = ?", text).Find(&[]Order{}), key[:])
	shard := db.Table("orders_2026").Model(&Order{}).Select("note").Where("id = ?", text)
	wantSent(t, db.Where("? <> '' AND ? IN (?)", text, "a", shard).Find(&[]Team{}), text, "a", key[:])
}

func TestWhatCannotBeConvertedIsRefused(t *testing.T) {
	db := dryRun(t)
	for condition, arg := range map[string]any{
		"id = ?": "nonsense", "id > ?": 0, "team_id = ?": key, "team_id IN (?)": sqltypes.SnowflakeOf[Order](7), "id LIKE ?": "0%",
		"id = trim(?)": " ", "? IN (id, note)": key.String(), "team_id IN (SELECT value FROM json_each(?))": `["team_7"]`,
	} {
		if _, err := sent(db.Exec("DELETE FROM orders WHERE "+condition, arg)); !errors.Is(err, sqltypes.ErrInvalid) {
			t.Errorf("%s with %v: got error %v", condition, arg, err)
		}
	}
}

// No argument here looks like a key, so only the words of the SQL show that it needs a review.
func TestAGlanceMissesNoKey(t *testing.T) {
	db := dryRun(t)
	for _, statement := range []string{
		"DELETE FROM ORDERS WHERE ID <> ?", `DELETE FROM main."orders" WHERE [id] <> ?`, "DELETE FROM 'orders' WHERE `team_id` <> ?",
		"/* teams */ UPDATE x SET n = 1 FROM orders o WHERE o.id <> ?", "DELETE FROM x WHERE ? IN (SELECT id FROM teams)",
	} {
		for range 2 { // the second time, the SQL is known
			if _, err := sent(db.Exec(statement, "none")); !errors.Is(err, sqltypes.ErrInvalid) {
				t.Errorf("%s: got error %v", statement, err)
			}
		}
	}
	for _, statement := range []string{"INSERT INTO teams VALUES (?)", "DELETE FROM x WHERE ? IN (SELECT * FROM teams)"} {
		if _, err := sent(db.Exec(statement, `["team_7"]`)); !errors.Is(err, sqltypes.ErrInvalid) {
			t.Errorf("%s: got error %v", statement, err)
		}
	}

	// The same SQL has no key for one model, and has one for another or once a model is met.
	type Late struct{ ID sqltypes.UUID }
	query := func() *gorm.DB { return db.Table("lates").Where("id <> ?", "none") }
	wantSent(t, query().Find(&[]struct{ ID string }{}), "none")
	for _, rows := range []any{&[]Order{}, &[]Late{}, &[]struct{ ID string }{}} {
		if _, err := sent(query().Find(rows)); !errors.Is(err, sqltypes.ErrInvalid) {
			t.Errorf("%T: got error %v", rows, err)
		}
	}
}

func TestLooksLikeKey(t *testing.T) {
	for text, want := range map[string]bool{
		key.String(): true, "394787708729294848": true, "ord_394787708729294848": true, "a_b_01fwhe4ydgfk1shh6w1g60eecf": true,
		"9223372036854775807": true, "9223372036854775808": false,
		"42": false, "ord_1": true, "ord_": false, "Ada_1": false, "ada.lovelace@example.com": false, "2026-01-01 00:00:00": false, "a_long_name_in_snake_case": false,
	} {
		if looksLikeKey(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestRejoin(t *testing.T) {
	db := dryRun(t)
	wantSent(t, db.Find(&[]Vendor{}, ownID(key)), key[:])
	wantSent(t, db.Not(db.Where(key)).Find(&[]Vendor{}), key[:])
	wantSent(t, db.Find(&[]Vendor{}, map[string]any{"hash": []byte("abc")}), []byte("abc"))
	wantSent(t, db.Find(&[]Vendor{}, map[string]any{"level": make([]uint8, 16)}), slices.Repeat([]driver.Value{int64(0)}, 16)...)
}
