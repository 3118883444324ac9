package dsn

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const hidden = "xxxxx"

var (
	passwordInURL   = regexp.MustCompile(`(://[^:/@\s]*:)\S*@`)
	passwordAsValue = regexp.MustCompile(`(?i)(password\s*=\s*)('(?:\\.|[^'])*'|[^\s&]+)`)
)

// Scrub puts a message on one line and takes the password out of it.
//
// A password such as "root" or "a" is hidden only where it stands as a password.
// To blank it in other words would garble them, and the gaps would spell it out.
func (s Source) Scrub(message string) string {
	if password := s.password(); password != "" {
		message = strings.ReplaceAll(message, ":"+password+"@", ":"+hidden+"@")
		if isNoWord(password) && !strings.Contains(s.display, password) {
			message = strings.ReplaceAll(message, password, hidden)
		}
	}
	message = passwordInURL.ReplaceAllString(message, "${1}"+hidden+"@")
	message = passwordAsValue.ReplaceAllString(message, "${1}"+hidden)

	// pgx has a line for each attempt, with TLS and without, and they are often alike.
	message = strings.Join(slices.Compact(strings.Split(message, "\n\t")), "; ")
	return strings.Join(strings.Fields(strings.ReplaceAll(message, ":; ", ": ")), " ")
}

// isNoWord reports whether a password is unlikely to occur in a message by chance.
func isNoWord(password string) bool {
	mixed := strings.ContainsFunc(password, unicode.IsLetter) && strings.ContainsFunc(password, unicode.IsDigit)
	return len(password) >= 16 || len(password) >= 7 && mixed
}
