package convert_test

import (
	"database/sql"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// withMySQLReplica runs a trial as an account without SUPER, on a primary that has a replica.
// Work must stop the writers. The replica must then equal the primary.
func withMySQLReplica(t *testing.T, rows int, work func(trial *trial, admin *database)) {
	if !*exhaustive {
		t.Skip("it needs -exhaustive")
	}
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		pair := testdb.PrivatePair(t, server.Name)
		admin := newDatabase(t, pair.Primary.Engine())
		admin.exec(t, "SET GLOBAL log_bin_trust_function_creators = 1")
		owner, trial := admin.owner(t), newTrialIn(t, admin, server, shop(rows), convert.BigInt)
		admin.grantMissing(t, owner, trial.request(), append(definerGrants[server.Name], "GRANT PROCESS")...)
		pair.CatchUp(t)
		replica := connect(t, testdb.WithHost(admin.address, pair.Replica.Host()))
		trial.database, trial.options.Replicas, trial.flags = owner, []*sql.DB{replica.DB}, []string{"--replica", replica.address}
		work(trial, admin)
		pair.CatchUp(t)
		trial.compare(replica, admin)
	})
}

func TestMySQLWithAReplicaAtEachStep(t *testing.T) {
	withMySQLReplica(t, 150, func(trial *trial, admin *database) {
		trial.startWriters()
		trial.abortAtEachStep()
		trial.options.KeepOld = true
		trial.goBack(trial.killAtEachStep().run, true)
		trial.stopWriters()
		trial.database = admin
		trial.verify(false)
	})
}

func TestMySQLWithAReplicaAndContendedWriters(t *testing.T) {
	withMySQLReplica(t, 40, func(trial *trial, _ *database) { trial.contend() })
}
