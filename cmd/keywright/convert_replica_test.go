package main

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestConvertWatchesAReplicaThatHasAPassword(t *testing.T) {
	t.Parallel()
	pair := testdb.PrivatePair(t, "postgres")
	primary := pair.Primary.Engine().DSN(t)
	testdb.Exec(t, testdb.Connect(t, primary), "CREATE TABLE orders (id serial PRIMARY KEY)", "INSERT INTO orders DEFAULT VALUES")
	pair.CatchUp(t)
	replica := testdb.WithHost(primary, pair.Replica.Host())
	wrong, err := url.Parse(replica)
	nodesMust(t, err)
	password, hasPassword := wrong.User.Password()
	if !hasPassword {
		t.Fatal("the replica's URL has no password")
	}
	wrong.User = url.UserPassword(wrong.User.Username(), "not-"+password)

	for _, c := range []struct{ replica, want string }{
		{wrong.String(), "--replica: connect to postgres://postgres@" + pair.Replica.Host()},
		{"sqlite::memory:", "SQLite has no replicas"},
		{primary, "is not a replica"},
		{replica, "Converted public.orders to bigint"},
	} {
		stdout, stderr, err := run(t.Context(), "convert", "orders", "--to", "bigint", "--dsn", primary, "--replica", c.replica, "--execute", "--swap")
		if err != nil {
			stderr += err.Error()
		}
		if all := stdout + stderr; !strings.Contains(all, c.want) || strings.Contains(all, password) {
			t.Errorf("want %q and no password in:\n%s", c.want, all)
		}
	}
}

func TestEachFlagThatAsksForAURLTakesOne(t *testing.T) {
	var tried []string
	for _, path := range commandPaths(newRootCommand()) {
		cmd, _, err := newRootCommand().Find(strings.Fields(path))
		nodesMust(t, err)
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(f.Usage, "URL") && !strings.Contains(f.Usage, "password@") {
				return
			}
			tried = append(tried, f.Name)
			for _, address := range []string{"mysql://u:s3cret@h/db", "u:s3cret@tcp(h)/db", "host=h password=s3cret"} {
				if err := refuseStrayDSN(newRootCommand(), append(strings.Fields(path), "--"+f.Name, address)); err != nil {
					t.Errorf("%s --%s %s: %v", path, f.Name, address, err)
				}
			}
		})
	}
	if !slices.Contains(tried, "dsn") || !slices.Contains(tried, "replica") {
		t.Errorf("only %v were tried", tried)
	}
}
