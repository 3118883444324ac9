package schema

import (
	"regexp"
	"strings"
)

// ConvertCommand returns the command that prints the plan for converting a table's key.
// Each of also is a TABLE.COLUMN that refers to the key without a foreign key.
func ConvertCommand(table, to string, also ...string) string {
	words := []string{"keywright convert", ShellWord(table), "--to", to}
	for _, column := range also {
		words = append(words, "--also", ShellWord(column))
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
