package schema

import "testing"

func TestWhatANameRefersTo(t *testing.T) {
	const product = ": product_id int goods.id"
	for _, c := range []struct {
		name   string
		tables []string
		want   string
	}{
		{"spellings", []string{"users: id* int", "t: user_id int, UserID int, userid int, id_user int, last_user_id int"},
			"t.user_id>users t.UserID>users t.userid>users t.id_user>users t.last_user_id>users"},
		{"other words", []string{"users: id* int", "t: abuser_id int, user_count int, users int, user int, user_uuid text, _kw_user_id int"}, ""},
		{"a prefix on every table", []string{"app_posts: id* text", "app_comments: id* text, post_id text"}, "app_comments.post_id>app_posts"},
		{"the prefix wins", []string{"posts: id* int", "wp_posts: id* int", "wp_comments: post_id int"}, "wp_comments.post_id>wp_posts"},
		{"unless it is a table", []string{"users: id* int", "topics: id* int", "topic_users: id* int, user_id int", "topic_links: user_id int"},
			"topic_users.user_id>users topic_links.user_id>users"},
		{"or starts with one", []string{"users: id* int", "user_follows_users: id* int", "user_follows_tags: user_id int"}, "user_follows_tags.user_id>users"},
		{"the table that starts its table's name", []string{"cartrule: rule_id*+ int", "salerule: rule_id*+ int", "a: rule_id int salerule.rule_id", "b: rule_id int salerule.rule_id",
			"cartrule_item: rule_id int", "t: rule_id int"}, "cartrule_item.rule_id>cartrule t.rule_id>salerule"},
		{"but not a key that repeats another", []string{"users: id*+ int", "user_profiles: user_id* int", "user_profile_views: user_id int"},
			"user_profiles.user_id>users user_profile_views.user_id>users"},
		{"and a bare name for it", []string{"user_list: id* int", "user_list_entry: list int", "user_notes: id* int", "user_notes_stats: notes int", "t: list int"}, "user_list_entry.list>user_list"},
		{"a table's own name", []string{"page: page_id*+ int, page_len int"}, ""},
		{"a prefix on every column", []string{"page: page_id*+ int", "revision: rev_id*+ int, rev_page int, rev_parent_id int", "archive: ar_id*+ int, ar_rev_id int"},
			"revision.rev_page>page revision.rev_parent_id>revision archive.ar_rev_id>revision"},
		{"a prefix on both", []string{"mw_user: user_id*+ int", "mw_blocks: b_id*+ int, b_user int, b_by int"}, "mw_blocks.b_user>mw_user mw_blocks.b_by>mw_user"},
		{"bare names", []string{"area: id* int", "artist: id* int, area int, begin_area int", "t: area text"}, "artist.area>area artist.begin_area>area?"},
		{"who did it", []string{"user: id* int", "item: id* int", "t: deleted_user int, per_user int, deleted_item int"}, "t.deleted_user>user t.per_user>user? t.deleted_item>item?"},
		{"entities", []string{"customer_entity: entity_id*+ int", "quote: entity_id*+ int, customer_id int"}, "quote.customer_id>customer_entity"},
		{"namesakes", []string{"staff: id* int", "a: clerk int staff.id", "b: clerk int staff.id", "c: clerk int"}, "c.clerk>staff"},
		{"namesakes that disagree", []string{"x: id* int", "y: id* int", "a: item int x.id", "b: item int y.id", "c: item int"}, ""},
		{"namesakes of its ending", []string{"goods: id* int", "a" + product, "b" + product, "c" + product, "d" + product, "e" + product, "t: parent_product_id int"},
			"t.parent_product_id>goods"},
		{"too few of those", []string{"goods: id* int", "a" + product, "b" + product, "t: parent_product_id int"}, ""},
		{"numbered columns", []string{"users: id* int", "t: featured_user1_id int, user_id2 int, user_2_id int, user1 text, id2 int"},
			"t.featured_user1_id>users t.user_id2>users t.user_2_id>users"},
		{"a number in a table's name", []string{"ipv4s: id* int", "ipv6s: id* int", "t: ipv4_id int, ipv6_id int"}, "t.ipv4_id>ipv4s t.ipv6_id>ipv6s"},
		{"a table that is named after its column", []string{"themes: id* int", "my_child_themes: id* int, my_child_theme_id int", "notes: id* int, note_id int"},
			"my_child_themes.my_child_theme_id>themes notes.note_id>notes"},
		{"the end of its own table's name", []string{"change_tag: id* int, tag_id int"}, "change_tag.tag_id>change_tag?"},
		{"a table beside its entities", []string{"rating: id* int", "rating_entity: id* int", "rating_votes: rating_id int"}, "rating_votes.rating_id>rating"},
		{"roles", []string{"users: id* int", "t: author_id int, deleted_by_id int, order_by text, author text"}, "t.author_id>users t.deleted_by_id>users"},
		{"a role with a table", []string{"users: id* int", "authors: id* int", "t: author_id int"}, "t.author_id>authors"},
		{"another service's key", []string{"customers: id* int", "t: stripe_customer_id text"}, "t.stripe_customer_id>customers?"},
		{"a type beside it", []string{"users: id* int", "t: user_id int, user_type text"}, "t.user_id>users?"},
		{"a composite key's own part", []string{"orders: tenant* int, id* int", "t: order_id int"}, "t.order_id>orders"},
		{"another schema", []string{"users: id* int", "x/pets: id* int", "log/t: user_id int, pet_id int"}, "t.user_id>users t.pet_id>pets?"},
	} {
		if got := inferred(References(sketch(c.tables...))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
