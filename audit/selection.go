package audit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// A selection is the checked form of Config.Tables and Config.Ignore.
type selection struct {
	tables  []pattern
	ignored map[string][]pattern // by rule
}

func newSelection(config Config) (selection, error) {
	s := selection{ignored: map[string][]pattern{}}
	if config.Timeout < 0 {
		return s, errors.New("the timeout is negative")
	}
	for _, text := range config.Tables {
		s.tables = append(s.tables, newPattern(text))
	}
	var names []string
	for _, rule := range rules {
		names = append(names, rule.name)
	}
	for _, entry := range config.Ignore {
		rule, table, hasTable := strings.Cut(entry, ":")
		switch {
		case !slices.Contains(names, rule):
			return s, fmt.Errorf("there is no rule %.40q to ignore; choose from %s", rule, strings.Join(names, ", "))
		case !hasTable:
			table = "*"
		case table == "":
			return s, fmt.Errorf("%q names no table after its colon", entry)
		}
		s.ignored[rule] = append(s.ignored[rule], newPattern(table))
	}
	return s, nil
}

// choose returns the tables to report on. A pattern that matches none is an
// error, because a mistyped name must not pass for a sound table.
func (s selection) choose(tables []*schema.Table) ([]*schema.Table, error) {
	for _, p := range s.tables {
		if !slices.ContainsFunc(tables, func(t *schema.Table) bool { return p.matches(t.Name) }) {
			return nil, fmt.Errorf("no table that this user can see matches %.64q; a pattern may have * and ?", p.text)
		}
	}
	return slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool {
		return len(s.tables) > 0 && !anyMatches(s.tables, t.Name)
	}), nil
}

func (s selection) ignores(rule, schemaName, table string) bool {
	return anyMatches(s.ignored[rule], schema.Name{Schema: schemaName, Name: table})
}

// A pattern matches a table's name, with or without its schema.
type pattern struct {
	text       string
	expression *regexp.Regexp
}

func newPattern(text string) pattern { return pattern{text, schema.Pattern(text)} }

// matches tries the schema only for a pattern with a dot, so that p* does not
// match every table in public.
func (p pattern) matches(name schema.Name) bool {
	return p.expression.MatchString(name.Name) || strings.Contains(p.text, ".") && p.expression.MatchString(name.String())
}

func anyMatches(patterns []pattern, name schema.Name) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(name) })
}
