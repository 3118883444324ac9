package words_test

import (
	"testing"

	"github.com/keywright/keywright/internal/words"
)

func TestSpelling(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{words.Whole(-1234567), "-1,234,567"},
		{words.Share(0.001), "<1%"},
		{words.Share(0.999), "99%"},
		{words.Share(12), "1,200%"},
		{words.Bytes(1023), "1023 B"},
		{words.Bytes(1010 << 10), "1,010 KiB"},
		{words.Bytes(3 << 19), "1.5 MiB"},
		{words.Bytes(1 << 30), "1.0 GiB"},
		{words.Bytes(2000 << 40), "2,000.0 TiB"},
		{words.Plural(2000, "row"), "2,000 rows"},
		{words.List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
