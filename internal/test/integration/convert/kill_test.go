package convert_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// A killer runs the real program, and kills it once within each step.
//
// It relays the program's traffic to the server, so no step is too quick for it.
// It lets a few of a step's packets through, and kills while the server works on
// the last. At the latest it kills before the journal can say that the step is done.
type killer struct {
	*trial
	// through is the database's address by way of the relay.
	through string
	// progress is the file that has the program's standard error.
	progress string

	mu     sync.Mutex
	random *rand.Rand
	// killed has each step that has had its kill.
	killed map[killedStep]bool
	// process is nil between runs, and after a kill.
	process *os.Process
	step    killedStep
	// packets is how many more the step may send. It is 0 while no kill is due.
	packets int
}

// A killedStep is a step of a run with or without --swap. The way back has steps of the same titles, and other numbers.
type killedStep struct {
	action, number, title string
	confirmed             bool
}

var (
	announcedStep = regexp.MustCompile(`(?m)^step (\d+ of \d+): (.*)$`)
	// betweenSteps matches a journal that has no position within a step's batches.
	betweenSteps = regexp.MustCompile(`total\\?":0}`)
)

func newKiller(t *trial) *killer {
	k := &killer{
		trial: t, through: t.address, progress: filepath.Join(t.tb.TempDir(), "progress"),
		random: rand.New(rand.NewPCG(1, uint64(len(t.to)))), killed: map[killedStep]bool{},
	}
	u, err := url.Parse(t.address)
	if err != nil || u.Host == "" {
		go k.poll(t.tb.Context())
		return k
	}
	listener, err := new(net.ListenConfig).Listen(t.tb.Context(), "tcp", "127.0.0.1:0")
	must(t.tb, err)
	t.tb.Cleanup(func() { _ = listener.Close() })
	k.through = testdb.WithHost(t.address, listener.Addr().String()) + "&sslmode=disable" // the relay reads the packets
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go k.relay(client, u.Host)
		}
	}()
	return k
}

// poll stands in for the relay on SQLite, which has no traffic.
func (k *killer) poll(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		k.pass(nil, io.Discard)
	}
}

func (k *killer) relay(client net.Conn, host string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", host)
	if err != nil {
		return
	}
	defer server.Close()
	go io.Copy(client, server) //nolint:errcheck // it ends when either side is closed
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		if !k.pass(buffer[:n], server) || err != nil {
			return
		}
	}
}

// pass sends a packet on, or kills the program, or both. It reports whether the program lives.
func (k *killer) pass(packet []byte, server io.Writer) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.process == nil {
		return false
	}
	if k.packets == 0 {
		text, _ := os.ReadFile(k.progress)
		if steps := announcedStep.FindAllSubmatch(text, -1); steps != nil {
			last := steps[len(steps)-1]
			if k.step.title = string(last[2]); k.options.KeepOld {
				k.step.number = string(last[1])
			}
			if !k.killed[k.step] {
				k.packets = 1
				if !bytes.HasPrefix(text, []byte("step 1 of 1:")) { // a lone step has no journal to stop at
					k.packets += k.random.IntN(2) * k.random.IntN(8)
				}
			}
		}
	}
	due := k.packets > 0
	if due && betweenSteps.Match(packet) {
		k.packets = 0
	} else {
		_, _ = server.Write(packet) // the program notices a failure
		k.packets = max(k.packets-1, 0)
	}
	if due && k.packets == 0 {
		k.killed[k.step] = true
		_ = k.process.Kill() // on SQLite it may have just ended
		k.process = nil
	}
	return k.process != nil
}

// run is a runner.
func (k *killer) run(confirm bool) convert.Outcome {
	args := append([]string{"--to", string(k.to), "--" + k.action, "--format", "json", "--not", "*", fmt.Sprint("--swap=", confirm),
		fmt.Sprint("--keep-old=", k.options.KeepOld && k.action == "execute")}, k.flags...)
	for _, column := range k.design.also {
		args = append(args, "--also", column)
	}
	progress, err := os.Create(k.progress)
	must(k.tb, err)
	defer progress.Close()
	var out bytes.Buffer
	cmd := command(k.tb, k.through, k.request().Table, args...)
	cmd.Stdout, cmd.Stderr = &out, progress

	k.mu.Lock()
	err = cmd.Start()
	k.process, k.step, k.packets = cmd.Process, killedStep{action: k.action, confirmed: confirm}, 0
	k.mu.Unlock()
	must(k.tb, err)
	err = cmd.Wait()
	k.mu.Lock()
	killed := k.process == nil
	k.process = nil
	k.mu.Unlock()

	if killed {
		return ""
	}
	if err != nil {
		text, _ := os.ReadFile(k.progress)
		k.tb.Fatalf("%v: %s", err, text)
	}
	var result convert.Result
	must(k.tb, json.Unmarshal(out.Bytes(), &result))
	return result.Outcome
}

func TestKillAtEachStep(t *testing.T) {
	usual := []string{"postgres/snowflake", "mysql/bigint", "sqlite/snowflake"}
	eachConversion(t, usual, func(t *testing.T, server testdb.Engine, to convert.Target) {
		trial := newTrial(t, server, usualShop(900), to)
		trial.startWriters()
		trial.killAtEachStep()
		trial.verify(true)
	})
}

// killAtEachStep converts with the real program, and checks that it was killed in every step.
func (t *trial) killAtEachStep() *killer {
	plan, err := convert.Preview(t.tb.Context(), t.DB, t.request(), t.options)
	must(t.tb, err)
	k := newKiller(t)
	t.convert(k.run)
	k.mu.Lock()
	defer k.mu.Unlock()
	t.tb.Logf("killed %d times, in a first plan of %d steps", len(k.killed), len(plan.Steps))
	for _, step := range plan.Steps {
		if t.server != testdb.SQLite && !slices.ContainsFunc(slices.Collect(maps.Keys(k.killed)), func(s killedStep) bool { return s.title == step.Title }) {
			t.tb.Errorf("this step was never killed: %s", step.Title)
		}
	}
	return k
}
