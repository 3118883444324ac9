package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// A definition is a table's SHOW CREATE TABLE, in parts. The server's own text
// has every attribute of a column or a constraint, so statements are made from it.
type definition struct {
	// items are the columns and indexes, in order.
	items       []string
	foreignKeys []foreignKey
	checks      []check
	// options is what follows the items, without the counter.
	options string
	// counter is the next AUTO_INCREMENT value, or empty before the first.
	counter string
}

// A foreignKey is CONSTRAINT name FOREIGN KEY columns REFERENCES parent rest.
type foreignKey struct {
	name, columns string
	// database is the parent's, and is empty for the table's own.
	database, parent string
	// rest has the parent's columns and the actions.
	rest string
}

// A check is CONSTRAINT name rule.
type check struct{ name, rule string }

// as returns the clause that adds the foreign key under a name, with a parent.
func (k foreignKey) as(name, parent string) string {
	parent = quote(parent)
	if k.database != "" {
		parent = quote(k.database) + "." + parent
	}
	return fmt.Sprintf("ADD CONSTRAINT %s FOREIGN KEY %s REFERENCES %s %s", quote(name), k.columns, parent, k.rest)
}

// refersTo reports whether the parent is this table of the same database.
func (k foreignKey) refersTo(table string) bool { return k.database == "" && k.parent == table }

func readDefinition(ctx context.Context, s *recipe.Session, table string) (*definition, error) {
	_, rows, err := readRows(ctx, s.Conn, "SHOW CREATE TABLE "+quote(table))
	if err != nil {
		return nil, err
	}
	return parseDefinition(rows[0][1])
}

func parseDefinition(create string) (*definition, error) {
	words := split(create, ' ')
	body := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "(") })
	if body < 0 || !strings.HasSuffix(words[body], ")") {
		return nil, fmt.Errorf("cannot read this definition: %.200s", create)
	}
	d := new(definition)
	for _, item := range split(words[body][1:len(words[body])-1], ',') {
		w := split(item, ' ')
		switch {
		case w[0] != "CONSTRAINT":
			d.items = append(d.items, item)
		case len(w) > 7 && w[2] == "FOREIGN":
			key := foreignKey{name: unquote(w[1]), columns: w[4], rest: strings.Join(w[7:], " ")}
			parent := split(w[6], '.')
			if key.parent = unquote(parent[len(parent)-1]); len(parent) > 1 {
				key.database = unquote(parent[0])
			}
			d.foreignKeys = append(d.foreignKeys, key)
		case len(w) > 3 && w[2] == "CHECK":
			d.checks = append(d.checks, check{unquote(w[1]), strings.Join(w[2:], " ")})
		default:
			return nil, fmt.Errorf("cannot read this constraint: %.200s", item)
		}
	}
	var options []string
	for _, option := range words[body+1:] {
		if next, ok := strings.CutPrefix(option, "AUTO_INCREMENT="); ok {
			d.counter = next
		} else {
			options = append(options, option)
		}
	}
	d.options = strings.Join(options, " ")
	return d, nil
}

// split cuts SQL at each separator outside quotes and parentheses, and drops empty parts.
func split(text string, separator byte) []string {
	var parts []string
	var quote byte
	start, depth := 0, 0
	cut := func(end int) {
		if part := strings.TrimSpace(text[start:end]); part != "" {
			parts = append(parts, part)
		}
		start = end + 1
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == '\'' && c == '\\':
			i++
		case c == quote:
			quote = 0 // a doubled quote opens again at once
		case quote != 0:
		case c == '\'' || c == '`':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && (c == separator || separator == ' ' && c == '\n'):
			cut(i)
		}
	}
	cut(len(text))
	return parts
}

func unquote(name string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, "`"), "`"), "``", "`")
}

// column returns the definition of a column, or "".
func (d *definition) column(name string) string {
	for _, item := range d.items {
		if strings.HasPrefix(item, quote(name)+" ") {
			return item
		}
	}
	return ""
}

func (d *definition) hasForeignKey(name string) bool {
	return slices.ContainsFunc(d.foreignKeys, func(k foreignKey) bool { return k.name == name })
}

// text returns all but the counter, for telling whether the table has changed.
func (d *definition) text() string {
	return fmt.Sprintf("%q %q %q %q", d.items, d.foreignKeys, d.checks, d.options)
}

var textDefault = regexp.MustCompile(`^'([[:xdigit:]]{8})-?([[:xdigit:]]{4})-?([[:xdigit:]]{4})-?([[:xdigit:]]{4})-?([[:xdigit:]]{12})'$`)

// retype returns a column's definition with a new type, and all else kept. It
// reports false if the column's default has no equal in that type.
func retype(definition, to string, dropCounter bool) (string, bool) {
	words := split(definition, ' ')
	binary := strings.HasPrefix(to, "binary")
	newType, _, _ := strings.Cut(to, " ") // "unsigned" is among the words
	if _, width, found := strings.Cut(words[1], "("); dropCounter {
		newType = words[1]
	} else if found && slices.Contains(words, "zerofill") {
		newType += "(" + width
	}
	retyped, ok := []string{words[0], newType}, true
	for i := 2; i < len(words); i++ {
		switch word := words[i]; {
		case word == "AUTO_INCREMENT" && dropCounter:
		case word == "CHARACTER" && binary:
			i += 2
		case word == "COLLATE" && binary:
			i++
		case words[i-1] != "DEFAULT" || word == "NULL" || !binary:
			retyped = append(retyped, word)
		case textDefault.MatchString(word):
			retyped = append(retyped, textDefault.ReplaceAllString(word, "X'$1$2$3$4$5'"))
		case strings.Contains(word, "uuid") && strings.HasSuffix(word, ")"):
			retyped = append(retyped, "(unhex(replace("+word+", '-', '')))")
		default:
			ok = false
		}
	}
	return strings.Join(retyped, " "), ok
}
