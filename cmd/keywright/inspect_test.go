package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

func TestInspectGoesOnAfterABadLine(t *testing.T) {
	var out strings.Builder
	in := strings.NewReader("id\r\n175928847299117063,\r\n\r\n1.05012E+18\r\n919108f7-52d1-4320-9bac-f847db4148a8")
	problems, err := runPiped(t.Context(), in, &out, "inspect", "--layout", "discord")
	want := "175928847299117063  snowflake  2016-04-30T11:18:25.796Z  node=32  sequence=7\n919108f7-52d1-4320-9bac-f847db4148a8  uuidv4\n"
	if out.String() != want || !strings.HasPrefix(problems, `line 1: "id"`) || !strings.Contains(problems, "\nline 4: ") ||
		err == nil || !strings.Contains(err.Error(), "2 of 4") {
		t.Errorf("got %q, %q, %v", &out, problems, err)
	}
}

func TestInspectArgumentsAsJSON(t *testing.T) {
	var out strings.Builder
	_, err := runPiped(t.Context(), nil, &out, "inspect", "--format", "json", "4198402", "01ARZ3NDEKTSV4RRFFQ69G5FAV")
	want := `{"id":"4198402","kind":"snowflake","time":"2024-01-01T00:00:00.001Z","node":1,"sequence":2}
{"id":"01ARZ3NDEKTSV4RRFFQ69G5FAV","kind":"ulid","time":"2016-07-30T23:54:10.259Z"}
`
	if out.String() != want || err != nil {
		t.Errorf("got %s, %v", &out, err)
	}
}

func TestInspectAnswersEachLineAndEndsOnAnInterrupt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terminal, keyboard := io.Pipe()
		defer keyboard.Close()
		ctx, interrupt := context.WithCancel(t.Context())
		var out strings.Builder
		ended := make(chan error)
		go func() {
			_, err := runPiped(ctx, terminal, &out, "inspect")
			ended <- err
		}()
		fmt.Fprintln(keyboard, "7")
		synctest.Wait()
		if !strings.Contains(out.String(), "sequence=7\n") {
			t.Errorf("the line was not answered: %q", &out)
		}
		interrupt()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
