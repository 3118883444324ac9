//go:build unix

package peers_test

import (
	"testing"
	"time"

	bwmarrin "github.com/bwmarrin/snowflake"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
	"github.com/keywright/keywright/sqltypes"
)

// The default layout caps any implementation at 244 ns a key. To compare code
// paths, both sides get a sequence that neither can use up.
const (
	defaultSequence = 12
	wideSequence    = 21
)

// leased returns a generator that holds a real lease, on a new SQLite database.
func leased(b *testing.B, sequenceBits int) *keys.Snowflake {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	layout, err := keys.ParseLayout("default")
	check(err)
	layout.NodeBits, layout.SequenceBits = 22-sequenceBits, sequenceBits
	db := testdb.SQLite.Open(b)
	check(migrations.Up(b.Context(), db))
	registry, err := sqlregistry.New(b.Context(), db, sqlregistry.Config{})
	check(err)
	g, err := keys.NewSnowflake(b.Context(), keys.SnowflakeConfig{Registry: registry, Layout: layout})
	check(err)
	b.Cleanup(func() { check(g.Close()) })
	return g
}

func ours(b *testing.B, g *keys.Snowflake) func() sqltypes.Snowflake {
	ctx := b.Context()
	return func() sqltypes.Snowflake {
		id, err := g.Next(ctx)
		if err != nil {
			b.Error(err)
		}
		return id
	}
}

func theirs(b *testing.B, sequenceBits uint8) func() bwmarrin.ID {
	bwmarrin.NodeBits, bwmarrin.StepBits = 22-sequenceBits, sequenceBits
	node, err := bwmarrin.NewNode(1)
	if err != nil {
		b.Fatal(err)
	}
	return node.Generate
}

func BenchmarkSnowflake(b *testing.B) {
	contest(b, callsPerTurn, oneByOne("keywright", ours(b, leased(b, wideSequence))), oneByOne("bwmarrin", theirs(b, wideSequence)))
}

func inParallel[K any](b *testing.B, next func() K) {
	b.SetParallelism(goroutinesPerCore)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			next()
		}
	})
}

func BenchmarkSnowflakeParallel(b *testing.B) {
	b.Run("impl=keywright", func(b *testing.B) { inParallel(b, ours(b, leased(b, wideSequence))) })
	b.Run("impl=bwmarrin", func(b *testing.B) { inParallel(b, theirs(b, wideSequence)) })
}

func BenchmarkSnowflakeFill1000(b *testing.B) {
	contest(b, batchesPerTurn, inBatches(b.Context(), leased(b, wideSequence)), oneByOne("bwmarrin", theirs(b, wideSequence)))
}

// burst rests before each round, untimed, until the last one's lead is paid back.
func burst[K any](b *testing.B, next func() K) {
	for b.Loop() {
		b.StopTimer()
		time.Sleep(25 * time.Millisecond)
		b.StartTimer()
		for range 100_000 {
			next()
		}
	}
}

func BenchmarkSnowflakeBurst100000(b *testing.B) {
	b.Run("impl=keywright", func(b *testing.B) { burst(b, ours(b, leased(b, defaultSequence))) })
	b.Run("impl=bwmarrin", func(b *testing.B) { burst(b, theirs(b, defaultSequence)) })
}
