package testdb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// exitMissing is how scripts/servers says that a program is not installed.
const exitMissing = 3

// A Server belongs to one test, which may kill it. It stands alone, or is a
// member of a cluster.
type Server struct {
	// Address is a URL for a database, and host:port for a coordinator.
	Address string

	name string   // as scripts/servers knows it
	env  []string // points scripts/servers at this test's servers
}

// Private starts the named server through scripts/servers, until the test ends.
// It is skipped, or fails, wherever the shared server of that name is missing.
// Each setting is a variable of scripts/servers, as NAME=VALUE.
func Private(tb testing.TB, name string, settings ...string) *Server {
	tb.Helper()
	return Cluster(tb, name, settings...)[0]
}

// Cluster starts one of the clusters that scripts/servers lists, until the test
// ends, and returns its members. It is skipped, or fails, wherever the shared
// server of the same product is missing.
func Cluster(tb testing.TB, name string, settings ...string) []*Server {
	tb.Helper()
	Address(tb, product(name))
	// Not tb.TempDir: PostgreSQL may run as a user who cannot enter it.
	dir, err := os.MkdirTemp("", "keywright-servers-") //nolint:usetesting // see above
	if err != nil {
		tb.Fatal(err)
	}
	whole := &Server{name: name, env: append(slices.Concat(os.Environ(), settings),
		"KEYWRIGHT_SERVERS_DIR="+dir, "KEYWRIGHT_PORT_BASE="+strconv.Itoa(freePorts(tb)))}
	tb.Cleanup(func() {
		if tb.Failed() {
			showLogs(tb, dir)
		}
		whole.Stop(tb)
	})
	_, value, _ := strings.Cut(whole.run(tb, "up", "--tiny", name), "=")
	addresses := strings.Fields(strings.Trim(value, "'\n"))
	if len(addresses) == 1 {
		whole.Address = addresses[0]
		return []*Server{whole}
	}
	var members []*Server
	for i, address := range addresses {
		members = append(members, &Server{Address: address, name: fmt.Sprintf("%s-%d", name, i+1), env: whole.env})
	}
	return members
}

// product returns "mysql" for "mysql", "mysql-pair" and "mysql-pair-2".
func product(name string) string {
	first, _, _ := strings.Cut(name, "-")
	return first
}

func showLogs(tb testing.TB, dir string) {
	tb.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.log"))
	for _, path := range paths {
		if log, err := os.ReadFile(path); err == nil {
			tb.Logf("the end of %s:\n%s", filepath.Base(path), log[max(len(log)-2000, 0):])
		}
	}
}

// Engine returns a database server as an Engine, for DSN and Open.
func (s *Server) Engine() Engine {
	return Engine{Name: product(s.name), server: product(s.name), url: s.Address}
}

// Host returns the server's host:port.
func (s *Server) Host() string {
	if u, err := url.Parse(s.Address); err == nil && u.Host != "" {
		return u.Host
	}
	return s.Address
}

// Kill ends the server as a crash would. Restart brings it back.
func (s *Server) Kill(tb testing.TB) {
	tb.Helper()
	s.run(tb, "kill", s.name)
}

// Restart kills the server, and returns when it is up again on the same data.
func (s *Server) Restart(tb testing.TB) {
	tb.Helper()
	s.run(tb, "restart", s.name)
}

// Freeze stops the server with SIGSTOP. Its connections stay open and silent.
func (s *Server) Freeze(tb testing.TB) {
	tb.Helper()
	s.run(tb, "freeze", s.name)
}

// Thaw lets a frozen server run on.
func (s *Server) Thaw(tb testing.TB) {
	tb.Helper()
	s.run(tb, "thaw", s.name)
}

// Backup copies the data folder, as a disk snapshot would. The server pauses
// meanwhile, and keeps its connections.
func (s *Server) Backup(tb testing.TB) {
	tb.Helper()
	s.run(tb, "backup", s.name)
}

// Restore kills the server, and returns when it is up again on the same port
// with the data of the last Backup.
func (s *Server) Restore(tb testing.TB) {
	tb.Helper()
	s.run(tb, "restore", s.name)
}

// Stop kills the server for good, with the rest of its cluster.
func (s *Server) Stop(tb testing.TB) {
	tb.Helper()
	s.run(tb, "down")
}

func (s *Server) run(tb testing.TB, args ...string) string {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(context.Background(), filepath.Join(Root(), "scripts", "servers"), args...) //nolint:gosec // our own script
	cmd.Env, cmd.Stderr = s.env, &stderr
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitMissing {
		Missing(tb, stderr.String())
	}
	if err != nil {
		tb.Fatalf("scripts/servers %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

// Root returns the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// freePorts returns the first of ten ports below the ephemeral range. The test
// keeps listening on the last, which no server uses, so that no other test
// takes the block.
func freePorts(tb testing.TB) int {
	tb.Helper()
	for range 100 {
		base := 26000 + 10*rand.N(600) //nolint:gosec // not a secret
		l, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", fmt.Sprintf("127.0.0.1:%d", base+9))
		if err == nil {
			tb.Cleanup(func() { _ = l.Close() })
			return base
		}
	}
	tb.Fatal("no block of ports is free")
	return 0
}
