package opaque_test

import (
	"fmt"

	"github.com/keywright/keywright/keys/opaque"
	"github.com/keywright/keywright/sqltypes"
)

func Example() {
	key := []byte("an example: use 32 random bytes!")
	orders, err := opaque.New[sqltypes.Snowflake]("ord", opaque.Secret{Version: '1', Key: key})
	if err != nil {
		panic(err)
	}
	token := orders.Encode(175928847299117063)
	id, err := orders.Decode(token)
	fmt.Println(token, id, err)

	_, err = orders.Decode(token[:len(token)-1])
	fmt.Println(err)
	// Output:
	// ord_1fka70q0yzfybfn13kaaf2fg5wg 175928847299117063 <nil>
	// opaque: the public ID is not valid
}

func Example_rotation() {
	old := opaque.Secret{Version: '1', Key: []byte("an example: use 32 random bytes!")}
	fresh := opaque.Secret{Version: '2', Key: []byte("another example of just 32 bytes")}

	orders, err := opaque.New[sqltypes.Snowflake]("ord", fresh, old)
	if err != nil {
		panic(err)
	}
	id, err := orders.Decode("ord_1fka70q0yzfybfn13kaaf2fg5wg")
	fmt.Println(orders.Encode(id), err)
	// Output: ord_2y99mm5mgt5zxxmhrt4ada6rha8 <nil>
}
