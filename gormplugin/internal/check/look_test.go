package check

import (
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
)

func TestWhichColumnsMissTheirKeys(t *testing.T) {
	var (
		snowflake = form{Type: keytype.Type{Form: keytype.Integer, Width: 8, Generator: "snowflake"}}
		digits    = form{Type: keytype.Type{Form: keytype.Text, Width: 19}}
		binary    = form{Type: keytype.Type{Form: keytype.Bytes, Width: 16, UUID: true, Generator: "uuidv7"}}
		text      = form{Type: keytype.Type{Form: keytype.Text, Width: 36, UUID: true, Generator: "uuidv7"}}
	)
	for _, c := range []struct {
		form   form
		engine *engine.Engine
		column live.Type
		misses bool
	}{
		{snowflake, engine.MySQL, live.Type{Kind: live.Integer, Bytes: 4}, false},
		{snowflake, engine.MySQL, live.Type{Kind: live.Decimal, Precision: 20}, false},
		{snowflake, engine.MySQL, live.Type{Kind: live.Float, Bytes: 8}, true},
		{snowflake, engine.MySQL, live.Type{Kind: live.Text, Length: 20}, true},
		{digits, engine.MySQL, live.Type{Kind: live.Integer, Bytes: 8}, false},
		{binary, engine.MySQL, live.Type{Kind: live.Binary, Length: 16, Padded: true}, false},
		{binary, engine.MySQL, live.Type{Kind: live.Binary, Length: 36, Padded: true}, true},
		{binary, engine.MySQL, live.Type{Kind: live.Binary, Length: 8}, true},
		{binary, engine.MySQL, live.Type{Kind: live.Text, Length: 36}, true},
		{binary, engine.MariaDB, live.Type{Kind: live.UUID}, true},
		{binary, engine.Postgres, live.Type{Kind: live.Text}, false},
		{binary, engine.Postgres, live.Type{Kind: live.Text, Length: 32}, true},
		{text, engine.MySQL, live.Type{Kind: live.Text, Length: 32}, true},
		{text, engine.MySQL, live.Type{Kind: live.Binary, Length: 16, Padded: true}, true},
		{text, engine.MySQL, live.Type{Kind: live.Binary, Length: 36, Padded: true}, false},
		{text, engine.MySQL, live.Type{Kind: live.Binary, Length: 40, Padded: true}, true},
		{text, engine.MySQL, live.Type{Kind: live.Integer, Bytes: 8}, true},
		{text, engine.SQLite, live.Type{Kind: live.Binary}, false},
	} {
		if got := c.form.misses(c.engine, c.column); got != c.misses {
			t.Errorf("%+v in %+v on %s: got %v", c.form.Type, c.column, c.engine.Title, got)
		}
	}
}

func TestTheLikelyLayoutIsNamed(t *testing.T) {
	now := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	for name, layout := range map[string]keys.Layout{
		"Twitter": keys.LayoutTwitter, "Discord": keys.LayoutDiscord, "Instagram": keys.LayoutInstagram, "Sonyflake": keys.LayoutSonyflake,
	} {
		key, err := layout.Encode(keys.Parts{Time: now.Add(-day)})
		if got := likelyLayout(key, now); err != nil || got != " (the greatest suits keys.Layout"+name+")" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if got := likelyLayout(9e18, now); got != "" {
		t.Errorf("got %q for a key of no preset", got)
	}
}
