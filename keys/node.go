package keys

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// NodeFromEnv returns the decimal number in an environment variable, as a node
// for [Static] or a state file. An unset or empty variable is an error.
func NodeFromEnv(variable string, layout Layout) (int, error) {
	text := strings.TrimSpace(os.Getenv(variable))
	if text == "" {
		return 0, fmt.Errorf("keys: the environment variable %s is not set; give each process a node number of its own in it", variable)
	}
	return parseNode(text, "the environment variable "+variable, layout)
}

var podName = regexp.MustCompile(`^[^.]+-(0|[1-9][0-9]*)(\.|$)`)

// NodeFromOrdinal returns the ordinal that ends the name of a StatefulSet's pod:
// 3 for "orders-3". The empty name means this host's. Ordinals are unique only
// within one StatefulSet.
func NodeFromOrdinal(pod string, layout Layout) (int, error) {
	if pod == "" {
		var err error
		if pod, err = os.Hostname(); err != nil {
			return 0, fmt.Errorf("keys: read the host's name: %w", err)
		}
	}
	m := podName.FindStringSubmatch(pod)
	if m == nil {
		return 0, fmt.Errorf("keys: the name %.64q does not end in an ordinal, as orders-3 does; outside a StatefulSet, lease a node", pod)
	}
	return parseNode(m[1], fmt.Sprintf("the ordinal of %.64q", pod), layout)
}

func parseNode(text, source string, layout Layout) (int, error) {
	if err := layout.Validate(); err != nil {
		return 0, err
	}
	node, err := strconv.Atoi(text)
	if err != nil || node < 0 || node >= layout.Nodes() {
		return 0, fmt.Errorf("keys: %s is %.64q; the layout needs a number from 0 to %d", source, text, layout.Nodes()-1)
	}
	return node, nil
}

// NodeFromIP returns an address's offset within a prefix: 259 for 10.1.5.3 in
// 10.1.4.0/22. The zero address means this host's only one in the prefix. A
// prefix with more addresses than the layout has nodes is an error, so that the
// mistake shows on the first host and not on the thousandth.
func NodeFromIP(addr netip.Addr, prefix netip.Prefix, layout Layout) (int, error) {
	f, err := layout.compile()
	if err != nil {
		return 0, err
	}
	hostBits := prefix.Addr().BitLen() - prefix.Bits()
	switch {
	case !prefix.IsValid():
		return 0, errors.New("keys: the prefix is not valid; give one such as 10.1.4.0/22")
	case hostBits > f.NodeBits:
		return 0, fmt.Errorf("keys: the prefix %v has more addresses than the layout has nodes; use a /%d or longer, or lease a node",
			prefix, prefix.Addr().BitLen()-f.NodeBits)
	case !addr.IsValid():
		if addr, err = localAddress(prefix); err != nil {
			return 0, err
		}
	}
	if addr = addr.Unmap().WithZone(""); !prefix.Contains(addr) {
		return 0, fmt.Errorf("keys: the address %v is not in the prefix %v", addr, prefix)
	}
	bytes := addr.As16()
	return int(int64(binary.BigEndian.Uint64(bytes[8:])) & mask(hostBits)), nil
}

func localAddress(prefix netip.Prefix) (netip.Addr, error) {
	all, err := net.InterfaceAddrs()
	if err != nil {
		return netip.Addr{}, fmt.Errorf("keys: list the host's addresses: %w", err)
	}
	var within []netip.Addr
	for _, a := range all {
		if p, err := netip.ParsePrefix(a.String()); err == nil && prefix.Contains(p.Addr()) {
			within = append(within, p.Addr())
		}
	}
	if len(within) != 1 {
		return netip.Addr{}, fmt.Errorf("keys: this host has %d addresses in %v, and not one; check the prefix, or name the address", len(within), prefix)
	}
	return within[0], nil
}

// NodeFromMAC hashes a hardware address to a node. A nil address means that of
// this host's first interface that is up.
//
// Two hosts can get the same node. Among 1,024 nodes the odds that some do are
// 1% for 5 hosts, 4% for 10 and 50% for 38, and containers on different hosts
// often have the very same address. Prefer any other source, or claim the number
// in a registry with a [NodeRange] of one node, which turns a collision into an error.
func NodeFromMAC(mac net.HardwareAddr, layout Layout) (int, error) {
	f, err := layout.compile()
	if err != nil {
		return 0, err
	}
	if mac == nil {
		interfaces, err := net.Interfaces()
		if err != nil {
			return 0, fmt.Errorf("keys: list the host's interfaces: %w", err)
		}
		mac = firstMAC(interfaces)
	}
	if !identifies(mac) {
		return 0, errors.New("keys: there is no hardware address that tells this host from others; take the node from another source")
	}
	sum := sha256.Sum256(mac)
	return int(int64(binary.BigEndian.Uint64(sum[:])) & mask(f.NodeBits)), nil
}

func firstMAC(interfaces []net.Interface) net.HardwareAddr {
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && identifies(i.HardwareAddr) {
			return i.HardwareAddr
		}
	}
	return nil
}

// identifies rules out the zeros of loopback and tunnel interfaces.
func identifies(mac net.HardwareAddr) bool { return len(mac) >= 6 && slices.Max(mac) != 0 }
