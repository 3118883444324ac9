package schema

import (
	"regexp"
	"slices"
	"strings"
)

// ConvertCommand returns the command that prints the plan for converting a table's key.
// Flags are further flags, each followed by its value.
func ConvertCommand(table, to string, flags ...string) string {
	words := []string{"keywright convert", ShellWord(table), "--to", to}
	for pair := range slices.Chunk(flags, 2) {
		words = append(words, pair[0], ShellWord(pair[1]))
	}
	if strings.HasPrefix(table, "-") { // it would be taken for a flag
		words = append(append(words[:1:1], words[2:]...), "--", words[1])
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^\w[\w@%+=:,./-]*$`)

// ShellWord returns text as one word for a POSIX shell.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
