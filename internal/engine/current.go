package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strconv"
)

// ReadCurrent runs read so that it sees all that any member of a cluster has committed.
// On its own, a member of Galera or Group Replication answers from what it has applied so far.
func ReadCurrent(ctx context.Context, e *Engine, conn *sql.Conn, read func() error) error {
	if e.Name != MySQL.Name {
		return read()
	}
	wait, restore, err := waitSetting(ctx, conn)
	if err != nil {
		return fmt.Errorf("ask whether the server is a member of a cluster: %w", err)
	}
	if wait == "" {
		return read()
	}
	defer func() {
		if _, err := conn.ExecContext(ctx, restore); err != nil { // the application must not get the setting
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		}
	}()
	if _, err := conn.ExecContext(ctx, wait); err != nil {
		return err
	}
	return read()
}

// waitSetting returns the statements that make the session's reads wait for the cluster,
// and that undo this. They are empty if the server is in none.
func waitSetting(ctx context.Context, conn *sql.Conn) (wait, restore string, err error) {
	const query = "SHOW VARIABLES WHERE Variable_name IN " +
		"('wsrep_on', 'wsrep_sync_wait', 'group_replication_group_name', 'group_replication_consistency')"
	settings := map[string]string{}
	err = Retry(ctx, func() error {
		return EachRow(ctx, conn, query, nil, func(rows *sql.Rows) error {
			var name string
			var value sql.NullString
			err := rows.Scan(&name, &value)
			settings[name] = value.String
			return err
		})
	})
	switch {
	case err != nil:
	case settings["wsrep_on"] == "ON":
		const set = "SET SESSION wsrep_sync_wait = "
		mask, err := strconv.Atoi(settings["wsrep_sync_wait"])
		return set + strconv.Itoa(mask|1), set + strconv.Itoa(mask), err
	case settings["group_replication_group_name"] != "":
		const set = "SET SESSION group_replication_consistency = "
		return set + "'BEFORE'", set + "'" + settings["group_replication_consistency"] + "'", nil
	}
	return "", "", err
}
