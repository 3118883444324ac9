// Package dsn opens a database from the address that a user typed or pasted, and
// keeps its password out of every message. It links all three drivers, so only
// the command, the benchmarks and tests import it.
//
// An address may have been written for another client: libpq, JDBC, Prisma or
// Rails. Each of its parameters is translated, or ignored if it only tunes that
// client, or refused if it asks for a protection that we cannot give.
package dsn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/engine"
)

const connectTimeout = 10 * time.Second

// A Source is a parsed address. Printing it shows no password.
type Source struct {
	Engine *engine.Engine
	// File is the path of a SQLite database, and empty for one in memory or a server.
	File string

	display    string
	password   func() string // a function, so that no verb of fmt can print it
	doubtful   bool          // a setting for the server may be part of the password
	connector  driver.Connector
	unprepared driver.Connector // for [Source.Unprepared]; nil if it would be the same
	scripted   driver.Connector // for [Source.Scripted]; nil if it would be the same
	dialector  func(*sql.DB) gorm.Dialector
}

var (
	// pasted finds the URL in `DATABASE_URL="…"`, in `psql '…'` and in plain quotes.
	pasted = regexp.MustCompile(`^(?:(?:export +)?[A-Z][A-Z0-9_]* *= *|psql +)?(?:"(` + urlStart + `.*)"|'(` + urlStart + `.*)'|(` + urlStart + `.*))$`)
	// serverURL splits off "jdbc:", and a driver's name as in "mysql+pymysql://".
	serverURL = regexp.MustCompile(`(?is)^(jdbc:)?(\w+)(?:\+\w+)?://(.*)`)

	postgresKeywords = regexp.MustCompile(`^\w+\s*=`)
	mysqlNative      = regexp.MustCompile(`(^|@)(tcp[46]?|unix)\(.*\)/|@(tcp)?/`)
	loginInURL       = regexp.MustCompile(`(?is)^[\w+:]+://[^/.].*(?:@|%40|password)`)
	sqliteURL        = regexp.MustCompile(`(?is)^(?:jdbc:)?sqlite3?:(?://)?(.*)`)
	sqliteFile       = regexp.MustCompile(`^file:|^:memory:$|^[^@]*\.(db|sqlite3?)(\?.*)?$`)
)

const urlStart = `(?:[\w+:]+://|sqlite3?:|file:)`

// Parse reads a URL, or a driver's own form. Its errors never quote a value from
// the input.
func Parse(address string) (Source, error) {
	address = pasted.ReplaceAllString(strings.TrimSpace(address), "$1$2$3")
	if m := serverURL.FindStringSubmatch(address); m != nil {
		jdbc, scheme, rest := m[1] != "", strings.ToLower(m[2]), m[3]
		switch scheme {
		case "mysql", "mariadb", "mysql2", "trilogy":
			return parseMySQLURL(scheme+"://"+rest, jdbc)
		case "postgres", "postgresql", "postgis":
			return parsePostgresURL("postgres://"+rest, jdbc)
		}
	}
	switch {
	case postgresKeywords.MatchString(address) && !strings.Contains(address, "@tcp("):
		return parsePostgresKeywords(address)
	case mysqlNative.MatchString(address):
		return parseMySQLNative(address)
	case loginInURL.MatchString(address): // and so no path, which messages would show
	case sqliteURL.MatchString(address):
		return parseSQLite(sqliteURL.FindStringSubmatch(address)[1])
	case sqliteFile.MatchString(address):
		return parseSQLite(address)
	}
	return Source{}, errors.New("the DSN is in no known form; use mysql://user:password@host/db, postgres://user:password@host/db or sqlite:path")
}

// String names the user, the server and the database.
func (s Source) String() string { return s.display }

// GoString keeps %#v out of the driver's configuration.
func (s Source) GoString() string { return s.display }

// Unprepared returns the source with a driver that keeps no statement prepared,
// unless the address chose a mode. It works through any pooler, and suits a
// command that runs each statement once.
func (s Source) Unprepared() Source {
	if s.unprepared != nil {
		s.connector = s.unprepared
	}
	return s
}

// Scripted returns the source with a driver that can send several statements at once.
func (s Source) Scripted() Source {
	if s.scripted != nil {
		s.connector = s.scripted
	}
	return s
}

// Open connects and checks that the server answers.
func (s Source) Open(ctx context.Context) (*sql.DB, error) {
	db := sql.OpenDB(s.connector)
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err := engine.Retry(ctx, func() error { return db.PingContext(ctx) }); err != nil {
		_ = db.Close()
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("no answer in time; check the host, the port and the kind of server: %w", err)
		}
		message := err.Error()
		if s.doubtful {
			message = withoutSettings(err)
		}
		return nil, fmt.Errorf("connect to %s: %s%s", s, s.Scrub(message), tlsAdvice(err))
	}
	return db, nil
}

// Dialector returns GORM's driver for a pool that Open returned.
func (s Source) Dialector(db *sql.DB) gorm.Dialector { return s.dialector(db) }
