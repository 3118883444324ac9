package convert_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/keywright/keywright/convert"
)

func Example() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", "file:example?mode=memory&cache=shared")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, "CREATE TABLE orders (id TEXT PRIMARY KEY)"); err != nil {
		log.Print(err)
		return
	}

	result, err := convert.Execute(ctx, db, convert.Request{Table: "orders", To: convert.Binary}, convert.Options{Swap: true})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Outcome, result.Plan.Columns)
	// Output: converted [{main.orders id TEXT blob}]
}
