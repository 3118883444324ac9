package server

// Transactions that use several tables in different orders leave no moment at which
// all are free, and taking the tables one by one deadlocks with them. So:
//
//  1. The session that wants the tables takes a weak lock on each, and so does a prober.
//  2. For each table another connection, its gate, asks for the exclusive lock. It never
//     gets it, but new transactions queue behind it, and hold nothing.
//  3. A transaction that is half-way queues too, and holds a table. The prober asks for
//     that table. The server's check for deadlocks now finds a cycle through a gate,
//     and breaks it by moving the transaction ahead of that gate. Nobody is aborted.
//  4. When no transaction holds a table, the prober leaves, and the session takes them
//     all. Since it has a lock on each already, it goes ahead of the gates.

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
)

type gating struct {
	claims []Claim
	// busy names the claims that get the first gates, if there are not enough connections for all.
	busy []string
	// probe is how long a request must wait to set off the check for deadlocks. If quick is set, the prober sets that itself.
	probe time.Duration
	quick bool
	// budget is how long the gates may stand.
	budget time.Duration
}

// withGates sends the statements that begin a transaction, empties the claims, and
// sends the rest. That must take the locks, and then run the statements that lift the gates.
func withGates(ctx context.Context, s *recipe.Session, g gating, begin []string, finish func(lift ...string) []string) error {
	conns, processes, err := borrow(ctx, s, 1+len(g.claims))
	var waiting sync.WaitGroup
	defer func() {
		waiting.Wait()
		for _, conn := range conns {
			recipe.Discard(conn)
		}
	}()
	if err != nil || len(conns) < 2 {
		return inTransaction(ctx, s, append(begin, finish()...))
	}
	if err := inTransaction(ctx, s, begin); err != nil {
		return err
	}
	prober, gates := conns[0], conns[1:]
	lift := "SELECT pg_cancel_backend(pid) FROM unnest('" + IDs(processes[1:]) + "'::int[]) AS pid"
	_, err = prober.ExecContext(ctx, g.enter())
	if err == nil {
		idle := slices.DeleteFunc(slices.Clone(g.claims), func(c Claim) bool { return slices.Contains(g.busy, c.Name) })
		order := slices.DeleteFunc(slices.Clone(g.claims), func(c Claim) bool { return slices.Contains(idle, c) })
		for i, c := range append(order, idle...)[:len(gates)] {
			waiting.Go(func() { // it ends by the lift or by its time limit
				_, _ = gates[i].ExecContext(ctx, "BEGIN; SET LOCAL lock_timeout = "+millis(g.budget+s.Options.LockWait)+"; "+c.take()+"; ROLLBACK")
			})
		}
		_, err = prober.ExecContext(ctx, g.drain(s.ID, processes[1:]))
	}
	if err != nil {
		_ = inTransaction(ctx, s, []string{lift, "ROLLBACK"}) // if this fails, the connection is gone
		recipe.Discard(prober)
		return err
	}
	return inTransaction(ctx, s, finish(lift))
}

// borrow opens up to n connections. It leaves the application half of those that the server has free.
func borrow(ctx context.Context, s *recipe.Session, n int) (conns []*sql.Conn, processes []int64, err error) {
	free, err := recipe.Ask[int](ctx, s, `SELECT current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
		- (SELECT sum(numbackends) FROM pg_stat_database)::int`)
	n = min(n, free/2)
	if pool := s.Pool.Stats(); pool.MaxOpenConnections > 0 {
		n = min(n, pool.MaxOpenConnections-pool.InUse)
	}
	for err == nil && len(conns) < n {
		var process int64
		conn, refused := s.Pool.Conn(ctx)
		if refused != nil { // the role has a limit of its own
			break
		}
		// This also warms the connection's caches, so that its gate stands sooner.
		err = conn.QueryRowContext(ctx, "SELECT pg_backend_pid() FROM set_config('statement_timeout', '0', false)").Scan(&process)
		conns, processes = append(conns, conn), append(processes, process)
	}
	return conns, processes, err
}

// enter returns the statements with which the prober takes its weak locks.
func (g gating) enter() string {
	statements := []string{"BEGIN ISOLATION LEVEL READ COMMITTED", "SET LOCAL lock_timeout = " + millis(g.budget)}
	for _, c := range g.claims {
		statements = append(statements, c.touch("ACCESS SHARE"))
	}
	if g.quick {
		statements = append(statements, "SET LOCAL deadlock_timeout = "+millis(g.probe))
	}
	return strings.Join(append(statements, Do("PERFORM FROM pg_locks"), "SET LOCAL lock_timeout = "+millis(g.probe+time.Millisecond)), "; ")
}

// drain returns the statements that end when the gates stand and no transaction holds a claim.
func (g gating) drain(taker int64, gates []int64) string {
	takes := recipe.Map(g.claims, func(c Claim) string { return recipe.Literal(c.take()) })
	return "DO " + Body(fmt.Sprintf(`DECLARE claims oid[] := %s; takes text[] := ARRAY[%s]; here oid := (SELECT oid FROM pg_database WHERE datname = current_database());
		deadline timestamptz := clock_timestamp() + interval '%s ms'; standing int; held int; stuck oid;
	BEGIN LOOP
		WITH locks AS MATERIALIZED (SELECT pid, granted, mode, relation, database FROM pg_locks),
			holders AS (SELECT * FROM locks WHERE `+blocking+` AND database = here AND relation = ANY (claims) AND COALESCE(pid, 0) NOT IN (pg_backend_pid(), %d))
		SELECT (SELECT count(*) FROM locks WHERE NOT granted AND pid = ANY ('%s')), (SELECT count(*) FROM holders),
			(SELECT relation FROM holders WHERE pid IN (SELECT pid FROM locks WHERE NOT granted) GROUP BY 1 ORDER BY random() LIMIT 1)
		INTO standing, held, stuck;
		EXIT WHEN standing = %d AND held = 0;
		IF clock_timestamp() > deadline THEN RAISE lock_not_available USING MESSAGE = 'transactions kept the tables in use'; END IF;
		IF stuck IS NULL THEN PERFORM pg_sleep(0.001); CONTINUE; END IF;
		BEGIN EXECUTE takes[array_position(claims, stuck)]; EXCEPTION WHEN lock_not_available OR deadlock_detected THEN NULL; END;
	END LOOP; END`, relations(g.claims), strings.Join(takes, ", "), millis(g.budget), taker, IDs(gates), len(gates))) + "; ROLLBACK"
}
