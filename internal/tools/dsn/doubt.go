package dsn

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine"
)

// A character that was not escaped, or one that should not have been, can move a
// password into another part of an address. So no message quotes a part that
// could be a piece of one:
//
//   - Messages show the user, the host and the database. An address is refused
//     unless each of them looks like what it is.
//   - A parameter after a password may be the rest of it. It is used, but neither
//     we nor the server may quote it.

// malformed is the error for an address that cannot be taken apart. It quotes
// nothing, because any part of such an address may be the password.
func malformed(engine string) error {
	return fmt.Errorf("the %s DSN is malformed; check its port and parameters, and percent-encode any of @ / ? # %% in a URL's password", engine)
}

// shown holds the parts of an address that messages show.
type shown struct {
	user, database string
	servers        []string // host:port, or a socket's path
}

// check fails if a part may hold a password. Address is the whole text.
func (s shown) check(engine, address string) error {
	if strings.ContainsAny(s.database, "@=") || strings.ContainsAny(s.user, "=(") || slices.ContainsFunc(s.servers, isNoServer) {
		return malformed(engine)
	}
	if strings.ContainsAny(s.user, ":;%") && !passwordParameter.MatchString(address) {
		return errors.New("the DSN's user has a : ; or %, and so may hold the password; write user:password with a plain colon, " +
			"or for such a user give the password as a parameter")
	}
	return nil
}

func isNoServer(server string) bool {
	if strings.ContainsAny(server, "@=?") {
		return true
	}
	if _, err := netip.ParseAddrPort(server); err == nil || strings.ContainsAny(server, `/\`) {
		return false
	}
	host, port, _ := net.SplitHostPort(server)
	_, err := strconv.ParseUint(port, 10, 16)
	return err != nil || strings.ContainsAny(host, ":;%")
}

var parameterWithAt = regexp.MustCompile(`(?i)[?&](?:amp;)?(user|password|application_?name|socket|ssl[-_]?(?:ca|cert|key|rootcert|password))=[^&]*`)

// strayAt reports whether a URL has an @ after its host. Then an unescaped
// character has cut the password short, and the rest of it would be shown as the
// host or the database.
func strayAt(address string) bool {
	_, rest, isURL := strings.Cut(address, "://")
	end := strings.IndexAny(rest, "/?#")
	if !isURL || end < 0 {
		return false
	}
	return strings.Contains(parameterWithAt.ReplaceAllString(rest[end:], ""), "@")
}

var (
	passwordParameter = regexp.MustCompile(`(?i)(?:^|[?&\s])(?:amp;)?password\s*=`)
	// fromPassword matches from the first parameter that may be a password, in any spelling, to the end.
	fromPassword = regexp.MustCompile(`(?is)(?:^|[?&;\s])[\w.-]*(?:pass|pwd).*`)
)

// isDoubtful reports whether the named parameter of an address may be part of a password.
func isDoubtful(address, name string) bool {
	rest := fromPassword.FindString(address)
	return rest != "" && strings.Contains(rest, name)
}

// loginCodes begin the codes that are about the login, the database or the server's
// state, and never about a setting: MySQL's numbers, and classes of PostgreSQL's.
var loginCodes = []string{"1040", "1044", "1045", "1049", "28", "3D", "53", "57"}

// withoutSettings is for a failed connection that sent the server a doubtful
// setting. It returns the error's message, unless the server may quote the setting in it.
func withoutSettings(err error) string {
	for _, code := range engine.Codes(err) {
		if !slices.ContainsFunc(loginCodes, func(login string) bool { return strings.HasPrefix(code, login) }) {
			return "the server refused, in words that may quote a parameter after the password; " +
				"write an & in a password as %26, quote one that has spaces, or put the password last to see the server's words"
		}
	}
	return err.Error()
}
