package dsn

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/go-sql-driver/mysql"
)

// applyToMySQL makes the driver meet the demand, which it does before it sends the
// user's name or password. The driver's own parameter, tls, is never weakened.
func (d tlsDemand) applyToMySQL(cfg *mysql.Config, host string) error {
	if d.hasPrismaCA() {
		d.ca, d.cert = d.cert, param{}
	}
	// A file shows that TLS is meant, unless the address turns TLS off.
	if d.mode != tlsDisabled || cfg.TLS != nil {
		switch {
		case d.ca.value == "system":
			d.raise(tlsVerifyFull)
		case d.ca.value != "":
			d.raise(tlsVerifyCA)
		case d.cert.value != "" || d.key.value != "":
			d.raise(tlsRequired)
		}
	}
	if d.mode <= tlsDisabled {
		return nil
	}

	config := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // the mode decides below
	optional := d.mode < tlsRequired
	if cfg.TLS != nil {
		config, optional = cfg.TLS, optional && cfg.AllowFallbackToPlaintext
	}
	if err := d.loadFiles(config); err != nil {
		return err
	}
	if cfg.Net != "unix" {
		host, _, _ = net.SplitHostPort(cfg.Addr)
	}
	if config.ServerName == "" {
		config.ServerName = host // hosted services route by it, even where nothing is verified
	}
	switch {
	case d.mode == tlsVerifyFull:
		config.InsecureSkipVerify = false
	case d.mode == tlsVerifyCA && config.InsecureSkipVerify:
		config.VerifyConnection = verifyChain(config.RootCAs)
	}
	cfg.TLS, cfg.AllowFallbackToPlaintext = config, optional
	return nil
}

func (d tlsDemand) loadFiles(config *tls.Config) error {
	if d.ca.value != "" && d.ca.value != "system" {
		text, err := d.ca.readFile()
		if err != nil {
			return err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return fmt.Errorf("the file that %s names holds no PEM certificate", d.ca)
		}
	}
	if d.cert.value == "" && d.key.value == "" {
		return nil
	}
	if d.cert.value == "" || d.key.value == "" {
		return errors.New("a client certificate needs both ssl-cert and ssl-key")
	}
	cert, certErr := d.cert.readFile()
	key, keyErr := d.key.readFile()
	if err := cmp.Or(certErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("the files that %s and %s name: %w", d.cert, d.key, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return nil
}

// readFile keeps the path out of its error, as with every value of an address.
func (p param) readFile() ([]byte, error) {
	text, err := os.ReadFile(p.value)
	if err != nil {
		return nil, fmt.Errorf("read the file that %s names: %w", p, errors.Unwrap(err))
	}
	return text, nil
}

// verifyChain checks who signed the server's certificate, and not which host it
// names. Nil roots are the system's.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(cert)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
