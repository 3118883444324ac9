package schema

import "testing"

func TestTheCommandNamesWhatNoForeignKeyBrings(t *testing.T) {
	for _, c := range []struct {
		name   string
		tables []string
		to     Target
		want   string
	}{
		{"declared", []string{"a: id* int", "b: x int a.id"}, ToBigint, "keywright convert a --to bigint"},
		{"likely", []string{"a: id* text", "b: a_id text"}, ToBinary, "keywright convert a --to binary --also b.a_id"},
		{"wide already", []string{"a: id* int", "b: a_id bigint"}, ToBigint, "keywright convert a --to bigint"},
		{"wide, with a narrow child", []string{"a: id* int", "b: a_id* bigint", "c: x int b.a_id"}, ToBigint, "keywright convert a --to bigint --also b.a_id"},
		{"by way of a declared one", []string{"a: id* int", "b: id* int a.id", "c: b_id int"}, ToBigint, "keywright convert a --to bigint --also c.b_id"},
		{"of another kind", []string{"a: id* int", "b: a_id text"}, ToBigint, "keywright convert a --to bigint"},
		{"no primary key", []string{"a: id int"}, ToBigint, ""},
		{"half of a key", []string{"a: id* int, part* int"}, ToBigint, ""},
	} {
		db := sketch(c.tables...)
		if got := References(db).ConvertCommand(columnOf(db, "a.id"), c.to); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRootEndsInACycle(t *testing.T) {
	db := sketch("a: id* int b.id", "b: id* int a.id", "c: x int a.id")
	if root := References(db).Root(columnOf(db, "c.x")); root.Name != "id" {
		t.Errorf("got %s", root)
	}
}
