package dsn

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// postgresURLConfig rewrites other clients' words for TLS as libpq's, and lets pgx
// parse the result. Pgx meets a demand for TLS before it sends the user's name.
func postgresURLConfig(address string, jdbc bool) (*pgx.ConnConfig, error) {
	if strayAt(address) {
		return nil, malformed("PostgreSQL")
	}
	head, query, _ := strings.Cut(address, "?")
	unescape := url.PathUnescape
	if jdbc {
		unescape = url.QueryUnescape // only there is a plus sign a space
	}
	params, err := splitQuery(query, unescape)
	if err != nil {
		return nil, err
	}
	if jdbc {
		params = fromJDBC(params)
	}
	demand, params, err := takeTLS(params)
	if err != nil {
		return nil, err
	}
	demand.verifyByDefault(jdbc)
	cfg, err := parsePgx(joinURL(head, slices.Concat(params, demand.libpqParams())))
	if err != nil && demand.hasPrismaCA() {
		// libpq's reading came first, because the key may come from the environment.
		demand.ca, demand.cert = demand.cert, param{}
		demand.raise(tlsVerifyCA)
		return parsePgx(joinURL(head, slices.Concat(params, demand.libpqParams())))
	}
	return cfg, err
}

// libpqParams leaves out what the address did not state, so that PGSSLMODE and
// the like still apply.
func (d tlsDemand) libpqParams() []param {
	var params []param
	if d.ca.value != "" && d.ca.name != "sslrootcert" && d.mode != tlsDisabled {
		d.raise(tlsVerifyCA) // under libpq's own name, the file alone demands nothing
	}
	if d.mode != tlsUnstated {
		params = append(params, param{name: "sslmode", value: d.mode.String()})
	}
	for name, file := range map[string]param{"sslrootcert": d.ca, "sslcert": d.cert, "sslkey": d.key} {
		if file.name != "" {
			params = append(params, param{name: name, value: file.value})
		}
	}
	return params
}

func joinURL(head string, params []param) string {
	var pairs []string
	for _, p := range params {
		pairs = append(pairs, p.name+"="+escape(p.value))
	}
	return head + "?" + strings.Join(pairs, "&")
}

// jdbcServerTypes maps JDBC's targetServerType to libpq's target_session_attrs.
var jdbcServerTypes = map[string]string{
	"primary": "primary", "master": "primary", "preferPrimary": "primary",
	"secondary": "standby", "slave": "standby", "preferSecondary": "prefer-standby", "preferSlave": "prefer-standby",
}

// fromJDBC renames the parameters that are known here under another name.
func fromJDBC(params []param) []param {
	var renamed []param
	for _, p := range params {
		switch {
		case p.name == "channelBinding":
			p.name = "channel_binding"
		case p.name == "requireAuth":
			p.name = "require_auth"
		case p.name == "targetServerType":
			p.name, p.value = "target_session_attrs", cmp.Or(jdbcServerTypes[p.value], p.value)
		case p.name == "sslfactory" && p.value == "org.postgresql.ssl.NonValidatingFactory":
			p.name, p.value = "trustServerCertificate", "true"
		case p.name == "sslfactory" && p.value == "org.postgresql.ssl.DefaultJavaSSLFactory":
			continue // it trusts the system's authorities, as we do
		}
		renamed = append(renamed, p)
	}
	return renamed
}
