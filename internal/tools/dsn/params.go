package dsn

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A param is one name=value of an address.
type param struct {
	name, value string // decoded
	raw         string // both, as they were written
	doubtful    bool   // it may be part of a password
}

// key is the name without what differs between clients: ssl-mode, ssl_mode and
// sslMode all have the key "sslmode".
func (p param) key() string { return separators.Replace(strings.ToLower(p.name)) }

var separators = strings.NewReplacer("-", "", "_", "")

func (p param) isPassword() bool { return p.key() == "password" }

// String returns the name for a message, unless it may be part of a password.
func (p param) String() string {
	switch {
	case p.doubtful:
		return "a parameter after the password"
	case !plainName.MatchString(p.name):
		return "a parameter"
	}
	return p.name
}

var (
	plainName = regexp.MustCompile(`^[\w.-]{1,64}$`)
	// joinedParam finds a second parameter inside a value, as in "a=1;useSSL=true".
	joinedParam = regexp.MustCompile(`[;?][\w-]+=`)
)

// splitQuery reads the text after an address's "?". A name alone means name=true.
// Of two parameters with the same name, the later one counts.
func splitQuery(query string, unescape func(string) (string, error)) ([]param, error) {
	var params []param
	// An address that was copied from XML has "&amp;" for "&".
	for raw := range strings.SplitSeq(strings.ReplaceAll(query, "&amp;", "&"), "&") {
		if raw == "" {
			continue
		}
		name, escaped, hasValue := strings.Cut(raw, "=")
		name = strings.TrimSpace(name)
		doubtful := isDoubtful(query, name)
		if !hasValue && slices.ContainsFunc(params, param.isPassword) || doubtful && !plainName.MatchString(name) {
			return nil, errors.New("the DSN has something other than name=value at or after the password; write an & in a password as %26")
		}
		if !hasValue {
			escaped = "true"
		}
		value, err := unescape(escaped)
		p := param{name, value, raw, doubtful}
		if err != nil {
			return nil, errors.New("a value in the DSN has a % that is no escape; write it as %25")
		}
		if !p.isPassword() && joinedParam.MatchString(raw) {
			return nil, errors.New("the DSN's parameters must be separated by &")
		}
		params = slices.DeleteFunc(params, func(earlier param) bool { return earlier.name == p.name })
		params = append(params, p)
	}
	return params, nil
}

// escape encodes a value so that either driver reads it back unchanged.
func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// otherClientsKeys tune the pool, the retries or the type conversions of a client
// that is not ours.
var otherClientsKeys = strings.Fields(`
	connectionlimit connecttimeout sockettimeout statementcachesize maxconnectionlifetime maxidleconnectionlifetime
	reconnect encoding preparedstatements checkouttimeout idletimeout reapingfrequency advisorylocks minmessages statementlimit
	maxconnections minconnections
	keepalives keepalivesidle keepalivesinterval keepalivescount tcpusertimeout tcpkeepalive
	fallbackapplicationname loadbalancehosts gsslib sslcompression sslrenegotiationlimit uselibpqcompat
	autoreconnect useunicode characterencoding servertimezone allowpublickeyretrieval zerodatetimebehavior
	serverversion supa workaround`)

// Rails gives these as plain numbers. With a unit, they are the MySQL driver's own.
var railsTimeouts = []string{"timeout", "readtimeout", "writetimeout"}

// tunesAnotherClient reports whether p can be left out with no change in which
// server is reached, or in how the connection is protected.
func (p param) tunesAnotherClient() bool {
	key := p.key()
	if slices.Contains(railsTimeouts, key) {
		return strings.Trim(p.value, "0123456789") == ""
	}
	isPool := strings.HasPrefix(key, "pool") && !strings.Contains(key, ".") // pool, pool_timeout, pool_max_conns
	return isPool || slices.Contains(otherClientsKeys, key)
}

// protective matches the names that may protect the connection, or choose its
// server. A name with a dot is an application's own setting on PostgreSQL.
var protective = regexp.MustCompile(`(?i)^[^.]*(ssl|tls|cert|truststore|keystore|secure|verify|unauthorized|^encrypt|requirepeer|socketfactory|hostaddr)[^.]*$`)

// refuseIfProtective is for a parameter that nothing has translated. The drivers
// would log in first, and only then hand it to the server as a setting.
func (p param) refuseIfProtective() error {
	if protective.MatchString(p.name) {
		return fmt.Errorf("the DSN has %s, which Keywright cannot honour; to verify the server, use sslmode=verify-full with sslrootcert=FILE", p)
	}
	return nil
}

// badValue is for a parameter that we know by name. It does not quote the value,
// which a typing error may have joined to a password.
func (p param) badValue(want string) error {
	return fmt.Errorf("the DSN's %s must be %s", p.name, want)
}

// isTrue reads the ways in which clients write a boolean.
func (p param) isTrue() (bool, error) {
	switch strings.ToLower(p.value) {
	case "true", "1", "yes", "on":
		return true, nil
	case "false", "0", "no", "off":
		return false, nil
	}
	return false, p.badValue("true or false")
}
