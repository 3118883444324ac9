package clusters_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/registrytest"
)

// An opener returns a registry on a client that lasts as long as the test.
type opener func(namespace string, nodes keys.NodeRange) keys.Registry

// A dialer connects a client to the given members.
type dialer func(t *testing.T, hosts ...string) opener

// A coordinator is what differs between etcd and ZooKeeper.
type coordinator struct {
	name    string
	dialers []dialer // the first is the manual's
	leads   func(t *testing.T, host string) bool
}

// A command runs keywright with the given arguments.
type command func(args ...string) error

func TestCoordinators(t *testing.T) {
	sideBySide(t)
	keywright := buildCommand(t)
	for _, c := range []coordinator{etcd, zookeeper} {
		t.Run(c.name, func(t *testing.T) { c.test(t, keywright) })
	}
}

func (c coordinator) test(t *testing.T, keywright command) {
	members := testdb.Cluster(t, c.name+"-cluster")
	var hosts []string
	var pinned []opener // each knows one member only
	for _, m := range members {
		hosts, pinned = append(hosts, m.Host()), append(pinned, c.dialers[0](t, m.Host()))
	}
	leader := func() (i int) {
		eventually(t, "an election", func() error {
			if i = slices.IndexFunc(hosts, func(host string) bool { return c.leads(t, host) }); i < 0 {
				return errors.New("no member leads")
			}
			return nil
		})
		return i
	}
	leader()

	t.Run("registry", func(t *testing.T) {
		needsLong(t)
		var turn atomic.Int64
		registrytest.Run(t, func(t *testing.T) registrytest.Opener {
			return func(nodes keys.NodeRange) keys.Registry { return pinned[turn.Add(1)%3](t.Name(), nodes) }
		})
	})

	tr := newTraffic(t)
	for i, host := range hosts {
		tr.add(host, "leases", leaseAndRelease(pinned[i]("contended", contended)))
	}
	// A ZooKeeper client picks one member at random, so it takes several to meet each.
	var clients []opener
	for i := range 6 {
		clients = append(clients, c.dialers[i%len(c.dialers)](t, hosts...))
	}
	tr.add("all members", "leases", leaseAndRelease(clients[0]("contended", contended)))
	tr.flows("with all members")
	noCallerNotices := func(t *testing.T) {
		var callers []func() error
		for _, open := range clients {
			callers = append(callers,
				func() error { return startAndRenew(t.Context(), open("default", keys.NodeRange{})) },
				func() error { return keywright("nodes", "--"+c.name, strings.Join(hosts, ",")) })
		}
		must(t, atOnce(callers...))
	}

	follower := members[(leader()+1)%3]
	follower.Freeze(t)
	t.Run("a frozen follower", noCallerNotices)
	tr.flows("with a frozen follower", follower.Host())
	follower.Thaw(t)
	tr.flows("after the follower's thaw")

	if *long {
		frozen := members[leader()]
		frozen.Freeze(t)
		t.Run("a frozen leader", noCallerNotices)
		frozen.Thaw(t)
		tr.flows("after the leader's thaw")
	}

	dead := members[leader()]
	dead.Kill(t)
	t.Run("an election", noCallerNotices)
	tr.flows("with a dead member", dead.Host())
}

// startAndRenew does once, with no second try, each thing that a generator asks of its registry.
func startAndRenew(ctx context.Context, registry keys.Registry) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	g, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
	if err != nil {
		return err
	}
	if _, err := g.Next(ctx); err != nil {
		return errors.Join(err, g.Close())
	}
	// Close waits only for MaxWait, which an election can outlast. The node then expires.
	if err := g.Close(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	l, err := registry.Acquire(ctx, minuteClaim())
	if err != nil {
		return err
	}
	if l, err = registry.Extend(ctx, l, minuteClaim()); err != nil {
		return err
	}
	return registry.Release(ctx, l, time.Now())
}

func buildCommand(t *testing.T) command {
	program := filepath.Join(t.TempDir(), "keywright")
	run := func(name string, args ...string) error {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir = testdb.Root()
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s %s: %w: %s", filepath.Base(name), args[0], err, out)
		}
		return nil
	}
	must(t, run("go", "build", "-o", program, "./cmd/keywright"))
	return func(args ...string) error { return run(program, args...) }
}
