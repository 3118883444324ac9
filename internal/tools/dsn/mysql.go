package dsn

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/engine"
)

func parseMySQLURL(address string, jdbc bool) (Source, error) {
	cfg, err := mysqlURLConfig(address, jdbc)
	if err != nil {
		return Source{}, err
	}
	return mysqlSource(cfg, address)
}

func mysqlURLConfig(address string, jdbc bool) (*mysql.Config, error) {
	if strings.Contains(address, "@tcp(") {
		return nil, errors.New("a mysql:// URL takes host:port without tcp(…); leave out either that or the mysql://")
	}
	u, err := url.Parse(address)
	if err != nil || strayAt(address) || u.Fragment != "" {
		return nil, malformed("MySQL")
	}
	if strings.Contains(u.Host, ",") {
		return nil, errors.New("the MySQL DSN names several hosts; name the primary alone")
	}
	password, _ := u.User.Password()
	return mysqlAddress{
		head:     fmt.Sprintf("tcp(%s)/%s", u.Host, url.PathEscape(strings.TrimPrefix(u.Path, "/"))),
		query:    u.RawQuery,
		user:     u.User.Username(),
		password: password,
		host:     u.Hostname(),
		jdbc:     jdbc,
		mariadb:  u.Scheme == "mariadb",
	}.config()
}

// nativeParts splits the driver's own form at the "?" after the database's name.
// A password may hold a "?" or a "/" too.
var nativeParts = regexp.MustCompile(`(?s)^(.*(?:\)|@|@tcp)/[^?]*)\??(.*)$`)

func parseMySQLNative(address string) (Source, error) {
	parts := nativeParts.FindStringSubmatch(address)
	if parts == nil {
		return Source{}, malformed("MySQL")
	}
	cfg, err := mysqlAddress{head: parts[1], query: parts[2]}.config()
	if err != nil {
		return Source{}, err
	}
	if strings.Contains(cfg.User+":"+cfg.Passwd, "://") {
		return Source{}, malformed("MySQL")
	}
	return mysqlSource(cfg, address)
}

// A mysqlAddress is a URL or the driver's own form, taken apart.
type mysqlAddress struct {
	head, query    string // in the driver's form: what stands before and after the "?"
	user, password string // if they are not in head
	host, socket   string
	jdbc, mariadb  bool // the URL starts with "jdbc:"; its scheme is "mariadb"
}

func (a mysqlAddress) config() (*mysql.Config, error) {
	params, err := splitQuery(a.query, url.QueryUnescape)
	if err != nil {
		return nil, err
	}
	demand, params, err := takeTLS(params)
	if err != nil {
		return nil, err
	}
	forDriver, err := a.take(params)
	if err != nil {
		return nil, err
	}
	// The driver looks for the last slash, so no parameter may have one.
	cfg, err := parseDriverDSN(a.head + "?" + strings.ReplaceAll(strings.Join(forDriver, "&"), "/", "%2F"))
	if err != nil {
		return nil, malformed("MySQL")
	}
	cfg.User, cfg.Passwd = cmp.Or(a.user, cfg.User), cmp.Or(a.password, cfg.Passwd)
	if cfg.User == "" && slices.ContainsFunc(params, param.isPassword) {
		return nil, errors.New("the MySQL DSN has a password and no user")
	}
	// The driver puts a second pair of brackets around an IPv6 address without a port.
	cfg.Addr = strings.NewReplacer("[[", "[", "]]", "]").Replace(cfg.Addr)
	if a.socket != "" {
		cfg.Net, cfg.Addr = "unix", a.socket
	}
	demand.exact = demand.exact || cfg.TLSConfig == "skip-verify"
	demand.verifyByDefault(a.mariadb)
	// MySQL's own client prefers TLS too, except on a Unix socket.
	if demand.mode == tlsUnstated && cfg.TLSConfig == "" && cfg.Net != "unix" {
		demand.raise(tlsPreferred)
	}
	return cfg, demand.applyToMySQL(cfg, cmp.Or(a.host, "localhost"))
}

// take reads the parameters that say who connects and where. It returns those
// that are the driver's, or that the driver will set as session variables.
func (a *mysqlAddress) take(params []param) (forDriver []string, err error) {
	for _, p := range params {
		switch key := p.key(); {
		case key == "user":
			a.user = p.value
		case p.isPassword():
			a.password = p.value
		case key == "socket", key == "unixsocket", key == "socketpath", key == "localsocket":
			a.socket = strings.Trim(p.value, "()") // Prisma allows parentheses
		case p.name == "tls":
			forDriver = append(forDriver, "tls="+escape(p.value))
		case p.tunesAnotherClient():
		default:
			if err := p.refuseIfProtective(); err != nil {
				return nil, err
			}
			if !a.jdbc { // there, no name is a session variable
				forDriver = append(forDriver, p.raw)
			}
		}
	}
	return forDriver, nil
}

// parseDriverDSN is mysql.ParseDSN, which panics on the retired parameter "strict".
func parseDriverDSN(address string) (cfg *mysql.Config, err error) {
	defer func() {
		if recover() != nil {
			err = malformed("MySQL")
		}
	}()
	return mysql.ParseDSN(address)
}

func mysqlSource(cfg *mysql.Config, address string) (Source, error) {
	parts := shown{user: cfg.User, database: cfg.DBName, servers: []string{cfg.Addr}}
	if cfg.Net == "unix" {
		parts.servers[0] = "./" + cfg.Addr // a path, even if it has no slash
	}
	if err := parts.check("MySQL", address); err != nil {
		return Source{}, err
	}
	doubtful := false
	for name := range cfg.Params {
		doubtful = doubtful || isDoubtful(address, name)
	}
	cfg.Logger = &mysql.NopLogger{} // errors are returned; the default also prints them
	cfg.DialFunc = observed(cfg.DialFunc)
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return Source{}, malformed("MySQL")
	}
	several := cfg.Clone()
	several.MultiStatements = true
	scripted, err := mysql.NewConnector(several)
	if err != nil {
		return Source{}, malformed("MySQL")
	}
	return Source{
		Engine:    engine.MySQL,
		display:   fmt.Sprintf("mysql://%s@%s/%s", cfg.User, cfg.Addr, cfg.DBName),
		password:  func() string { return cfg.Passwd },
		doubtful:  doubtful,
		connector: connector,
		scripted:  scripted,
		dialector: func(db *sql.DB) gorm.Dialector { return gormmysql.New(gormmysql.Config{Conn: db, DSNConfig: cfg}) },
	}, nil
}
