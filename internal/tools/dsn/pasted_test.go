package dsn

import (
	"crypto/tls"
	"maps"
	"strings"
	"testing"
)

// No test in this file connects to anything.

func TestAddressesAsTheyArePrinted(t *testing.T) {
	const mysql, postgres = "mysql://u@db.example:3306/shop", "postgres://u@db.example:5432/shop"
	for address, want := range map[string]string{
		"mysql://u:hunter2@db.example/shop?ssl-mode=REQUIRED":                                     mysql,
		"mysql2://u:hunter2@db.example/shop?reconnect=true&pool=5&encoding=utf8mb4&timeout=5000":  mysql,
		"trilogy://u:hunter2@db.example/shop?ssl_mode=required":                                   mysql,
		"mysql+pymysql://u:hunter2@db.example/shop?charset=utf8mb4":                               mysql,
		"jdbc:mysql://db.example:3306/shop?user=u&password=hunter2&useSSL=true":                   mysql,
		"jdbc:mariadb://db.example/shop?user=u&amp;password=hun@ter2":                             mysql,
		`DATABASE_URL='mysql://u:hunter2@db.example/shop?ssl={"rejectUnauthorized":true}'`:        mysql,
		"mysql://u:hunter2@[::1]/shop":                                                            "mysql://u@[::1]:3306/shop",
		"u:hunter2@tcp([::1])/shop":                                                               "mysql://u@[::1]:3306/shop",
		"u:hun?ter2@tcp(db.example)/shop?loc=Europe/Paris":                                        mysql,
		"mysql://u:hunter2@localhost/shop?socket=/run/my.sock":                                    "mysql://u@/run/my.sock/shop",
		"mysql://u:hunter2@localhost/shop?socket=(/run/my.sock)":                                  "mysql://u@/run/my.sock/shop",
		"mysql://u:hunter2@/shop?unix_socket=%2Fcloudsql%2Fa:b:c":                                 "mysql://u@/cloudsql/a:b:c/shop",
		`export DATABASE_URL="postgresql://u:hunter2@db.example/shop?schema=public"`:              postgres,
		"psql 'postgresql://u:hunter2@db.example/shop?sslmode=require&channel_binding=require'":   postgres,
		`"postgis://u:hunter2@db.example/shop"`:                                                   postgres,
		"postgresql+psycopg2://u:hunter2@db.example/shop":                                         postgres,
		"jdbc:postgresql://db.example:5432/shop?user=u&password=hunter2&targetServerType=primary": postgres,
		"postgres://u:hunter2@[::1]/shop":                                                         "postgres://u@[::1]:5432/shop",
		"sqlite3:db/development.sqlite3?pool=5":                                                   "sqlite:db/development.sqlite3",
		"jdbc:sqlite:shop.db":                                                                     "sqlite:shop.db",
		`DATABASE_URL="file:./dev.db"`:                                                            "sqlite:file:./dev.db",
	} {
		if source, err := Parse(address); err != nil || source.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", address, source, err, want)
		} else if got := source.password(); source.File == "" && !strings.HasSuffix(got, "ter2") {
			t.Errorf("%q has the password %q", address, got)
		}
	}
}

// modeOf says what a driver's configuration demands.
func modeOf(config *tls.Config, optional bool) tlsMode {
	switch {
	case config == nil:
		return tlsDisabled
	case optional:
		return tlsPreferred
	case !config.InsecureSkipVerify:
		return tlsVerifyFull
	case config.VerifyConnection != nil || config.VerifyPeerCertificate != nil:
		return tlsVerifyCA
	}
	return tlsRequired
}

func TestEachClientsWordsForTLS(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	for want, queries := range map[tlsMode][]string{
		tlsDisabled:  {"sslmode=disable", "ssl-mode=DISABLED", "ssl=false", "useSSL=false&requireSSL=false", "sslmode=require&sslmode=disable"},
		tlsPreferred: {"sslmode=prefer", "sslMode=PREFERRED"},
		tlsRequired: {"sslmode=require", "ssl-mode=REQUIRED", "ssl_mode=required", "useSSL=true", "requireSSL=true",
			"sslmode=no-verify", "sslaccept=accept_invalid_certs", `ssl={"rejectUnauthorized":false}`,
			"ssl=true&sslmode=require", "ssl=true&trustServerCertificate=true", "ssl=true&sslaccept=accept_invalid_certs", "ssl=true&sslverify=false",
			"useSSL=true&verifyServerCertificate=false&enabledTLSProtocols=TLSv1.2,TLSv1.3"},
		tlsVerifyCA: {"sslmode=verify-ca", "ssl-mode=VERIFY_CA", "useSSL=true&verifyServerCertificate=true", "ssl=true&sslmode=verify-ca"},
		tlsVerifyFull: {"sslmode=verify-full", "ssl-mode=VERIFY_IDENTITY", "sslaccept=strict", "sslverify=true", "ssl-ca=system",
			`ssl={"rejectUnauthorized":true}`, "ssl=%7B%7D", "sslaccept=strict&sslmode=prefer", "trustServerCertificate=false",
			"ssl=true", "ssl=1", "ssl", "SSL=on", "ssl=true&sslmode=disable", "ssl=true&sslmode=prefer"},
	} {
		for _, query := range queries {
			my, err := mysqlURLConfig("mysql://u@db.example/shop?"+query, false)
			if err != nil || modeOf(my.TLS, my.AllowFallbackToPlaintext) != want || len(my.Params) > 0 {
				t.Errorf("MySQL with %s: got %+v, %v; want %v", query, my, err, want)
			} else if my.TLS != nil && my.TLS.ServerName != "db.example" {
				t.Errorf("MySQL with %s asks for the server %q", query, my.TLS.ServerName)
			}
			pg, err := postgresURLConfig("postgres://u@db.example/shop?"+query, false)
			if err != nil || modeOf(pg.TLSConfig, len(pg.Fallbacks) > 0) != want {
				t.Errorf("PostgreSQL with %s: got %+v, %v; want %v", query, pg, err, want)
			}
		}
	}
}

func TestTLSThatDependsOnTheClient(t *testing.T) {
	for address, want := range map[string]tlsMode{
		"mysql://h/d":                                                 tlsPreferred,
		"mysql://h/d?tls=false":                                       tlsDisabled,
		"jdbc:mysql://h/d?tls=false":                                  tlsDisabled,
		"mysql://h/d?socket=/run/my.sock":                             tlsDisabled,
		"mysql://h/d?socket=/run/my.sock&ssl-mode=REQUIRED":           tlsRequired,
		"mysql://h/d?tls=skip-verify":                                 tlsRequired,
		"mysql://h/d?tls=skip-verify&ssl=true":                        tlsRequired,
		"mariadb://h/d?useSsl=true":                                   tlsVerifyFull,
		"jdbc:mysql://h/d?ssl=true":                                   tlsVerifyFull,
		"mysql://h/d?tls=true":                                        tlsVerifyFull,
		"mysql://h/d?tls=true&ssl-mode=DISABLED":                      tlsVerifyFull,
		"mysql://h/d?tls=true&ssl-mode=PREFERRED":                     tlsVerifyFull,
		"mysql://h/d?tls=preferred&ssl=true":                          tlsVerifyFull,
		"mysql://h/d?allowFallbackToPlaintext=true&ssl-mode=REQUIRED": tlsRequired,
		"jdbc:mysql://h/d":                                            tlsPreferred,
		"jdbc:mysql://h/d?useSSL=true":                                tlsRequired,
		"jdbc:mariadb://h/d?useSsl=true":                              tlsVerifyFull,
		"jdbc:mariadb://h/d?useSsl=true&trustServerCertificate=true":  tlsRequired,
		"jdbc:postgres://h/d?ssl=true":                                tlsVerifyFull,
		"jdbc:postgres://h/d?ssl=true&sslmode=require":                tlsRequired,
		"jdbc:postgres://h/d?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory": tlsRequired,
	} {
		var got tlsMode
		if url, jdbc := strings.CutPrefix(address, "jdbc:"); strings.HasPrefix(url, "postgres") {
			cfg, err := postgresURLConfig(url, jdbc)
			must(t, err)
			got = modeOf(cfg.TLSConfig, len(cfg.Fallbacks) > 0)
		} else {
			cfg, err := mysqlURLConfig(url, jdbc)
			must(t, err)
			got = modeOf(cfg.TLS, cfg.AllowFallbackToPlaintext)
		}
		if got != want {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADemandThatCannotBeMetIsRefused(t *testing.T) {
	for query, cause := range map[string]string{
		"ssl-mode=REQUIERD":                    "ssl-mode must be",
		"ssl=hunter2":                          "ssl must be true or false",
		"sslaccept=maybe":                      "sslaccept must be",
		`ssl={"ca":"hunter2"}`:                 "ssl must be",
		"ssl={rejectUnauthorized:true}":        "single quotes",
		"ssl-ca=/missing/hunter2":              "no such file",
		"ssl-ca=pasted_test.go":                "no PEM certificate",
		"sslidentity=a.p12":                    "sslidentity, which Keywright cannot honour",
		"rejectUnauthorized=true":              "cannot honour",
		"ssl-crl=list.pem":                     "cannot honour",
		"tls-version=TLSv1.3":                  "cannot honour",
		"trustCertificateKeyStoreUrl=file:a":   "cannot honour",
		"socketFactory=com.example.Tunnel":     "cannot honour",
		"reconnect=true;useSSL=true":           "separated by &",
		"reconnect=true?ssl-mode=REQUIRED":     "separated by &",
		"user=u&password=hunter2%&sslmode=yes": "no escape",
	} {
		for _, start := range []string{"mysql://u@h/d?", "u@tcp(h)/d?", "jdbc:mysql://h/d?", "postgres://u@h/d?", "jdbc:postgresql://h/d?"} {
			if _, err := Parse(start + query); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s%s: got %v, want %q", start, query, err, cause)
			}
		}
	}
	for address, cause := range map[string]string{
		"postgres://u@h/d?gssencmode=require": "no GSSAPI",
		"host=h gssencmode=require":           "no GSSAPI",
		"host=h sslcrl=list.pem":              "cannot honour",
		"mysql://u@h/d?ssl-cert=a.pem":        "both ssl-cert and ssl-key",
		"mysql://u@h/d#?ssl=true":             "malformed",
		"jdbc:mysql://a:1,b:2/d":              "several hosts",
	} {
		if _, err := Parse(address); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", address, err, cause)
		}
	}
}

func TestOnlySettingsReachMySQL(t *testing.T) {
	cfg, err := mysqlURLConfig("mysql://u@h/d?connection_limit=5&pool_timeout=2&reconnect=true&read_timeout=5&readTimeout=7s"+
		"&serverTimezone=UTC&parseTime=true&sql_mode=%27ANSI%27&time_zone='Europe/Paris'", false)
	must(t, err)
	want := map[string]string{"sql_mode": "'ANSI'", "time_zone": "'Europe/Paris'"}
	if !maps.Equal(cfg.Params, want) || !cfg.ParseTime || cfg.ReadTimeout.Seconds() != 7 {
		t.Errorf("got %+v", cfg)
	}
	cfg, err = mysqlURLConfig("mysql://h/d?rewriteBatchedStatements=true&cachePrepStmts=true", true)
	if err != nil || len(cfg.Params) > 0 {
		t.Errorf("from JDBC: got %+v, %v", cfg, err)
	}
}

func TestOnlySettingsReachPostgres(t *testing.T) {
	for _, variable := range []string{"PGTZ", "PGAPPNAME", "PGOPTIONS"} {
		t.Setenv(variable, "")
	}
	type settings = map[string]string
	for address, want := range map[string]settings{
		"?pgbouncer=true&connection_limit=1&pool_timeout=9&schema=s&supa=base-pooler.x": {},
		"?keepalives=1&keepalives_idle=30&gssencmode=disable&pool=5&encoding=unicode":   {},
		"?TimeZone=UTC&app.tls_level=a+b&statement_timeout=5":                           {"TimeZone": "UTC", "app.tls_level": "a+b", "statement_timeout": "5"},
		"jdbc:?currentSchema=a,b&ApplicationName=my+app&reWriteBatchedInserts=true":     {"search_path": "a,b", "application_name": "my app"},
		"jdbc:?options=-c%20work_mem=8MB&stringtype=unspecified":                        {"options": "-c work_mem=8MB"},
	} {
		query, jdbc := strings.CutPrefix(address, "jdbc:")
		parsed, err := postgresURLConfig("postgres://u@h/d"+query, jdbc)
		must(t, err)
		c := postgresConfig{ConnConfig: parsed}
		must(t, c.takeSettings(jdbc))
		if !maps.Equal(c.RuntimeParams, want) {
			t.Errorf("%s: got %v, want %v", address, c.RuntimeParams, want)
		}
	}
}
