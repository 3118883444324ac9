// Package moving_test runs what docs/moving.md says of other libraries.
package moving_test

import (
	"database/sql/driver"
	"errors"
	"strconv"
	"testing"

	"ariga.io/atlas/sql/migrate"
	atlasmysql "ariga.io/atlas/sql/mysql"
	atlaspostgres "ariga.io/atlas/sql/postgres"
	"ariga.io/atlas/sql/schema"
	"github.com/DATA-DOG/go-sqlmock"
	"github.com/go-playground/validator/v10"
	"github.com/golang-jwt/jwt/v5"
	"github.com/redis/go-redis/v9"
	"gorm.io/driver/mysql"
	"gorm.io/driver/postgres"
	"gorm.io/gen"
	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/test/integration/recipes/gormgen/ids"
	"github.com/keywright/keywright/internal/test/integration/recipes/gormgen/orders"
	"github.com/keywright/keywright/internal/test/integration/recipes/gormgen/query"
	"github.com/keywright/keywright/internal/test/integration/recipes/model"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys/keystest"
	"github.com/keywright/keywright/migrations"
	"github.com/keywright/keywright/sqltypes"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSQLMockSeesOnlyTheApplicationsStatements(t *testing.T) {
	type Order struct {
		ID         sqltypes.Snowflake
		CustomerID sqltypes.UUID
	}
	pool, mock, err := sqlmock.New()
	must(t, err)
	db, err := gorm.Open(mysql.New(mysql.Config{Conn: pool, SkipInitializeWithVersion: true}))
	must(t, err)
	must(t, db.Use(gormplugin.New(gormplugin.Config{Snowflake: keystest.Snowflake(1), UUID: keystest.UUIDv7(1)})))

	id, customer := sqltypes.MustParse[sqltypes.Snowflake]("132633958809604097"), sqltypes.UUID{1}
	mock.ExpectQuery(".*").WithArgs(id, 1).WillReturnRows(sqlmock.NewRows([]string{"id", "customer_id"}).AddRow(id, customer))
	mock.ExpectBegin()
	mock.ExpectExec("INSERT INTO `orders`").WithArgs(id, customer).WillReturnResult(sqlmock.NewResult(0, 1))
	mock.ExpectCommit()
	mock.ExpectQuery(".*").WillReturnRows(sqlmock.NewRows([]string{"count"}).AddRow(1))
	mock.MatchExpectationsInOrder(false) // so any query of the plugin's would use one up

	var found Order
	created := Order{CustomerID: customer}
	must(t, db.Create(&created).Error)
	must(t, db.First(&found, id).Error)
	must(t, db.Model(&Order{}).Count(new(int64)).Error)
	must(t, mock.ExpectationsWereMet())
	if found != created {
		t.Errorf("got %v, want %v", found, created)
	}
}

func TestSQLMockOnPostgreSQL(t *testing.T) {
	type Order struct {
		ID         sqltypes.Snowflake
		CustomerID sqltypes.UUID
	}
	pool, mock, err := sqlmock.New()
	must(t, err)
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: pool}), &gorm.Config{SkipDefaultTransaction: true})
	must(t, err)
	must(t, db.Use(gormplugin.New(gormplugin.Config{Snowflake: keystest.Snowflake(1)})))
	customer := sqltypes.UUID{1}
	mock.ExpectExec(`INSERT INTO "orders"`).WithArgs(sqlmock.AnyArg(), customer.String()).WillReturnResult(sqlmock.NewResult(0, 1))
	must(t, db.Create(&Order{CustomerID: customer}).Error)
	must(t, mock.ExpectationsWereMet())
}

// reissue signs claims, and reads them into those of another release.
func reissue(t *testing.T, from, into jwt.Claims) error {
	t.Helper()
	secret := []byte("a secret for this test")
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, from).SignedString(secret)
	must(t, err)
	_, err = jwt.ParseWithClaims(token, into, func(*jwt.Token) (any, error) { return secret, nil })
	return err
}

type claims[K any] struct {
	UserID K `json:"uid"`
	jwt.RegisteredClaims
}

type user struct{}

func (user) KeyPrefix() string                { return "usr" }
func (user) KeyPlainText() sqltypes.PlainText { return sqltypes.AcceptPlain }

func TestJWTClaims(t *testing.T) {
	const id = 1<<58 + 1
	var plain claims[sqltypes.Snowflake]
	var prefixed claims[sqltypes.SnowflakeOf[user]]
	var old claims[uint]
	loose := jwt.MapClaims{}
	for _, into := range []jwt.Claims{&plain, &prefixed, loose} {
		must(t, reissue(t, claims[uint]{UserID: id}, into))
	}
	must(t, reissue(t, claims[int64]{UserID: id}, &old))
	if plain.UserID != id || prefixed.UserID != id || old.UserID != id || int64(loose["uid"].(float64)) == id {
		t.Errorf("got %v, %v, %v and %v; only the last should be rounded", plain.UserID, prefixed.UserID, old.UserID, loose["uid"])
	}
	if err := reissue(t, plain, &old); !errors.Is(err, jwt.ErrTokenMalformed) {
		t.Errorf("the old release reads a string claim: %v", err)
	}
	must(t, reissue(t, plain, loose))
	if loose["uid"] != strconv.Itoa(id) {
		t.Errorf("got the claim %#v", loose["uid"])
	}
}

func TestValidator(t *testing.T) {
	v, seven := validator.New(), sqltypes.MustParseUUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")
	for _, c := range []struct {
		value any
		tag   string
		valid bool
	}{
		{sqltypes.Snowflake(0), "required", false},
		{sqltypes.UUID{}, "required", false},
		{model.InvoiceID(1), "required,gt=0", true},
		{seven, "required,uuid", true},
		{seven, "uuid4", false},
		{seven.String(), "uuid4", false},
		{model.StoreID(seven), "required", true},
		{model.StoreID(seven), "uuid", false},
	} {
		if err := v.Var(c.value, c.tag); (err == nil) != c.valid {
			t.Errorf("%T with %s gives %v", c.value, c.tag, err)
		}
	}
}

func TestRedisFillsKeysFromAHash(t *testing.T) {
	type hash struct {
		Order ids.Order     `redis:"order"`
		User  sqltypes.UUID `redis:"user"`
	}
	got, want := hash{}, hash{1 << 58, sqltypes.UUID{1}}
	reply := map[string]string{"order": want.Order.String(), "user": want.User.String()}
	if must(t, redis.NewMapStringStringResult(reply, nil).Scan(&got)); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGenTakesKeysFromAnotherPackage(t *testing.T) {
	engines := []testdb.Engine{testdb.MySQL.With("mysql", "parseTime=true"), testdb.Postgres, testdb.SQLite}
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		db := testdb.GORM(t, e.DSN(t))
		must(t, db.Use(gormplugin.New(gormplugin.Config{Snowflake: keystest.Snowflake(1)})))
		must(t, db.AutoMigrate(&orders.Order{}))
		o, rows := query.Use(db).Order, []*orders.Order{{}, {}, {}}
		must(t, o.WithContext(t.Context()).Create(rows...))
		for i, condition := range []gen.Condition{
			o.ID.Eq(sqltypes.MustParse[ids.Order]("ord_" + rows[2].ID.Untyped().String())),
			o.ID.Gt(rows[1].ID),
			o.ID.NotIn(rows[0].ID, rows[1].ID),
			o.PublicID.Eq(rows[2].PublicID),
			o.PublicID.In([]driver.Valuer{rows[2].PublicID, sqltypes.UUID{1}}...),
		} {
			found, err := o.WithContext(t.Context()).Where(condition).Find()
			if must(t, err); len(found) != 1 || found[0].ID != rows[2].ID {
				t.Errorf("condition %d finds %v, want only %v", i, found, rows[2].ID)
			}
		}
	})
}

func TestAtlasLeavesOutTheTablesThatItExcludes(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		db := e.Open(t)
		testdb.Exec(t, db, "CREATE TABLE orders (id BIGINT PRIMARY KEY)")
		atlas, err := map[string]func(schema.ExecQuerier) (migrate.Driver, error){"mysql": atlasmysql.Open, "postgres": atlaspostgres.Open}[e.Name](db)
		must(t, err)
		desired, err := atlas.InspectSchema(t.Context(), "", nil)
		must(t, err)
		must(t, migrations.Up(t.Context(), db))
		plans := func(current *schema.Schema) bool {
			changes, err := atlas.SchemaDiff(current, desired)
			must(t, err)
			return len(changes) > 0
		}
		all, err := atlas.InspectSchema(t.Context(), "", nil)
		must(t, err)
		inSchema, err := atlas.InspectSchema(t.Context(), "", &schema.InspectOptions{Exclude: []string{"keywright_*"}})
		must(t, err)
		realm, err := atlas.InspectRealm(t.Context(), &schema.InspectRealmOption{Schemas: []string{desired.Name}, Exclude: []string{"*.keywright_*"}})
		must(t, err)
		if !plans(all) || plans(inSchema) || plans(realm.Schemas[0]) {
			t.Errorf("Atlas plans changes: %v without the setting, and %v and %v with it", plans(all), plans(inSchema), plans(realm.Schemas[0]))
		}
	})
}
