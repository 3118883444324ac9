package sqltypes_test

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/keywright/keywright/sqltypes"
)

func ExampleParseUUID() {
	id, err := sqltypes.ParseUUID("{017F22E2-79B0-7CC3-98C4-DC0C0C07398F}")
	if errors.Is(err, sqltypes.ErrInvalid) {
		return // answer 400 Bad Request
	}
	made, _ := id.Time()
	fmt.Println(id, uuid.UUID(id).Version(), made)
	// Output: 017f22e2-79b0-7cc3-98c4-dc0c0c07398f VERSION_7 2022-02-22 19:22:22 +0000 UTC
}

func ExampleSnowflake() {
	var order struct{ ID sqltypes.Snowflake }
	_ = json.Unmarshal([]byte(`{"ID": 1050118621198921728}`), &order)
	out, _ := json.Marshal(order)
	fmt.Println(string(out))

	fmt.Println(json.Unmarshal([]byte(`{"ID": 1.05e18}`), &order))
	// Output:
	// {"ID":"1050118621198921728"}
	// invalid key: "1.05e18" is a float, so digits may be lost; pass a Snowflake as a string of all its digits
}

func ExampleUUIDText() {
	id := sqltypes.MustParseUUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")
	binary, _ := id.Value()
	text, _ := sqltypes.UUIDText(id).Value()
	fmt.Printf("%T %T\n", binary, text)
	// Output: []uint8 string
}
