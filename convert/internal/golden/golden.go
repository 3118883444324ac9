// Package golden lets the recipes' tests compare a plan with a file.
package golden

import (
	"flag"
	"fmt"
	"math"
	"math/big"
	"os"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Shop returns the family of the key orders.id. The table lines refers to it, and has no key.
func Shop(tb testing.TB, e *engine.Engine, in string) *recipe.Family {
	tb.Helper()
	integer := schema.Type{SQL: map[bool]string{false: "int", true: "integer"}[e == engine.Postgres], Kind: schema.Integer, Bytes: 4}
	index := func(name, column string, primary bool) *schema.Index {
		return &schema.Index{Name: name, Primary: primary, Unique: primary, Method: "btree", Parts: []schema.IndexPart{{Column: column}}}
	}
	counter := &schema.Counter{Kind: schema.Sequence, Name: schema.Name{Schema: in, Name: "orders_id_seq"}, Min: big.NewInt(1), Max: big.NewInt(math.MaxInt32), Step: 1}
	orders := &schema.Table{
		Name: schema.Name{Schema: in, Name: "orders"}, Rows: schema.Estimated(1000), Indexes: []*schema.Index{index("PRIMARY", "id", true), index("note", "note", false)},
		Columns: []*schema.Column{{Name: "id", Type: integer, Counter: counter}, {Name: "note", Type: schema.Type{SQL: "text", Kind: schema.Text}, Nullable: true}},
	}
	lines := &schema.Table{
		Name: schema.Name{Schema: in, Name: "lines"}, Indexes: []*schema.Index{index("order_id", "order_id", false)},
		Columns: []*schema.Column{{Name: "order_id", Type: integer, Nullable: true}, {Name: "n", Type: integer, Nullable: true}},
	}
	lines.ForeignKeys = []*schema.ForeignKey{{Table: lines.Name, Columns: []string{"order_id"}, Parent: orders.Name, ParentColumns: []string{"id"}, OnDelete: "CASCADE", OnUpdate: "NO ACTION"}}
	orders.ReferencedBy = lines.ForeignKeys
	db := &schema.Database{SearchPath: []string{in}, Tables: []*schema.Table{lines, orders}}
	f, err := recipe.FindFamily(db, schema.References(db), e, recipe.Request{Table: "orders", To: recipe.BigInt}, false)
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

// Check compares a plan's advice and steps with the file testdata/NAME.golden.
func Check(tb testing.TB, name string, p *recipe.Plan) {
	tb.Helper()
	var text strings.Builder
	for _, list := range [][]string{p.Obstacles, p.Grants, p.BeforeSwap, p.Warnings, p.Application} {
		for _, line := range list {
			fmt.Fprintln(&text, "--", line)
		}
	}
	for _, step := range p.Steps {
		fmt.Fprintf(&text, "\n-- %s (%s)\n", step.Title, step.Phase)
		for _, statement := range step.SQL {
			fmt.Fprintln(&text, statement+";")
		}
	}
	path := "testdata/" + name + ".golden"
	if *update {
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != text.String() {
		tb.Errorf("the plan differs from %s: run the test with -update, and read the diff (%v)", path, err)
	}
}
