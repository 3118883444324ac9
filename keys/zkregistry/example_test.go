package zkregistry_test

import (
	"context"
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/zkregistry"
)

func Example() {
	conn, _, err := zk.Connect([]string{"localhost:2181"}, 4*time.Second)
	if err != nil {
		panic(err)
	}
	defer conn.Close()

	// The second of 32 datacenters, each with 32 nodes and a registry of its own.
	registry, err := zkregistry.New(conn, zkregistry.Config{Nodes: keys.NodeRange{First: 32, Count: 32}})
	if err != nil {
		panic(err)
	}
	ctx := context.Background()
	generator, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
	if err != nil {
		panic(err)
	}
	defer generator.Close()
	fmt.Println(generator.Next(ctx))
}
