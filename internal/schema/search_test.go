package schema

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// rows has all the values of some columns, oldest first.
type rows map[string][]string

// numbers returns n numbers that end at last, step apart.
func numbers(last, step, n int) (values []string) {
	for i := n - 1; i >= 0; i-- {
		values = append(values, strconv.Itoa(last-i*step))
	}
	return values
}

func uuids(first, n int) (values []string) {
	for i := range n {
		values = append(values, fmt.Sprintf("017f22e2-79b0-7cc3-98c4-%012x", first+i))
	}
	return values
}

func asBytes(texts []string) (values []string) {
	for _, text := range texts {
		raw, _ := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		values = append(values, string(raw))
	}
	return values
}

// search plays the reader's part. A sample has only the newest 50 values, so the rest must be asked for.
func search(db *Database, all rows) *Graph {
	raw := func(values []string) (out [][]byte) {
		for _, value := range slices.Backward(values) {
			out = append(out, []byte(value))
		}
		return out
	}
	s := NewSearch(db)
	for _, t := range db.Tables {
		for _, column := range s.Columns(t) {
			c := TableColumn{t, column}
			values := all[c.String()]
			s.Sampled(c, raw(values[max(0, len(values)-50):]), len(values) <= 50)
		}
	}
	for _, q := range s.Questions() {
		s.Answered(q, raw(slices.DeleteFunc(slices.Clone(all[q.Key.String()]), func(value string) bool {
			return !slices.Contains(q.Values, value) && !slices.Contains(asBytes(q.Values), value)
		})))
	}
	return s.Graph()
}

func TestWhatValuesReferTo(t *testing.T) {
	const users, pets = "users: id*+ int", "pets: id*+ int"
	all, following := numbers(20000, 1, 20000), numbers(19990, 7, 100)
	for _, c := range []struct {
		name   string
		tables []string
		rows   rows
		want   string
	}{
		{"numbers that follow a key", []string{users, "t: signer^ int"}, rows{"users.id": all, "t.signer": following}, "t.signer>users"},
		{"a plain column", []string{users, "t: signer int"}, rows{"users.id": all, "t.signer": following}, "t.signer>users?"},
		{"a later column of an index", []string{users, "t: kind^ int, value~ int"}, rows{"users.id": all, "t.value": following}, "t.value>users?"},
		{"a later column of a key", []string{users, "t: kind* int, signer* int"}, rows{"users.id": all, "t.signer": following}, "t.signer>users"},
		{"a plain column of great numbers", []string{users, "t: signer int"}, rows{"users.id": numbers(2e9, 1, 300), "t.signer": numbers(2e9, 2, 9)}, "t.signer>users"},
		{"small numbers", []string{users, "t: signer^ int"}, rows{"users.id": numbers(900, 1, 900), "t.signer": numbers(900, 1, 100)}, ""},
		{"numbers far from its position", []string{users, "t: signer^ int"}, rows{"users.id": all, "t.signer": numbers(9000, 7, 100)}, ""},
		{"numbers that it lacks", []string{users, "t: signer^ int"}, rows{"users.id": numbers(20000, 2, 5000), "t.signer": numbers(19999, 2, 100)}, ""},
		{"a measure", []string{users, "t: page_len^ int"}, rows{"users.id": all, "t.page_len": following}, ""},
		{"a hash", []string{users, "t: text_hash^ int"}, rows{"users.id": all, "t.text_hash": following}, ""},
		{"namesakes that follow a key", []string{users, "a: signer^ int", "b: signer^ int", "empty: signer int", "low: signer int", "high: signer int"},
			rows{"users.id": all, "a.signer": following, "b.signer": following, "low.signer": all[:9], "high.signer": numbers(9e7, 1, 9)},
			"a.signer>users b.signer>users empty.signer>users low.signer>users?"},
		{"one namesake", []string{users, "a: signer^ int", "empty: signer int"}, rows{"users.id": all, "a.signer": following}, "a.signer>users empty.signer>users?"},
		{"one namesake of an ID", []string{users, "a: signer_id int", "empty: signer_id int"}, rows{"users.id": all, "a.signer_id": following}, "a.signer_id>users empty.signer_id>users"},
		{"namesakes, and older keys", []string{users, "a: signer^ int", "b: signer^ int", "old: signer int", "older: signer int"},
			rows{"users.id": all, "a.signer": following, "b.signer": following, "old.signer": all[:11000], "older.signer": all[:9000]},
			"a.signer>users b.signer>users old.signer>users older.signer>users?"},
		{"a namesake that refers to its own table", []string{"users: id*+ int, parent_id int", "empty: parent_id int"},
			rows{"users.id": all, "users.parent_id": following}, "users.parent_id>users"},
		{"a count with one great value", []string{users, "t: posts^ int"}, rows{"users.id": all, "t.posts": append(numbers(900, 7, 40), "19990")}, "t.posts>users?"},
		{"an ID with one great value", []string{users, "t: signer_id^ int"}, rows{"users.id": all, "t.signer_id": append(numbers(900, 7, 40), "19990")}, "t.signer_id>users"},
		{"a column far too short for the keys", []string{"users: id* text", "relic: user_id char1", "cut: user_id char1", "new: user_id char1", "t: user_id char36"},
			rows{"users.id": {"alice", "robert"}, "relic.user_id": make([]string, 99), "cut.user_id": slices.Repeat([]string{"a"}, 99), "t.user_id": make([]string, 99)},
			"cut.user_id>users new.user_id>users t.user_id>users relic.user_id>users?"},
		{"a type column beside text", []string{users, "a: subject_type text, subject_id text", "b: subject_type text, subject_id text"},
			rows{"a.subject_type": {"User"}, "a.subject_id": {"7"}, "b.subject_type": {"User"}, "b.subject_id": {"ada"}}, "a.subject_id>users b.subject_id>users?"},
		{"namesakes that settle a tie", []string{users, pets, "a: a_to^ int, a_n int", "b: b_to^ int, b_n int", "c: c_to^ int, c_n int"},
			rows{"users.id": all, "pets.id": all[:19900], "a.a_to": following, "b.b_to": following, "c.c_to": numbers(19000, 7, 100)},
			"a.a_to>users b.b_to>users c.c_to>users c.c_to>pets?"},
		{"a weak name on great numbers", []string{"user: id*+ int", "t: last_user int, per_user int"},
			rows{"user.id": append(numbers(5e6, 1, 9), numbers(2e9, 1, 90)...), "t.last_user": numbers(5e6, 1, 9), "t.per_user": all[:9]}, "t.last_user>user t.per_user>user?"},
		{"a type that namesakes explain", []string{"shop_goods: id*+ int", "a: product_id int shop_goods.id", "b: product_id int shop_goods.id", "t: entity_type text, entity_id int"},
			rows{"t.entity_type": {"product"}}, "t.entity_id>shop_goods"},
		{"a type that only values explain", []string{users, pets, "t: subject_type text, subject_id int"},
			rows{"users.id": all, "t.subject_type": {"Pet", "Staff"}, "t.subject_id": following}, "t.subject_id>users t.subject_id>pets"},
		{"two keys at one position", []string{users, pets, "t: signer^ int"}, rows{"users.id": all, "pets.id": all, "t.signer": following}, "t.signer>users? t.signer>pets?"},
		{"a key that repeats another", []string{users, "user_meta: id* int", "t: signer^ int"},
			rows{"users.id": all, "user_meta.id": all, "t.signer": following}, "user_meta.id>users t.signer>users"},
		{"a table that is named after the key", []string{users, pets, "a: id*+ int", "b: id*+ int", "l_pet_url: entity0^ int"},
			rows{"users.id": numbers(20050, 1, 5000), "pets.id": all, "a.id": all[:9000], "b.id": all[:9000], "l_pet_url.entity0": numbers(19000, 7, 100)}, "l_pet_url.entity0>pets"},
		{"a weak name that they bear out", []string{"area: id*+ int", "t: begin_area int"}, rows{"area.id": all, "t.begin_area": numbers(15000, 7, 100)}, "t.begin_area>area"},
		{"a role that they overrule", []string{users, pets, "t: owner_id int"},
			rows{"users.id": numbers(90000, 1, 50), "pets.id": all, "t.owner_id": following}, "t.owner_id>users? t.owner_id>pets"},
		{"numbers beyond the key", []string{users, "t: github_user_id int"}, rows{"users.id": all, "t.github_user_id": numbers(9e7, 1000, 20)}, ""},
		{"keys of deleted rows", []string{users, "t: user_id int"}, rows{"users.id": all[10000:], "t.user_id": all[:10]}, "t.user_id>users"},
		{"numbers as text", []string{users, "t: user_id text"}, rows{"users.id": all, "t.user_id": {"5", "", "6"}}, "t.user_id>users"},
		{"other text", []string{users, "t: user_id text"}, rows{"users.id": all, "t.user_id": {"5", "k3Jx9"}}, ""},
		{"a type column", []string{users, pets, "blog_posts: id*+ int", "t: subject_type text, subject_id int"},
			rows{"t.subject_type": {`App\Models\User`, "Blog::Post", "Gone"}}, "t.subject_id>users t.subject_id>blog_posts"},
		{"a type column that names no table", []string{users, "t: user_type text, user_id int"}, rows{"t.user_type": {"guest"}}, "t.user_id>users"},
		{"UUIDs", []string{"users: id* char36", "t: actor char36, trace char36"},
			rows{"users.id": uuids(0, 500), "t.actor": append(uuids(0, 9), "system"), "t.trace": uuids(1000, 9)}, "t.actor>users"},
		{"UUIDs in other storage", []string{"users: id* bytes", "t: actor text"}, rows{"users.id": asBytes(uuids(0, 500)), "t.actor": uuids(0, 9)}, "t.actor>users"},
		{"UUIDs that the key lacks", []string{"users: id* text", "t: user_id text"}, rows{"users.id": uuids(0, 500), "t.user_id": uuids(1000, 9)}, "t.user_id>users?"},
		{"names where the key has UUIDs", []string{"users: id* text", "t: user_id text"}, rows{"users.id": uuids(0, 500), "t.user_id": {"ada"}}, ""},
		{"another tenant's key", []string{"a/users: id*+ int", "b/t: signer^ int"}, rows{"users.id": all, "t.signer": following}, ""},
	} {
		if got := inferred(search(sketch(c.tables...), c.rows)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
