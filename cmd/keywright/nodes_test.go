package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/fileregistry"
	"github.com/keywright/keywright/keys/nodes"
)

func TestNodesListsHoldersAndMarks(t *testing.T) {
	nodesEach(t, func(f nodesFixture) {
		g, err := f.start("default")
		nodesMust(f.T, err)
		list := f.list()
		if n := list.Nodes[0]; len(list.Nodes) != 1 || list.Layout != (keys.Layout{}).String() || n.Node != 5 || n.State != "held" ||
			!strings.HasSuffix(n.Holder, fmt.Sprint(":", os.Getpid())) || !n.Mark.After(time.Now()) {
			f.Fatalf("got %+v", list)
		}
		id, err := g.Next(f.Context())
		nodesMust(f.T, err)
		nodesMust(f.T, g.Close())
		row := `(?m)^5 +released +\S+ +` + nodesTime(keys.Layout{}.Decode(id).Time)
		if out := f.do(); !regexp.MustCompile(row).MatchString(out) {
			f.Fatalf("no row matches %s in\n%s", row, out)
		}
	})
}

func TestNodesRepairLowersOnlyOnTheOperatorsWord(t *testing.T) {
	nodesEach(t, func(f nodesFixture) {
		ahead := time.Now().Add(time.Hour).Truncate(time.Second)
		f.leaveMark(ahead)
		if _, err := f.start("default"); !errors.Is(err, keys.ErrMarksAhead) {
			f.Fatalf("got %v", err)
		}
		f.refuses("never held", "repair", "6")
		f.refuses("nothing was changed", "repair", "5")

		// Confirming one mark does not confirm a later one.
		f.leaveMark(ahead.Add(time.Hour))
		out := f.refuses("nothing was changed", "repair", "5", "--lower-from", nodesTime(ahead))
		if mark := f.list().Nodes[0].Mark; !mark.Equal(ahead.Add(time.Hour)) {
			f.Fatalf("a refused repair left the mark %v", mark)
		}
		word := strings.Fields(regexp.MustCompile(`--lower-from \S+`).FindString(out))
		f.do("repair", "5", word[0], word[1])

		_, err := f.start("default")
		nodesMust(f.T, err)
		f.refuses("is held by", "repair", "5", "--lower-from", nodesTime(f.list().Nodes[0].Mark))
	})
}

func TestNodesRepairNamesTheKeysAtStake(t *testing.T) {
	for _, name := range []string{"default", "sonyflake", "lanes"} {
		layout, err := keys.ParseLayout(name)
		nodesMust(t, err)
		to := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		from := to.Add(time.Hour)
		var out strings.Builder
		registry, err := fileregistry.New(filepath.Join(t.TempDir(), "state.json"), 5, fileregistry.Config{})
		nodesMust(t, err)
		l, err := registry.Acquire(t.Context(), keys.Claim{Layout: layout, Now: to, Until: from, Window: time.Hour})
		nodesMust(t, err)
		nodesMust(t, registry.Release(t.Context(), l, from))
		nodesRefused(t, repairNode(t.Context(), registry, nodes.MarkRequest{Node: 5, Mark: to}, &out), "nothing was changed")
		query := "SELECT " + regexp.MustCompile(`id BETWEEN .*`).FindString(out.String()) + " FROM (SELECT ? AS id)"
		db := testdb.SQLite.Open(t)
		for parts, want := range map[keys.Parts]bool{
			{Time: to.Add(layout.Tick), Node: 5}: true,
			{Time: from, Node: 5, Sequence: 255}: true,
			{Time: from, Node: 4}:                false,
			{Time: from, Node: 7}:                false,
			{Time: to.Add(-time.Hour), Node: 5}:  false,
			{Time: from.Add(time.Hour), Node: 5}: false,
		} {
			id, err := layout.Encode(parts)
			nodesMust(t, err)
			var got bool
			nodesMust(t, db.QueryRowContext(t.Context(), query, id).Scan(&got))
			if got != want {
				t.Errorf("%s: %q is %v for %+v", name, query, got, parts)
			}
		}
	}
}

func TestNodesRepairMissesNoHolderThatCameBetween(t *testing.T) {
	nodesEach(t, func(f nodesFixture) {
		f.oneKey("default")
		seen := f.list().Nodes[0].Mark
		f.leaveMark(time.Now().Add(time.Hour))
		f.refuses("nothing was changed", "repair", "5", "--lower-from", nodesTime(seen))
	})
}

func TestNodesRepairWakesAnIdleNamespace(t *testing.T) {
	nodesEach(t, func(f nodesFixture) {
		f.leaveMark(time.Now().AddDate(0, 0, -31))
		if _, err := f.start("default"); !errors.Is(err, keys.ErrClockSkew) {
			f.Fatalf("got %v", err)
		}
		f.do("repair", "5")
		f.oneKey("default")
	}, "sqlite", "mysql", "postgres", "zookeeper") // these have a clock
}

func TestNodesLayoutKeepsNewKeysAboveOld(t *testing.T) {
	nodesEach(t, func(f nodesFixture) {
		g, err := f.start("default")
		nodesMust(f.T, err)
		f.refuses("is held by", "layout", "twitter")
		nodesMust(f.T, g.Close())
		old := f.oneKey("default")

		f.refuses("never gets above", "layout", "js53")
		f.refuses("only after", "layout", "epoch=2025-01-01T00:00:00Z,tick=1ms,bits=41/10/12")
		old = max(old, f.oneKey("default")) // the refusals left it working

		f.do("layout", "wide-1ms")
		if _, err := f.start("default"); !errors.Is(err, keys.ErrLayoutMismatch) {
			f.Fatalf("the old layout got %v", err)
		}
		if id := f.oneKey("wide-1ms"); id <= old {
			f.Fatalf("the new key %d is not above %d", id, old)
		}
	})
}

func TestNodesLayoutFencesAPausedHolder(t *testing.T) {
	nodesEach(t, func(f nodesFixture) {
		claim := func() keys.Claim {
			return keys.Claim{Now: time.Now(), Until: time.Now().Add(time.Second), Window: 100 * time.Millisecond}
		}
		paused, err := f.registry.Acquire(f.Context(), claim())
		nodesMust(f.T, err)
		for deadline := time.Now().Add(time.Minute); f.list().Nodes[0].State != "expired"; time.Sleep(200 * time.Millisecond) {
			if time.Now().After(deadline) {
				f.Fatal("the lease did not expire")
			}
		}
		f.do("layout", "twitter")
		if _, err := f.registry.Extend(f.Context(), paused, claim()); !errors.Is(err, keys.ErrLeaseLost) {
			f.Fatalf("the holder woke, and got %v", err)
		}
	}, "file") // there a paused holder keeps its lock, and so counts as live
}

func TestNodesLayoutRacesWithAStartingGenerator(t *testing.T) {
	nodesEach(t, func(f nodesFixture) {
		layout := func(year int) string { return fmt.Sprintf("epoch=%d-01-01T00:00:00Z,tick=1ms,bits=41/10/12", year) }
		year := 2024
		f.oneKey(layout(year))
		began := time.Now()
		f.do("layout", layout(year-1))
		year--
		span := time.Since(began)

		const rounds = 12
		for round := range rounds {
			changed := make(chan error)
			go func() {
				_, err := f.run("layout", layout(year-1))
				changed <- err
			}()
			time.Sleep(span * time.Duration(round) / rounds) // to meet each step of the change
			g, startErr := f.start(layout(year))
			changeErr := <-changed
			switch {
			case startErr == nil && changeErr == nil:
				f.Fatal("a generator runs with the old layout after the change")
			case startErr == nil:
				nodesMust(f.T, g.Close())
			case changeErr == nil:
				year--
			}
			if list := f.list(); list.Changing || list.Layout != layout(year) || list.Nodes[0].State == "held" {
				f.Fatalf("after %v and %v, the registry is %+v", startErr, changeErr, list)
			}
		}
	})
}

func TestNodesBadInput(t *testing.T) {
	unmigrated := testdb.SQLite.DSN(t)
	testdb.Connect(t, unmigrated)
	t.Setenv("KEYWRIGHT_DSN", unmigrated)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	nodesMust(t, err)
	defer silent.Close()
	for _, tc := range []struct {
		cause string
		args  []string
	}{
		{"keywright migrate up", nil},
		{"name the registry", []string{"repair", "1", "--etcd", ""}},
		{"name the registry", []string{"repair", "1", "--state-file", ""}},
		{"none of the others", []string{"repair", "1", "--dsn", "a.db", "--state-file", "b"}},
		{"--prefix goes with", []string{"--prefix", "/a"}},
		{"use table or json", []string{"--format", "xml"}},
		{"unknown command", []string{"repare"}},
		{"not a node's number", []string{"repair", "five"}},
		{"invalid time", []string{"repair", "5", "--mark", "tomorrow"}},
		{"is not a layout", []string{"layout", "tweeter"}},
		{"no key could be made", []string{"layout", "epoch=2000-01-01T00:00:00Z,tick=1ms,bits=30/10/12"}},
		{"read the state file", []string{"--state-file", filepath.Join(t.TempDir(), "missing")}},
		{"did not answer", []string{"--etcd", silent.Addr().String(), "--timeout", "50ms"}},
		{"did not answer", []string{"--zookeeper", silent.Addr().String(), "--timeout", "500ms"}},
	} {
		if _, err := nodesExecute(t.Context(), append([]string{"nodes"}, tc.args...)...); err == nil || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("%q: got %v, want an error with %q", tc.args, err, tc.cause)
		}
	}
}

func TestNodesLogsInToZooKeeper(t *testing.T) {
	f := nodesFixture{T: t, flags: []string{"--zookeeper", testdb.Address(t, "zookeeper"), "--prefix", "/keywright-test-" + rand.Text()}}
	t.Setenv("KEYWRIGHT_ZOOKEEPER_AUTH", "orders:throwaway")
	if out := f.do(); !strings.Contains(out, "No generator has used") {
		t.Errorf("got %q", out)
	}
	f.do("layout", "twitter")
	t.Setenv("KEYWRIGHT_ZOOKEEPER_AUTH", "")
	f.refuses("not authenticated")
}
