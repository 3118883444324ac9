package sqltypes

import (
	"encoding/binary"
	"slices"
	"strings"
)

const (
	canonicalLen = 36
	urnPrefix    = "urn:uuid:"
	lowerHex     = "0123456789abcdef"
	upperHex     = "0123456789ABCDEF"
)

// hexPairs holds each byte's two hex digits, the first in the low byte.
var hexPairs = func() (pairs [256]uint16) {
	for b := range pairs {
		pairs[b] = uint16(lowerHex[b>>4]) | uint16(lowerHex[b&15])<<8
	}
	return pairs
}()

// pairValues is the reverse of hexPairs, in either letter case. A pair of digits has
// its value plus isPair, and any other pair has 0. The 484 pairs of digits lie on
// a dozen pages, so most of the table is never in memory.
var pairValues [1 << 16]uint64

const isPair = 1 << 32

func init() {
	for b := range uint64(len(hexPairs)) {
		for _, first := range []byte{lowerHex[b>>4], upperHex[b>>4]} {
			for _, second := range []byte{lowerHex[b&15], upperHex[b&15]} {
				pairValues[uint16(first)|uint16(second)<<8] = isPair | b
			}
		}
	}
}

func appendUUID(b []byte, u *UUID) []byte {
	start := len(b)
	b = slices.Grow(b, canonicalLen)[:start+canonicalLen]
	encodeUUID((*[canonicalLen]byte)(b[start:]), u)
	return b
}

func encodeUUID(dst *[canonicalLen]byte, u *UUID) {
	const dash = uint64('-')
	le := binary.LittleEndian
	le.PutUint64(dst[0:], hexOf(u[0], u[1])|hexOf(u[2], u[3])<<32)
	le.PutUint64(dst[8:], dash|hexOf(u[4], u[5])<<8|dash<<40|uint64(hexPairs[u[6]])<<48)
	le.PutUint64(dst[16:], uint64(hexPairs[u[7]])|dash<<16|hexOf(u[8], u[9])<<24|dash<<56)
	le.PutUint64(dst[24:], hexOf(u[10], u[11])|hexOf(u[12], u[13])<<32)
	le.PutUint32(dst[32:], uint32(hexOf(u[14], u[15])))
}

func hexOf(a, b byte) uint64 { return uint64(hexPairs[a]) | uint64(hexPairs[b])<<16 }

// decodeUUID reads s into u. If s is no UUID, u stays as it was.
func decodeUUID(u *UUID, s string) error {
	if len(s) != canonicalLen {
		return decodeOtherForm(u, s)
	}
	// Each word gets four bytes in its low half, and their isPair bits in its high half.
	a := ((pairAt(s, 6)<<8|pairAt(s, 4))<<8|pairAt(s, 2))<<8 | pairAt(s, 0)
	b := ((pairAt(s, 16)<<8|pairAt(s, 14))<<8|pairAt(s, 11))<<8 | pairAt(s, 9)
	c := ((pairAt(s, 26)<<8|pairAt(s, 24))<<8|pairAt(s, 21))<<8 | pairAt(s, 19)
	d := ((pairAt(s, 34)<<8|pairAt(s, 32))<<8|pairAt(s, 30))<<8 | pairAt(s, 28)
	if (a&b&c&d)/isPair != 0x01010101 || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return notUUID(s)
	}
	binary.LittleEndian.PutUint64(u[:8], b<<32|uint64(uint32(a)))
	binary.LittleEndian.PutUint64(u[8:], d<<32|uint64(uint32(c)))
	return nil
}

func decodeOtherForm(u *UUID, s string) error {
	var read UUID
	var ok bool
	switch {
	case len(s) == canonicalLen+2 && s[0] == '{' && s[len(s)-1] == '}':
		ok = decodeUUID(&read, s[1:len(s)-1]) == nil
	case len(s) == len(urnPrefix)+canonicalLen && strings.EqualFold(s[:len(urnPrefix)], urnPrefix):
		ok = decodeUUID(&read, s[len(urnPrefix):]) == nil
	case len(s) == 2*len(u):
		all := uint64(isPair)
		for i := range read {
			pair := pairAt(s, 2*i)
			read[i], all = byte(pair), all&pair
		}
		ok = all != 0
	}
	if !ok {
		return notUUID(s)
	}
	*u = read
	return nil
}

func pairAt(s string, i int) uint64 { return pairValues[uint16(s[i])|uint16(s[i+1])<<8] }
