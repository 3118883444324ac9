//go:build unix

package chaos_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/migrations"
	"github.com/keywright/keywright/sqltypes"
)

// A fleet is one server, the workers that contend for its nodes, and every key
// that they have issued.
type fleet struct {
	t       *testing.T
	engine  string
	window  time.Duration
	random  *rand.Rand
	server  *testdb.Server
	host    string // the server's host and port
	address string // as a client is given it
	workers []*worker

	mu     sync.Mutex
	keys   []int64
	latest [nodes]sighting
}

// A sighting is a frame of keys on one node.
type sighting struct {
	by        *worker
	confirmed time.Time
}

type worker struct {
	process *os.Process
	input   io.WriteCloser
	network *testdb.Forwarder
	skew    time.Duration // its clock's usual error
	ended   chan struct{}
}

func newFleet(t *testing.T, engine string, window time.Duration, seed uint64) *fleet {
	f := &fleet{t: t, engine: engine, window: window, random: rand.New(rand.NewPCG(seed, 0)), server: testdb.Private(t, engine)}
	f.host, f.address = f.server.Address, f.server.Address
	if strings.Contains(f.address, "://") {
		u, err := url.Parse(f.address)
		must(t, err)
		f.host = u.Host
		must(t, migrations.Up(t.Context(), testdb.Connect(t, f.address)))
	}
	for range nodes + 1 {
		f.spawn()
	}
	return f
}

func (f *fleet) spawn() {
	w := &worker{network: testdb.Forward(f.t, f.host), ended: make(chan struct{})}
	w.skew = time.Duration(f.random.Int64N(int64(2*maxSkew))) - maxSkew
	self, err := os.Executable()
	must(f.t, err)
	cmd := exec.Command(self, "worker", f.engine, strings.Replace(f.address, f.host, w.network.Host, 1), f.window.String())
	var log bytes.Buffer
	cmd.Stderr = &log
	w.input, err = cmd.StdinPipe()
	must(f.t, err)
	output, err := cmd.StdoutPipe()
	must(f.t, err)
	must(f.t, cmd.Start())
	w.process = cmd.Process
	w.setClock(w.skew)
	go func() {
		defer close(w.ended)
		f.collect(w, output)
		_ = cmd.Wait()
		if cmd.ProcessState.ExitCode() > 0 || bytes.Contains(log.Bytes(), []byte("DATA RACE")) {
			f.t.Errorf("a worker failed: %v", cmd.ProcessState)
		}
	}()
	f.t.Cleanup(func() {
		w.kill()
		if f.t.Failed() {
			f.t.Logf("the end of worker %d's log:\n%s", w.process.Pid, log.Bytes()[max(log.Len()-2000, 0):])
		}
	})
	f.workers = append(f.workers, w)
}

// replace starts a worker in the place of one that has ended.
func (f *fleet) replace(ended *worker) {
	f.workers = slices.DeleteFunc(f.workers, func(w *worker) bool { return w == ended })
	f.spawn()
}

func (f *fleet) collect(w *worker, output io.Reader) {
	var last int64
	for fr := (frame{}); binary.Read(output, binary.LittleEndian, fr[:]) == nil; {
		f.mu.Lock()
		for _, id := range fr[1:] {
			if id == 0 {
				break
			}
			if id <= last {
				f.t.Errorf("worker %d issued %d after %d", w.process.Pid, id, last)
			}
			f.keys, last = append(f.keys, id), id
		}
		if fr[1] != 0 {
			f.latest[layout.Decode(sqltypes.Snowflake(fr[1])).Node] = sighting{w, time.Unix(0, fr[0])}
		}
		f.mu.Unlock()
	}
}

// holder returns the worker that last issued on a random node.
func (f *fleet) holder() *worker {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := f.random.IntN(nodes)
	for i := range nodes {
		if w := f.latest[(first+i)%nodes].by; slices.Contains(f.workers, w) {
			return w
		}
	}
	return f.workers[0]
}

// resume returns how long it takes until every node issues under a reservation
// that was asked for from now on, by another worker than the victim.
func (f *fleet) resume(victim *worker) time.Duration {
	f.t.Helper()
	start := time.Now()
	for time.Since(start) < giveUp {
		f.mu.Lock()
		stalled := slices.ContainsFunc(f.latest[:], func(s sighting) bool { return s.by == victim || s.confirmed.Before(start) })
		f.mu.Unlock()
		if !stalled {
			return time.Since(start)
		}
		time.Sleep(10 * time.Millisecond)
	}
	f.t.Fatalf("issuing did not resume within %v", giveUp)
	return 0
}

func (f *fleet) issued() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.keys)
}

// finish ends the workers, and looks for a key that was issued twice.
func (f *fleet) finish() {
	for _, w := range f.workers {
		w.kill()
	}
	slices.Sort(f.keys)
	repeats := 0
	for i := 1; i < len(f.keys); i++ {
		if f.keys[i] == f.keys[i-1] {
			if repeats++; repeats == 1 {
				f.t.Errorf("the key %d was issued twice: %+v", f.keys[i], layout.Decode(sqltypes.Snowflake(f.keys[i])))
			}
		}
	}
	f.t.Logf("%d keys, %d repeats", len(f.keys), repeats)
}

func (w *worker) setClock(off time.Duration) { fmt.Fprintln(w.input, int64(off)) }

func (w *worker) kill() {
	_ = w.process.Kill() // it may have ended
	<-w.ended
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reconnect delivers what the network held back, late, or else loses it with its connections.
func (w *worker) reconnect(lose bool) {
	if lose {
		w.network.Drop()
	}
	w.network.Resume()
}
