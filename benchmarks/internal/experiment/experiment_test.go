package experiment

import (
	"slices"
	"testing"
)

func TestEveryKeyGoesFirstInTurn(t *testing.T) {
	for by, want := range []string{"abc", "bca", "cab", "abc"} {
		if got := string(rotate([]byte("abc"), by)); got != want {
			t.Errorf("repetition %d runs %s, want %s", by, got, want)
		}
	}
}

func TestStepsEndOnWholeBatches(t *testing.T) {
	for _, c := range []struct {
		rows, batch, connections int
		want                     []int
	}{
		{1, 500, 1, []int{1}},
		{1001, 500, 1, []int{500, 1000, 1001}},
		{1001, 500, 16, []int{1001}},
		{80, 10, 4, []int{40, 80}},
		{100, 1, 1, []int{10, 20, 30, 40, 50, 60, 70, 80, 90, 100}},
	} {
		var got []int
		for _, step := range planSteps(c.rows, c.batch, c.connections) {
			got = append(got, step.rows)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
