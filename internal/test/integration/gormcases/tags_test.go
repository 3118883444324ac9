package gormcases

import (
	"fmt"
	"strconv"

	"github.com/google/uuid"
	"github.com/oklog/ulid/v2"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/sqltypes"
)

type (
	definedID sqltypes.Snowflake

	autoIncrementing struct {
		ID   int64 `keywright:"snowflake"`
		Name string
	}
	lostMethods struct {
		ID   definedID `keywright:"snowflake"`
		Name string
	}
	optedOut struct {
		ID   Snowflake `keywright:"-"`
		Name string
	}
	stringKeyed struct {
		ID   string `keywright:"uuidv7"`
		Text string
	}
)

var tagCases = []testCase{
	{name: "tags fill fields of other types", run: func(e *env) {
		rows := []Mixed{{}, {}}
		e.ok(e.db.Create(rows))
		m := rows[1]
		digits, err := strconv.ParseInt(m.Digits, 10, 64)
		e.must(err)
		_, err = ulid.ParseStrict(m.Sortable)
		e.must(err)
		e.equal([]uuid.Version{m.Google.Version(), uuid.MustParse(m.Text).Version()}, []uuid.Version{7, 4})
		e.equal(0 < m.ID && int64(m.ID) < digits && digits < m.Signed && uint64(m.Signed) < *m.Unsigned, true)
		e.equal(m.Plain, UUID{})
		for _, condition := range []any{m.ID, map[string]any{"google": UUID(m.Google)}, map[string]any{"digits": digits}} {
			var stored []Mixed
			e.ok(e.db.Find(&stored, condition))
			e.equal(stored, []Mixed{m})
		}
	}},
	{name: "a tagged string is found inline", run: func(e *env) {
		rows := []stringKeyed{{Text: "a"}, {Text: "b"}}
		e.ok(e.db.Table("notes").Create(rows))
		e.ok(e.db.Table("notes").Delete(&stringKeyed{}, rows[0].ID))
		e.holds("SELECT id FROM notes", rows[1].ID)
	}},
	{name: "a tag opts out", run: func(e *env) {
		e.ok(e.db.Table("teams").Create(&optedOut{Name: "zero"}))
		e.holds("SELECT id FROM teams", 0)
	}},
	{name: "a tagged integer key must not auto-increment", run: func(e *env) {
		for _, row := range []any{&autoIncrementing{}, &lostMethods{}} {
			err := e.refuses(e.db, gormplugin.ErrModel, func(db *gorm.DB) *gorm.DB { return db.Table("teams").Create(row) })
			e.mentions(err, ".ID", "autoIncrement:false")
		}
		e.holds("SELECT id FROM teams")
		rows := []taggedTeam{{100, "a"}, {200, "b"}, {300, "c"}}
		e.ok(e.db.Create(&Team{100, "a"}))
		e.ok(e.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&rows))
		e.equal(rows, []taggedTeam{{100, "a"}, {200, "b"}, {300, "c"}})
	}},
	{name: "ULID, KSUID and xid", run: func(e *env) {
		events := []Event{{Name: "made"}, {ID: ulid.ULID(keyA), Name: "a"}, {ID: ulid.ULID(keyB), Name: "b"}, {ID: ulid.ULID(keyC), Name: "c"}}
		e.ok(e.db.Create(events))
		for _, want := range events {
			for _, condition := range []any{want.ID, want.ID.String(), &Event{KSUID: want.KSUID}, map[string]any{"xid": want.XID}} {
				var found []Event
				e.ok(e.db.Find(&found, condition))
				e.equal(found, []Event{want})
			}
		}
		e.ok(e.db.Model(&Event{}).Where(events[2].ID).Update("name", "z"))
		e.ok(e.db.Delete(&Event{}, events[1].ID))
		e.ok(e.db.Unscoped().Delete(&Event{}, events[3].ID))
		e.holds("SELECT name FROM events WHERE deleted_at IS NULL", "made", "z")
		var name string
		e.must(e.db.Model(&Event{}).Select("name").Where(events[2].ID).Row().Scan(&name))
		e.equal(name, "z")
	}},
	{name: "other models behave as without the plugin", run: func(e *env) {
		type outcome struct {
			statements, errors, rows []string
		}
		var outcomes []outcome
		e.withAndWithout(func(db *gorm.DB) {
			log := newTranscript()
			db = log.on(db)
			var o outcome
			for _, result := range []*gorm.DB{
				db.Create(&Plain{ID: 1, Name: "a"}),
				db.Select("ID", "Name").Create([]Plain{{ID: 2, Name: "b"}, {ID: 3, Name: "c"}}),
				db.Model(&Plain{}).Create(map[string]any{"id": 4, "name": "d"}),
				db.Clauses(doNothing).Create(&Plain{ID: 5, Name: "a"}),
				db.Save([]Plain{{ID: 2, Name: "e"}}),
				db.Create([]Plain{}),
				db.First(&Plain{}, "9"),
				db.Find(&[]Plain{}, []uint8{1, 2, 0}),
				db.Find(&[]Plain{}, "id IN (?)", []uint8{200, 2, 1, 15: 0}),
				db.Find(&[]Plain{}, "name = ? OR name LIKE ?", stored(keyA), "a%"),
				db.Model(&Plain{ID: 1}).Update("other", stored(keyA)),
				db.Delete(&Plain{}, 3),
				db.Delete(&Plain{}),
			} {
				o.errors = append(o.errors, fmt.Sprint(result.Error, result.RowsAffected))
			}
			o.statements, o.rows = log.lines, e.column("SELECT name FROM plains")
			outcomes = append(outcomes, o)
			e.ok(db.Exec("DELETE FROM plains"))
		})
		e.equal(outcomes[0], outcomes[1])
		e.equal(outcomes[0].rows, []string{"a", "d", "e"})
	}},
}
