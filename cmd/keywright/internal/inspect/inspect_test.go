package inspect_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/keywright/keywright/cmd/keywright/internal/inspect"
	"github.com/keywright/keywright/keys"
)

const (
	v7      = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
	v7Hex   = "017F22E279B07CC398C4DC0C0C07398F"
	v7JSON  = `{"id":"` + v7 + `","kind":"uuidv7","time":"2022-02-22T19:22:22Z"}`
	discord = `{"id":"175928847299117063","kind":"snowflake","time":"2016-04-30T11:18:25.796Z","node":32,"sequence":7}`
)

func layout(t *testing.T, name string) keys.Layout {
	t.Helper()
	l, err := keys.ParseLayout(name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// The values are those of RFC 9562 and of each format's own documentation.
func TestDecode(t *testing.T) {
	const gregorian = `"time":"2022-02-22T19:22:22Z","node":175285648414790,"sequence":13256}`
	for want, inputs := range map[string][]string{
		v7JSON: {
			v7, strings.ToUpper(v7), v7Hex, "0x" + v7Hex, `\x` + v7Hex, `"\\x` + v7Hex + `"`, "X'" + v7Hex + "'", "{" + v7 + "}", "urn:uuid:" + v7,
			"\ufeff" + v7, " \t" + v7 + "\u00a0", `  "` + v7 + `",`, "' " + v7 + " ';", "“" + v7 + "”", "| 0x" + v7Hex + " |",
		},
		`{"id":"ord_line_01fwhe4ydgfk1shh6w1g60eecf","kind":"uuidv7","prefix":"ord_line","raw":"` + v7 + `","time":"2022-02-22T19:22:22Z"}`: {
			"ord_line_01fwhe4ydgfk1shh6w1g60eecf", ` "ord_line_01fwhe4ydgfk1shh6w1g60eecf",`,
		},
		`{"id":"ord_4194304","kind":"snowflake","prefix":"ord","raw":"4194304","time":"2015-01-01T00:00:00.001Z","node":0,"sequence":0}`: {
			"ord_4194304",
		},
		discord: {"175928847299117063", `="175928847299117063"`, "0x271065AC1020007", `\x0271065ac1020007`},
		`{"id":"c232ab00-9414-11ec-b3c8-9f6bdeced846","kind":"uuidv1",` + gregorian:                            {"C232AB00-9414-11EC-B3C8-9F6BDECED846"},
		`{"id":"1ec9414c-232a-6b00-b3c8-9f6bdeced846","kind":"uuidv6",` + gregorian:                            {"1EC9414C-232A-6B00-B3C8-9F6BDECED846"},
		`{"id":"919108f7-52d1-4320-9bac-f847db4148a8","kind":"uuidv4"}`:                                        {"919108f7-52d1-4320-9bac-f847db4148a8"},
		`{"id":"017f22e2-79b0-7cc3-18c4-dc0c0c07398f","kind":"uuid"}`:                                          {"017f22e2-79b0-7cc3-18c4-dc0c0c07398f"},
		`{"id":"01ARZ3NDEKTSV4RRFFQ69G5FAV","kind":"ulid","time":"2016-07-30T23:54:10.259Z"}`:                  {"01ARZ3NDEKTSV4RRFFQ69G5FAV", "01arz3ndektsv4rrffq69g5fav"},
		`{"id":"7ZZZZZZZZZZZZZZZZZZZZZZZZZ","kind":"ulid"}`:                                                    {"7ZZZZZZZZZZZZZZZZZZZZZZZZZ"},
		`{"id":"0ujtsYcgvSTl8PAuAdqWYSMnLOv","kind":"ksuid","time":"2017-10-10T04:00:47Z"}`:                    {"0ujtsYcgvSTl8PAuAdqWYSMnLOv", "0x0669F7EFB5A1CD34B5F99D1154FB6853345C9735"},
		`{"id":"507f1f77bcf86cd799439011","kind":"objectid","time":"2012-10-17T21:13:27Z","sequence":4427793}`: {"507f1f77bcf86cd799439011", `ObjectId("507f1f77bcf86cd799439011")`, "0x507F1F77BCF86CD799439011"},
		`{"id":"4194304","kind":"snowflake","time":"2015-01-01T00:00:00.001Z","node":0,"sequence":0}`:          {"4194304"},
	} {
		for _, input := range inputs {
			key, err := inspect.Decode(input, layout(t, "discord"))
			if got, _ := json.Marshal(key); err != nil || string(got) != want {
				t.Errorf("%q: got %s, %v\nwant %s", input, got, err, want)
			}
		}
	}
}

func TestWhatIsNoKey(t *testing.T) {
	for want, inputs := range map[string][]string{
		"rounded away":       {"1.05012E+18", "1,05012E+18", "1e+18", "1.05012e18", "1050118621198920000.0", "1,050,118,621,198,920,000"},
		"above 2^63":         {"9223372036854775808"},
		"does not fit":       {"175928847299117063"},
		"public token":       {"ord_1fka70q0yzfybfn13kaaf2fg5wg"},
		"a-z and _":          {"Ord_5", "ord__5", "o2_01fwhe4ydgfk1shh6w1g60eecf"},
		"no prefix":          {"_5"},
		"not a prefixed key": {"order_id", "ord_", "ord_05", "ord_-5", "ord_" + v7, "ord_01FWHE4YDGFK1SHH6W1G60EECF", "ord_81fwhe4ydgfk1shh6w1g60eecf"},
		"highest ULID":       {"80000000000000000000000000"},
		"highest KSUID":      {strings.Repeat("z", 27), "aWgEPTl1tmebfsQzFP4bxwgy80W"},
		"hex digits":         {"0x" + v7Hex[1:], "0x" + v7Hex[2:], "0x8000000000000000"},
		"not a Snowflake,":   {"", "id", "-5", "1,2", v7[1:], `"` + v7, v7 + " " + v7, "\x1b[2J", strings.Repeat("é", 999)},
	} {
		for _, input := range inputs {
			_, err := inspect.Decode(input, layout(t, "js53"))
			if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 200 || strings.Contains(err.Error(), "\x1b") {
				t.Errorf("%.70q: got %v, want %q", input, err, want)
			}
		}
	}
}

func lines(t *testing.T, r io.Reader) (got string) {
	t.Helper()
	err := inspect.EachLine(r, func(number int, text string, err error) error {
		got += fmt.Sprintf("%d:%.3s:%t ", number, strings.TrimPrefix(text, "\ufeff"), errors.Is(err, inspect.ErrLongLine))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestEachLine(t *testing.T) {
	plain := "11\n\n \n" + strings.Repeat("2", 4096) + "\n" + strings.Repeat("3", 4097) + "\n44"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for _, mark := range []string{"", "\ufeff"} {
			text := mark + strings.ReplaceAll(plain, "\n", end)
			little, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
			big, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(text)))
			for _, input := range [][]byte{[]byte(text), little, big} {
				if got := lines(t, iotest.OneByteReader(bytes.NewReader(input))); got != "1:11:false 4:222:false 5::true 6:44:false " {
					t.Errorf("%.20q: got %s", input, got)
				}
			}
		}
	}
	if got := lines(t, strings.NewReader("")) + lines(t, strings.NewReader("7")); got != "1:7:false " {
		t.Errorf("short inputs: got %s", got)
	}
}

func TestALongLineIsNotKept(t *testing.T) {
	input := strings.NewReader(strings.Repeat("1", 4<<20))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	lines(t, input)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
		t.Errorf("reading 4 MiB allocated %d bytes", used)
	}
}
