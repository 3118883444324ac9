package fileregistry_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/fileregistry"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "shop")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	registry, err := fileregistry.New(filepath.Join(dir, "keywright.json"), 7, fileregistry.Config{})
	if err != nil {
		panic(err)
	}
	generator, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
	if err != nil {
		panic(err)
	}
	defer generator.Close()

	_, err = keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
	fmt.Println("node:", generator.Node())
	fmt.Println("a second generator is refused:", errors.Is(err, keys.ErrNodesHeld))
	// Output:
	// node: 7
	// a second generator is refused: true
}
