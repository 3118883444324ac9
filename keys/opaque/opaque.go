// Package opaque maps keys to public IDs that show neither time nor order, and back, with
// no second column.
//
//	orders, err := opaque.New[sqltypes.Snowflake]("ord", opaque.Secret{Version: '1', Key: secret})
//	token := orders.Encode(order.ID) // such as ord_1fka70q0yzfybfn13kaaf2fg5wg
//	id, err := orders.Decode(token)
//
// A token is a prefix, an underscore, the version of the secret, and the
// encrypted key in lower-case base 32. One key always gives the same token
// under one secret, so tokens can be used in URLs and caches.
//
// A token does not authorize anyone. It cannot be guessed, but it can be passed on,
// so check that the caller may see the row as you would with a plain key.
package opaque

import (
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// ErrInvalid is the one error for every bad token. It does not say what was
// wrong, since that would help someone who is guessing.
var ErrInvalid = errors.New("opaque: the public ID is not valid")

const (
	minSecretBytes = 32
	// Crockford's alphabet, which has no i, l, o or u.
	alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	// Buffers of these sizes stay on the stack.
	longestSealed, longestToken = 24, 73
)

var (
	encoding    = base32.NewEncoding(alphabet).WithPadding(base32.NoPadding)
	validPrefix = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)
)

// digitValues holds each byte's place in the alphabet, or -1.
var digitValues = func() (values [256]int8) {
	for b := range values {
		values[b] = int8(strings.IndexByte(alphabet, byte(b)))
	}
	return values
}()

// A Secret is what tokens are encrypted with. Printing it shows no key.
type Secret struct {
	// Version is written in each token, to say which secret opens it. It is one of
	// '0' to '9' and 'a' to 'z'. Required.
	Version byte
	// Key is at least 32 random bytes; a password is not enough. Required.
	Key []byte `json:"-"`
}

// Format prints only the version, whatever the verb.
func (s Secret) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "secret %q", s.Version) }

// A Codec maps the keys of one entity type. It is safe for concurrent use.
type Codec[K ~int64 | ~[16]byte] struct {
	prefix  string // with its underscore
	length  int    // of a whole token
	current byte
	sealers map[byte]*sealer
}

// New returns the codec for one entity type, such as "ord" for orders. The
// prefix is a lower-case letter and up to 31 more letters, digits and
// underscores. Each prefix gets cipher keys of its own, so one secret is enough
// for all types, and a token of one type is invalid as any other.
//
// The first secret makes tokens. All of them open tokens.
func New[K ~int64 | ~[16]byte](prefix string, secrets ...Secret) (*Codec[K], error) {
	if !validPrefix.MatchString(prefix) {
		return nil, fmt.Errorf("opaque: the prefix %.64q must be a lower-case letter and up to 31 more of a-z, 0-9 and _", prefix)
	}
	if len(secrets) == 0 {
		return nil, errors.New("opaque: there is no secret; pass at least one")
	}
	var zero K
	width := binary.Size(zero)
	c := &Codec[K]{
		prefix:  prefix + "_",
		length:  len(prefix) + 2 + encoding.EncodedLen(width+checkBytes),
		current: secrets[0].Version,
		sealers: make(map[byte]*sealer, len(secrets)),
	}
	for _, secret := range secrets {
		switch v := secret.Version; {
		case (v < '0' || v > '9') && (v < 'a' || v > 'z'):
			return nil, fmt.Errorf("opaque: the version %q must be a character from '0' to '9' or 'a' to 'z'", v)
		case c.sealers[v] != nil:
			return nil, fmt.Errorf("opaque: two secrets have the version %q; give each its own", v)
		case len(secret.Key) < minSecretBytes:
			return nil, fmt.Errorf("opaque: %v has %d bytes; use at least %d random ones", secret, len(secret.Key), minSecretBytes)
		}
		s, err := newSealer(secret, prefix, width)
		if err != nil {
			return nil, fmt.Errorf("opaque: derive keys from %v: %w", secret, err)
		}
		c.sealers[secret.Version] = s
	}
	return c, nil
}

// Encode returns the token for a key.
func (c *Codec[K]) Encode(key K) string {
	sealed := c.sealers[c.current].seal(make([]byte, 0, longestSealed), bytesOf(key))
	token := append(append(make([]byte, 0, longestToken), c.prefix...), c.current)
	return string(encoding.AppendEncode(token, sealed))
}

// Decode returns the key in a token, or [ErrInvalid]. It accepts only the
// spelling that Encode gives, so a key has exactly one token per secret.
func (c *Codec[K]) Decode(token string) (none K, _ error) {
	if len(token) != c.length || !strings.HasPrefix(token, c.prefix) {
		return none, ErrInvalid
	}
	s := c.sealers[token[len(c.prefix)]]
	sealed, ok := decodeExactly(make([]byte, 0, longestSealed), token[len(c.prefix)+1:])
	if s == nil || !ok {
		return none, ErrInvalid
	}
	plain, ok := s.open(sealed)
	if !ok {
		return none, ErrInvalid
	}
	return keyOf[K](plain), nil
}

// decodeExactly appends the bytes that text spells. Unlike the decoder of package
// base32, it refuses line breaks and spare bits that are set.
func decodeExactly(dst []byte, text string) ([]byte, bool) {
	var pending, count uint // bits that are in no byte yet
	for i := range len(text) {
		digit := digitValues[text[i]]
		if digit < 0 {
			return nil, false
		}
		if pending, count = pending<<5|uint(digit), count+5; count >= 8 {
			count -= 8
			dst = append(dst, byte(pending>>count))
		}
	}
	return dst, pending%(1<<count) == 0
}

func bytesOf[K ~int64 | ~[16]byte](key K) (plain plainKey) {
	if v := reflect.ValueOf(&key).Elem(); v.CanInt() {
		binary.BigEndian.PutUint64(plain[:], uint64(v.Int()))
	} else {
		copy(plain[:], v.Bytes())
	}
	return plain
}

func keyOf[K ~int64 | ~[16]byte](plain plainKey) (key K) {
	if v := reflect.ValueOf(&key).Elem(); v.CanInt() {
		v.SetInt(int64(binary.BigEndian.Uint64(plain[:])))
	} else {
		copy(v.Bytes(), plain[:])
	}
	return key
}
