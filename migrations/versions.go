package migrations

import (
	"context"
	"database/sql"
	"fmt"
)

// versionTable has the columns of goose's own, and like that starts with a row for version 0.
const versionTable = "keywright_schema_version"

// A versionLog is the version table, on the connection that holds the migration lock.
type versionLog struct {
	conn    *sql.Conn
	dialect dialect
}

func (l versionLog) create(ctx context.Context) error {
	if _, err := l.conn.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS "+versionTable+" "+l.dialect.versionColumns); err != nil {
		return err
	}
	return l.add(ctx, 0)
}

func (l versionLog) has(ctx context.Context, version int64) (bool, error) {
	var rows int
	err := l.conn.QueryRowContext(ctx, fmt.Sprintf("SELECT COUNT(*) FROM %s WHERE version_id = %d", versionTable, version)).Scan(&rows)
	return rows > 0, err
}

// add records a version, unless it is there.
func (l versionLog) add(ctx context.Context, version int64) error {
	if l.dialect.lockIsLocal {
		// This row's key follows from the version, so members that record it at the same time
		// leave one row. It is ignored if AUTO_INCREMENT once gave that key to another version.
		const keyed = "INSERT IGNORE INTO " + versionTable + " (id, version_id, is_applied) VALUES (?, ?, TRUE)"
		if _, err := l.conn.ExecContext(ctx, keyed, version+1, version); err != nil {
			return err
		}
	}
	if done, err := l.has(ctx, version); done || err != nil {
		return err
	}
	_, err := l.conn.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (version_id, is_applied) VALUES (%d, TRUE)", versionTable, version))
	return err
}
