package sequence

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestStockGivesAllOrNothingInOrder(t *testing.T) {
	s := stock{stride: 3}
	s.add(span{first: 1, count: 2})
	s.add(span{first: 31, count: 2})
	if s.take(make([]int64, 5)) {
		t.Fatal("a stock of 4 gave 5 numbers")
	}
	got := make([]int64, 3)
	if !s.take(got) || !slices.Equal(got, []int64{1, 4, 31}) || s.count != 1 {
		t.Errorf("got %v, with %d left", got, s.count)
	}
	s.drop()
	if s.take(got[:1]) || s.taken != 3 {
		t.Errorf("a dropped stock gave a number, or counts %d as taken", s.taken)
	}
}

func TestShortfall(t *testing.T) {
	waiting := []*waiter{{numbers: make([]int64, 2)}, {numbers: make([]int64, 3)}}
	later := time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		s    *Sequence
		want int64
	}{
		"tickets are never fetched ahead": {&Sequence{config: Config{Block: 1}}, 0},
		"tickets for all who wait":        {&Sequence{config: Config{Block: 1}, queue: waiting, stock: stock{count: 1}}, 4},
		"a block beyond those who wait":   {&Sequence{config: Config{Block: 10}, queue: waiting}, 14},
		"over half a block is enough":     {&Sequence{config: Config{Block: 10}, stock: stock{count: 6}}, 0},
		"half a block is not":             {&Sequence{config: Config{Block: 10}, stock: stock{count: 5}}, 10},
		"a pause after a failure":         {&Sequence{config: Config{Block: 10}, retryAt: later}, 0},
		"which no caller waits out":       {&Sequence{config: Config{Block: 1}, retryAt: later, queue: waiting}, 5},
		"a probe takes one ticket":        {&Sequence{config: Config{Block: 1}, probing: true}, 1},
		"nothing after a rewind":          {&Sequence{config: Config{Block: 10}, rewound: ErrRewound}, 0},
	} {
		if got := c.s.shortfall(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestTheGapCountsNumbersAndNeverWraps(t *testing.T) {
	for _, c := range []struct{ bound, stride, gap, want int64 }{
		{100, 1, 0, 100},
		{100, 4, 10, 140},
		{math.MaxInt64 - 9, 4, 10, math.MaxInt64 - 1},
		{0, 2, math.MaxInt64, math.MaxInt64 - 1},
	} {
		if got := (Config{Stride: c.stride}).past(c.bound, c.gap); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
