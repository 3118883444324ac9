package fileregistry_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/fileregistry"
	"github.com/keywright/keywright/sqltypes"
)

const node = 7

// TestMain, given "hold PATH", is a process that runs as far ahead as it may,
// prints its last key, and keeps the file until it is killed.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "hold" {
		m.Run()
		return
	}
	g, err := start(os.Args[2], keys.SnowflakeConfig{})
	if err != nil {
		panic(err)
	}
	ahead, _ := keys.Layout{}.Encode(keys.Parts{Time: time.Now().Add(990 * time.Millisecond)})
	if err := g.Observe(ahead); err != nil {
		panic(err)
	}
	id, _ := g.Next(context.Background())
	fmt.Println(int64(id))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func want(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "state.json") }

func start(path string, config keys.SnowflakeConfig) (*keys.Snowflake, error) {
	r, err := fileregistry.New(path, node, fileregistry.Config{})
	if err != nil {
		return nil, err
	}
	config.Registry = r
	return keys.NewSnowflake(context.Background(), config)
}

// oneKey starts a generator, takes a key and closes it.
func oneKey(path string, config keys.SnowflakeConfig) (sqltypes.Snowflake, error) {
	config.MaxWait = time.Minute // a busy disk is not under test
	g, err := start(path, config)
	if err != nil {
		return 0, err
	}
	id, err := g.Next(context.Background())
	return id, errors.Join(err, g.Close())
}

func at(now time.Time) keys.SnowflakeConfig {
	return keys.SnowflakeConfig{Now: func() time.Time { return now }}
}

func TestRestartAfterCrash(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	self, err := os.Executable()
	want(t, err, nil)
	holder := exec.Command(self, "hold", path)
	holder.Stderr = os.Stderr
	_, err = holder.StdinPipe()
	want(t, err, nil)
	output, err := holder.StdoutPipe()
	want(t, err, nil)
	want(t, holder.Start(), nil)
	var last int64
	_, err = fmt.Fscan(output, &last)
	want(t, err, nil)

	_, err = start(path, keys.SnowflakeConfig{})
	want(t, err, keys.ErrNodesHeld)

	want(t, holder.Process.Kill(), nil)
	_ = holder.Wait() // it was killed
	g, err := start(path, keys.SnowflakeConfig{})
	want(t, err, nil)
	defer g.Close()
	if id, err := g.Next(t.Context()); err != nil || int64(id) <= last {
		t.Fatalf("got %d and %v after %d", id, err, last)
	}
}

func TestRestartsRiseWhateverTheClock(t *testing.T) {
	t.Parallel()
	path, now := newPath(t), time.Now()
	var last sqltypes.Snowflake
	for _, step := range []time.Duration{0, 0, -time.Millisecond, -900 * time.Millisecond, time.Hour} {
		id, err := oneKey(path, at(now.Add(step)))
		if err != nil || id <= last {
			t.Fatalf("with the clock at %v: got %d and %v after %d", step, id, err, last)
		}
		last = id
	}
	_, err := oneKey(path, at(now))
	want(t, err, keys.ErrMarksAhead)
	_, err = oneKey(path, at(now.AddDate(1, 0, 0)))
	want(t, err, keys.ErrClockSkew)
	_, err = oneKey(path, at(now.AddDate(0, 0, 29))) // the refusals let go of the lock
	want(t, err, nil)
}

func TestSecondGeneratorIsRefusedUnderAnyName(t *testing.T) {
	t.Parallel()
	path, link := newPath(t), newPath(t)
	g, err := start(path, keys.SnowflakeConfig{})
	want(t, err, nil)
	defer g.Close()
	_, err = start(path, keys.SnowflakeConfig{})
	want(t, err, keys.ErrNodesHeld)
	if err := os.Symlink(path, link); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	_, err = start(link, keys.SnowflakeConfig{})
	want(t, err, keys.ErrNodesHeld)
}

func TestHolderWakesFromSuspend(t *testing.T) {
	t.Parallel()
	var slept atomic.Int64
	g, err := start(newPath(t), keys.SnowflakeConfig{MaxWait: 20 * time.Second, Now: func() time.Time {
		return time.Now().Add(time.Duration(slept.Load()))
	}})
	want(t, err, nil)
	defer g.Close()
	slept.Store(int64(8 * time.Hour))
	_, err = g.Next(t.Context())
	want(t, err, nil)
}

func TestLostLeaseGivesUpTheLock(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	r, err := fileregistry.New(path, node, fileregistry.Config{})
	want(t, err, nil)
	c := keys.Claim{Now: time.Now(), Until: time.Now().Add(time.Second), Window: time.Second}
	old, err := r.Acquire(t.Context(), c)
	want(t, err, nil)
	want(t, os.Remove(path), nil)
	_, err = r.Extend(t.Context(), old, c)
	want(t, err, keys.ErrLeaseLost)
	l, err := r.Acquire(t.Context(), c)
	want(t, err, nil)

	want(t, r.Release(t.Context(), old, time.Time{}), nil) // must not unlock for the new lease
	_, err = start(path, keys.SnowflakeConfig{})
	want(t, err, keys.ErrNodesHeld)
	want(t, r.Release(t.Context(), l, time.Time{}), nil)
}

func TestFailedWriteReservesNothing(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	_, err := oneKey(path, keys.SnowflakeConfig{})
	want(t, err, nil)
	want(t, os.Mkdir(path+".tmp", 0o700), nil)
	if _, err := start(path, keys.SnowflakeConfig{}); err == nil || !strings.Contains(err.Error(), "write the state file") {
		t.Fatalf("got %v", err)
	}
	want(t, os.Remove(path+".tmp"), nil)
	want(t, os.WriteFile(path+".tmp", make([]byte, 9999), 0o600), nil) // as a crash leaves it
	_, err = oneKey(path, keys.SnowflakeConfig{})
	want(t, err, nil)
}

func TestFileOfAnotherNodeOrLayout(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	_, err := oneKey(path, keys.SnowflakeConfig{})
	want(t, err, nil)
	if _, err := fileregistry.New(path, 8, fileregistry.Config{}); err == nil || !strings.Contains(err.Error(), "state of node 7") {
		t.Errorf("got %v", err)
	}
	twitter, _ := keys.ParseLayout("twitter")
	_, err = start(path, keys.SnowflakeConfig{Layout: twitter})
	want(t, err, keys.ErrLayoutMismatch)

	_, err = start(filepath.Join(path+"-unmounted", "state.json"), keys.SnowflakeConfig{})
	want(t, err, fs.ErrNotExist)
}
