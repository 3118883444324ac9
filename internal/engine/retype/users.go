package retype

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// Doubt names a check or an index that may not work with a new type, or returns "".
// On PostgreSQL and SQLite that is no obstacle, because convert tries each one.
// The audit cannot, so it prints no command.
func (p *Plan) Doubt() string {
	for _, c := range p.Changed() {
		next := p.Types[c.Column]
		alike := next.Kind == c.Type.Kind || next.IsNumber() && c.Type.IsNumber()
		if user := p.user(c, p.reliesOnType); user != "" && !alike {
			return fmt.Sprintf("%s is used as %s by %s, which may not work with %s: change or drop that first", c.FullName(), c.Type.Kind, user, next.SQL)
		}
	}
	return ""
}

// user names an expression or an index whose meaning depends on the kind of a column's type.
func (p *Plan) user(c schema.TableColumn, uses func(expression string, c schema.TableColumn) bool) string {
	for _, other := range c.Table.Columns {
		switch {
		case p.Engine == engine.SQLite: // its expressions take any type, and only a check can reject one
		case uses(other.Expression, c):
			return "the generated column " + other.Name
		case p.Engine != engine.Postgres && uses(other.Default, c):
			return "the default of " + other.Name
		}
	}
	for _, check := range c.Table.Checks {
		if uses(check, c) {
			return "the check " + check
		}
	}
	for _, index := range c.Table.Indexes {
		special := func(part schema.IndexPart) bool {
			return uses(part.Expression, c) || part.Column == c.Name && (part.Prefix > 0 || part.Tailored || index.Method == "fulltext")
		}
		if p.Engine != engine.SQLite && (uses(index.Where, c) || slices.ContainsFunc(index.Parts, special)) {
			return "the index " + index.Name
		}
	}
	return ""
}

// mentions returns what follows each mention of a column in an expression.
func (p *Plan) mentions(expression string, c schema.TableColumn) (rests [][]sqltext.Token) {
	dialect := sqltext.MySQL
	switch p.Engine {
	case engine.Postgres:
		dialect = sqltext.Postgres
	case engine.SQLite:
		dialect = sqltext.SQLite
	}
	tokens := slices.Collect(dialect.Code(expression))
	for i, t := range tokens {
		called := i+1 < len(tokens) && tokens[i+1].Is("(") // as in uuid(), beside a column of that name
		if (t.Kind == sqltext.Word && !called || t.Kind == sqltext.QuotedName) && c.Table.Column(t.Name()) == c.Column {
			rests = append(rests, tokens[i+1:])
		}
	}
	return rests
}

// names reports whether an expression uses a column.
func (p *Plan) names(expression string, c schema.TableColumn) bool {
	return len(p.mentions(expression, c)) > 0
}

// reliesOnType reports whether an expression does more with a column than test it for NULL, or cast it as in (id)::text.
func (p *Plan) reliesOnType(expression string, c schema.TableColumn) bool {
	return slices.ContainsFunc(p.mentions(expression, c), func(rest []sqltext.Token) bool {
		tested := len(rest) > 1 && rest[0].Is("IS") && rest[1].Is("NULL", "NOT")
		cast := len(rest) > 1 && rest[0].Is(")") && rest[1].Is("::")
		return !tested && !cast
	})
}

// computedFrom returns a generated column whose expression uses c, or nil.
func (p *Plan) computedFrom(c schema.TableColumn) *schema.Column {
	for _, other := range c.Table.Columns {
		if p.names(other.Expression, c) {
			return other
		}
	}
	return nil
}
