package audit

import (
	"encoding/hex"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/keywright/keywright/audit/internal/sample"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
)

const (
	v1  = "c232ab00-9414-11ec-b3c8-9f6bdeced846"
	v4  = "919108f7-52d1-4320-9bac-f847db4148a8"
	v7  = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
	v7b = "017f22e2-79b1-7abc-a8c4-dc0c0c0739aa"
)

var snowflakes = []string{"1050118621198921728", "1050118625393225728"}

func keyed(keyType string, more ...string) sketch {
	return newSketch(append([]string{"users: id* " + keyType}, more...)...)
}

func bytesOf(uuid string) string {
	raw, _ := hex.DecodeString(strings.ReplaceAll(uuid, "-", ""))
	return string(raw)
}

// swap is MySQL's UUID_TO_BIN(uuid, 1).
func swap(uuid string) string { return bytesOf(uuid[14:18] + uuid[9:13] + uuid[:8] + uuid[19:]) }

func unreadable(s sketch)      { s.unread[s.tables[0]], s.unweighed = "denied", s.unread }
func withoutPosition(s sketch) { s.key().Counter.Next = nil }

// wrapped has an int sequence that was restarted at its least number.
func wrapped(next int64) sketch {
	s := keyed("int").counting(next)
	s.key().Counter.Min, s.key().Counter.Max = big.NewInt(-1<<31), big.NewInt(1<<31-1)
	return s
}

// loose has an int sequence that is no column's default.
func loose(next int64) sketch {
	s := keyed("bigint").counting(next)
	s.key().Counter.Max = big.NewInt(1<<31 - 1)
	s.loose, s.key().Counter = []*schema.Counter{s.key().Counter}, nil
	return s
}

func TestKeyExhaustion(t *testing.T) {
	falling := func(s sketch) {
		c := s.key().Counter
		c.Step, c.Start, c.Min, c.Max = -1, big.NewInt(-1), big.NewInt(-1<<63), big.NewInt(-1)
	}
	checkRule(t, keyExhaustion, []ruleCase{
		{"just under half", keyed("int").counting(1 << 30), ""},
		{"just over half", keyed("int").counting(1<<30 + 1), "warning users.id"},
		{"just under 80%", keyed("int").counting(1717986918), "warning users.id"},
		{"just over 80%", keyed("int").counting(1717986919), "error users.id"},
		{"run out", keyed("int").counting(1 << 31), "error users.id"},
		{"unsigned", keyed("uint").counting(2e9), ""},
		{"the sequence's own limit", keyed("bigint").counting(900).with(func(s sketch) { s.key().Counter.Max = big.NewInt(1000) }), "error users.id"},
		{"descending", keyed("int").counting(-2e9).with(falling), "error users.id"},
		{"descending, with room", keyed("int").counting(-5).with(falling), ""},
		{"sent through the negative numbers", keyed("int").counting(-2e9).with(func(s sketch) { s.key().Counter.Min = big.NewInt(-1 << 31) }), ""},
		{"a lookup table", keyed("tinyint").counting(111).holding(upTo(110)...), "warning users.id"},
		{"a busy small table", keyed("tinyint").counting(111).holding("110"), "error users.id"},
		{"restarted, and near its old keys", wrapped(-2e6).holding("1", "2147483000"), "error users.id"},
		{"restarted, and far from them", wrapped(-2e9).holding("1", "2147483000"), ""},
		{"among the negative numbers, with no keys ahead", wrapped(-2e6), ""},
		{"a sequence that the application calls", loose(2e9), "error seq"},
		{"such a sequence with room", loose(1e9), ""},
		{"a cycle that is no key", newSketch("users: n int").counting(2e9).with(func(s sketch) { s.key().Counter.Cycles = true }), ""},
		{"a rowid", keyed("bigint").counting(9e18).with(func(s sketch) { s.key().Counter.Kind = schema.RowID }), ""},
		{"a hidden position", keyed("int").counting(1).holding("7").with(withoutPosition), "unchecked users"},
		{"a hidden position, and great keys", keyed("int").counting(1).holding("2000000000").with(withoutPosition), "error users.id, unchecked users"},
	})
}

func TestColumnExhaustion(t *testing.T) {
	full := steps(2147480000, 1, 30)
	events := func(column string, values ...string) sketch {
		name := strings.TrimSuffix(strings.Fields(column)[0], "^")
		return keyed("bigint", "events: id* bigint, "+column).having("events."+name, values...)
	}
	var random []string
	for source := rand.New(rand.NewPCG(1, 2)); len(random) < 200; {
		random = append(random, strconv.Itoa(int(source.Int32())))
	}
	checkRule(t, columnExhaustion, []ruleCase{
		{"a key that the application numbers", keyed("int").holding("1", "2147480000"), "error users.id"},
		{"just over half", keyed("int").holding("1073741825"), "warning users.id"},
		{"just under half", keyed("int").holding("1073741822"), ""},
		{"unsigned", keyed("uint").holding(full...), ""},
		{"a placeholder", keyed("int").holding("1", "2147483647"), ""},
		{"random keys", keyed("int").holding(random...), ""},
		{"a counter that says so itself", keyed("int").counting(2147480030).holding(full...), ""},
		{"a counter that the application passes by", keyed("int").counting(1).holding(full...), "error users.id"},
		{"one row far from the counter", keyed("int").counting(2).holding("1", "2000000000"), ""},
		{"a reference by way of an empty table", keyed("int", "profiles: user_id* int", "views: id* bigint, profile_id int").holding(full...).having("views.profile_id", full...), "error users.id"},
		{"named like an ID", events("ticket_id int", "2147480000"), "error events.ticket_id"},
		{"indexed", events("ticket^ int", full...), "error events.ticket"},
		{"neither", events("ticket int", full...), ""},
		{"Unix times", events("seen^ int", steps(int(testNow.Unix()), -60, 30)...), ""},
		{"digests", events("digest^ int", random...), ""},
		{"a few codes", events("status_id tinyint", "10", "100", "120"), ""},
		{"a reference, which is its key's matter", keyed("int", "posts: id* int, user_id int").holding(full...).having("posts.user_id", full...), "error users.id"},
		{"hidden rows", keyed("int").with(unreadable), "unchecked users"},
	})
}

func TestForeignLayout(t *testing.T) {
	registry := func(names ...string) func(sketch) {
		return func(s sketch) {
			for _, name := range names {
				layout, _ := keys.ParseLayout(name)
				s.layouts = append(s.layouts, layout)
			}
		}
	}
	tweets := func() sketch { return keyed("bigint").holding(snowflakes...) }
	checkRule(t, foreignLayout, []ruleCase{
		{"another epoch", tweets().with(registry("default")), "warning users.id"},
		{"fewer bits", tweets().with(registry("js53")), "warning users.id"},
		{"one namespace has it", tweets().with(registry("default", "twitter")), ""},
		{"no registry", tweets(), ""},
		{"no Snowflakes", keyed("bigint").holding("8446744073709551557", "1446744073709551923").with(registry("default")), ""},
	})
}

func TestOneKeyGivesOneFindingWithOneCommand(t *testing.T) {
	s := keyed("bigint", "a: id* bigint, user_id int", "b: id* bigint, user_id smallint, editor int users.id").counting(30000)
	findings := s.audit().Findings
	if len(findings) != 1 || findings[0].Table != "b" || findings[0].Severity != Error || len(findings[0].faults()) != 1+3 ||
		findings[0].Remedy != "keywright convert users --to bigint --also a.user_id --also b.user_id" {
		t.Errorf("got %+v", findings)
	}
	chosen, _ := newSelection(Config{Ignore: []string{"narrow-reference:b"}})
	if findings = s.report(chosen).Findings; len(findings) != 1 || findings[0].Table != "a" {
		t.Errorf("with b ignored, got %+v", findings)
	}
}

func TestNoRemedyMovesASequenceToTheEndOfItsColumn(t *testing.T) {
	for want, s := range map[string]sketch{
		"keywright convert users": wrapped(-500).holding("1", "2147483000"),
		"keywright convert":       keyed("int").counting(1).holding("5", "2147483000"),
		"SELECT setval":           wrapped(-500).holding("1", "9000"),
		"ALTER SEQUENCE":          wrapped(-500).with(func(s sketch) { s.key().Type.Bytes = 8 }).holding("1", "2147483000"),
	} {
		if findings := s.audit().Findings; len(findings) != 1 || !strings.HasPrefix(findings[0].Remedy, want) {
			t.Errorf("got %+v, want %s", findings, want)
		}
	}
}

func TestNarrowReference(t *testing.T) {
	const child = "posts: id* int, user_id int"
	checkRule(t, narrowReference, []ruleCase{
		{"declared", keyed("bigint", "posts: id* int, author int users.id"), "warning posts.author"},
		{"inferred", keyed("bigint", child), "warning posts.user_id"},
		{"in other spellings", keyed("bigint", "posts: id* int, UserID int, last_user_id int"), "warning posts.UserID"},
		{"names that mean something else", keyed("bigint", "posts: id* int, user_id int, user_type text, abuser_id int, user_count int"), ""},
		{"as wide", keyed("int", child), ""},
		{"wider", keyed("int", "posts: id* int, user_id bigint"), ""},
		{"nearly full", keyed("bigint", child).counting(2e9), "error posts.user_id"},
		{"keys that do not fit", keyed("bigint", child).holding(snowflakes...), "error posts.user_id"},
		{"negative keys", keyed("tinyint", "posts: id* int, user_id uint").holding("-1"), "error posts.user_id"},
		{"half of 64 bits", keyed("ubigint", "posts: id* int, user_id bigint"), "info posts.user_id"},
		{"a lookup table", keyed("int", "posts: id* int, user_id tinyint").holding("1"), "info posts.user_id"},
		{"a float", keyed("int", "posts: id* int, user_id float"), "warning posts.user_id"},
		{"short text", keyed("text", "posts: id* int, user_id char8").holding("longer than eight"), "error posts.user_id"},
	})
}

func TestMismatchedReference(t *testing.T) {
	checkRule(t, mismatchedReference, []ruleCase{
		{"type", keyed("int", "posts: id* int, user_id text").holding("7").having("posts.user_id", "7"), "warning posts.user_id"},
		{"a name that the values contradict", keyed("int", "posts: id* int, user_id text").holding("7").having("posts.user_id", "k3Jx9"), ""},
		{"a type, and no values to go by", keyed("int", "posts: id* int, user_id text"), ""},
		{"a sign that makes it too narrow", keyed("uint", "posts: id* int, user_id int"), ""},
		{"sign", keyed("int", "posts: id* int, user_id uint"), "warning posts.user_id"},
		{"collation", keyed("text", "posts: id* int, user_id citext"), "warning posts.user_id"},
		{"width alone", keyed("bigint", "posts: id* int, user_id int"), ""},
		{"another service's key", keyed("int", "posts: id* int, stripe_user_id text"), ""},
		{"numbers on SQLite", keyed("bigint", "posts: id* int, user_id float").with(func(s sketch) { s.engine = engine.SQLite }), ""},
	})
}

func TestCounterBehind(t *testing.T) {
	checkRule(t, counterBehind, []ruleCase{
		{"the next number", keyed("int").counting(2).holding("1", "2"), "error users.id"},
		{"a later number", keyed("int").counting(2).holding("1", "500"), "warning users.id"},
		{"an auto-increment", keyed("int").counting(2).holding("1", "2").with(func(s sketch) { s.key().Counter.Kind = schema.AutoIncrement }), ""},
		{"in step", keyed("int").counting(3).holding("1", "2"), ""},
		{"far away", keyed("int").counting(2).holding("1", "1000000000"), ""},
		{"numbers that it skips", keyed("int").counting(1).holding("2", "4").with(func(s sketch) { s.key().Counter.Step = 2 }), ""},
		{"a hidden position", keyed("int").counting(2).holding("2").with(withoutPosition), "unchecked users"},
		{"hidden rows", keyed("int").counting(2).with(unreadable), "unchecked users"},
	})
}

func TestCounterOnSnowflake(t *testing.T) {
	checkRule(t, counterOnSnowflake, []ruleCase{
		{"after older keys", keyed("bigint").counting(2).holding("1", snowflakes[0], snowflakes[1]), "warning users.id"},
		{"no counter", keyed("bigint").holding(snowflakes...), ""},
		{"a counter that started high", keyed("bigint").counting(1e17+2).holding("100000000000000000", "100000000000000001"), ""},
		{"random numbers", keyed("bigint").counting(1).holding("8446744073709551557", "1446744073709551923"), ""},
		{"hidden rows", keyed("bigint").counting(2).with(unreadable), "unchecked users"},
	})
}

func TestTextUUID(t *testing.T) {
	checkRule(t, textUUID, []ruleCase{
		{"once for a family", keyed("text", "posts: id* int, user_id text").holding(v4), "warning users.id"},
		{"slugs", keyed("text").holding("a-slug-of-exactly-thirty-six-letters"), ""},
		{"MD5 sums", keyed("text").holding("d41d8cd98f00b204e9800998ecf8427e"), ""},
		{"bytes", keyed("bytes").holding(bytesOf(v4)), ""},
		{"no statistics", keyed("text").holding(v4).large(schema.Estimate{}), "warning users.id, unchecked users"},
		{"hidden rows", keyed("text").with(unreadable), "unchecked users"},
	})

	// Each of 2,000 keys is in its row and in its index, in 37 bytes. So are 500 references, without an index.
	s := keyed("text", "posts: id* int, user_id text").holding(v7).large(schema.Estimated(2000))
	s.samples[s.tables[1]] = sample.Table{Whole: true, Rows: 500}
	if report := s.audit(); *report.Findings[0].SavesBytes != 4500*21 || *report.Tables[0].KeyBytes != 4500*37 {
		t.Errorf("it saves %d of %d bytes", *report.Findings[0].SavesBytes, *report.Tables[0].KeyBytes)
	}
}

func TestRandomKey(t *testing.T) {
	checkRule(t, randomKey, []ruleCase{
		{"within the cache", keyed("bytes").holding(bytesOf(v4)).large(schema.Estimated(2000)), "info users.id"},
		{"beyond the cache", keyed("bytes").holding(bytesOf(v4)).large(schema.Estimated(1e6)), "warning users.id"},
		{"stale statistics", keyed("bytes").holding(bytesOf(v4)).large(schema.Estimated(0)), "info users.id, unchecked users"},
		{"version 7", keyed("bytes").holding(bytesOf(v7)).large(schema.Estimated(1e6)), ""},
	})
}

func TestSwappedUUID(t *testing.T) {
	checkRule(t, swappedUUID, []ruleCase{
		{"version 1", keyed("bytes").holding(swap(v1)), "warning users.id"},
		{"version 7", keyed("bytes").holding(swap(v7)), "warning users.id"},
		{"plain", keyed("bytes").holding(bytesOf(v1), bytesOf(v4), bytesOf(v7)), ""},
	})
}

func TestMixedSpelling(t *testing.T) {
	checkRule(t, mixedSpelling, []ruleCase{
		{"case", keyed("text").holding(v7, strings.ToUpper(v7b)), "warning users.id"},
		{"case that the column ignores", keyed("citext").holding(v7, strings.ToUpper(v7b)), ""},
		{"braces", keyed("citext").holding(v7, "{"+v7b+"}"), "warning users.id"},
		{"all in upper case", keyed("text").holding(strings.ToUpper(v7), strings.ToUpper(v7b)), ""},
		{"one UUID twice", keyed("text").holding(v7, strings.ToUpper(v7)), "error users.id"},
	})
}

func TestNoPrimaryKey(t *testing.T) {
	hidden := func(s sketch) {
		s.tables[0].Unreadable, s.db.Gaps = true, []schema.Gap{{Subject: schema.Structure, Reason: "denied"}}
	}
	checkRule(t, noPrimaryKey, []ruleCase{
		{"none", newSketch("log: line text"), "warning log"},
		{"one", keyed("int"), ""},
		{"perhaps hidden", newSketch("log: line text").with(hidden), "unchecked log"},
	})
}

func TestSplitRegistry(t *testing.T) {
	copies := func(table string, a, b sample.Claim) sketch {
		s := newSketch("a."+table+": id* int", "b."+table+": id* int")
		s.claims[s.tables[0]], s.claims[s.tables[1]] = []sample.Claim{a}, []sample.Claim{b}
		return s
	}
	const nodes, sequences = sample.NodesTable, sample.SequencesTable
	held := sample.Claim{Space: "n", Remainder: 1, Held: true}
	checkRule(t, splitRegistry, []ruleCase{
		{"one node", copies(nodes, held, sample.Claim{Space: "n", Remainder: 1}), "warning " + nodes},
		{"two holders", copies(nodes, held, held), "error " + nodes},
		{"other nodes", copies(nodes, held, sample.Claim{Space: "n", Remainder: 2}), ""},
		{"other namespaces", copies(nodes, held, sample.Claim{Space: "m", Remainder: 1}), ""},
		{"strides that meet", copies(sequences, sample.Claim{Stride: 2}, sample.Claim{Stride: 3, Remainder: 1}), "warning " + sequences},
		{"strides that never do", copies(sequences, sample.Claim{Stride: 2}, sample.Claim{Stride: 4, Remainder: 1}), ""},
		{"a hidden copy", copies(nodes, held, sample.Claim{}).with(unreadable), "unchecked " + nodes},
	})
}

func TestRemedies(t *testing.T) {
	invalid := func(s sketch) { s.tables[1].Indexes[0].Invalid = true }
	for _, c := range []struct {
		sketch sketch
		want   string
	}{
		{keyed("int", "posts: id* int, user_id int, editor int users.id").counting(2e9), "keywright convert users --to bigint --also posts.user_id"},
		{newSketch("it's.users: id* int").counting(2e9), `keywright convert 'it'\''s.users' --to bigint`},
		{keyed("bigint", "posts: id* int, editor int users.id"), "keywright convert users --to bigint"},
		{keyed("bigint").counting(1).holding(snowflakes...), "keywright convert users --to snowflake"},
		{keyed("text").holding(v7), "keywright convert users --to binary"},
		{keyed("bigint", "posts: id* int, user_id int").with(invalid), "keywright convert users --to bigint --also posts.user_id --format sql"},
		{keyed("bytes").holding(bytesOf(v4)), `keywright bench --dsn "$KEYWRIGHT_DSN" --like users`},
		{keyed("tinyint", "posts: id* int, user_id uint").holding("-1"), ""},
	} {
		if f := c.sketch.audit().Findings[0]; f.Remedy != c.want {
			t.Errorf("%s: got %q, want %q", f.Rule, f.Remedy, c.want)
		}
	}
}
