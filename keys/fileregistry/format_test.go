package fileregistry_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/fileregistry"
)

// The fixture is what the first release left when it crashed with this mark.
// Every later one must read it, so it is never made again.
var fixtureMark = time.Date(2026, 1, 1, 0, 0, 3, 0, time.UTC)

func fixture(t *testing.T) []byte {
	data, err := os.ReadFile("testdata/format1.json")
	want(t, err, nil)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) // git may have put them in
}

func write(t *testing.T, data []byte) string {
	path := newPath(t)
	want(t, os.WriteFile(path, data, 0o600), nil)
	return path
}

func TestOpensFormat1(t *testing.T) {
	t.Parallel()
	text := string(fixture(t))
	for name, text := range map[string]string{
		"as written":       text,
		"saved by Windows": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"on one line":      strings.Join(strings.Fields(text), ""),
	} {
		id, err := oneKey(write(t, []byte(text)), at(fixtureMark.Add(-time.Second/2)))
		got := keys.Layout{}.Decode(id)
		if err != nil || got.Node != node || !got.Time.Equal(fixtureMark.Add(time.Millisecond)) {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}

func TestDamageIsNeverAFreshStart(t *testing.T) {
	t.Parallel()
	good := bytes.TrimSpace(fixture(t))
	damaged := [][]byte{[]byte("{}"), []byte("null"), make([]byte, len(good)), bytes.Repeat(good, 2)}
	for i := range good {
		damaged = append(damaged, good[:i])
	}
	for i, b := range good {
		if b >= '0' && b <= '9' {
			changed := bytes.Clone(good)
			changed[i] ^= 1
			damaged = append(damaged, changed)
		}
	}
	path := newPath(t)
	for _, data := range damaged {
		want(t, os.WriteFile(path, data, 0o600), nil)
		if _, err := start(path, at(fixtureMark)); !errors.Is(err, fileregistry.ErrDamaged) {
			t.Fatalf("got %v for %q", err, data)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, data) {
			t.Fatalf("%q was overwritten", data)
		}
	}
}

func TestLaterFormatAsksForAnUpgrade(t *testing.T) {
	_, err := fileregistry.RecordedNode(write(t, []byte(`{"node": "seven", "format_version": 2}`)))
	if err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Fatalf("got %v", err)
	}
}
