package pgxtypes_test

import (
	"fmt"
	"log"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/keywright/keywright/sqltypes"
	"github.com/keywright/keywright/sqltypes/pgxtypes"
)

func ExampleAfterConnect() {
	config, err := pgxpool.ParseConfig("postgres://localhost/shop")
	if err != nil {
		log.Fatal(err)
	}
	config.AfterConnect = pgxtypes.AfterConnect
	// Then pass config to pgxpool.NewWithConfig.
}

func ExampleRegister() {
	m := pgtype.NewMap() // or conn.TypeMap()
	pgxtypes.Register(m)

	ids := []sqltypes.UUID{sqltypes.MustParseUUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")}
	sent, err := m.Encode(0, pgtype.TextFormatCode, ids, nil)
	fmt.Println(string(sent), err)
	// Output: {017f22e2-79b0-7cc3-98c4-dc0c0c07398f} <nil>
}
