package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/mirror"
	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// A subscription is one of a subscriber's, with the columns that it fills.
type subscription struct {
	Name, Slot string
	Binary     bool
	Columns    []struct{ Schema, Table, Name, Type string }
	// Number counts the values of --subscriber from 1.
	Number int
}

const subscriptionsQuery = `
	SELECT subname AS name, subslotname AS slot, subbinary AS binary,
		ARRAY(SELECT json_build_object('schema', nspname, 'table', relname, 'name', attname, 'type', format_type(COALESCE(NULLIF(typbasetype, 0), t.oid), NULL))
			FROM pg_subscription_rel JOIN pg_class c ON c.oid = srrelid JOIN pg_namespace n ON n.oid = relnamespace
			JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 JOIN pg_type t ON t.oid = atttypid WHERE srsubid = s.oid) AS columns
	FROM pg_subscription s WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())`

// readSubscribers returns the subscriptions by which the subscribers follow this database.
func readSubscribers(ctx context.Context, s *recipe.Session) (all []*subscription, err error) {
	for i, db := range s.Options.Subscribers {
		slots, err := s.Texts(ctx, "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()")
		if err != nil {
			return nil, err
		}
		found, err := server.ReadRows[subscription](ctx, db, subscriptionsQuery)
		if err != nil {
			return nil, fmt.Errorf("--subscriber number %d: %w", i+1, err)
		}
		found = slices.DeleteFunc(found, func(sub *subscription) bool { return !slices.Contains(slots, sub.Slot) })
		if len(found) == 0 {
			return nil, fmt.Errorf("--subscriber number %d has no subscription to this database", i+1)
		}
		for _, sub := range found {
			sub.Number = i + 1
		}
		all = append(all, found...)
	}
	return all, nil
}

// checkReaders looks at all that read the database's log.
func (x *facts) checkReaders(p *recipe.Draft) {
	published := slices.ContainsFunc(x.Tables, func(t *table) bool { return t.Published })
	for _, slot := range x.Account.Slots {
		switch named := slices.ContainsFunc(x.Subscribers, func(sub *subscription) bool { return sub.Slot == slot.Name }); {
		case named || slot.Plugin == "pgoutput" && !published:
			continue
		case slot.Subscribed:
			p.Refuse("the slot %s feeds a subscriber, which must be checked and prepared: name it with --subscriber", slot.Name)
		case slot.Plugin == "pgoutput":
			p.NeedsConfirmation = true
			p.Notes = append(p.Notes, recipe.Note{Kind: recipe.ConfirmationNote})
			p.Application = append(p.Application, "If the slot "+slot.Name+" feeds a PostgreSQL subscriber, name that with --subscriber. "+
				"Otherwise make its reader ready for the new types, and confirm the swap with --swap.")
		}
		recipe.AddOnce(&p.Application, "A reader of the log, such as Debezium, gets each change once under the table's own name, with the new types from the swap on. "+
			"If it reads all tables, exclude the schemas that start with _kw_ before you begin: they get every row again.")
	}
	for _, sub := range x.Subscribers {
		for _, c := range sub.Columns {
			i := slices.IndexFunc(x.Tables, func(t *table) bool { return t.name() == schema.Name{Schema: c.Schema, Name: c.Table} })
			if i < 0 || x.Tables[i].Change(c.Name) == nil {
				continue
			}
			if to := x.Tables[i].Change(c.Name).Type.SQL; c.Type != to && (to != "bigint" || c.Type != "numeric") {
				recipe.AddOnce(&p.BeforeSwap, fmt.Sprintf("%s.%s.%s is %s on --subscriber number %d: make it %s there first, as with --format sql", c.Schema, c.Table, c.Name, c.Type, sub.Number, to))
			}
			if sub.Binary {
				p.Refuse("the subscription %s takes its values in binary, so both sides must have the same types: ALTER SUBSCRIPTION %s SET (binary = false)", sub.Name, quote(sub.Name))
			}
		}
	}
}

// A workingTable is a table that a conversion writes to.
type workingTable struct {
	name    schema.Name
	columns []string
}

func (x *facts) workingTables() (tables []workingTable) {
	for _, l := range []layout{x.layout, x.reversed()} {
		tables = append(tables, workingTable{mirror.Copied(string(l.home())), mirror.CopiedColumns})
		for _, m := range x.mirrors(l) {
			tables = append(tables, workingTable{m.Own("log"), m.LogColumns()})
		}
		for _, t := range x.Tables {
			tables = append(tables, workingTable{l.copies().name(t.name()), append(recipe.Map(x.on(t, kindColumn), func(c *object) string { return c.Name }), mirror.Place)})
		}
	}
	return tables
}

// prepareSubscribers returns the job that gives each subscriber an empty table for each of some
// tables, and for the journal. A publication of all tables sends their rows too. A subscriber
// stops at a table that it lacks, and passes over one that it has not subscribed to.
func (x *facts) prepareSubscribers(tables []workingTable) recipe.Job {
	if len(x.Account.AllTables) == 0 {
		return nil
	}
	var sql []string
	for _, t := range append(tables, workingTable{x.journal(), []string{"id", "journal"}}) {
		recipe.AddOnce(&sql, "CREATE SCHEMA IF NOT EXISTS "+t.name.Schema,
			"CREATE TABLE IF NOT EXISTS "+quoteName(t.name)+" ("+strings.Join(recipe.Map(t.columns, quote), " text, ")+" text)")
	}
	return func(ctx context.Context, s *recipe.Session) error {
		for i, db := range s.Options.Subscribers {
			if _, err := db.ExecContext(ctx, strings.Join(sql, ";\n")); err != nil {
				return fmt.Errorf("prepare --subscriber number %d: %w", i+1, err)
			}
		}
		return nil
	}
}

// Ended drops those empty tables, once each subscriber has passed the last of their rows.
func (*converter) Ended(ctx context.Context, s *recipe.Session, table schema.Name) error {
	subscriptions, err := readSubscribers(ctx, s)
	if len(subscriptions) == 0 || err != nil {
		return err
	}
	l := layout{table: table}
	drops := recipe.Map([]place{l.copies(), l.retired(), l.home(), l.reversed().home(), l.place("journal")}, place.drop)
	end, err := recipe.Ask[string](ctx, s, "SELECT pg_current_wal_flush_lsn()::text")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.Options.Patience, errors.New("the conversion has ended, but a subscriber lags: run --finish later, to drop the empty tables that it was given"))
	defer cancel()
	for _, sub := range subscriptions {
		err := s.WaitFor(ctx, func() (string, error) {
			behind, err := recipe.Ask[bool](ctx, s, "SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1 AND confirmed_flush_lsn < $2::text::pg_lsn) "+
				"AND EXISTS (SELECT FROM pg_publication WHERE puballtables)", sub.Slot, end)
			return map[bool]string{true: "the subscription " + sub.Name}[behind], err
		})
		if err != nil {
			return err
		}
	}
	for i, db := range s.Options.Subscribers {
		if _, err := db.ExecContext(ctx, strings.Join(drops, ";\n")); err != nil {
			return fmt.Errorf("tidy --subscriber number %d: %w", i+1, err)
		}
	}
	return nil
}
