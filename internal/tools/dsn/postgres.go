package dsn

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/engine"
)

// A postgresConfig is the driver's configuration, and what the driver has no field for.
type postgresConfig struct {
	*pgx.ConnConfig
	schema     string // Prisma's schema=, which must become the current schema
	choseMode  bool   // the address sets default_query_exec_mode
	unprepared bool   // the address says that a pooler loses prepared statements
	doubtful   bool   // as in Source
}

func parsePostgresKeywords(address string) (Source, error) {
	cfg, err := parsePgx(address)
	if err != nil {
		return Source{}, err
	}
	return postgresSource(cfg, false)
}

func parsePostgresURL(address string, jdbc bool) (Source, error) {
	cfg, err := postgresURLConfig(address, jdbc)
	if err != nil {
		return Source{}, err
	}
	return postgresSource(cfg, jdbc)
}

func parsePgx(address string) (*pgx.ConnConfig, error) {
	cfg, err := pgx.ParseConfig(address)
	if file, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("read a certificate, key or service file that the PostgreSQL DSN names: %w", file.Err)
	}
	if err != nil && strings.HasSuffix(err.Error(), "unable to add CA to cert pool)") {
		return nil, errors.New("the file that sslrootcert names holds no PEM certificate")
	}
	if err != nil {
		return nil, malformed("PostgreSQL")
	}
	parts := shown{user: cfg.User, database: cfg.Database, servers: []string{hostPort(cfg.Host, cfg.Port)}}
	for _, other := range cfg.Fallbacks {
		parts.servers = append(parts.servers, hostPort(other.Host, other.Port))
	}
	return cfg, parts.check("PostgreSQL", address)
}

func hostPort(host string, port uint16) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// takeSettings goes through the parameters that pgx does not know, and would send
// to the server as settings. It leaves only those that are settings.
func (c *postgresConfig) takeSettings(jdbc bool) error {
	settings := c.RuntimeParams
	c.RuntimeParams = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		p := param{name: name, value: settings[name], doubtful: isDoubtful(c.ConnString(), name)}
		if err := c.takeSetting(p, jdbc); err != nil {
			return err
		}
	}
	return nil
}

func (c *postgresConfig) takeSetting(p param, jdbc bool) error {
	switch key := p.key(); {
	case key == "pgbouncer": // Prisma
		pooled, err := p.isTrue()
		c.unprepared = c.unprepared || pooled
		return err
	case key == "preparedstatements": // Rails
		prepared, err := p.isTrue()
		c.unprepared = c.unprepared || !prepared
		return err
	case key == "preparethreshold": // JDBC
		c.unprepared = c.unprepared || p.value == "0"
	case key == "schema":
		c.schema = p.value
	case key == "currentschema", key == "schemasearchpath": // JDBC and Rails
		c.RuntimeParams["search_path"] = p.value
	case key == "applicationname":
		c.RuntimeParams["application_name"] = p.value
	case key == "gssencmode":
		if !slices.Contains([]string{"disable", "allow", "prefer"}, strings.ToLower(p.value)) {
			return p.badValue("disable or prefer, because Keywright has no GSSAPI encryption; use sslmode instead")
		}
	case key == "charset", p.tunesAnotherClient():
	default:
		if err := p.refuseIfProtective(); err != nil {
			return err
		}
		// JDBC's own parameters are in camel case, and the server's settings are not.
		if !jdbc || p.name == strings.ToLower(p.name) && key != "stringtype" {
			c.RuntimeParams[p.name] = p.value
			c.doubtful = c.doubtful || p.doubtful
		}
	}
	return nil
}

func postgresSource(parsed *pgx.ConnConfig, jdbc bool) (Source, error) {
	c := postgresConfig{ConnConfig: parsed, choseMode: strings.Contains(parsed.ConnString(), "default_query_exec_mode")}
	if err := c.takeSettings(jdbc); err != nil {
		return Source{}, err
	}
	return Source{
		Engine:     engine.Postgres,
		display:    fmt.Sprintf("postgres://%s@%s/%s", c.User, hostPort(c.Host, c.Port), c.Database),
		password:   func() string { return c.Password },
		doubtful:   c.doubtful,
		connector:  c.connector(c.unprepared),
		unprepared: c.connector(true),
		dialector:  func(db *sql.DB) gorm.Dialector { return postgres.New(postgres.Config{Conn: db}) },
	}, nil
}
