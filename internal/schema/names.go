package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"
)

// A nameIndex finds the keys that a column's name may mean. A thing is what a row
// stands for, in lower case and without spaces: "orderitem" for OrderItems.
type nameIndex struct {
	searchPath []string
	// exact has each table's key under the table's thing.
	exact map[string][]TableColumn
	// endings has it under the end of that, as sales_orders under "order", and
	// under its own name, as revision.rev_id under "rev".
	endings map[string][]TableColumn
	// namesakes has the key of each foreign key, under [namesakeOf] its column.
	namesakes map[Name][]TableColumn
	words     map[*Table][]string
}

func indexNames(g *Graph) nameIndex {
	x := nameIndex{g.db.SearchPath, map[string][]TableColumn{}, map[string][]TableColumn{}, map[Name][]TableColumn{}, map[*Table][]string{}}
	file := func(under map[string][]TableColumn, thing []string, key TableColumn) {
		if name := strings.Join(thing, ""); !slices.Contains(under[name], key) {
			under[name] = append(under[name], key)
		}
	}
	for _, t := range g.db.Tables {
		name := words(t.Name.Name)
		x.words[t] = name
		for _, c := range t.Columns {
			for _, r := range g.from[TableColumn{t, c}] {
				at := namesakeOf(TableColumn{t, c})
				x.namesakes[at] = append(x.namesakes[at], r.To)
			}
		}
		key, ok := identifier(t)
		if !ok || len(name) == 0 || Scaffolding(t.Name.Name) {
			continue
		}
		file(x.exact, name, key)
		last := len(name) - 1
		thing := append(slices.Clone(name[:last]), inflection.Singular(name[last]))
		if last > 0 && thing[last] == "entity" && g.tables[Name{t.Name.Schema, strings.Join(thing[:last], "_")}] == nil { // customer_entity
			thing = thing[:last]
		}
		file(x.exact, thing, key)
		for i := 1; i < len(thing); i++ {
			file(x.endings, thing[i:], key)
		}
		if stem, _ := splitID(key.Name); key.Counter != nil && len(stem) > 0 {
			file(x.endings, stem, key)
		}
	}
	return x
}

// identifier returns the column by which others would refer to a table's rows.
func identifier(t *Table) (TableColumn, bool) {
	key := t.Key()
	for _, c := range key {
		if len(key) == 1 || c.Counter != nil || strings.EqualFold(c.Name, "id") {
			return c, true
		}
	}
	return TableColumn{}, false
}

// convention is how many foreign keys on a product_id it takes to say what a parent_product_id refers to.
const convention = 5

var (
	roles  = strings.Fields("by author owner creator editor actor assignee sender recipient reviewer approver moderator")
	people = strings.Fields("user authuser person member account")
)

// guesses returns the references that the column's name suggests, best first.
func (x nameIndex) guesses(c TableColumn) []Reference {
	found := x.guessesFor(c, c.Name)
	if plain := numbering.ReplaceAllString(c.Name, "$1"); found == nil && plain != c.Name {
		return x.guessesFor(c, plain)
	}
	return found
}

// numbering matches the digits that tell user1_id from user2_id, and user_id1 from user_id2.
var numbering = regexp.MustCompile(`(?i)\d+(_?id)?$`)

func (x nameIndex) guessesFor(c TableColumn, columnName string) (found []Reference) {
	thing, suffix := splitID(columnName)
	if len(thing) == 0 {
		return nil
	}
	guess := func(key TableColumn, evidence Evidence, strong bool) {
		// account_uuid means some other column of a table whose key is a number.
		if key.Column == nil || strings.HasSuffix(suffix, "uid") && key.Type.IsNumber() {
			return
		}
		r := Reference{c, key, Possible, []Evidence{evidence}}
		if strong && (key.Table.Name.Schema == c.Table.Name.Schema || slices.Contains(x.searchPath, key.Table.Name.Schema)) {
			r.Certainty = Likely
		}
		found = append(found, r)
	}
	// The weaker signs need types that agree. stripe_customer_id is text, and is not one of our customers.
	alike := func(key TableColumn) bool {
		return key.Column != nil && c.Type.Kind == key.Type.Kind && (c.Type.Kind == Integer || c.Type.Kind == UUID || c.Type.Length == key.Type.Length && c.Type.Length > 0)
	}

	// In price_rule_products, rule_id is of price_rule, whatever it is elsewhere. So is a bare rule.
	for _, key := range x.owners(c.Table) {
		table := x.words[key.Table]
		bare := table[len(table)-1] == columnName && inflection.Singular(columnName) == columnName && c.Type.Bytes >= min(key.Type.Bytes, 4)
		if alike(key) && (bare || suffix != "" && key.Counter != nil && strings.EqualFold(key.Name, columnName)) {
			guess(key, ByName, true)
		}
	}
	for i := range thing { // billing_account_id may mean billing_accounts, or else accounts
		name, whole := strings.Join(thing[i:], ""), i == 0 || i == 1 && prefixesColumns(c.Table, thing[0])
		for _, key := range x.named(c.Table, name) {
			// A bare page refers to a table named page, but likes is a count, and version need not mean versions.
			last := thing[len(thing)-1]
			switch table := x.words[key.Table]; {
			case suffix != "":
				guess(key, ByName, whole || alike(key))
			case alike(key) && key.Table != c.Table && table[len(table)-1] == last && inflection.Singular(last) == last:
				didIt := i > 0 && strings.HasSuffix(thing[i-1], "ed") && slices.Contains(people, name) // as in deleted_user
				guess(key, ByName, (whole || didIt) && c.Type.Bytes >= min(key.Type.Bytes, 4))
			}
		}
		if key, n := x.usualKey(c.Table, thing[i:], suffix); alike(key) && (whole || suffix != "" && n >= convention) {
			guess(key, ByNamesakes, true)
		}
		if ending, shared := x.nearest(c.Table, x.endings[name]); suffix != "" && alike(ending) {
			stem, _ := splitID(ending.Name)
			guess(ending, ByName, whole && (shared > 0 && ending.Table != c.Table || slices.Equal(stem, thing[i:])))
		}
		if own, _ := identifier(c.Table); whole && name == "parent" && alike(own) {
			guess(own, ByName, true)
		}
	}
	if role := thing[len(thing)-1]; slices.Contains(roles, role) {
		for _, name := range people {
			if keys := x.named(c.Table, name); len(keys) > 0 && alike(keys[0]) {
				guess(keys[0], ByRole, suffix != "" || role == "by" && c.Type.Kind != Text)
				break
			}
		}
	}
	if len(found) > 0 && found[0].To == c { // page.page_id is the key itself
		return nil
	}
	// In child_themes, child_theme_id is named as its table is, and both are named after themes.
	if i := slices.IndexFunc(found, func(r Reference) bool { return r.To.Table != c.Table }); i > 0 && found[i].Certainty == Likely && x.mentions(c.Table, found[i].To) {
		found = found[i:]
	}
	slices.SortStableFunc(found, func(a, b Reference) int { return cmp.Compare(a.Certainty, b.Certainty) }) // likely first
	return found
}

// named returns the keys of the tables that stand for the thing, as seen from t. In wp_comments,
// a post is of wp_posts before posts. But in topic_links, a user is not of topic_users, since topic is a table.
// Nor is it of topic_muted_users, as seen from topic_muted_tags.
func (x nameIndex) named(t *Table, thing string) (keys []TableColumn) {
	if key, shared := x.nearest(t, x.endings[thing]); shared > 0 && key.Table != t {
		prefix := strings.Join(x.words[t][:shared], "")
		if x.exact[prefix] == nil && x.exact[x.words[t][0]] == nil && slices.Contains(x.exact[prefix+thing], key) {
			keys = append(keys, key)
		}
	}
	if key, _ := x.nearest(t, x.exact[thing]); key.Column != nil {
		keys = append(keys, key)
	}
	return keys
}

// owners returns the keys of the tables whose things start the name of t, longest first.
func (x nameIndex) owners(t *Table) (keys []TableColumn) {
	for n := len(x.words[t]) - 1; n > 0; n-- {
		if key, _ := x.nearest(t, x.exact[strings.Join(x.words[t][:n], "")]); key.Column != nil && key.Table != t {
			keys = append(keys, key)
		}
	}
	return keys
}

// mentions reports whether the name of t has the key's thing in it, as l_artist_label has artist.
func (x nameIndex) mentions(t *Table, key TableColumn) bool {
	name := x.words[t]
	for i := range name {
		for j := i + 1; j <= len(name); j++ {
			if slices.Contains(x.exact[strings.Join(name[i:j], "")], key) {
				return true
			}
		}
	}
	return false
}

// nearest returns the key whose table is most like t, first by its schema and then
// by the words that both names start with. It also returns the number of those
// words. The key is zero if two are equally near.
func (x nameIndex) nearest(t *Table, keys []TableColumn) (best TableColumn, shared int) {
	top := -1
	for _, key := range keys {
		n, ours, theirs := 0, x.words[t], x.words[key.Table]
		for n < len(ours) && n < len(theirs)-1 && ours[n] == theirs[n] {
			n++
		}
		score := 100*n + 99 - len(theirs) // of two that start alike, the plainer name
		if n == 0 {
			score = 0
		}
		if key.Table.Name.Schema == t.Name.Schema {
			score += 10_000
		}
		if score > top {
			top, best, shared = score, key, n
		} else if score == top {
			best, shared = TableColumn{}, 0
		}
	}
	return best, shared
}

// usualKey returns the key that over two in three of the foreign keys on columns
// of this name refer to, and how many there are. One alone counts only if the name also points to its table.
func (x nameIndex) usualKey(t *Table, thing []string, suffix string) (TableColumn, int) {
	keys := x.namesakes[Name{t.Name.Schema, strings.Join(thing, "") + suffix}]
	if ending, _ := x.nearest(t, x.endings[thing[len(thing)-1]]); len(keys) == 1 && keys[0] != ending {
		return TableColumn{}, 0
	}
	return majority(keys), len(keys)
}

// majority returns the key that is over two in three of the keys, or the zero key.
func majority(keys []TableColumn) TableColumn {
	votes := map[TableColumn]int{}
	for _, key := range keys {
		if votes[key]++; 3*votes[key] > 2*len(keys) {
			return key
		}
	}
	return TableColumn{}
}

// namesakeOf returns what the column has in common with its namesakes: its schema, and its
// words without the prefix of its table's columns. So pl_from and il_from are namesakes.
func namesakeOf(c TableColumn) Name {
	thing, suffix := splitID(c.Name)
	if len(thing) > 1 && prefixesColumns(c.Table, thing[0]) {
		thing = thing[1:]
	}
	return Name{c.Table.Name.Schema, strings.Join(thing, "") + suffix}
}

// prefixesColumns reports whether most of the table's columns start with the word, as those of revision do with rev.
func prefixesColumns(t *Table, word string) bool {
	n := 0
	for _, c := range t.Columns {
		if len(c.Name) > len(word) && strings.EqualFold(c.Name[:len(word)], word) {
			n++
		}
	}
	return n > 1 && 3*n > 2*len(t.Columns)
}

// typeColumn returns the owner_type beside an owner_id, or nil. Such a pair may
// refer to another table in each row.
func typeColumn(c TableColumn) *Column {
	thing, suffix := splitID(c.Name)
	if suffix == "" || len(thing) == 0 {
		return nil
	}
	for _, other := range c.Table.Columns {
		if name := strings.ToLower(other.Name); strings.HasSuffix(name, "type") || strings.HasSuffix(name, "class") {
			if w := words(other.Name); slices.Equal(w[:len(w)-1], thing) {
				return other
			}
		}
	}
	return nil
}

// NamedLikeID reports whether the column is named as id, order_id and orderid are.
func (c *Column) NamedLikeID() bool {
	_, suffix := splitID(c.Name)
	return suffix != ""
}

// splitID splits a column's name into the words of a thing and the word that marks
// an ID, which is "" if there is none. order_id, orderid and id_order are alike.
func splitID(name string) (thing []string, suffix string) {
	w := words(name)
	if len(w) == 0 {
		return nil, ""
	}
	switch last := len(w) - 1; {
	case w[last] == "id" || w[last] == "uuid" || w[last] == "guid":
		return w[:last], w[last]
	case w[0] == "id" || w[0] == "fk":
		return w[1:], "id"
	case len(w[last]) > 4 && strings.HasSuffix(w[last], "id"):
		return append(w[:last], strings.TrimSuffix(w[last], "id")), "id"
	}
	return w, ""
}

var wordStart = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})`)

// words splits order_item_id and OrderItemID alike, and in lower case.
func words(name string) []string {
	if lower := strings.ToLower(name); lower != name {
		name = strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2"))
	}
	return strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == ' ' || r == '-' })
}
