package engine

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// mysqlModify edits the server's own text of the column, because MODIFY drops
// each attribute that it is not given, and the catalog does not list them all.
func mysqlModify(ctx context.Context, e *Engine, q Querier, c Change) string {
	const how = "with foreign_key_checks = 0 (and, to change its size, its foreign keys dropped meanwhile), "
	dropsCounter := c.Column.Counter != nil && c.DropCounter
	definition, err := e.readDefinition(ctx, q, c.Table)
	line, found := definition.column(c.Column.Name)
	if err != nil || !found || !line.canBeRepeated(ctx, q) {
		wanted := strings.ToUpper(c.Column.Type.SQL)
		if c.Type != "" {
			wanted = c.Type
		}
		if dropsCounter {
			wanted += " without its counter"
		}
		return how + fmt.Sprintf("MODIFY it to %s and repeat its other attributes, which the server does not show exactly", wanted)
	}
	switch {
	case c.Type == "":
	case strings.HasPrefix(line.attributes, " unsigned zerofill"): // the size is how far it is padded
		line.typeName = c.Type
	default:
		line.typeName, line.size = c.Type, ""
	}
	if dropsCounter {
		line.attributes = autoIncrementWord.ReplaceAllString(line.attributes, "$1")
		line.attributes = sequenceDefault.ReplaceAllString(line.attributes, "$1")
	}
	return how + fmt.Sprintf("run: ALTER TABLE %s MODIFY %s %s%s%s", e.QuoteName(c.Table), e.Quote(c.Column.Name), line.typeName, line.size, line.attributes)
}

var (
	sequenceDefault = regexp.MustCompile(`^([^'(]*) DEFAULT nextval\((?:` + qualifiedName.String() + `|[^()]+)\)`)
	commentClause   = regexp.MustCompile(` COMMENT '(?:[^'\\]|''|\\.)*'`)
)

// canBeRepeated reports whether the session would read the attributes as they are stored.
func (l mysqlColumnLine) canBeRepeated(ctx context.Context, q Querier) bool {
	// The server shows a ? for a character of four bytes, which no comment can hold.
	if strings.Contains(commentClause.ReplaceAllString(l.attributes, ""), "?") ||
		strings.ContainsFunc(l.attributes, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }) {
		return false
	}
	if !strings.Contains(l.attributes, `\`) {
		return true
	}
	mode, err := queryValue(ctx, q, "SELECT @@sql_mode")
	return err == nil && !strings.Contains(mode, "NO_BACKSLASH_ESCAPES")
}
