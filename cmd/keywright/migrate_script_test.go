package main

import (
	"testing"
	"testing/fstest"
)

func TestUpScriptHasOnlyTheUpStepsInOrder(t *testing.T) {
	got, err := upScript(fstest.MapFS{
		"00002_b.sql": {Data: []byte("-- +goose Up\n-- +goose StatementBegin\nCREATE b;\n-- +goose StatementEnd\n")},
		"00001_a.sql": {Data: []byte("-- A comment.\n-- +goose Up\nCREATE a;\n-- +goose Down\nDROP a;\n")},
		"README":      {Data: []byte("not SQL\n")},
	})
	if want := "-- A comment.\nCREATE a;\nCREATE b;\n"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
