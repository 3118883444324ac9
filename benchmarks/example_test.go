package benchmarks_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/keywright/keywright/benchmarks"
)

func ExampleRun() {
	config := benchmarks.DefaultConfig() // embedded SQLite
	config.Keys, config.Rows, config.Repeat = []string{"snowflake", "uuidv7"}, 100, 1
	results, err := benchmarks.Run(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}

	var saved bytes.Buffer
	if err := results.Write(&saved, "json"); err != nil {
		log.Fatal(err)
	}
	var file struct {
		Runs []struct {
			Engine, Key string
			Rows        int
		}
	}
	if err := json.Unmarshal(saved.Bytes(), &file); err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Runs)
	// Output: [{sqlite snowflake 100} {sqlite uuidv7 100}]
}

// This measures a copy of the table orders, in the database that KEYWRIGHT_DSN names.
func ExampleRun_like() {
	ctx := context.Background()
	config := benchmarks.DefaultConfig()
	config.DSNs, config.Like = []string{os.Getenv("KEYWRIGHT_DSN")}, "orders"
	results, err := benchmarks.Run(ctx, config)
	if results != nil { // also beside an error, if only the clean-up or a later database failed
		err = errors.Join(err, results.Write(os.Stdout, "markdown"))
	}
	if err != nil {
		log.Fatal(err)
	}
}
