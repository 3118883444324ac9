package sample

import (
	"context"

	"github.com/keywright/keywright/internal/engine"
)

// serverQueries yield the fields of Server, in order.
var serverQueries = map[string]string{
	engine.MySQL.Name:    "SELECT COALESCE(DATABASE(), ''), VERSION(), @@innodb_buffer_pool_size, 'innodb_buffer_pool_size'",
	engine.Postgres.Name: "SELECT current_database(), current_setting('server_version'), pg_size_bytes(current_setting('shared_buffers')), 'shared_buffers'",
	// A negative cache_size is in KiB, and a positive one in pages.
	engine.SQLite.Name: `SELECT '', sqlite_version(), iif(cache_size < 0, -1024 * cache_size, page_size * cache_size), 'this connection''s cache_size'
		FROM pragma_cache_size, pragma_page_size`,
}

// A Server is what the rules need to know of the server itself.
type Server struct {
	// Database is the session's database. It is empty on SQLite.
	Database string
	Version  string
	// CacheBytes is the size of the page cache, and CacheSetting is what sets it.
	CacheBytes   int64
	CacheSetting string
}

// Server asks the server about itself.
func (r Reader) Server(ctx context.Context) (Server, error) {
	var s Server
	err := r.Engine.ReadOnly(ctx, r.DB, r.Timeout, func(tx *engine.ReadTx) error {
		return tx.QueryRowContext(ctx, serverQueries[r.Engine.Name]).Scan(&s.Database, &s.Version, &s.CacheBytes, &s.CacheSetting)
	})
	return s, err
}
