package keys_test

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/keywright/keywright/keys"
)

func ExampleNodeFromEnv() {
	os.Setenv("ORDERS_NODE", "1024")
	defer os.Unsetenv("ORDERS_NODE")

	_, err := keys.NodeFromEnv("ORDERS_NODE", keys.Layout{})
	fmt.Println(err)
	// Output: keys: the environment variable ORDERS_NODE is "1024"; the layout needs a number from 0 to 1023
}

func ExampleNodeFromOrdinal() {
	fmt.Println(keys.NodeFromOrdinal("orders-3", keys.Layout{}))
	// Output: 3 <nil>
}

func ExampleNodeFromIP() {
	subnet := netip.MustParsePrefix("10.1.4.0/22")
	fmt.Println(keys.NodeFromIP(netip.MustParseAddr("10.1.5.3"), subnet, keys.Layout{}))
	// Output: 259 <nil>
}

func ExampleNodeFromMAC() {
	mac, _ := net.ParseMAC("00:00:5e:00:53:01")
	fmt.Println(keys.NodeFromMAC(mac, keys.Layout{}))
	// Output: 834 <nil>
}
