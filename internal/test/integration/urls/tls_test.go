package urls_test

import (
	"bytes"
	"database/sql"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
)

const user, password = "keywright_tls_user", "the-right-1"

// A tlsServer is a private server whose certificate the test can change.
type tlsServer struct {
	*testdb.Server
	createUser string
	encrypted  string // a query: this session uses TLS
	// present makes the server offer a certificate, or no TLS for the zero one.
	present func(t *testing.T, admin *sql.DB, ca, server certificate)
}

func mysqlServer(t *testing.T) tlsServer {
	return tlsServer{
		Server:     testdb.Private(t, "mysql"),
		createUser: "CREATE USER " + user + " IDENTIFIED BY '" + password + "'; GRANT SELECT ON keywright.* TO " + user,
		encrypted:  "SELECT variable_value <> '' FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher'",
		present: func(t *testing.T, admin *sql.DB, ca, server certificate) {
			testdb.Exec(t, admin,
				"SET GLOBAL ssl_ca = '"+ca.certFile+"', GLOBAL ssl_cert = '"+server.certFile+"', GLOBAL ssl_key = '"+server.keyFile+"'",
				"ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR")
		},
	}
}

func postgresServer(t *testing.T) tlsServer {
	s := tlsServer{
		Server:     testdb.Private(t, "postgres"),
		createUser: "CREATE USER " + user + " PASSWORD '" + password + "'",
		encrypted:  "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
	}
	s.present = func(t *testing.T, admin *sql.DB, _, server certificate) {
		if server.cert == nil {
			return // it starts without TLS
		}
		// The server must own its key, so it writes the files itself.
		for name, path := range map[string]string{"server.crt": server.certFile, "server.key": server.keyFile} {
			text, err := os.ReadFile(path)
			must(t, err)
			testdb.Exec(t, admin, "COPY (SELECT string_to_table('"+string(text)+"', chr(10))) TO PROGRAM 'umask 077; cat >"+name+"'")
		}
		var before, after time.Time
		must(t, admin.QueryRowContext(t.Context(), "SELECT pg_conf_load_time()").Scan(&before))
		testdb.Exec(t, admin, "ALTER SYSTEM SET ssl = on", "SELECT pg_reload_conf()")
		for ; !after.After(before); time.Sleep(10 * time.Millisecond) {
			must(t, admin.QueryRowContext(t.Context(), "SELECT pg_conf_load_time()").Scan(&after))
		}
	}
	return s
}

// try logs in through a relay. It reports whether the session had TLS, and whether
// the user's name was readable on the wire. Both protocols send the name before
// the password or with it, so where the name did not leave, nor did the password.
func (s tlsServer) try(t *testing.T, password, query string) (encrypted, readable bool, err error) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var relay sync.WaitGroup
	var sent bytes.Buffer
	relay.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if server, err := net.Dial("tcp", s.Host()); err == nil {
				relay.Go(func() { _, _ = io.Copy(client, server); _ = client.Close() })
				_, _ = io.Copy(server, io.TeeReader(client, &sent))
				_ = server.Close()
			}
		}
	})
	u, err := url.Parse(s.Address)
	must(t, err)
	u.User, u.Host, u.RawQuery = url.UserPassword(user, password), listener.Addr().String(), query
	db, err := open(t, u.String())
	if err == nil {
		must(t, db.QueryRowContext(t.Context(), s.encrypted).Scan(&encrypted))
		must(t, db.Close())
	}
	must(t, listener.Close())
	relay.Wait()
	return encrypted, bytes.Contains(sent.Bytes(), []byte(user)), err
}

func (s tlsServer) wantSession(t *testing.T, tls bool, queries ...string) {
	t.Helper()
	for _, query := range queries {
		if encrypted, readable, err := s.try(t, password, query); err != nil || encrypted != tls || readable == tls {
			t.Errorf("%s: TLS is %v, the login was readable: %v, the error is %v; want TLS = %v", query, encrypted, readable, err, tls)
		}
	}
}

// wantRefusal sends a wrong password, so a login inside TLS would end in another error.
func (s tlsServer) wantRefusal(t *testing.T, cause string, queries ...string) {
	t.Helper()
	for _, query := range queries {
		if _, readable, err := s.try(t, "the-wrong-1", query); err == nil || !strings.Contains(err.Error(), cause) || readable {
			t.Errorf("%s: the login was readable: %v, the error is %v; want %q", query, readable, err, cause)
		}
	}
}

func TestTLSComesBeforeThePassword(t *testing.T) {
	t.Setenv("KEYWRIGHT_NO_DOCKER", "1") // the server reads the test's files
	for name, start := range map[string]func(*testing.T) tlsServer{"mysql": mysqlServer, "postgres": postgresServer} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			admin := testdb.Connect(t, s.Address)
			testdb.Exec(t, admin, strings.Split(s.createUser, "; ")...)
			ca, otherCA := newAuthority(t, "ours"), newAuthority(t, "another")
			anyTLS := []string{"ssl-mode=REQUIRED", "sslmode=require", "ssl=true&sslmode=require", "useSSL=true", "sslaccept=accept_invalid_certs"}
			signedBy := func(ca certificate) []string {
				return []string{"ssl-ca=" + ca.certFile, "ssl-mode=VERIFY_CA&ssl-ca=" + ca.certFile, "sslmode=require&sslrootcert=" + ca.certFile, "sslcert=" + ca.certFile}
			}
			namedBy := func(ca certificate) []string {
				return []string{"ssl-mode=VERIFY_IDENTITY&ssl-ca=" + ca.certFile, "sslmode=verify-full&sslrootcert=" + ca.certFile, "sslaccept=strict&sslcert=" + ca.certFile, "ssl=true&ssl-ca=" + ca.certFile}
			}

			s.present(t, admin, certificate{}, certificate{})
			s.wantSession(t, false, "", "sslmode=disable", "ssl-mode=PREFERRED")
			s.wantRefusal(t, "TLS", anyTLS...)
			s.wantRefusal(t, "TLS", append(signedBy(ca), namedBy(ca)...)...)

			s.present(t, admin, ca, ca.issue(t, "127.0.0.1"))
			s.wantSession(t, false, "useSSL=false")
			s.wantSession(t, true, append(anyTLS, "", "ssl-mode=PREFERRED")...)
			s.wantSession(t, true, append(signedBy(ca), namedBy(ca)...)...)
			s.wantRefusal(t, "sslrootcert=FILE", "ssl=true")
			s.wantRefusal(t, "password", namedBy(ca)...) // so a login does show
			s.wantRefusal(t, "x509", append(signedBy(otherCA), namedBy(otherCA)...)...)
			s.wantRefusal(t, "x509", "ssl=true", "sslaccept=strict", `ssl={"rejectUnauthorized":true}`, "verifyServerCertificate=true", "ssl-mode=VERIFY_CA")

			s.present(t, admin, ca, ca.issue(t, "127.0.0.2"))
			s.wantSession(t, true, signedBy(ca)...)
			s.wantRefusal(t, "valid for 127.0.0.2", namedBy(ca)...)

			if name == "mysql" {
				native := user + ":" + password + "@tcp(" + s.Host() + ")/keywright"
				if got := ask(t, native, s.encrypted) + ask(t, native+"?tls=false", s.encrypted); got != "10" {
					t.Errorf("in the driver's own form, without and with tls=false, TLS is %s", got)
				}
				testdb.Exec(t, admin, "ALTER USER "+user+" REQUIRE X509")
				client := ca.issue(t, "127.0.0.1")
				s.wantSession(t, true, "ssl-cert="+client.certFile+"&ssl-key="+client.keyFile)
				if _, _, err := s.try(t, password, "ssl-mode=REQUIRED"); err == nil {
					t.Error("the server asked for no client certificate")
				}
				wantSocket(t, admin, s.Host())
			}
		})
	}
}

// wantSocket logs in as root, whom a private server admits on its socket alone without a password.
func wantSocket(t *testing.T, admin *sql.DB, host string) {
	t.Helper()
	var socket string
	must(t, admin.QueryRowContext(t.Context(), "SELECT IF(@@socket LIKE '/%', @@socket, CONCAT(@@datadir, @@socket))").Scan(&socket))
	if got := ask(t, "mysql://root@"+host+"/keywright?socket="+socket, "SELECT CURRENT_USER()"); got != "root@localhost" {
		t.Errorf("through the socket, the user is %s", got)
	}
}
