package report

import (
	"encoding/json"
	"io"
	"math/big"
	"runtime"
	"strings"
	"testing"
)

type wideFile struct {
	Rows []struct{ Cells [50]int64 }
	Next *big.Int
}

var savedWide = Saved[wideFile]{Name: "a test", Version: 1, HowToSave: "test", Check: func(*wideFile) error { return nil }}

// spaces never ends.
type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestAnEndlessFileIsRefused(t *testing.T) {
	if _, err := savedWide.Read(io.MultiReader(strings.NewReader("{"), spaces{})); err == nil || !strings.Contains(err.Error(), "the limit is 64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestAFileCostsMemoryInProportionToItsSize(t *testing.T) {
	rows := func(entry string) string { return `"rows": [` + strings.Repeat(entry+",", 200_000) + entry + "]" }
	for field, want := range map[string]string{
		rows("{}"): "entries", rows("null"): "entries", rows("0"): "entries", `"next": ` + strings.Repeat("1", 1000): "digits",
	} {
		text := `{"format_version": 1, ` + field + "}"
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := savedWide.Read(strings.NewReader(text))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 1<<20+10*uint64(len(text)) {
			t.Errorf("%d bytes of %.20s took %d: %v", len(text), field, used, err)
		}
	}
}

// entriesOf is weigh's count, from the standard library's tokens.
func entriesOf(text string) (entries int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	open := []json.Token{nil}
	var last json.Token
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if open[len(open)-1] == json.Delim('[') && (token != json.Delim(']') || last == json.Delim('[')) {
			entries++
		}
		switch last = token; token {
		case json.Delim('['), json.Delim('{'):
			open = append(open, token)
		case json.Delim(']'), json.Delim('}'):
			open = open[:len(open)-1]
		}
	}
	return entries
}

func FuzzSaved(f *testing.F) {
	for _, seed := range []string{`{"format_version": 1, "rows": [{}, {"cells": [1, 2]}], "a,[": "\"[,\\", "b": []}`, `[[], [[1]], {"a": 1, "b": 2}]`, `{"next": "1"`, "7"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := savedWide.Read(strings.NewReader(text)); (file == nil) == (err == nil) {
			t.Fatalf("got %v and %v", file, err)
		}
		if json.Valid([]byte(text)) {
			if got, _ := weigh([]byte(text)); got != entriesOf(text) {
				t.Fatalf("counted %d entries, want %d", got, entriesOf(text))
			}
		}
	})
}
