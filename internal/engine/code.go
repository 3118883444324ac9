package engine

import (
	"errors"
	"regexp"
)

// Code returns the server's own name for an error: MySQL's or MariaDB's number,
// such as "1213", or PostgreSQL's SQLSTATE, such as "40P01". A number has four
// characters and a SQLSTATE five, so they cannot be confused. It is empty for
// nil, and for an error that came from no server.
func Code(err error) string {
	var withState interface{ SQLState() string }   // pgx and lib/pq
	var withFields interface{ Field(byte) string } // bun's pgdriver
	switch {
	case err == nil:
		return ""
	case errors.As(err, &withState):
		return withState.SQLState()
	case errors.As(err, &withFields):
		return withFields.Field('C')
	}
	// MySQL's driver has no method for it. Only the first number counts, because
	// the rest of the text may quote the user's data.
	if match := mysqlErrorNumber.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

var mysqlErrorNumber = regexp.MustCompile(`\bError (\d{4})(?: \(\w{5}\))?: `)

// Codes returns the [Code] of each error that err joins, as a driver joins the
// answers of all the hosts that it tried.
func Codes(err error) (codes []string) {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) {
		for _, part := range joined.Unwrap() {
			codes = append(codes, Codes(part)...)
		}
	} else if code := Code(err); code != "" {
		codes = []string{code}
	}
	return codes
}
