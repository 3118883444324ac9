// Package calls finds the places where a function of PostgreSQL passes a key to
// another that will not take its new type. The server resolves such a call only
// when it runs, so nothing else shows it before the application meets it.
package calls

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/words"
)

// A Function is a function or a procedure.
type Function struct {
	Name, Signature string
	// Source is empty unless it is the user's own, in SQL or PL/pgSQL.
	Source string
	// Parameters are those that a call gives, of which the first Required have no default.
	Parameters []Parameter
	Required   int
	Variadic   bool
	// Fires names the tables whose triggers call it.
	Fires []string
}

// A Parameter has its type as format_type writes it. A domain is given as its base type.
type Parameter struct{ Name, Type string }

// Names returns each word that the functions' sources have before a parenthesis.
func Names(functions []*Function) []string {
	called := map[string]bool{}
	for _, f := range functions {
		tokens := slices.Collect(sqltext.Postgres.Code(f.Source))
		for i := 1; i < len(tokens); i++ {
			if tokens[i].Is("(") {
				called[name(tokens[i-1])] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(called))
}

// taking lists the types of parameter that take a value of each type without a cast.
var taking = map[string][]string{
	"integer": {"smallint", "integer"},
	"bigint":  {"bigint", "numeric", "real", "double precision", "oid", "regclass"},
	"text":    {"text", "character varying", "character", "name", "citext"},
	"uuid":    {"uuid"},
}

// Broken describes each function whose calls work now, and will fail once some columns have
// a new type, which is bigint or uuid. Keys lists those columns for each table's name.
func Broken(functions []*Function, keys map[string][]string, to string) []string {
	s := &search{keys: keys, to: to, from: map[string]string{"bigint": "integer", "uuid": "text"}[to], named: map[string][]*Function{}, seen: map[string]bool{}}
	for _, f := range functions {
		s.named[f.Name] = append(s.named[f.Name], f)
	}
	for _, f := range functions {
		known := values{}
		for _, table := range f.Fires {
			known.addRow("new", table, keys[table])
			known.addRow("old", table, keys[table])
		}
		s.read(f, known)
	}
	return recipe.Map(s.found, func(m *misfit) string {
		text := fmt.Sprintf("%s passes %s to %s, which takes no %s: change that parameter, or add a function of the same name that takes one",
			m.callers[0], m.column, m.called.Signature, to)
		if len(m.callers) > 1 {
			text += ". It is also called so by " + words.List(m.callers[1:], 3)
		}
		return text
	})
}

type search struct {
	keys     map[string][]string
	from, to string
	named    map[string][]*Function
	// seen has each parameter that a key has been followed into.
	seen  map[string]bool
	found []*misfit
}

// A misfit is a parameter that will not take the key. The column is the one that the first caller passes.
type misfit struct {
	called   *Function
	position int
	column   string
	callers  []string
}

// values has the column that each name, such as "new.id", gets its type from.
type values map[string]string

func (v values) addRow(row, table string, columns []string) {
	for _, column := range columns {
		v[strings.TrimPrefix(row+"."+column, ".")] = table + "." + column
	}
}

// name returns a token as the server folds it.
func name(t sqltext.Token) string {
	if t.Kind == sqltext.QuotedName {
		return t.Name()
	}
	return strings.ToLower(t.Text)
}

// read looks at each statement of a function.
func (s *search) read(f *Function, known values) {
	variables := recipe.Map(f.Parameters, func(p Parameter) string { return p.Name })
	for _, statement := range sqltext.Postgres.Split(f.Source, ";") {
		tokens, local := slices.Collect(sqltext.Postgres.Code(statement)), values{}
		at := func(i int) sqltext.Token {
			if i < 0 || i >= len(tokens) {
				return sqltext.Token{}
			}
			return tokens[i]
		}
		joins := slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return t.Is("JOIN") })
		for i, t := range tokens {
			table, columns, before := name(t), s.keys[name(t)], i-1
			if at(before).Is(".") { // its schema
				before -= 2
			}
			switch {
			case len(columns) == 0:
			case at(i+1).Is(".") && at(i+3).Is("%") && slices.Contains(columns, name(at(i+2))): // n orders.id%TYPE
				known[name(at(before))] = table + "." + name(at(i+2))
			case at(i + 1).Is("%"): // r orders%ROWTYPE
				known.addRow(name(at(before)), table, columns)
			case at(before).Is("FROM", "JOIN", "UPDATE") && !at(i+1).Is("(", "."):
				local.addRow(table, table, columns)
				local.addRow(name(at(i+1+count(at(i+1).Is("AS")))), table, columns)
				if !joins { // or a bare name could be another table's
					local.addRow("", table, slices.DeleteFunc(slices.Clone(columns), func(c string) bool { return slices.Contains(variables, c) }))
				}
			}
		}
		maps.Copy(local, known)
		s.readCalls(f, sqltext.Postgres.Outline(statement), local)
	}
}

func count(b bool) int { return map[bool]int{true: 1}[b] }

// readCalls checks the calls in a piece of a statement, at any depth.
func (s *search) readCalls(f *Function, tokens []sqltext.Token, known values) {
	for i, t := range tokens {
		if !t.IsGroup() {
			continue
		}
		arguments := sqltext.Postgres.Items(t)
		for position, argument := range arguments {
			s.readCalls(f, argument, known)
			if column := keyIn(argument, known); column != "" && i > 0 && !namesTable(tokens[:i-1]) {
				s.check(f, name(tokens[i-1]), len(arguments), position, column)
			}
		}
	}
}

// namesTable reports whether the name that follows some tokens is a table's, as in INSERT INTO log (id).
func namesTable(before []sqltext.Token) bool {
	if n := len(before); n > 1 && before[n-1].Is(".") {
		before = before[:n-2]
	}
	return len(before) > 0 && before[len(before)-1].Is("INTO")
}

// keyIn returns the column that gives an expression its type, or "".
func keyIn(expression []sqltext.Token, known values) string {
	if len(expression) == 2 && expression[0].Is("COALESCE", "GREATEST", "LEAST") && expression[1].IsGroup() {
		for _, item := range sqltext.Postgres.Items(expression[1]) {
			if column := keyIn(item, known); column != "" {
				return column
			}
		}
	}
	if n := len(expression); n > 2 && expression[n-2].Is("+", "-", "*", "/", "%") && expression[n-1].Kind == sqltext.Number {
		return keyIn(expression[:n-2], known)
	}
	return known[strings.Join(recipe.Map(expression, name), "")]
}

// check looks at one argument of a call, and follows it into each function that takes it.
func (s *search) check(caller *Function, called string, arguments, position int, column string) {
	var narrow *Function
	for _, f := range s.named[called] {
		if arguments < f.Required || arguments > len(f.Parameters) && !f.Variadic {
			continue
		}
		p := f.Parameters[min(position, len(f.Parameters)-1)]
		switch kind := strings.TrimSuffix(p.Type, map[bool]string{true: "[]"}[f.Variadic]); {
		case slices.Contains(taking[s.from], kind):
			narrow = f
		case slices.Contains(taking[s.to], kind), strings.HasPrefix(kind, "any"), kind == `"any"`:
			s.follow(f, position, column)
			return
		}
	}
	if narrow == nil {
		return
	}
	i := slices.IndexFunc(s.found, func(m *misfit) bool { return m.called == narrow && m.position == position })
	if i < 0 {
		i, s.found = len(s.found), append(s.found, &misfit{called: narrow, position: position, column: column})
	}
	recipe.AddOnce(&s.found[i].callers, caller.Signature)
	s.follow(narrow, position, column) // once it is mended, it passes the key on
}

// follow reads a function that gets a key as an argument.
func (s *search) follow(f *Function, position int, column string) {
	if id := fmt.Sprint(f.Signature, position); !s.seen[id] {
		s.seen[id] = true
		s.read(f, values{f.Parameters[min(position, len(f.Parameters)-1)].Name: column, "$" + strconv.Itoa(position+1): column})
	}
}
