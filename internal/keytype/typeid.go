package keytype

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file writes and reads the parts of a TypeID, as version 0.3.0 of
// its specification has them (github.com/jetify-com/typeid):
//
//	ord_01h455vb4pex5vsknk084sn02q
//
// The prefix names an entity. The suffix is two zero bits and a UUID's 128, five
// to a character. An empty prefix has no underscore after it.

// The lengths of the prefix and of the suffix.
const (
	MaxPrefixLen = 63
	TypeIDLen    = 26
)

// TypeIDRule says what [DecodeTypeID] accepts, for a message.
const TypeIDRule = "26 characters of lower-case base 32, the first from 0 to 7"

const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"

var validPrefix = regexp.MustCompile(`^([a-z]([a-z_]{0,61}[a-z])?)?$`)

// values holds what each character is worth, or -1 if it is not in the alphabet.
var values = func() (values [256]int8) {
	for c := range values {
		values[c] = int8(strings.IndexByte(alphabet, byte(c)))
	}
	return values
}()

// TypeIDLead returns what stands before a suffix: the prefix and its underscore. It
// fails for a prefix that the specification does not allow.
func TypeIDLead(prefix string) (string, error) {
	switch {
	case !validPrefix.MatchString(prefix):
		return "", fmt.Errorf("the prefix %.70q must be up to %d of a-z and _, with a letter at each end", prefix, MaxPrefixLen)
	case prefix == "":
		return "", nil
	}
	return prefix + "_", nil
}

// AppendTypeID appends the 26 characters of a UUID.
func AppendTypeID(b []byte, u [16]byte) []byte {
	start := len(b)
	b = slices.Grow(b, TypeIDLen)[:start+TypeIDLen]
	suffix := (*[TypeIDLen]byte)(b[start:])
	high, low := binary.BigEndian.Uint64(u[:8]), binary.BigEndian.Uint64(u[8:])
	for i := TypeIDLen - 1; i >= 0; i-- {
		suffix[i] = alphabet[low&31]
		high, low = high>>5, high<<59|low>>5
	}
	return b
}

// DecodeTypeID returns the UUID in a suffix. It accepts only what [AppendTypeID] writes.
func DecodeTypeID[T string | []byte](suffix T) (u [16]byte, ok bool) {
	if len(suffix) != TypeIDLen || suffix[0] > '7' { // a higher first character needs a 129th bit
		return u, false
	}
	var high, low uint64
	var all int8 // negative once any value is
	for i := range TypeIDLen {
		value := values[suffix[i]]
		all |= value
		high, low = high<<5|low>>59, low<<5|uint64(value&31)
	}
	if all < 0 {
		return u, false
	}
	binary.BigEndian.PutUint64(u[:8], high)
	binary.BigEndian.PutUint64(u[8:], low)
	return u, true
}
