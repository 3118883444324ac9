package keytype

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// plainSuffix is what the fast codec must agree with.
func plainSuffix(u [16]byte) string {
	digits := new(big.Int).SetBytes(u[:]).Text(32)
	return strings.Map(func(r rune) rune {
		return rune(alphabet[strings.IndexRune("0123456789abcdefghijklmnopqrstuv", r)])
	}, strings.Repeat("0", TypeIDLen-len(digits))+digits)
}

func TestSuffixIsTheUUIDInBase32(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var u [16]byte
	for range 1000 {
		suffix := string(AppendTypeID(nil, u))
		if back, ok := DecodeTypeID(suffix); suffix != plainSuffix(u) || !ok || back != u {
			t.Fatalf("%x is %s, want %s, and comes back as %x", u, suffix, plainSuffix(u), back)
		}
		_, _ = random.Read(u[:])
	}
}

func TestDecodeSuffixOnEveryByteInEveryPlace(t *testing.T) {
	for i := range TypeIDLen {
		for b := range 256 {
			suffix := []byte(strings.Repeat("7", TypeIDLen))
			suffix[i] = byte(b)
			value := strings.IndexByte(alphabet, byte(b))
			want := value >= 0 && (i > 0 || value < 8)
			if u, ok := DecodeTypeID(suffix); ok != want || ok && plainSuffix(u) != string(suffix) {
				t.Fatalf("%q gives %x, %v", suffix, u, ok)
			}
		}
	}
}

func TestLead(t *testing.T) {
	longest := strings.Repeat("a", MaxPrefixLen)
	for prefix, want := range map[string]string{"": "", "a": "a_", "a__b": "a__b_", longest: longest + "_"} {
		if got, err := TypeIDLead(prefix); got != want || err != nil {
			t.Errorf("%q gives %q, %v", prefix, got, err)
		}
	}
	for _, prefix := range []string{"_", "_a", "a_", "A", "a1", "a-b", "é", "a\n", longest + "a"} {
		if _, err := TypeIDLead(prefix); err == nil {
			t.Errorf("%q is accepted", prefix)
		}
	}
}
