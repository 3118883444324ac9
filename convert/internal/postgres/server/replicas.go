package server

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

type logPosition struct {
	bytes int64
	at    time.Time
}

// Followers are the rows of pg_stat_replication that stand for replicas and subscribers.
// Neon's walproposer is its storage. Other readers of a logical slot, such as
// Debezium, report their position too seldom to go by.
const Followers = `pg_stat_replication r WHERE application_name <> 'walproposer' AND NOT EXISTS (
	SELECT FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical' AND slot_name <> application_name)`

// Lag returns the age of the oldest position in the log that some replica has not
// reached. Without a replica it calls no function of the log, since Aurora refuses some.
func (pg *Server) Lag(ctx context.Context, s *recipe.Session) (time.Duration, error) {
	replayed, err := recipe.Ask[sql.NullInt64](ctx, s, "SELECT min(replay_lsn - '0/0')::bigint FROM "+Followers)
	if err != nil {
		return 0, err
	}
	for i, replica := range s.Options.Replicas {
		var at sql.NullInt64
		err := replica.QueryRowContext(ctx, "SELECT (pg_last_wal_replay_lsn() - '0/0')::bigint WHERE pg_is_in_recovery()").Scan(&at)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, errors.New("a server that --replica names is not a replica")
		} else if err != nil {
			return 0, err
		}
		if i == 0 || at.Int64 < replayed.Int64 {
			replayed = at
		}
	}
	if !replayed.Valid {
		pg.written = nil
		return 0, nil
	}
	written, err := recipe.Ask[int64](ctx, s, "SELECT (pg_current_wal_flush_lsn() - '0/0')::bigint")
	pg.written = slices.DeleteFunc(append(pg.written, logPosition{written, time.Now()}), func(p logPosition) bool { return p.bytes <= replayed.Int64 })
	if len(pg.written) == 0 || err != nil {
		return 0, err
	}
	return time.Since(pg.written[0].at), nil
}

// OldSnapshots describes the sessions whose snapshot is from before the transaction $1. One
// without a database is a replica that reports its oldest, to its slot if it has one. VACUUM reads no table by its name.
const OldSnapshots = "SELECT " + session + ` FROM pg_stat_activity
	WHERE (datname = current_database() OR datname IS NULL) AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
		AND GREATEST(age(backend_xmin), (SELECT age(slot.xmin) FROM pg_replication_slots slot WHERE active_pid = pid AND slot_type = 'physical')) >= age($1::text::xid)
		AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)`

// Outlast waits until no snapshot is older than this moment, here and on the replicas
// that were named. It goes by their age, because a new transaction can import an old one.
func Outlast(ctx context.Context, s *recipe.Session) error {
	now, err := recipe.Ask[string](ctx, s, "SELECT pg_current_xact_id()::xid::text")
	if err != nil {
		return err
	}
	return s.WaitFor(ctx, func() (string, error) {
		// An import during one look could hide from it.
		servers := []engine.Querier{s.Conn, s.Conn}
		for _, replica := range s.Options.Replicas {
			servers = append(servers, replica, replica)
		}
		for i, server := range servers {
			query := OldSnapshots
			if i >= 2 { // until a replica has replayed that transaction, its new snapshots are old too
				query += " UNION ALL SELECT 'the replay' WHERE age(pg_snapshot_xmax(pg_current_snapshot())::xid) >= age($1::text::xid)"
			}
			old, err := engine.Values[string](ctx, server, query, now)
			if len(old) > 0 || err != nil {
				return "an old transaction of " + strings.Join(old[:min(len(old), 1)], "") + map[bool]string{true: " on a replica"}[i >= 2], err
			}
		}
		return "", nil
	})
}
