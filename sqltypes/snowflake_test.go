package sqltypes

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"
)

// refused checks that err is ErrInvalid, and that it gives the reason.
func refused(t *testing.T, input any, err error, reason string) {
	t.Helper()
	if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), reason) {
		t.Errorf("%#v: got error %v, want ErrInvalid with %q", input, err, reason)
	}
}

func TestSnowflakeScan(t *testing.T) {
	for _, src := range []any{int64(7), uint64(7), 7, Snowflake(7), pointerTo(Snowflake(7)), []byte("7"), "7", "0000000000000000000007"} {
		var s Snowflake
		if err := s.Scan(src); err != nil || s != 7 {
			t.Errorf("Scan(%#v) = %d, %v", src, s, err)
		}
	}
	for _, c := range []struct {
		src    any
		reason string
	}{
		{int64(-1), "negative"},
		{"-1", "negative"},
		{uint64(1 << 63), "above 2^63-1"},
		{"9223372036854775808", "above 2^63-1"},
		{7.0, "digits may be lost"},
		{float32(7), "digits may be lost"},
		{[]byte("1.05012E+18"), "digits may be lost"},
		{nil, "*sqltypes.Snowflake or sql.Null[sqltypes.Snowflake]"},
		{"", "empty"},
		{"+7", "digits only"},
		{" 7", "digits only"},
		{"NaN", "digits only"},
		{true, "bool"},
		{(*Snowflake)(nil), "*sqltypes.Snowflake"},
	} {
		s := Snowflake(42)
		refused(t, c.src, s.Scan(c.src), c.reason)
		if s != 42 {
			t.Errorf("Scan(%#v) failed, but changed its target to %d", c.src, s)
		}
	}
}

func TestSnowflakeValue(t *testing.T) {
	if v, err := Snowflake(math.MaxInt64).Value(); v != int64(math.MaxInt64) || err != nil {
		t.Errorf("got %#v, %v", v, err)
	}
	_, err := Snowflake(-1).Value()
	refused(t, -1, err, "negative")
}

func TestSnowflakeJSON(t *testing.T) {
	for input, want := range map[string]Snowflake{`"123"`: 123, `123`: 123, `"\u0031"`: 1, `9223372036854775807`: math.MaxInt64, `null`: 42} {
		s := Snowflake(42)
		if err := s.UnmarshalJSON([]byte(input)); err != nil || s != want {
			t.Errorf("%s: got %d, %v", input, s, err)
		}
	}
	for _, input := range []string{`1.5`, `1e18`, `true`, `""`, `"null"`, `-1`, `"`, `"1`, `[1]`, ``} {
		s := Snowflake(42)
		refused(t, input, s.UnmarshalJSON([]byte(input)), "")
		if s != 42 {
			t.Errorf("%s failed, but changed its target to %d", input, s)
		}
	}
}

// FuzzSnowflake holds the parser and the scanners against strconv.
func FuzzSnowflake(f *testing.F) {
	for _, seed := range []string{"", "0", "7", "-1", "+1", "1e3", "1_0", `"7"`, "null", "9223372036854775807", "9223372036854775808", "18446744073709551623"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		want, plainErr := strconv.ParseUint(input, 10, 63)
		got, err := ParseSnowflake(input)
		if (err == nil) != (plainErr == nil) || err == nil && uint64(got) != want {
			t.Fatalf("got %d, %v; strconv has %d, %v", got, err, want, plainErr)
		}
		checkReaders(t, input, Snowflake(42), got, err == nil)
		checkReaders(t, input, SnowflakeOf[bare](42), SnowflakeOf[bare](got), err == nil)
	})
}
