package keys_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleNewUUIDv7() {
	first, second := keys.NewUUIDv7(), keys.NewUUIDv7()
	_, hasTime := first.Time()
	fmt.Println(first.Compare(second), hasTime)
	// Output: -1 true
}

func ExampleNewUUIDv4() {
	_, hasTime := keys.NewUUIDv4().Time()
	fmt.Println(hasTime)
	// Output: false
}

func ExampleNewSnowflake() {
	ctx := context.Background()
	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: keys.Static(7)})
	check(err)
	defer gen.Close()

	id, err := gen.Next(ctx)
	check(err)
	batch := make([]sqltypes.Snowflake, 1000)
	check(gen.Fill(ctx, batch))

	fmt.Println(keys.Layout{}.Decode(id).Node, id < batch[0], gen.Stats().Issued, gen.Health())
	// Output: 7 true 1001 <nil>
}

func ExampleClockError() {
	ctx, now := context.Background(), time.Now()
	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: keys.Static(7), Now: func() time.Time { return now }})
	check(err)
	defer gen.Close()

	now = now.Add(-8 * time.Hour)
	_, err = gen.Next(ctx)
	var clock *keys.ClockError
	if errors.As(err, &clock) {
		fmt.Println("behind by", clock.Behind.Round(time.Hour))
	}
	// Output: behind by 8h0m0s
}

func twoProcesses(ctx context.Context, lag time.Duration) (a, b *keys.Snowflake) {
	a, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: keys.Static(9)})
	check(err)
	b, err = keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: keys.Static(2), Now: func() time.Time { return time.Now().Add(-lag) }})
	check(err)
	return a, b
}

func ExampleSnowflake_Observe() {
	ctx := context.Background()
	sender, receiver := twoProcesses(ctx, 0)
	defer sender.Close()
	defer receiver.Close()

	question, err := sender.Next(ctx)
	check(err)
	check(receiver.Observe(question))
	answer, err := receiver.Next(ctx)
	check(err)

	fmt.Println(answer > question) // even within a tick, and from a lower node
	// Output: true
}

// Where no two clocks differ by more than a known error, a writer can wait that
// long before it reports a commit. Every key made afterwards is then larger, in
// any process, with no message between them.
func ExampleSnowflake_commitWait() {
	const clockError = 20 * time.Millisecond
	ctx := context.Background()
	writer, lagging := twoProcesses(ctx, 15*time.Millisecond)
	defer writer.Close()
	defer lagging.Close()

	id, err := writer.Next(ctx)
	check(err)
	// Commit here. Then wait until the slowest clock is past the key's tick.
	made := keys.Layout{}.Decode(id).Time
	time.Sleep(time.Until(made.Add(time.Millisecond + clockError)))

	later, err := lagging.Next(ctx)
	check(err)
	fmt.Println(later > id)
	// Output: true
}

func ExampleLayout() {
	layout := keys.LayoutDiscord
	fmt.Println(layout)
	fmt.Printf("%d nodes of %.0f keys a second, until %d\n", layout.Nodes(), layout.Capacity(), layout.End().Year())
	fmt.Printf("%+v\n", layout.Decode(175928847299117063))
	// Output:
	// epoch=2015-01-01T00:00:00Z,tick=1ms,bits=42/10/12
	// 1024 nodes of 4096000 keys a second, until 2084
	// {Time:2016-04-30 11:18:25.796 +0000 UTC Node:32 Sequence:7}
}

func ExampleLayout_Range() {
	march := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	first, last := keys.Layout{}.Range(march, march.AddDate(0, 1, 0))
	fmt.Println("WHERE id BETWEEN", first, "AND", last)
	// Output: WHERE id BETWEEN 286286413824000000 AND 297520437657599999
}

func ExampleLayout_Encode() {
	id, err := keys.Layout{}.Encode(keys.Parts{Time: time.Date(2024, 1, 1, 0, 0, 1, 0, time.UTC), Node: 1, Sequence: 2})
	check(err)
	fmt.Println(id)
	// Output: 4194308098
}
