package schema

import (
	"regexp"
	"strings"
)

// Pattern compiles a pattern for names, in which * stands for any text, and ? for one character.
func Pattern(text string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(text, "?"))
	return regexp.MustCompile("(?s)^" + strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}
