package catalog

import (
	"reflect"
	"slices"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

func TestParseType(t *testing.T) {
	for _, c := range []struct {
		engine *engine.Engine
		want   schema.Type
	}{
		{engine.MariaDB, schema.Type{SQL: "mediumint(5) unsigned zerofill", Kind: schema.Integer, Bytes: 3, Unsigned: true}},
		{engine.MySQL, schema.Type{SQL: "binary(16)", Kind: schema.Binary, Length: 16, Padded: true}},
		{engine.MySQL, schema.Type{SQL: "decimal(20,2)", Kind: schema.Decimal, Precision: 20, Scale: 2}},
		{engine.MySQL, schema.Type{SQL: "enum('int','a(3) unsigned')", Kind: schema.Enum}},
		{engine.MySQL, schema.Type{SQL: "point", Kind: schema.Other}},
		{engine.Postgres, schema.Type{SQL: "character varying(36)", Kind: schema.Text, Length: 36}},
		{engine.Postgres, schema.Type{SQL: "interval", Kind: schema.Other}},
	} {
		if got := dialectOf(c.engine).parseType(c.want.SQL); got != c.want {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}

func TestReadCreateIndex(t *testing.T) {
	index := schema.Index{Parts: []schema.IndexPart{{}, {Column: "b)"}}}
	readCreateIndex(&index, `CREATE INDEX "where (" ON [t(] /* (x) */ (substr(a, 1, 2) || ',)' DESC, "b)") where a IN (1, 2) -- end`)
	want := schema.Index{Parts: []schema.IndexPart{{Expression: "substr(a, 1, 2) || ',)'"}, {Column: "b)"}}, Where: "a IN (1, 2)"}
	if !reflect.DeepEqual(index, want) {
		t.Errorf("got %+v, want %+v", index, want)
	}
}

func TestViewSources(t *testing.T) {
	got := viewSources(`CREATE VIEW v AS SELECT users, (SELECT 1 FROM "a ""b") FROM [c d] WHERE orders IN (SELECT x FROM e)`)
	if want := []string{`a "b`, "c d", "e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
