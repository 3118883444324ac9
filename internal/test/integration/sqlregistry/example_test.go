package sqlregistry_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", ":memory:")
	check(err)
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have its own memory

	check(migrations.Up(ctx, db))
	registry, err := sqlregistry.New(ctx, db, sqlregistry.Config{Namespace: "orders"})
	check(err)
	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
	check(err)
	defer gen.Close()

	other, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
	check(err)
	defer other.Close()
	fmt.Println("the nodes differ:", gen.Node() != other.Node())
	// Output: the nodes differ: true
}
