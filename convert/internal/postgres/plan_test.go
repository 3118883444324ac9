package postgres

import (
	_ "embed"
	"encoding/json"
	"testing"

	"github.com/keywright/keywright/convert/internal/golden"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

//go:embed testdata/facts.json
var shopFacts []byte

func TestGoldenPlans(t *testing.T) {
	for name, change := range map[string]func(*facts){
		"plain": func(*facts) {},
		// Before version 18, NOT NULL is set on the column.
		"kept_and_published": func(x *facts) {
			x.keepsOld, x.Version, x.Account.AllTables = true, 170000, []string{"everything"}
			x.Objects = x.where(func(o *object) bool { return o.Kind != kindNotNull })
		},
	} {
		f := golden.Shop(t, engine.Postgres, "public")
		x, p := &facts{pg: new(converter), family: f, layout: layout{table: f.Table.Name}}, &recipe.Draft{Plan: new(recipe.Plan)}
		if err := json.Unmarshal(shopFacts, x); err != nil {
			t.Fatal(err)
		}
		if change(x); x.link() != nil {
			t.Fatal("the facts are not those of the family")
		}
		x.plan(p, nil)
		j := recipe.NewJournal(recipe.Request{}, f, p)
		j.KeepsOld = x.keepsOld
		p.Add(x.pg.Finish(j)...)
		golden.Check(t, name, p.Plan)
	}
}
