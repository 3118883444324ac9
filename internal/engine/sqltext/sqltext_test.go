package sqltext

import (
	"slices"
	"strings"
	"testing"
)

var letters = map[Kind]string{
	Comment: "c", Word: "w", QuotedName: "q", String: "s", Number: "n", Placeholder: "p", Variable: "v", Sign: "o", Group: "g",
}

// Each case has ¦ between its tokens, and a letter for the kind of each that is no space.
var lexed = []struct {
	dialect     Dialect
	text, kinds string
}{
	{MySQL, "`a``?`¦.¦1st¦<=>¦?¦ ¦é$1", "qowopw"},
	{MySQL, `'it''s \' ?'¦ ¦"\"?"¦ ¦_utf8mb4¦'\\'¦ ¦X'0f'¦ ¦0x0F`, "sswssn"},
	{MySQL | NoBackslashEscapes, `'\'¦?¦"\"¦?`, "spsp"},
	{MySQL | ANSIQuotes, `"\"¦?`, "qp"},
	{MySQL, "1¦-¦-¦?¦-- ?¦\n¦# ?¦\n¦/* /* ? */¦?¦--", "noopcccpc"},
	{MySQL, "/*!50100¦ ¦a¦ ¦'*/'¦*/¦*¦/¦/*M!¦?¦*/¦/*+ ? */", "cwscoocpcc"},
	{MySQL, "@a¦:=¦@@session¦.¦b¦,¦'u'¦@¦'h'", "vovowosvs"},
	{Postgres, `'\'¦$1¦ ¦E'\'$2'¦ ¦"a""$3"¦::¦uuid¦?¦a$1`, "spsqowow"},
	{Postgres, "$$ ' $1 $$¦ ¦$a$ $$ $b$ $a$¦ ¦$12", "ssp"},
	{Postgres, "/* /* $1 */ $2 */¦$3¦--x¦\r¦a¦[¦1¦]¦#>>¦`", "cpcwonooo"},
	{SQLite, "[a ?]¦`?`¦\"?\"¦'\\'¦?¦?12¦ ¦$c¦:a¦@b¦--?", "qqqspppppc"},
	{SQLite, "1.5e-3¦+¦.5¦+¦1e¦-¦a¦==¦x'0f'¦/*! ? */", "nonowowosc"},
	{SQLite, "a¦'never closed", "ws"},
	{Postgres, "a¦/* /* */ never closed", "wc"},
	{MySQL, `'\`, "s"},
}

func TestLex(t *testing.T) {
	for _, c := range lexed {
		var texts []string
		kinds := ""
		for token := range c.dialect.Lex(strings.ReplaceAll(c.text, "¦", "")) {
			texts, kinds = append(texts, token.Text), kinds+letters[token.Kind]
		}
		if got := strings.Join(texts, "¦"); got != c.text || kinds != c.kinds {
			t.Errorf("got  %s (%s)\nwant %s (%s)", got, kinds, c.text, c.kinds)
		}
	}
}

func TestName(t *testing.T) {
	for text, want := range map[string]string{"a": "a", "`a``b`": "a`b", `"a""b"`: `a"b`, `[a""]`: `a""`, "'a''b'": "a'b", `"`: `"`, `"a`: `"a`} {
		if got := SQLite.Outline(text)[0].Name(); got != want {
			t.Errorf("%s is named %s, want %s", text, got, want)
		}
	}
	if SQLite.Outline(`"select"`)[0].Is("SELECT") || !SQLite.Outline("select")[0].Is("FROM", "SELECT") {
		t.Error("a keyword is told from a name by its quotes, in either case")
	}
}

func TestADefinitionIsSplit(t *testing.T) {
	const column = "`a, b` decimal(9, 2) DEFAULT ')\\', ' /*!80023 INVISIBLE */"
	const create = "CREATE TABLE `t (` (\n  " + column + ",\n  KEY `k` (`a, b`,`c`)\n) ENGINE=InnoDB\n/*!50100 PARTITION BY KEY () */"
	body := MySQL.Outline(create)[3]
	for _, c := range [][2][]string{
		{MySQL.Split(body.Inside(), ","), {column, "KEY `k` (`a, b`,`c`)"}},
		{MySQL.Fields(column), {"`a, b`", "decimal(9, 2)", "DEFAULT", `')\', '`, "/*!80023", "INVISIBLE", "*/"}},
		{MySQL.Fields(create[body.End():]), {"ENGINE=InnoDB", "/*!50100", "PARTITION", "BY", "KEY", "()", "*/"}},
		{MySQL.Split("`a.b`.`c`", "."), {"`a.b`", "`c`"}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	items := MySQL.Items(body)
	if len(items) != 2 || len(items[1]) != 3 || items[1][2].Start != strings.Index(create, "(`a, b`,") {
		t.Errorf("got the items %v", items)
	}
}

func FuzzLex(f *testing.F) {
	for _, c := range lexed {
		f.Add(strings.ReplaceAll(c.text, "¦", ""))
	}
	f.Add(")(a, (b,, c) (")
	f.Fuzz(func(t *testing.T, sql string) {
		for _, d := range []Dialect{MySQL, MySQL | ANSIQuotes | NoBackslashEscapes, Postgres, SQLite} {
			end := 0
			for token := range d.Lex(sql) {
				if token.Start != end || token.Text == "" || token.Kind == 0 || !strings.HasPrefix(sql[end:], token.Text) {
					t.Fatalf("%+v follows offset %d", token, end)
				}
				end = token.End()
				_ = token.Name()
			}
			if end != len(sql) {
				t.Fatalf("the tokens end at %d of %d", end, len(sql))
			}
			words := slices.DeleteFunc(slices.Collect(d.Code(sql)), func(t Token) bool { return t.Kind != Word && t.Kind != QuotedName && t.Kind != String })
			if got := slices.Collect(d.Words(sql)); !slices.Equal(got, words) {
				t.Fatalf("the words are %v, want %v", got, words)
			}
			for _, token := range d.Outline(sql) {
				inner := []Token{token}
				if token.IsGroup() {
					inner = append(inner, slices.Concat(d.Items(token)...)...)
				}
				for _, token := range inner {
					if sql[token.Start:token.End()] != token.Text {
						t.Fatalf("%+v is not at its offset", token)
					}
				}
			}
			if got, want := strings.Join(d.Fields(sql), ""), sql; !slices.Equal(unspaced(got), unspaced(want)) {
				t.Fatalf("the fields are %q", got)
			}
		}
	})
}

func unspaced(s string) []byte { return slices.DeleteFunc([]byte(s), isSpace) }

// Whatever a name or a string holds, it is one token once it is quoted.
func FuzzQuoted(f *testing.F) {
	f.Add("a'\"`\\ -- ? /* $1")
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range []struct {
			dialect Dialect
			quote   string
		}{{MySQL, "`"}, {MySQL | NoBackslashEscapes, "'"}, {Postgres, `"`}, {Postgres, "'"}, {SQLite, `"`}, {SQLite, "'"}} {
			tokens := c.dialect.Outline(c.quote + strings.ReplaceAll(text, c.quote, c.quote+c.quote) + c.quote + "=")
			if len(tokens) != 2 || tokens[0].Name() != text {
				t.Fatalf("in %s, got %v", c.quote, tokens)
			}
		}
	})
}
