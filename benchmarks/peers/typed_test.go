//go:build unix

package peers_test

import (
	"bytes"
	"fmt"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/keys/opaque"
	"github.com/keywright/keywright/sqltypes"
)

// These entities have keys that are only typed, that have a prefix, and that show as tokens.
type (
	typed          struct{}
	prefixed       struct{}
	uuidToken      struct{}
	snowflakeToken struct{}
)

var (
	secret            = opaque.Secret{Version: '1', Key: bytes.Repeat([]byte{1}, 32)}
	uuidCodec, _      = opaque.New[sqltypes.UUID]("ord", secret)
	snowflakeCodec, _ = opaque.New[sqltypes.Snowflake]("ord", secret)
)

func (prefixed) KeyPrefix() string                                  { return "ord" }
func (uuidToken) KeyCodec() sqltypes.Codec[sqltypes.UUID]           { return uuidCodec }
func (snowflakeToken) KeyCodec() sqltypes.Codec[sqltypes.Snowflake] { return snowflakeCodec }

// A keyText prints and parses keys of one type.
type keyText struct{ print, parse side }

func newKeyText[K sqltypes.Key](name string, key func(i int) K) keyText {
	ids, texts := make([]K, callsPerTurn), make([]string, callsPerTurn)
	for i := range ids {
		ids[i] = key(i)
		texts[i] = ids[i].String()
	}
	return keyText{
		print: overInputs(name, func(i int) { printed = ids[i].String() }),
		parse: side{name, func() (err error) {
			for i := 0; i < len(ids) && err == nil; i++ {
				ids[i], err = sqltypes.Parse[K](texts[i])
			}
			return err
		}},
	}
}

func uuidAs[K ~[16]byte](i int) K   { return K(codecKeys[i]) }
func snowflakeAs[K ~int64](i int) K { return K(1<<60 + i<<22) }

func printAndParse(b *testing.B, name string, texts ...keyText) {
	var prints, parses []side
	for _, text := range texts {
		prints, parses = append(prints, text.print), append(parses, text.parse)
	}
	b.Run(name+"/print", func(b *testing.B) { contest(b, callsPerTurn, prints...) })
	b.Run(name+"/parse", func(b *testing.B) { contest(b, callsPerTurn, parses...) })
}

// BenchmarkTyped compares typed keys with plain ones.
func BenchmarkTyped(b *testing.B) {
	printAndParse(b, "uuid",
		newKeyText("plain", uuidAs[sqltypes.UUID]),
		newKeyText("keywright_typed", uuidAs[sqltypes.UUIDOf[typed]]),
		newKeyText("keywright_prefixed", uuidAs[sqltypes.UUIDOf[prefixed]]),
		newKeyText("keywright_token", uuidAs[sqltypes.UUIDOf[uuidToken]]))
	printAndParse(b, "snowflake",
		newKeyText("plain", snowflakeAs[sqltypes.Snowflake]),
		newKeyText("keywright_typed", snowflakeAs[sqltypes.SnowflakeOf[typed]]),
		newKeyText("keywright_prefixed", snowflakeAs[sqltypes.SnowflakeOf[prefixed]]),
		newKeyText("keywright_token", snowflakeAs[sqltypes.SnowflakeOf[snowflakeToken]]))
}

// BenchmarkTextCondition compares a condition whose text the plugin converts with
// one whose text the caller parses for GORM alone. Both are dry runs.
func BenchmarkTextCondition(b *testing.B) {
	with, without := pluginDryRun(b, true), pluginDryRun(b, false)
	find := func(db *gorm.DB, ids any) error { return db.Where("id IN ?", ids).Find(&[]pluginRow{}).Error }
	for _, n := range []int{1, 1000} {
		texts, calls := codecTexts[:n], max(pluginTurn/n, 1)
		b.Run(fmt.Sprint("keys=", n), func(b *testing.B) {
			contest(b, calls,
				side{"keywright", repeat(calls, func() error { return find(with, texts) })},
				side{"caller", repeat(calls, func() error {
					ids := make([]sqltypes.UUID, n)
					for i, text := range texts {
						ids[i] = sqltypes.MustParseUUID(text)
					}
					return find(without, ids)
				})})
		})
	}
}
