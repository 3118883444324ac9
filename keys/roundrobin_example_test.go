package keys_test

import (
	"context"
	"fmt"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// Two nodes in one process have twice the capacity of one.
func ExampleRoundRobin() {
	ctx := context.Background()
	var nodes []keys.Generator[sqltypes.Snowflake]
	for _, node := range []int{7, 8} {
		g, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: keys.Static(node)})
		if err != nil {
			panic(err)
		}
		defer g.Close()
		nodes = append(nodes, g)
	}
	both, err := keys.RoundRobin(nodes...)
	if err != nil {
		panic(err)
	}
	for range 4 {
		id, err := both.Next(ctx)
		if err != nil {
			panic(err)
		}
		fmt.Print(keys.Layout{}.Decode(id).Node, " ")
	}
	// Output: 7 8 7 8
}
