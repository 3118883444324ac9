package gormcases

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/lib/pq"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/plugin/dbresolver"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// In these statements # is a key column, and each ? is the key of parcel 2. Those
// that start with ~ may fail when given text. An engine need not have every form.
var statementForms = []string{
	"SELECT name FROM parcels member WHERE member.# = ?",
	"SELECT name FROM (SELECT name, # AS member FROM parcels) d WHERE member = ?",
	"SELECT name FROM (SELECT name, # AS member FROM parcels) d WHERE member NOT IN (?)",
	"SELECT name FROM (SELECT name, # AS filter FROM parcels) d WHERE filter = ?",
	"SELECT name FROM (SELECT name, # AS partition FROM parcels) d WHERE partition IN (?)",
	"SELECT name FROM (SELECT name, # AS offset FROM parcels) d WHERE name > '0' AND offset = ?",
	"SELECT name FROM parcels filter WHERE filter.# = ?",
	"SELECT name FROM parcels AS window WHERE window.# = ?",
	"SELECT count(*) FILTER (WHERE # = ?) FROM parcels",
	"SELECT sum(CASE WHEN # > ? THEN 1 ELSE 0 END) FROM parcels",
	"SELECT count(*) OVER (PARTITION BY # = ? ORDER BY name) FROM parcels ORDER BY name",
	"SELECT row_number() OVER (ORDER BY # = ? DESC, name ROWS UNBOUNDED PRECEDING) FROM parcels WHERE name < '4' ORDER BY name",
	"SELECT count(*) OVER w FROM parcels WINDOW w AS (PARTITION BY # = ?) ORDER BY name",
	"SELECT GROUP_CONCAT(name ORDER BY # = ? DESC, name) FROM parcels",
	"SELECT DISTINCT ON (# = ?) name FROM parcels WHERE name = '2'",
	"SELECT name FROM parcels JOIN (SELECT ? AS #) v USING (#)",
	"SELECT name FROM parcels NATURAL JOIN (SELECT ? AS #) v",
	"SELECT p.name FROM coupons a JOIN parcels p JOIN coupons b ON b.code = p.name ON p.# = ? AND a.code = '1'",
	"(SELECT name FROM parcels WHERE name < '3') UNION (SELECT name FROM parcels WHERE # > ?) ORDER BY name",
	"SELECT name FROM ((SELECT name, # FROM parcels) ORDER BY # = ? DESC, name LIMIT 1) d WHERE name = '2'",
	"SELECT name FROM (SELECT name, # FROM parcels WHERE name = '1' UNION SELECT code, ? FROM coupons WHERE code = '3') d WHERE # = ?",
	"SELECT name FROM parcels p WHERE p.# IN (SELECT q.# FROM parcels q WHERE q.# <= ?) ORDER BY name",
	"SELECT l.name FROM parcels p, LATERAL (SELECT p.name, p.# AS k) l WHERE l.k = ?",
	"SELECT name FROM parcels WHERE (#) = ((?))",
	"SELECT name FROM parcels WHERE # IN (VALUES (?))",
	"SELECT name FROM parcels WHERE # IN (VALUES ROW(?))",
	"SELECT name FROM parcels WHERE #=? LIMIT 1 FOR UPDATE SKIP LOCKED",
	"SELECT name FROM parcels WHERE !(# <> ?)",
	"SELECT /*+ MAX_EXECUTION_TIME(9000) */ name FROM parcels FORCE INDEX (PRIMARY) WHERE # = ? -- why\n",
	"SELECT name FROM parcels NOT INDEXED WHERE # == ?;",
	"SELECT name FROM parcels WHERE (name, #) = (SELECT '2', ?)",
	"SELECT name FROM parcels GROUP BY name, # HAVING # = ?",
	"SELECT CASE WHEN EXISTS (SELECT 1 FROM parcels WHERE # = ?) THEN 'yes' ELSE 'no' END",
	"WITH a AS (SELECT * FROM parcels), b (n, k) AS (SELECT name, # FROM a) SELECT n FROM b WHERE k = ?",
	"~WITH c (id2, name, coupon_id2, buyer_id2, label2, invoice_id2, serial2) AS (SELECT * FROM parcels) SELECT name FROM c WHERE #2 = ?",
	"~SELECT name FROM parcels WHERE TRUE = (# = ?) = TRUE",
	"~SELECT name FROM parcels WHERE TRUE = # > ? ORDER BY name",
	"~SELECT name FROM parcels WHERE # = ANY (ARRAY[?])",
	"~SELECT name FROM parcels WHERE # = (SELECT min(k) FROM (SELECT ? AS k) v)",
	"~SELECT name FROM parcels WHERE CAST(# = ? AS DECIMAL) = 1",
	"~SELECT name FROM parcels WHERE # = likely(?)",
}

var keyColumns = []string{"id", "buyer_id", "label", "coupon_id", "invoice_id", "serial"}

func TestTextInEachFormOfStatement(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newParcels(t, engine)
		for _, form := range statementForms {
			form, mayFail := strings.CutPrefix(form, "~")
			for _, column := range keyColumns {
				run := func(db *gorm.DB, arg any) (names []string, err error) {
					args := slices.Repeat([]any{arg}, strings.Count(form, "?"))
					err = db.Raw(strings.ReplaceAll(form, "#", column), args...).Scan(&names).Error
					return names, err
				}
				want, err := run(e.bare, parcelKeys(2)[column])
				if err != nil {
					continue
				}
				for i, arg := range []any{parcelKeys(2)[column], textOf(2, column)} {
					if got, err := run(e.db, arg); err != nil && (i == 0 || !mayFail) || err == nil && !slices.Equal(got, want) {
						t.Errorf("%s, for %s and a %T:\n got %v, %v\nwant %v", form, column, arg, got, err, want)
					}
				}
			}
		}
	})
}

// A boxed is text whose Value method needs a pointer.
type boxed struct{ text string }

func (b *boxed) Value() (driver.Value, error) { return b.text, nil }

func TestTextInEachGoType(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newParcels(t, engine)
		for _, column := range keyColumns {
			text := textOf(2, column)
			for _, arg := range []any{
				&text, new(&text), []byte(text), json.Number(text), json.RawMessage(text), &boxed{text}, gorm.Expr("?", text),
				sql.NullString{String: text, Valid: true}, &sql.Null[string]{V: text, Valid: true}, sql.Null[[]byte]{V: []byte(text), Valid: true},
			} {
				var names []string
				err := e.db.Model(&Parcel{}).Where(column+" = ?", arg).Pluck("name", &names).Error
				if _, spread := arg.(json.RawMessage); err != nil && !spread || err == nil && !slices.Equal(names, []string{"2"}) {
					t.Errorf("%s = a %T: got %v, %v", column, arg, names, err)
				}
				err = e.db.Model(&Parcel{}).Where(column+" = trim(' ' || ?)", arg).Pluck("name", &names).Error
				if e.db.Name() == "sqlite" && err == nil && !slices.Equal(names, []string{"2"}) {
					t.Errorf("%s = trim of a %T: got %v", column, arg, names)
				}
			}
		}
	})
}

// A Depot has the relations that a Parcel lacks.
type Depot struct {
	ID       sqltypes.UUIDOf[Buyer]
	Name     string
	Parcels  []Parcel `gorm:"foreignKey:BuyerID;constraint:-"`
	CouponID sqltypes.SnowflakeOf[Coupon]
	Coupon   Coupon   `gorm:"constraint:-"`
	Offers   []Coupon `gorm:"many2many:offers;constraint:-"`
	Spare    sql.Null[sqltypes.SnowflakeOf[Coupon]]
}

func TestTextInEachCall(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newParcels(t, engine)
		e.must(e.db.AutoMigrate(&Depot{}))
		id, coupon, buyer := textOf(2, "id"), textOf(2, "coupon_id"), textOf(2, "buyer_id")
		depot := Depot{ID: parcelKeys(2)["buyer_id"].(sqltypes.UUIDOf[Buyer]), Name: "2"}
		e.ok(e.db.Take(&depot.Coupon, coupon))
		e.ok(e.db.Find(&depot.Offers))
		depot.CouponID = depot.Coupon.ID
		e.ok(e.bare.Create(&depot))

		resolved := e.reopen(&gorm.Config{PrepareStmt: true})
		e.must(resolved.Use(gormplugin.New(gormplugin.Config{})))
		e.must(resolved.Use(dbresolver.Register(dbresolver.Config{Replicas: []gorm.Dialector{dialector(e.db)}})))
		e.ok(resolved.Take(&Coupon{}))
		// Only a model says which entity's keys a column holds.
		if err := resolved.Table("parcels").Where("coupon_id", coupon).Scan(&[]struct{ Name string }{}).Error; err == nil {
			t.Error("a typed key's text was taken before the table's model was met")
		}
		e.ok(resolved.Take(&Parcel{}))
		for _, db := range []*gorm.DB{e.db, resolved} {
			parcels := db.Model(&Parcel{}).Session(&gorm.Session{})
			for name, query := range map[string]*gorm.DB{
				"a map":            parcels.Where(map[string]any{"id": []string{id}, "coupon_id": coupon}),
				"a map of strings": parcels.Where(map[string]string{"id": id}),
				"another struct":   parcels.Where(&struct{ CouponID string }{coupon}),
				"Not":              parcels.Not("id <> ?", id).Not(map[string]any{"id": textOf(1, "id")}),
				"Or":               parcels.Where("1 = 0").Or(db.Where("id", id).Where("coupon_id IN (?)", []string{coupon})),
				"a clause":         parcels.Clauses(clause.Gte{Column: "id", Value: id}, clause.Lte{Column: clause.PrimaryColumn, Value: id}),
				"a scope":          parcels.Scopes(func(db *gorm.DB) *gorm.DB { return db.Where("buyer_id = ?", buyer) }),
				"sql.Named":        parcels.Where("id = @id OR coupon_id IN @all", sql.Named("id", id), sql.Named("all", []string{coupon})),
				"a named struct":   parcels.Where("id = @ID", struct{ ID string }{id}),
				"tuples":           parcels.Where("(id, coupon_id) IN ?", [][]any{{id, coupon}, {id, textOf(3, "coupon_id")}}),
				"Table":            db.Table("parcels").Where(map[string]any{"id": id}),
				"an alias":         db.Table("parcels AS p").Where("p.coupon_id", coupon),
				"a derived table":  db.Table("(?) AS p", parcels.Where("id >= ?", id)).Where("p.id <= ?", id),
				"a raw subquery":   parcels.Where("name > ? AND name IN (?)", "0", db.Raw("SELECT code FROM coupons WHERE id = ?", coupon)),
				"an order":         parcels.Order(clause.OrderBy{Expression: gorm.Expr("CASE id WHEN ? THEN 0 ELSE 1 END, name", id)}).Limit(1),
				"a relation":       db.Model(&Depot{}).InnerJoins("Coupon", db.Select("code").Where(map[string]any{"id": coupon})),
				"a relation's key": db.Model(&Depot{}).Joins("Coupon").Where(clause.Eq{Column: "Coupon.id", Value: coupon}),
				"a join table":     db.Model(&Depot{}).Joins("JOIN offers ON depot_id = ? AND offers.coupon_id = ?", buyer, coupon),
			} {
				var rows []struct{ Name string }
				if err := query.Scan(&rows).Error; err != nil || len(rows) != 1 || rows[0].Name != "2" {
					t.Errorf("%s: got %v, %v", name, rows, err)
				}
			}
			var found Depot
			e.ok(db.Preload("Parcels", "id = ?", id).Preload("Offers", "id > ?", coupon).First(&found, buyer))
			e.equal([]int{len(found.Parcels), len(found.Offers)}, []int{1, 4})
			e.must(db.Model(&depot).Where("coupons.id IN ?", []string{coupon}).Association("Offers").Find(&found.Offers))
			e.equal(found.Offers, []Coupon{depot.Coupon})
			parcel, err := gorm.G[Parcel](db).Where("id = ?", id).First(t.Context())
			e.must(err)
			e.equal(parcel.Name, "2")
		}

		dry := e.db.Session(&gorm.Session{DryRun: true}).Where("coupon_id = ?", coupon).Find(&[]Parcel{}).Statement
		e.equal(dry.Vars, []any{parcelKeys(2)["coupon_id"]})

		e.ok(e.db.Model(&Depot{}).Create(map[string]any{"name": "3", "spare": coupon, "coupon_id": gorm.Expr("?", coupon)}))
		e.holds("SELECT name FROM depots WHERE spare = coupon_id AND spare = "+textOf(2, "serial"), 3)

		// What only one driver takes.
		var names []string
		switch e.db.Name() {
		case "sqlite":
			e.ok(e.db.Raw("SELECT name FROM parcels WHERE name <> :no AND id = :id", sql.Named("id", id), sql.Named("no", "1")).Scan(&names))
			e.equal(names, []string{"2"})
		case "postgres":
			withMode := e.db.Model(&Parcel{})
			withMode.Statement.Vars = []any{pgx.QueryExecModeSimpleProtocol}
			e.ok(withMode.Where("name = ? AND coupon_id = ?", "2", coupon).Pluck("name", &names))
			e.equal(names, []string{"2"})
			e.ok(e.db.Raw("SELECT name FROM parcels WHERE id = ANY($1) AND coupon_id = $2", pq.Array([]string{id}), coupon).Scan(&names))
			e.equal(names, []string{"2"})
		}
	})
}

// A key's text can also meet a field that has kept its plain type, or a table whose model this process never uses.
func TestTextMeetsNoPlainColumnThatHoldsKeys(t *testing.T) {
	type Stub struct {
		ID       uint
		CouponID int64
		ParcelID []byte `gorm:"size:16"`
		Slug     string
	}
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newParcels(t, engine)
		e.must(e.db.AutoMigrate(&Stub{}))
		parcel := parcelKeys(1)["id"].(sqltypes.UUID)
		e.ok(e.db.Create(&Stub{CouponID: 7, ParcelID: parcel[:], Slug: "item_1"}))
		e.ok(e.db.Exec("CREATE TABLE old (id bigint, n int)"))
		e.ok(e.db.Exec("INSERT INTO old VALUES (7, 7)"))
		for _, condition := range [][]any{
			{"stubs WHERE coupon_id <> ?", "cpn_7"}, {"stubs WHERE coupon_id <> ?", fmt.Sprint(sqltypes.SnowflakeOf[Invoice](7))},
			{"old WHERE id <> ?", "ord_7"}, {"old WHERE n <> ?", "cpn_7"}, {"old WHERE id <> ?", fmt.Sprint(sqltypes.SnowflakeOf[Invoice](7))},
			{"old WHERE id <> ?", []byte("ord_7")},
		} {
			if result := e.db.Exec(fmt.Sprint("DELETE FROM ", condition[0]), condition[1]); result.Error == nil {
				t.Errorf("%v deleted %d rows", condition, result.RowsAffected)
			}
		}
		if result := e.db.Where("parcel_id <> ?", parcel.String()).Delete(&Stub{}); result.RowsAffected > 0 && e.db.Name() != "postgres" {
			t.Errorf("a UUID's text met its bytes")
		}
		if e.db.Name() != "postgres" {
			e.ok(e.db.Take(&Stub{}, "id = ? OR slug = ?", "item_1", "item_1"))
		}
	})
}

// A table may share its name with a model's, or lend its rows to a struct, and have other columns.
func TestATableThatIsNotTheModels(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newParcels(t, engine)
		e.must(e.db.Connection(func(db *gorm.DB) error {
			db = db.Session(&gorm.Session{})
			other := "temp"
			switch db.Name() {
			case "mysql":
				e.ok(testdb.GORM(t, engine.DSN(t)).Raw("SELECT DATABASE()").Scan(&other))
			case "postgres":
				other = "pg_temp"
			}
			e.ok(db.Exec("CREATE TABLE " + other + ".parcels (id int, serial varchar(9))"))
			e.ok(db.Exec("INSERT INTO "+other+".parcels (id, serial) VALUES (?, ?)", 1, "A-1"))
			e.equal(db.Exec("DELETE FROM "+other+".parcels WHERE id = ? AND serial LIKE ?", 1, "A%").RowsAffected, int64(1))
			e.ok(db.Exec("DROP TABLE " + other + ".parcels"))
			return nil
		}))

		e.ok(e.db.Exec("CREATE TABLE labels AS SELECT serial AS id, buyer_id FROM parcels WHERE name = '1'"))
		var view struct{ ID sqltypes.UUIDOf[Buyer] }
		e.ok(e.db.Table("labels").Select("buyer_id AS id").Where("labels.id > ?", 1).Find(&view))
		e.equal(view.ID, parcelKeys(1)["buyer_id"])
	})
}

// In these conditions the SQL itself makes text a number, or a number text, and no digit is lost.
func TestDigitsThatTheSQLConverts(t *testing.T) {
	testdb.Each(t, testdb.All(testdb.MySQL.With("mysql-interpolated", "interpolateParams=true")), func(t *testing.T, engine testdb.Engine) {
		e, digits := newParcels(t, engine), textOf(2, "serial")
		e.ok(e.db.Exec("CREATE TABLE old AS SELECT name, serial FROM parcels"))
		finds := func(from string, arg any) {
			t.Helper()
			var names []string
			if err := e.db.Raw("SELECT name FROM "+from, arg).Scan(&names).Error; err != nil || !slices.Equal(names, []string{"2"}) {
				t.Errorf("%s: got %v, %v", from, names, err)
			}
		}
		for _, condition := range pick(e,
			[]string{"serial = CAST(? AS SIGNED)", "serial = CAST(? AS UNSIGNED INTEGER)", "CAST(serial AS CHAR(20)) = ?", "CONCAT(serial, '') = ?", "FIND_IN_SET(serial, ?)"},
			[]string{"serial = ?::bigint", "serial = ?::text::bigint", "serial::text = ?"},
			[]string{"serial = CAST(? AS INTEGER)", "CAST(serial AS TEXT) LIKE ?", "serial || '' = ?"},
		) {
			finds("parcels WHERE "+condition, digits)
			finds("old WHERE "+condition, digits)
		}
		finds("parcels WHERE coupon_id = CAST(? AS "+pick(e, "SIGNED", "bigint", "INTEGER")+")", textOf(2, "coupon_id"))
		finds("old WHERE name = '2' AND "+pick(e, "serial", "serial::numeric", "serial")+" < ?", "9300000000000000000") // too large for a key
		e.ok(e.db.Exec("INSERT INTO coupons VALUES (?, ?)", 9, "call 0800"))

		refused := [][]any{{"CAST(coupon_id AS CHAR(30)) <> ?", textOf(2, "coupon_id")}, {"CAST(invoice_id AS CHAR(30)) <> ?", digits}}
		if e.db.Name() != "postgres" {
			finds("old WHERE serial LIKE ?", digits)
			refused = append(refused, []any{"serial <> CAST(? AS CHAR)", digits}, []any{"CAST(serial AS CHAR) + 0 <> ?", digits}, []any{"CAST(id AS CHAR) <> ?", textOf(2, "id")})
		}
		for _, condition := range refused {
			_ = e.refuses(e.db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Delete(&Parcel{}, condition...) })
		}
	})
}

// An OldParcel is a model that has kept its strings.
type OldParcel struct{ ID, Name, CouponID string }

func (OldParcel) TableName() string { return "parcels" }

func TestAStructOfStringsStoresKeys(t *testing.T) {
	type Form struct{ ID, Name, CouponID string }
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e, coupon := newEnv(t, engine), textOf(2, "coupon_id")
		e.must(e.db.AutoMigrate(&Parcel{}))
		e.ok(e.db.Create(&OldParcel{textOf(1, "id"), "1", coupon})) // with no row to show what the column holds
		e.ok(e.db.Create([]OldParcel{{textOf(2, "id"), "2", coupon}}))
		e.ok(e.db.Table("parcels").Create(&Form{textOf(3, "id"), "3", coupon}))
		_ = e.refuses(e.db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Table("parcels").Create(&Form{"nonsense", "4", coupon}) })
		for n := 1; n <= 3; n++ {
			e.equal(e.column("SELECT name FROM parcels WHERE id = ? AND coupon_id = ?", parcelKeys(n)["id"], parcelKeys(2)["coupon_id"]), []string{fmt.Sprint(n)})
		}
	})
}

func TestATokenIsTheOnlyTextOfItsKey(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newParcels(t, engine)
		e.must(e.db.AutoMigrate(&Buyer{}, &Invoice{}))
		e.ok(e.db.Create(&Invoice{ID: 42}))
		e.ok(e.db.First(&Invoice{}, sqltypes.SnowflakeOf[Invoice](42).String()))
		for _, condition := range [][]any{
			{"42"}, {"true"}, {"id", "42"}, {"id = ?", "42"}, {"id IN ?", []string{"42"}}, {"id = ?", []byte("42")}, {"id = ?", &boxed{"42"}},
			{"id = '42'"}, {"id + 0 = ?", "42"}, {"id + 0 = ?", []byte("42")}, {map[string]any{"id": "42"}},
		} {
			if err := e.db.Delete(&Invoice{}, condition...).Error; !errors.Is(err, sqltypes.ErrInvalid) {
				t.Errorf("%v: got error %v", condition, err)
			}
		}
	})
}
