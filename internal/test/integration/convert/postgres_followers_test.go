package convert_test

import (
	"database/sql"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// A followed trial has a replica and a subscriber, and is run by a role that is no superuser.
type followed struct {
	*trial
	pair                       *testdb.Pair
	admin, replica, subscriber *database
}

func newFollowed(t *testing.T, d *design, publication string) *followed {
	t.Helper()
	pair := testdb.PrivatePair(t, "postgres")
	// The pair has no replication slot, so a restart would discard log that the replica still needs.
	connect(t, pair.Primary.Address).exec(t, "ALTER SYSTEM SET wal_keep_size = '256MB'", "ALTER SYSTEM SET wal_level = logical",
		"ALTER SYSTEM SET wal_retrieve_retry_interval = '100ms'", "CREATE ROLE owner LOGIN PASSWORD 'throwaway'")
	pair.Primary.Restart(t)
	server := pair.Primary.Engine()
	f := &followed{pair: pair, admin: newDatabase(t, server), subscriber: newDatabase(t, server)}
	f.trial = newTrialIn(t, f.admin.asPostgresOwner(t, "owner"), server, d, convert.BigInt)
	f.build(f.subscriber, true)
	source, err := url.Parse(f.admin.address)
	must(t, err)
	f.admin.exec(t, "CREATE PUBLICATION feed FOR "+publication, "SELECT pg_create_logical_replication_slot('follower', 'pgoutput')")
	if publication != "ALL TABLES" {
		f.admin.exec(t, "ALTER PUBLICATION feed OWNER TO owner")
	}
	f.subscriber.exec(t, "CREATE SUBSCRIPTION follower CONNECTION '"+source.String()+"' PUBLICATION feed WITH (create_slot = false, copy_data = false, disable_on_error = true)")
	t.Cleanup(func() { // a database with a subscription or a slot in use cannot be dropped
		for _, statement := range []string{"ALTER SUBSCRIPTION follower ENABLE", "DROP SUBSCRIPTION follower"} {
			_, _ = f.subscriber.Exec(statement) //nolint:noctx // the test's context has ended
		}
	})
	pair.CatchUp(t)
	f.replica = connect(t, testdb.WithHost(f.admin.address, pair.Replica.Host()))
	f.awaitSubscriber()
	f.options = convert.Options{Subscribers: []*sql.DB{f.subscriber.DB}, Replicas: []*sql.DB{f.replica.DB}}
	f.flags = []string{"--subscriber", f.subscriber.address, "--replica", f.replica.address}
	return f
}

func (f *followed) awaitSubscriber() {
	f.tb.Helper()
	end := f.admin.value(f.tb, "SELECT pg_current_wal_flush_lsn()")
	eventually(f.tb, "the subscriber catches up", func() bool {
		if f.subscriber.value(f.tb, "SELECT subenabled FROM pg_subscription") != "true" {
			f.tb.Fatal("the subscriber has met an error")
		}
		return f.admin.value(f.tb, "SELECT count(*) FROM pg_stat_replication WHERE application_name = 'follower' AND write_lsn >= '"+end+"'") == "1"
	})
}

// verifyAll compares the primary, the replica and the subscriber with the twin.
func (f *followed) verifyAll(converted bool) {
	f.tb.Helper()
	f.stopWriters()
	f.awaitSubscriber()
	f.subscriber.want(f.tb, "SELECT count(*) FROM pg_namespace WHERE starts_with(nspname, '_kw_')", "0")
	// The twin is the superuser's, and publishes nothing.
	f.admin.exec(f.tb, "DROP PUBLICATION feed", "REASSIGN OWNED BY owner TO postgres", "DROP OWNED BY owner")
	f.database = f.admin
	twin := f.verify(converted)
	f.pair.CatchUp(f.tb)
	f.compare(f.replica, twin)
	for _, query := range f.queries() {
		equalLines(f.tb, "on the subscriber, "+query, f.subscriber.lines(f.tb, query), twin.lines(f.tb, query))
	}
}

func TestPostgresWithFollowersAndRestarts(t *testing.T) {
	t.Parallel()
	f := newFollowed(t, shop(600), "ALL TABLES")
	f.refuses(t, f.request(), "name it with --subscriber")
	f.startWriters()

	f.replica.exec(t, "SELECT pg_wal_replay_pause()")
	options, paused := f.options, false
	options.NoSwap, options.MaxLag, options.Observe = true, 1, func(e convert.Event) {
		if strings.Contains(e.Reason, "replica") && !paused {
			paused = true
			f.hold() // a lag of nothing is reached only at rest
			f.replica.exec(t, "SELECT pg_wal_replay_resume()")
		}
	}
	f.run(t, f.request(), options, convert.Paused)
	if f.release(); !paused {
		t.Fatal("the copy did not wait for the replica")
	}
	_, err := convert.Abort(t.Context(), f.DB, f.request(), f.options)
	must(t, err)

	// A crash makes the outcome of a write unknown, so the writers rest meanwhile.
	f.options.KeepOld = true
	crashes, once := []string{"Copy the rows of public.child", "Swap the tables"}, onceAt(convert.Advanced, convert.Ended)
	f.convert(f.execute(func(e convert.Event) bool {
		if !*exhaustive && !slices.Contains(crashes, e.Title) || !once(e) {
			return false
		}
		f.hold()
		f.subscriber.exec(t, "ALTER SUBSCRIPTION follower SET (disable_on_error = false)")
		f.pair.Primary.Restart(t)
		for _, db := range []*database{f.database, f.admin, f.subscriber} {
			db.reconnect()
		}
		f.subscriber.exec(t, "ALTER SUBSCRIPTION follower SET (disable_on_error = true)")
		f.awaitSubscriber()
		f.release()
		return true
	}))
	f.goBack(f.execute(f.dwell()), true)
	f.verifyAll(false)
}

func TestPostgresWithFollowersAtEachStep(t *testing.T) {
	if !*exhaustive {
		t.Skip("it needs -exhaustive")
	}
	t.Parallel()
	for _, publication := range []string{"ALL TABLES", "TABLE fired, parent, org, child, tag, note, event, visit"} {
		t.Run(publication, func(t *testing.T) {
			f := newFollowed(t, shop(300), publication)
			f.startWriters()
			f.abortAtEachStep()
			f.options.KeepOld = true
			f.goBack(f.killAtEachStep().run, true)
			f.convert(f.execute(f.dwell()))
			f.goBack(f.execute(f.dwell()), false)
			f.verifyAll(true)
		})
	}
}

func TestPostgresWithFollowersAndContendedWriters(t *testing.T) {
	if !*exhaustive {
		t.Skip("it needs -exhaustive")
	}
	t.Parallel()
	f := newFollowed(t, shop(40), "ALL TABLES")
	f.contend()
	f.awaitSubscriber()
	f.pair.CatchUp(t)
	f.hasSameRows("replica", f.replica)
	f.hasSameRows("subscriber", f.subscriber)
}

func TestPostgresChecksItsSubscriber(t *testing.T) {
	t.Parallel()
	d, publication := usualShop(30), "TABLE fired"
	for _, table := range d.tables {
		publication += ", " + table.name
	}
	f := newFollowed(t, d, publication)
	f.subscriber.refuses(t, widening("org"), "target of a subscription")
	f.startWriters()
	narrow := convert.Request{Table: "org", To: convert.BigInt, Not: []string{"*"}}
	f.fails(t, narrow, f.options, "public.org.id is integer on --subscriber number 1")
	_, err := convert.Abort(t.Context(), f.DB, narrow, f.options)
	must(t, err)
	f.convert(f.execute(nil))
	f.verifyAll(true)
}

// A replica with a slot reports its oldest snapshot there, and not as its sender's.
func TestPostgresWaitsForOldSnapshotsBehindASlot(t *testing.T) {
	t.Parallel()
	pair := testdb.PrivatePair(t, "postgres")
	db := newDatabase(t, pair.Primary.Engine(), "CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1)", "SELECT pg_create_physical_replication_slot('standby')")
	pair.CatchUp(t)
	replica := connect(t, testdb.WithHost(db.address, pair.Replica.Host()))
	old := replica.snapshot(t, "SELECT 1")
	replica.exec(t, "ALTER SYSTEM SET primary_slot_name = standby", "ALTER SYSTEM SET hot_standby_feedback = on",
		"ALTER SYSTEM SET wal_receiver_status_interval = 1", "ALTER SYSTEM SET wal_retrieve_retry_interval = '100ms'", "SELECT pg_reload_conf()")
	eventually(t, "the replica reports", func() bool { return db.value(t, "SELECT count(xmin) FROM pg_replication_slots") == "1" })
	waited := false
	db.run(t, widening("a"), convert.Options{Observe: func(e convert.Event) {
		if strings.Contains(e.Reason, "old transaction") && !waited {
			waited = true
			must(t, old.Commit())
		}
	}}, convert.Converted)
	if pair.CatchUp(t); !waited {
		t.Errorf("the run did not wait, and the old snapshot finds %s rows of 1", old.value(t, "SELECT count(*) FROM a"))
	}
}
