package dsn

import (
	"encoding/json"
	"strings"
)

// A tlsMode says how well a connection is protected. Each mode is stricter than
// the one before.
type tlsMode int

const (
	tlsUnstated   tlsMode = iota
	tlsDisabled           // no TLS
	tlsAllowed            // TLS if the server insists
	tlsPreferred          // TLS if the server offers it
	tlsRequired           // TLS, with any certificate
	tlsVerifyCA           // and a trusted authority signed the certificate
	tlsVerifyFull         // and the certificate names the host
)

// String returns libpq's name for the mode.
func (m tlsMode) String() string {
	return [...]string{"", "disable", "allow", "prefer", "require", "verify-ca", "verify-full"}[m]
}

// tlsModes has the values of sslmode in libpq, MySQL, MariaDB's JDBC driver and
// node-postgres, in lower case and without separators.
var tlsModes = map[string]tlsMode{
	"disable": tlsDisabled, "disabled": tlsDisabled,
	"allow":  tlsAllowed,
	"prefer": tlsPreferred, "preferred": tlsPreferred,
	"require": tlsRequired, "required": tlsRequired, "trust": tlsRequired, "noverify": tlsRequired,
	"verifyca":   tlsVerifyCA,
	"verifyfull": tlsVerifyFull, "verifyidentity": tlsVerifyFull,
}

// tlsSwitches are the boolean parameters, with the mode that each demands when true.
var tlsSwitches = map[string]tlsMode{
	"ssl": tlsRequired, "usessl": tlsRequired, "requiressl": tlsRequired,
	"verifyservercertificate": tlsVerifyCA,
	"sslverify":               tlsVerifyFull, "sslverifyservercert": tlsVerifyFull, "sslverifyidentity": tlsVerifyFull,
}

// A tlsDemand is all that an address says about TLS, in whichever client's words.
type tlsDemand struct {
	mode          tlsMode
	exact         bool  // a parameter says whether to verify, and not only that TLS is on
	plainSSL      bool  // the address has ssl=true
	ca, cert, key param // files; the zero param if not given
}

// raise applies one parameter's mode. Where parameters disagree, the strictest counts.
func (d *tlsDemand) raise(mode tlsMode) { d.mode = max(d.mode, mode) }

// verifyByDefault settles an address that turns TLS on and does not say whether to
// verify. With ssl=true, Node's drivers and PostgreSQL's JDBC driver verify. With
// useSSL=true, MariaDB's JDBC driver does and MySQL's does not, so the caller says
// whether any switch counts.
func (d *tlsDemand) verifyByDefault(anySwitch bool) {
	if d.mode == tlsRequired && !d.exact && (d.plainSSL || anySwitch) {
		d.raise(tlsVerifyFull)
	}
}

// takeTLS reads the parameters that concern TLS, and returns the others.
func takeTLS(params []param) (d tlsDemand, others []param, err error) {
	for _, p := range params {
		taken, err := d.take(p)
		if err != nil {
			return tlsDemand{}, nil, err
		}
		if !taken {
			others = append(others, p)
		}
	}
	return d, others, nil
}

func (d *tlsDemand) take(p param) (taken bool, err error) {
	value := separators.Replace(strings.ToLower(p.value))
	if p.key() == "ssl" && strings.HasPrefix(value, "{") {
		return true, d.takeNodeOptions(p)
	}
	if mode, isSwitch := tlsSwitches[p.key()]; isSwitch {
		return true, d.takeSwitch(p, mode)
	}
	switch p.key() {
	case "sslmode":
		mode, known := tlsModes[value]
		if !known && value != "" {
			return true, p.badValue("disable, prefer, require, verify-ca or verify-full, or MySQL's name for one of them")
		}
		d.raise(mode)
		d.exact = d.exact || mode >= tlsRequired
	case "trustservercertificate":
		trusts, err := p.isTrue()
		if !trusts {
			d.raise(tlsVerifyFull)
		}
		d.exact = true
		return true, err
	case "sslaccept": // Prisma
		mode, known := map[string]tlsMode{"strict": tlsVerifyFull, "acceptinvalidcerts": tlsRequired}[value]
		if !known {
			return true, p.badValue("strict or accept_invalid_certs")
		}
		d.raise(mode)
		d.exact = true
	case "sslca", "sslrootcert", "serversslcert":
		d.ca = p
	case "sslcert":
		d.cert = p
	case "sslkey":
		d.key = p
	case "tlsversion", "tlsversions", "enabledtlsprotocols", "sslminprotocolversion":
		// Go speaks nothing older than 1.2, so it meets any demand that allows 1.2.
		return strings.Contains(value, "1.2"), nil
	default:
		return false, nil
	}
	return true, nil
}

func (d *tlsDemand) takeSwitch(p param, mode tlsMode) error {
	on, err := p.isTrue()
	d.exact = d.exact || mode > tlsRequired
	switch key := p.key(); {
	case on:
		d.raise(mode)
		d.plainSSL = d.plainSSL || key == "ssl"
	case key == "ssl" || key == "usessl":
		d.raise(tlsDisabled)
	}
	return err
}

// takeNodeOptions reads ssl={"rejectUnauthorized":true}, as Node's drivers have it.
func (d *tlsDemand) takeNodeOptions(p param) error {
	options := struct{ RejectUnauthorized bool }{true}
	decoder := json.NewDecoder(strings.NewReader(p.value))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&options) != nil {
		return p.badValue(`true, false or {"rejectUnauthorized":true}; put the DSN in single quotes`)
	}
	d.raise(tlsRequired)
	d.exact = true
	if options.RejectUnauthorized {
		d.raise(tlsVerifyFull)
	}
	return nil
}

// hasPrismaCA reports whether sslcert names the authority, as it does in Prisma.
// For other clients it is the client's certificate, and comes with a key.
func (d tlsDemand) hasPrismaCA() bool {
	return d.cert.name == "sslcert" && d.cert.value != "" && d.key.value == "" && d.ca.value == ""
}

// tlsAdvice says what the user can do about a connection that failed in the TLS handshake.
func tlsAdvice(err error) string {
	switch message := err.Error(); {
	case strings.Contains(message, "x509: "):
		return "; name the server's authority with sslrootcert=FILE, or choose what to verify with sslmode"
	case strings.Contains(message, "tls: "):
		return "; if the server's TLS is too old, sslmode=disable connects in clear text"
	}
	return ""
}
