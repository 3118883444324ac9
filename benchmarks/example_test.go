package benchmarks_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"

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
