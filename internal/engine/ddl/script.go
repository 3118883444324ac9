package ddl

import "strings"

// Script ends each statement with a semicolon, and starts each on a new line.
func Script(statements []string) string {
	ended := make([]string, len(statements))
	for i, statement := range statements {
		if strings.Contains(statement[strings.LastIndex(statement, "\n")+1:], "--") {
			statement += "\n" // or a comment would swallow the semicolon
		}
		ended[i] = statement + ";"
	}
	return strings.Join(ended, "\n")
}
