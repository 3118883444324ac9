package dsn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	gormsqlite "github.com/libtnb/sqlite"
	"gorm.io/gorm"
	"modernc.org/sqlite"

	"github.com/keywright/keywright/internal/engine"
)

func parseSQLite(address string) (Source, error) {
	path, query, _ := strings.Cut(address, "?")
	if path == "" {
		return Source{}, errors.New("the SQLite DSN names no file; use sqlite:path")
	}
	if !strings.Contains(query, "busy_timeout") {
		query = strings.TrimSuffix("_pragma=busy_timeout(5000)&"+query, "&")
	}
	return Source{
		Engine:    engine.SQLite,
		display:   "sqlite:" + path,
		File:      sqlitePath(path, query),
		password:  func() string { return "" },
		connector: sqliteConnector(path + "?" + query),
		dialector: func(db *sql.DB) gorm.Dialector { return gormsqlite.New(gormsqlite.Config{Conn: db}) },
	}, nil
}

// sqlitePath returns the file that a plain name or a file: URI stands for.
func sqlitePath(name, query string) string {
	if u, err := url.Parse(name); err == nil && u.Scheme == "file" {
		relative, _ := url.PathUnescape(u.Opaque)
		name = relative + u.Path
		if rest := strings.TrimPrefix(name, "/"); filepath.VolumeName(rest) != "" {
			name = rest // file:///C:/…
		}
	}
	if name == ":memory:" || strings.Contains(query, "mode=memory") {
		return ""
	}
	return name
}

type sqliteConnector string

func (c sqliteConnector) Connect(context.Context) (driver.Conn, error) {
	return c.Driver().Open(string(c))
}

func (sqliteConnector) Driver() driver.Driver { return &sqlite.Driver{} }
