package opaque_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/keywright/keywright/keys/opaque"
	"github.com/keywright/keywright/sqltypes"
)

var (
	first  = opaque.Secret{Version: '1', Key: counting(0)}
	second = opaque.Secret{Version: 'b', Key: counting(32)}
)

func counting(from byte) []byte {
	key := make([]byte, 32)
	for i := range key {
		key[i] = from + byte(i)
	}
	return key
}

func codec[K ~int64 | ~[16]byte](t *testing.T, prefix string, secrets ...opaque.Secret) *opaque.Codec[K] {
	t.Helper()
	c, err := opaque.New[K](prefix, secrets...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func pin[K ~int64 | ~[16]byte](t *testing.T, c *opaque.Codec[K], key K, token string) {
	t.Helper()
	if got, err := c.Decode(token); got != key || err != nil || c.Encode(key) != token {
		t.Errorf("%v gives %s; %s gives %v, %v", key, c.Encode(key), token, got, err)
	}
}

func refuse[K ~int64 | ~[16]byte](t *testing.T, c *opaque.Codec[K], tokens ...string) {
	t.Helper()
	for _, token := range tokens {
		if key, err := c.Decode(token); err != opaque.ErrInvalid || key != *new(K) { //nolint:errorlint // nothing may be added to it
			t.Errorf("%q gives %v, %v", token, key, err)
		}
	}
}

// These were computed apart from this package, with Python's hmac and OpenSSL's
// AES. Users have such tokens in their URLs: never change one.
func TestFixedTokens(t *testing.T) {
	orders := codec[sqltypes.Snowflake](t, "ord", first)
	pin(t, orders, 1, "ord_190xhkr4a2c2wsgpgs725he5k5m")
	pin(t, orders, 175928847299117063, "ord_1vax6he3z9xvxcn80a4bqpj2sh8")
	pin(t, orders, math.MaxInt64, "ord_1gshgp6xq632e5kbsxtgwsfx8jm")
	pin(t, codec[int64](t, "ord", second, first), 1, "ord_bgfm9knrg40w3t5e4cbymm2fkn4")
	customers := codec[sqltypes.UUID](t, "cus", first)
	pin(t, customers, sqltypes.MustParseUUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f"), "cus_1s3vkpbxtmrkj2d8z9mb8f2jh7gqvdgc1z5zbxb0")
	pin(t, customers, sqltypes.UUID{}, "cus_11m834f7vd2r7zrjqkbb0y6yky6n7tgs3kk13bt0")
}

func TestOnlyTheTokenItselfOpens(t *testing.T) {
	onlyItself(t, sqltypes.Snowflake(175928847299117063))
	onlyItself(t, sqltypes.UUID{1, 2, 3})
}

func onlyItself[K ~int64 | ~[16]byte](t *testing.T, key K) {
	c := codec[K](t, "ord", first, second, opaque.Secret{Version: '2', Key: first.Key})
	token := c.Encode(key)
	for i := range len(token) {
		refuse(t, c, token[:i], token[i+1:], token[:i]+token[i+1:], token[:i]+"\n"+token[i:])
		for b := range 256 {
			if byte(b) != token[i] {
				refuse(t, c, token[:i]+string([]byte{byte(b)})+token[i+1:])
			}
		}
		if i >= len("ord_1") { // the decoder skips line breaks, and so gives fewer bytes
			refuse(t, c, token[:i]+strings.Repeat("\n", len(token)-i))
		}
	}
	other := codec[K](t, "inv", first).Encode(key)
	refuse(t, c, token+"0", token+"=", strings.ToUpper(token), other, "ord"+other[3:],
		codec[K](t, "ord", opaque.Secret{Version: '1', Key: second.Key}).Encode(key))
	refuse(t, codec[K](t, "ord", second), token) // a retired secret
}

func TestWidthsAreApart(t *testing.T) {
	narrow, wide := codec[int64](t, "x", first), codec[sqltypes.UUID](t, "x", first)
	token := wide.Encode(sqltypes.UUID{7: 1}) // the same block as the key 1
	refuse(t, narrow, token)
	refuse(t, wide, narrow.Encode(1))
	if strings.HasPrefix(token, narrow.Encode(1)[:12]) {
		t.Error("both widths use one cipher key")
	}
}

func TestConsecutiveKeysShowNoOrder(t *testing.T) {
	narrow, wide := codec[int64](t, "x", first), codec[sqltypes.UUID](t, "x", first)
	const n = 4000
	var tokens [2][]string
	for i := range n {
		id := sqltypes.UUID{14: byte(i >> 8), 15: byte(i)}
		tokens[0], tokens[1] = append(tokens[0], narrow.Encode(int64(i))), append(tokens[1], wide.Encode(id))
		pin(t, narrow, int64(i), tokens[0][i])
		pin(t, wide, id, tokens[1][i])
	}
	for _, tokens := range tokens {
		rises, same := 0, make([]int, len(tokens[0]))
		for i := 1; i < n; i++ {
			if tokens[i] > tokens[i-1] {
				rises++
			}
			for at := range same {
				if tokens[i][at] == tokens[i-1][at] {
					same[at]++
				}
			}
		}
		// By chance half rise, and one character in 32 is its neighbour's. The last has fewer bits.
		if most := slices.Max(same[len("x_1") : len(same)-1]); rises < n*47/100 || rises > n*53/100 || most > n/22 {
			t.Errorf("of %d tokens %d rise, and %d share a character with the one before", n, rises, most)
		}
	}
}

func TestCallersDoNotMixTheirKeys(t *testing.T) {
	narrow, wide := codec[int64](t, "x", first), codec[sqltypes.UUID](t, "x", first)
	var wg sync.WaitGroup
	for caller := range 4 {
		wg.Go(func() {
			for i := range 2000 {
				number, id := int64(i-caller<<20), sqltypes.UUID{byte(caller), 15: byte(i)}
				pin(t, narrow, number, narrow.Encode(number))
				pin(t, wide, id, wide.Encode(id))
			}
		})
	}
	wg.Wait()
}

func TestBadSettings(t *testing.T) {
	for _, prefix := range []string{"", "Ord", "a/b", "1a", "ord\n", strings.Repeat("a", 33)} {
		if _, err := opaque.New[int64](prefix, first); err == nil {
			t.Errorf("the prefix %q was accepted", prefix)
		}
	}
	for _, secrets := range [][]opaque.Secret{nil, {first, first}, {{Version: 1, Key: first.Key}}, {first, {Version: '2', Key: first.Key[:31]}}} {
		if _, err := opaque.New[int64]("ord", secrets...); err == nil {
			t.Errorf("%v was accepted", secrets)
		}
	}
}

func TestASecretIsNotPrinted(t *testing.T) {
	asJSON, err := json.Marshal(first)
	got := fmt.Sprintf("%v %#v %x %s %v", first, first, first, asJSON, err)
	if want := `secret '1' secret '1' secret '1' {"Version":49} <nil>`; got != want {
		t.Errorf("got %s", got)
	}
}
