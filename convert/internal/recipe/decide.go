package recipe

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/words"
)

// A LookAlike is a column that seems to refer to the key, and is not converted.
type LookAlike struct {
	Column string `json:"column"`
	Key    string `json:"key"`
	// Certainty is likely or possible. A likely one stops the conversion.
	Certainty schema.Certainty  `json:"certainty"`
	Evidence  []schema.Evidence `json:"evidence"`
}

// A choice is one value of --also or of --not.
type choice struct {
	also bool
	// It has a column, or else a pattern.
	column  schema.TableColumn
	pattern *regexp.Regexp
	text    string
}

type choices []choice

// IsPattern reports whether a value of --also or --not has a wildcard.
func IsPattern(text string) bool { return strings.ContainsAny(text, "*?") }

// readChoices looks the request's names up. A pattern that fits no column is
// an error, because a mistyped one must not pass for a decision.
func readChoices(db *schema.Database, request Request) (cs choices, err error) {
	for i, text := range slices.Concat(request.Also, request.Not) {
		c := choice{also: i < len(request.Also), text: text}
		var found bool
		if c.column, found = findColumn(db, text); !found && IsPattern(text) {
			c.pattern = schema.Pattern(text)
			found = slices.ContainsFunc(db.Tables, func(t *schema.Table) bool {
				return slices.ContainsFunc(t.Columns, func(column *schema.Column) bool { return c.fit(schema.TableColumn{Table: t, Column: column}) > 0 })
			})
		}
		if !found {
			return nil, fmt.Errorf("%s %q names no column of a table: write it as TABLE.COLUMN", map[bool]string{true: "--also", false: "--not"}[c.also], text)
		}
		cs = append(cs, c)
	}
	return cs, nil
}

// fit is 0 unless the choice means the column, and greater the more of its name it spells out.
func (c choice) fit(column schema.TableColumn) int {
	switch {
	case c.column == column:
		return math.MaxInt
	case c.pattern == nil:
	case c.pattern.MatchString(column.String()), strings.Count(c.text, ".") > 1 && c.pattern.MatchString(column.FullName()):
		return 1 + len(c.text) - strings.Count(c.text, "*")
	}
	return 0
}

// fits returns how closely the best --also and the best --not mean the column.
func (cs choices) fits(column schema.TableColumn) (also, not int) {
	for _, c := range cs {
		if c.also {
			also = max(also, c.fit(column))
		} else {
			not = max(not, c.fit(column))
		}
	}
	return also, not
}

// dismisses reports whether --not decides the column.
func (cs choices) dismisses(column schema.TableColumn) bool {
	also, not := cs.fits(column)
	return not > also
}

// choose returns the columns that --also names, and the likely references that it
// has a pattern for. It also returns the likely references that nothing decides.
func (cs choices) choose(graph *schema.Graph, to Target, key []schema.TableColumn) (added []schema.TableColumn, undecided []schema.Reference) {
	for _, c := range cs {
		if c.also && c.pattern == nil {
			added = append(added, c.column)
		}
	}
	for _, r := range graph.Undecided(to, cs.dismisses, slices.Concat(key, added)...) {
		if also, not := cs.fits(r.From); also > not {
			added = append(added, r.From)
		} else {
			undecided = append(undecided, r)
		}
	}
	return added, undecided
}

// listLookAlikes lists the likely references that are left, and then the possible ones.
func (f *Family) listLookAlikes(graph *schema.Graph, left []schema.Reference, cs choices) {
	for _, c := range f.Linked {
		if _, not := cs.fits(c); not == math.MaxInt {
			f.refuse("--not names %s, but the key, a foreign key or --also brings it into the conversion", c.FullName())
		}
		left = append(left, slices.DeleteFunc(slices.Clone(graph.Possible(c)), func(r schema.Reference) bool {
			return !f.To.Changes(r.From.Type) || cs.dismisses(r.From)
		})...)
	}
	for _, r := range left {
		listed := slices.ContainsFunc(f.LookAlikes, func(l LookAlike) bool { return l.Column == r.From.FullName() })
		if !listed && !slices.Contains(f.Linked, r.From) {
			f.LookAlikes = append(f.LookAlikes, LookAlike{r.From.FullName(), r.To.FullName(), r.Certainty, r.Evidence})
		}
	}
}

// RefuseUndecided refuses a conversion that would leave a likely reference behind.
func (p *Draft) RefuseUndecided() {
	if likely := p.Undecided(); likely != nil {
		p.Refuse("the key is likely referred to, without a foreign key, by %s: name each column in --also to convert it, or in --not if it is no reference; both take patterns, as in --also '*'",
			words.List(likely, 10))
	}
}
