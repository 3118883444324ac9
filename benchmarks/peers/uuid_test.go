package peers_test

import (
	"testing"

	gofrs "github.com/gofrs/uuid/v5"
	google "github.com/google/uuid"
	"github.com/oklog/ulid/v2"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// timeOrdered runs the work on each peer's time-ordered 128-bit key.
func timeOrdered(b *testing.B, work func(*testing.B, func() [16]byte)) {
	b.Run("impl=google", func(b *testing.B) { work(b, func() [16]byte { return google.Must(google.NewV7()) }) })
	b.Run("impl=google-pool", func(b *testing.B) {
		google.EnableRandPool()
		defer google.DisableRandPool()
		work(b, func() [16]byte { return google.Must(google.NewV7()) })
	})
	b.Run("impl=gofrs", func(b *testing.B) { work(b, func() [16]byte { return gofrs.Must(gofrs.NewV7()) }) })
	b.Run("impl=ulid", func(b *testing.B) { work(b, func() [16]byte { return ulid.Make() }) })
}

func ourUUIDv7() [16]byte { return keys.NewUUIDv7() }

func oneByOne[K any](b *testing.B, next func() K) {
	for b.Loop() {
		next()
	}
}

// inParallel uses four goroutines to a core.
func inParallel[K any](b *testing.B, next func() K) {
	b.SetParallelism(4)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			next()
		}
	})
}

const batchSize = 1000

func inBatches[K any](b *testing.B, next func() K) {
	ids := make([]K, batchSize)
	for b.Loop() {
		for i := range ids {
			ids[i] = next()
		}
	}
}

func fillBatches[K any](b *testing.B, g keys.Generator[K]) {
	ids, ctx := make([]K, batchSize), b.Context()
	for b.Loop() {
		if err := g.Fill(ctx, ids); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkUUIDv7(b *testing.B) {
	b.Run("impl=keywright", func(b *testing.B) { oneByOne(b, ourUUIDv7) })
	timeOrdered(b, oneByOne)
}

func BenchmarkUUIDv7Parallel(b *testing.B) {
	b.Run("impl=keywright", func(b *testing.B) { inParallel(b, ourUUIDv7) })
	timeOrdered(b, inParallel)
}

func BenchmarkUUIDv7Fill1000(b *testing.B) {
	b.Run("impl=keywright", func(b *testing.B) { fillBatches(b, keys.UUIDv7()) })
	timeOrdered(b, inBatches)
}

func BenchmarkUUIDv4(b *testing.B) {
	b.Run("impl=keywright", func(b *testing.B) { oneByOne[sqltypes.UUID](b, keys.NewUUIDv4) })
	b.Run("impl=google", func(b *testing.B) { oneByOne(b, google.New) })
	b.Run("impl=google-pool", func(b *testing.B) {
		google.EnableRandPool()
		defer google.DisableRandPool()
		oneByOne(b, google.New)
	})
}
