package postgres

// The server remembers what a serializable transaction has read until all that overlap
// it have ended, and it remembers that by the table's OID. So a write to a new table would
// not be found to conflict with a read of the old one. Where there are such reads, the swap
// gives each new table a fence: a trigger that makes an older serializable writer try again.

import (
	"context"
	"fmt"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
)

const fenceTrigger = recipe.Prefix + "fence"

// raiseFences returns the last statement of the swap.
func (x *facts) raiseFences() string {
	function := x.doneHome() + ".fence"
	block := fmt.Sprintf(`IF NOT EXISTS (SELECT FROM pg_locks JOIN pg_class c ON c.oid = relation JOIN pg_database d ON d.oid = database
		WHERE mode = 'SIReadLock' AND datname = current_database() AND relnamespace = ANY (%s)) THEN RETURN; END IF;
	EXECUTE format('CREATE FUNCTION %s() RETURNS trigger SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS %%L', format($$BEGIN
		IF current_setting('transaction_isolation') = 'serializable' AND NOT pg_visible_in_snapshot(%%L, pg_current_snapshot()) THEN
			RAISE serialization_failure USING MESSAGE = 'could not serialize access, because keywright has swapped the table since this transaction began';
		END IF;
		RETURN NULL;
	END$$, pg_current_xact_id()))`, x.retired().namespaces(), function)
	return server.Do(append([]string{block}, recipe.Map(x.Tables, func(t *table) string {
		return fmt.Sprintf("CREATE TRIGGER %s BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s EXECUTE FUNCTION %s()", fenceTrigger, t.SQL, function)
	})...)...)
}

// dropFences drops the fences, if there are any, once no transaction is older than the swap.
func (pg *converter) dropFences(ctx context.Context, s *recipe.Session, l layout) error {
	drops, err := triggerDrops(ctx, s, fenceTrigger, l.doneHome())
	if len(drops) == 0 || err != nil {
		return err
	}
	if err := server.Outlast(ctx, s); err != nil {
		return err
	}
	return pg.runAll(ctx, s, drops)
}
