package gormcases

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

type Coupon struct {
	ID   sqltypes.SnowflakeOf[Coupon]
	Code string
}

func (Coupon) KeyPrefix() string { return "cpn" }

// A Parcel has a key of each kind.
type Parcel struct {
	ID        sqltypes.UUID
	Name      string
	CouponID  *sqltypes.SnowflakeOf[Coupon]
	BuyerID   sqltypes.UUIDOf[Buyer]
	Label     sqltypes.UUIDTextOf[Buyer]
	InvoiceID sqltypes.SnowflakeOf[Invoice]
	Serial    sqltypes.Snowflake
}

// parcelKeys returns the nth key of each column. The integers differ below a float's precision.
func parcelKeys(n int) map[string]any {
	u, i := [16]byte{0: byte(n * 37), 15: byte(n)}, int64(1<<60+n)
	return map[string]any{
		"id": sqltypes.UUID(u), "buyer_id": sqltypes.UUIDOf[Buyer](u), "label": sqltypes.UUIDTextOf[Buyer](u),
		"coupon_id": sqltypes.SnowflakeOf[Coupon](i), "invoice_id": sqltypes.SnowflakeOf[Invoice](i), "serial": sqltypes.Snowflake(i),
	}
}

func textOf(n int, column string) string { return fmt.Sprint(parcelKeys(n)[column]) }

// newParcels stores the parcels 1 to 6. The last has no coupon, and the one before has coupon 0.
func newParcels(t *testing.T, engine testdb.Engine) *env {
	e := newEnv(t, engine)
	e.must(e.db.AutoMigrate(&Coupon{}, &Parcel{}))
	for n := 1; n <= 6; n++ {
		row := parcelKeys(n)
		e.ok(e.bare.Model(&Coupon{}).Create(map[string]any{"id": row["coupon_id"], "code": fmt.Sprint(n)}))
		if row["name"] = fmt.Sprint(n); n >= 5 {
			row["coupon_id"] = []any{0, nil}[n-5]
		}
		e.ok(e.bare.Model(&Parcel{}).Create(row))
	}
	return e
}

// In these conditions # is a key column, ? one of its keys, and ¿ a list of them.
var (
	ordinaryConditions = []string{
		"# = ?", "#<>?", "# > ?", "# <= ?", "? < #", "# = (?)", "NOT (# >= ?)", "# IN ¿", "# NOT IN ¿", "# in (¿)", "# IN (?, ?)",
		"# BETWEEN ? AND ?", "# NOT BETWEEN ? AND ?", "(#, name) > (?, '3')", "(name, #) IN (('1', ?), ('2', ?))", "? IN (#)",
		"COALESCE(#, ?) = ?", "CASE # WHEN ? THEN 1 ELSE 0 END = 1", "NULLIF(#, ?) IS NULL", "CASE WHEN name > '2' THEN # END >= ?",
		"name IN (SELECT name FROM parcels WHERE # > ?)", "EXISTS (SELECT 1 FROM coupons WHERE code = name AND # <> ?)",
		"name IN (SELECT d.name FROM (SELECT name, # AS k FROM parcels) d WHERE d.k IN ¿)",
		"name IN (WITH c AS (SELECT * FROM parcels) SELECT name FROM c WHERE ? >= §)",
		"? IN (SELECT § FROM parcels p WHERE p.name < '4')",
		"name IN (SELECT code FROM coupons WHERE id >= ¢)", "name <> 'id' /* # = 1 */",
	}
	// These need not work with text, and on some engines do not work with keys.
	oddConditions = []string{
		"# IS ?", "# <=> ?", "# IS NOT DISTINCT FROM ?", "FIELD(#, ?, ?) > 0", "GREATEST(#, ?) = #", "# IN (SELECT ? UNION SELECT ?)",
		"# = COALESCE(NULL, ?)", "# = ANY (SELECT ?)", "name IN (SELECT name FROM parcels GROUP BY name HAVING MAX(#) > ?)",
		"EXISTS (SELECT 1 FROM (SELECT ? AS k) v WHERE v.k = #)", "# = CAST(? AS uuid)", "# = ? + 0", "# LIKE ?", "# = ? IS TRUE",
	}
)

// A condition is SQL with its arguments as keys, and as their text.
type condition struct {
	sql         string
	keys, texts []any
	ordinary    bool
}

func randomCondition(random *rand.Rand, depth int) condition {
	if depth > 0 && random.IntN(2) == 0 {
		a, b := randomCondition(random, depth-1), randomCondition(random, depth-1)
		sql := fmt.Sprintf([]string{"%s AND %s", "(%s OR %s)", "NOT (%s OR %s)"}[random.IntN(3)], a.sql, b.sql)
		return condition{sql, slices.Concat(a.keys, b.keys), slices.Concat(a.texts, b.texts), a.ordinary && b.ordinary}
	}
	c, forms := condition{ordinary: random.IntN(5) > 0}, oddConditions
	if c.ordinary {
		forms = ordinaryConditions
	}
	column := []string{"id", "buyer_id", "label", "coupon_id", "invoice_id", "serial"}[random.IntN(6)]
	form := forms[random.IntN(len(forms))]
	for _, mark := range form {
		a, b := 1+random.IntN(7), 1+random.IntN(7)
		switch mark {
		case '?':
			c.keys, c.texts = append(c.keys, parcelKeys(a)[column]), append(c.texts, textOf(a, column))
		case '¢':
			c.keys, c.texts = append(c.keys, parcelKeys(a)["coupon_id"]), append(c.texts, textOf(a, "coupon_id"))
		case '¿':
			c.keys = append(c.keys, []any{parcelKeys(a)[column], parcelKeys(b)[column]})
			c.texts = append(c.texts, []string{textOf(a, column), textOf(b, column)})
		}
	}
	written := "parcels." + column
	if column != "id" && random.IntN(2) == 0 {
		written = column
	}
	c.sql = strings.NewReplacer("#", written, "§", column, "¿", "?", "¢", "?").Replace(form)
	return c
}

// Each way runs a condition, and returns the names of the parcels that it chose.
var ways = []func(db *gorm.DB, sql string, args []any) ([]string, error){
	func(db *gorm.DB, sql string, args []any) (names []string, err error) {
		err = db.Model(&Parcel{}).Where(sql, args...).Order("name").Pluck("name", &names).Error
		return names, err
	},
	func(db *gorm.DB, sql string, args []any) (names []string, err error) {
		err = db.Raw("SELECT name FROM parcels WHERE "+sql+" ORDER BY name", args...).Scan(&names).Error
		return names, err
	},
	func(db *gorm.DB, sql string, args []any) (names []string, err error) {
		err = db.Model(&Coupon{}).Joins("JOIN parcels ON name = code AND "+sql, args...).Order("name").Pluck("name", &names).Error
		return names, err
	},
	func(db *gorm.DB, sql string, args []any) (names []string, err error) {
		chosen := db.Table("parcels").Select("name").Where(sql, args...)
		err = db.Model(&Coupon{}).Where("code IN (?)", chosen).Order("code").Pluck("code", &names).Error
		return names, err
	},
	func(db *gorm.DB, sql string, args []any) (names []string, err error) {
		tx := db.Begin()
		defer tx.Rollback()
		if err := tx.Exec("DELETE FROM marks WHERE code NOT IN (SELECT name FROM parcels WHERE "+sql+")", args...).Error; err != nil {
			return nil, err
		}
		err = tx.Table("marks").Order("code").Pluck("code", &names).Error
		return names, err
	},
}

// TestTextFindsWhatKeysFind compares the plugin, given keys and given their text, with GORM alone given the keys.
func TestTextFindsWhatKeysFind(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e, random := newParcels(t, engine), rand.New(rand.NewPCG(22, 0))
		e.ok(e.db.Exec("CREATE TABLE marks AS SELECT code FROM coupons"))
		const conditions = 400
		some := 0
		for range conditions {
			c, way := randomCondition(random, 2), random.IntN(len(ways))
			want, err := ways[way](e.bare, c.sql, c.keys)
			if err != nil && !c.ordinary {
				continue
			}
			e.must(err)
			for i, args := range [][]any{c.keys, c.texts} {
				got, err := ways[way](e.db, c.sql, args)
				if mayFail := i == 1 && !c.ordinary; err != nil && !mayFail || err == nil && !slices.Equal(got, want) {
					t.Fatalf("way %d, %s with %#v:\n got %v, %v\nwant %v", way, c.sql, args, got, err, want)
				}
			}
			if 0 < len(want) && len(want) < 6 {
				some++
			}
		}
		if some < conditions/4 {
			t.Errorf("only %d conditions chose some rows and not others", some)
		}
	})
}

func TestTextWhereAKeyIsCompared(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newParcels(t, engine)
		finds := func(query *gorm.DB, want string) {
			t.Helper()
			var names []string
			e.ok(query.Model(&Parcel{}).Order("name").Pluck("name", &names))
			e.equal(strings.Join(names, ""), want)
		}
		db, first, coupon := e.db, textOf(1, "id"), textOf(2, "coupon_id")
		finds(db.Where("id = @id", map[string]any{"id": &first}), "1")
		finds(db.Where("id = '"+first+"' OR coupon_id IN ('"+coupon+"', '"+textOf(3, "coupon_id")+"')"), "123")
		finds(db.Session(&gorm.Session{PrepareStmt: true}).Where("coupon_id = ?", coupon), "2")
		finds(db.Where("label <> ? AND name <> ?", pick(e, "", first, ""), first), pick(e, "123456", "23456", "123456"))
		finds(db.Where("? IN (SELECT code FROM coupons)", "3"), "123456")

		for _, condition := range [][]any{
			{"id NOT IN ?", []string{first, "nonsense"}}, {"id > ?", ""}, {"id <> ?", 0}, {"id > 0"}, {"coupon_id <> ?", textOf(2, "buyer_id")},
			{"id <> lower(?)", first}, {"id NOT LIKE ?", "a%"}, {"? NOT IN (id, name)", first}, {"coupon_id <> CAST(? AS DECIMAL)", coupon},
		} {
			_ = e.refuses(db, sqltypes.ErrInvalid, func(db *gorm.DB) *gorm.DB { return db.Delete(&Parcel{}, condition...) })
		}
		for _, db := range []*gorm.DB{db, db.Session(&gorm.Session{PrepareStmt: true})} {
			if err := db.Raw("SELECT name FROM parcels WHERE id <> ?", "nonsense").Row().Scan(new(string)); !errors.Is(err, sqltypes.ErrInvalid) {
				t.Errorf("Row got error %v", err)
			}
		}

		e.ok(db.Exec("INSERT INTO parcels (id, name, coupon_id) VALUES (?, '7', ?)", textOf(7, "id"), coupon))
		e.ok(db.Exec("UPDATE parcels SET buyer_id = ? WHERE id = ?", textOf(1, "buyer_id"), textOf(7, "id")))
		e.ok(db.Where("id NOT IN ?", []string{first, textOf(7, "id")}).Delete(&Parcel{}))
		finds(e.bare.Where("buyer_id = ?", parcelKeys(1)["buyer_id"]), "17")
		e.holds("SELECT name FROM parcels", 1, 7)
	})
}

func TestTextInATableThatHasNoModel(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, engine testdb.Engine) {
		e := newParcels(t, engine)
		first, second := textOf(1, "id"), textOf(2, "id")
		e.ok(e.db.Exec("CREATE TABLE notes (id varchar(40), parcel " + pick(e, "binary(16)", "uuid", "blob") +
			", coupon bigint, spelt " + pick(e, "binary(36)", "text", "blob") + ")"))
		for n := 1; n <= 2; n++ {
			e.ok(e.bare.Exec("INSERT INTO notes VALUES (?, ?, ?, ?)", fmt.Sprint("n", n), parcelKeys(n)["id"], parcelKeys(n)["coupon_id"], textOf(n, "id")))
		}
		counts := func(want int64, query string, args ...any) {
			t.Helper()
			var got int64
			e.ok(e.db.Raw("SELECT count(*) FROM "+query, args...).Scan(&got))
			e.equal(got, want)
		}
		counts(1, "notes WHERE parcel = ?", first)
		counts(1, "notes WHERE spelt = ?", first)
		counts(1, "notes WHERE coupon IN ?", []string{textOf(1, "serial"), textOf(3, "serial")})
		counts(6, "parcels WHERE EXISTS (SELECT 1 FROM notes WHERE id = ?)", "n1")                    // the column of notes
		counts(1, "parcels WHERE EXISTS (SELECT 1 FROM notes WHERE serial = ?)", textOf(1, "serial")) // and that of parcels
		_ = e.refuses(e.db, nil, func(db *gorm.DB) *gorm.DB {
			return db.Exec("DELETE FROM notes WHERE coupon <> ?", textOf(1, "coupon_id"))
		})
		e.ok(e.db.Exec("DELETE FROM notes WHERE parcel NOT IN ?", []string{second}))
		e.holds("SELECT id FROM notes", "n2")

		// A model that only AutoMigrate has met is known too.
		type Slip struct{ ID sqltypes.SnowflakeOf[Coupon] }
		e.must(e.db.AutoMigrate(&Slip{}))
		e.ok(e.db.Exec("INSERT INTO slips (id) VALUES (?)", "cpn_7"))
		e.holds("SELECT id FROM slips", 7)
	})
}
