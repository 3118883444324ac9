package recipe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// sketch builds a database from lines such as "b: id* int, a_id int a.id". A star
// marks the primary key's columns, a plus a counter, and a third word a foreign key.
func sketch(lines ...string) *schema.Database {
	types := map[string]schema.Type{
		"int":    {SQL: "int", Kind: schema.Integer, Bytes: 4},
		"uint":   {SQL: "int unsigned", Kind: schema.Integer, Bytes: 4, Unsigned: true},
		"bigint": {SQL: "bigint", Kind: schema.Integer, Bytes: 8},
		"text":   {SQL: "text", Kind: schema.Text},
	}
	db := &schema.Database{SearchPath: []string{"s"}}
	var keys []*schema.ForeignKey
	for _, line := range lines {
		name, columns, _ := strings.Cut(line, ": ")
		t, primary := &schema.Table{Name: schema.Name{Schema: "s", Name: name}}, &schema.Index{Primary: true}
		for declared := range strings.SplitSeq(columns, ", ") {
			words := strings.Fields(declared)
			c := &schema.Column{Name: strings.TrimRight(words[0], "*+"), Type: types[words[1]]}
			t.Columns = append(t.Columns, c)
			if strings.Contains(words[0], "*") {
				primary.Parts, t.Indexes = append(primary.Parts, schema.IndexPart{Column: c.Name}), []*schema.Index{primary}
			}
			if strings.Contains(words[0], "+") {
				c.Counter = &schema.Counter{}
			}
			for _, target := range words[2:] {
				parent, column, _ := strings.Cut(target, ".")
				fk := &schema.ForeignKey{Table: t.Name, Columns: []string{c.Name}, Parent: schema.Name{Schema: "s", Name: parent}, ParentColumns: []string{column}}
				t.ForeignKeys, keys = append(t.ForeignKeys, fk), append(keys, fk)
			}
		}
		db.Tables = append(db.Tables, t)
	}
	for _, fk := range keys {
		parent := db.Table(fk.Parent)
		parent.ReferencedBy = append(parent.ReferencedBy, fk)
	}
	return db
}

func TestFindFamily(t *testing.T) {
	for _, c := range []struct {
		name    string
		tables  []string
		request Request
		// want has the changes in order, or else a phrase of the obstacle or the error.
		want string
	}{
		{"parents come first", []string{"c: b_id int b.a_id, a_id int a.id", "b: a_id* int a.id", "a: id* int, up int a.id"},
			Request{Table: "a"}, "a.id bigint, a.up bigint, b.a_id bigint, c.b_id bigint, c.a_id bigint"},
		{"a wide key", []string{"a: id* bigint", "b: a_id* bigint a.id", "c: b_id int b.a_id"}, Request{Table: "s.a"}, "c.b_id bigint"},
		{"nothing to do", []string{"a: id*+ bigint"}, Request{Table: "a"}, ""},
		{"signs stay", []string{"a: id* uint", "b.c: x int"}, Request{Table: "a", Also: []string{"b.c.x"}}, "a.id bigint unsigned, b.c.x bigint"},
		{"a composite key's counter", []string{"a: tenant* int, id*+ int"}, Request{Table: "a"}, "a.id bigint"},
		{"a composite key's own part", []string{"t: id* int", "a: tenant* int t.id, code* text, id* int"}, Request{Table: "a"}, "a.id bigint"},
		{"UUIDs", []string{"a: id* text", "b: a_id text a.id"}, Request{Table: "a", To: Binary}, "a.id binary(16), b.a_id binary(16)"},
		{"Snowflakes widen first", []string{"a: id*+ bigint", "b: a_id int a.id"}, Request{Table: "a", To: Snowflake}, "b.a_id bigint"},
		{"and then lose the counter", []string{"a: id*+ bigint"}, Request{Table: "a", To: Snowflake}, "a.id bigint, no counter"},
		{"a conversion's own tables", []string{"a: id* int", "_kw_new: a_id int a.id"}, Request{Table: "a"}, "a.id bigint"},
		{"a second parent", []string{"a: id* int", "z: id* int", "b: x int a.id z.id"}, Request{Table: "a"}, "refused: --also s.z.id"},
		{"both parents", []string{"a: id* int", "z: id* int", "b: x int a.id z.id"}, Request{Table: "a", Also: []string{"s.z.id"}}, "a.id bigint, z.id bigint, b.x bigint"},
		{"several keys", []string{"a: id* int", "z: id* int", "b: x int a.id, y int z.id"}, Request{Table: "a", With: []string{"z", "s.a"}}, "a.id bigint, z.id bigint, b.x bigint, b.y bigint"},
		{"a key that refers to another", []string{"a: id* int", "b: a_id* int a.id"}, Request{Table: "b"}, "refused: keywright convert a --to bigint"},
		{"no key", []string{"a: id int"}, Request{Table: "a"}, "refused: no primary key"},
		{"the wrong type", []string{"a: id* text"}, Request{Table: "a"}, "refused: converts integers"},
		{"the wrong case", []string{"Orders: id* int"}, Request{Table: "orders"}, "refused: did you mean s.Orders?"},
		{"no such column", []string{"a: id* int"}, Request{Table: "a", Also: []string{"a.nope"}}, "refused: names no column"},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := sketch(c.tables...)
			c.request.To = cmp.Or(c.request.To, BigInt)
			f, err := FindFamily(db, schema.References(db), engine.MySQL, c.request, false)
			if err == nil && len(f.Obstacles) > 0 {
				err = fmt.Errorf("%s", f.Obstacles)
			}
			if phrase, refused := strings.CutPrefix(c.want, "refused: "); refused || err != nil {
				if !refused || err == nil || !strings.Contains(err.Error(), phrase) {
					t.Fatalf("got %v, want %s", err, c.want)
				}
				return
			}
			var got []string
			for _, m := range f.Members {
				for _, change := range m.Changes {
					got = append(got, m.Table.Name.Name+"."+change.Column.Name+" "+change.Type.SQL)
				}
			}
			if f.DropsCounter {
				got = append(got, "no counter")
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %s", got, c.want)
			}
		})
	}
}

func TestLookAlikes(t *testing.T) {
	orders := []string{"orders: id* int", "other: id* int", "b: order_id int",
		"a: order_id int, lastOrderId int, border_id int, orders_id bigint, first_order_id int orders.id, old_order_id int other.id"}
	for _, c := range []struct {
		tables  []string
		request Request
		// want has the columns that --also adds, and after a bar those that are undecided. Or it has a phrase of the refusal.
		want string
	}{
		{orders, Request{}, "| s.b.order_id s.a.order_id s.a.lastOrderId"},
		{orders, Request{Also: []string{"*"}}, "s.b.order_id s.a.order_id s.a.lastOrderId |"},
		{orders, Request{Also: []string{"*.order_id"}}, "s.b.order_id s.a.order_id | s.a.lastOrderId"},
		{orders, Request{Also: []string{"*"}, Not: []string{"a.*"}}, "s.b.order_id |"},
		{orders, Request{Also: []string{"s.a.order_id", "a.order_id"}, Not: []string{"*"}}, "s.a.order_id |"},
		{orders, Request{Also: []string{"a.*"}, Not: []string{"a.*"}}, "| s.b.order_id s.a.order_id s.a.lastOrderId"},
		{orders, Request{Not: []string{"a.first_order_id"}}, "a foreign key or --also brings it"},
		{orders, Request{Not: []string{"*.oder_id"}}, `--not "*.oder_id" names no column`},
		{[]string{"app_posts: id* text", "app_comments: id* text, post_id text"}, Request{To: Binary}, "| s.app_comments.post_id"},
	} {
		db := sketch(c.tables...)
		c.request.Table = db.Tables[0].Name.Name
		f, err := FindFamily(db, schema.References(db), engine.MySQL, c.request, false)
		if err == nil && f.Obstacles != nil {
			err = fmt.Errorf("%s", f.Obstacles)
		}
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: %v", c.request, err)
			}
			continue
		}
		got := slices.Concat(f.also, []string{"|"})
		for _, l := range f.LookAlikes {
			got = append(got, l.Column)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %q, want %s", c.request, got, c.want)
		}
	}
}

func TestOwnNamesAreShortAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 63)
	seen := map[string]bool{}
	for _, parts := range [][]string{{"a_b"}, {"a", "b"}, {"A_b"}, {"a_b;"}, {long + "1"}, {long + "2"}, {"ü"}, {"ö"}} {
		name := OwnName("new", parts...)
		if seen[name] || len(name) > 50 || !Ours(name) || strings.Trim(name, "_0123456789abcdefghijklmnopqrstuvwxyz") != "" {
			t.Errorf("%q gets the name %q", parts, name)
		}
		seen[name] = true
	}
}
