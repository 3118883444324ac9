package sequences_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"os"
	osexec "os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
)

const workerVariable = "KEYWRIGHT_TEST_SEQUENCE_WORKER"

// work prints numbers until the process is killed or its parent is gone.
func work(address string) {
	source, err := dsn.Parse(address)
	if err != nil {
		log.Fatal(err)
	}
	block, _ := strconv.ParseInt(os.Args[1], 10, 64)
	ctx := context.Background()
	db, err := source.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	s, err := sequence.New(ctx, db, sequence.Config{Name: "shared", Block: block})
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	for {
		if n, err := s.Next(ctx); err == nil {
			fmt.Println(n)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// A worker is a process, with the numbers that it has printed.
type worker struct {
	kill    func()
	printed atomic.Int64
	numbers []int64 // to be read after kill
}

func startWorker(t *testing.T, address string, block int) *worker {
	t.Helper()
	cmd := osexec.CommandContext(t.Context(), os.Args[0], strconv.Itoa(block))
	cmd.Env, cmd.Stderr = append(os.Environ(), workerVariable+"="+address), os.Stderr
	_, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	w := new(worker)
	var reading sync.WaitGroup
	reading.Go(func() {
		for lines := bufio.NewScanner(out); lines.Scan(); w.printed.Add(1) {
			n, err := strconv.ParseInt(lines.Text(), 10, 64)
			if err != nil {
				t.Error(err)
			}
			w.numbers = append(w.numbers, n)
		}
	})
	w.kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		reading.Wait()
		_ = cmd.Wait()
	})
	t.Cleanup(w.kill)
	return w
}

func TestEightProcessesWithKillsAndARestart(t *testing.T) {
	for _, name := range []string{"sqlite", "mysql", "postgres"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engine, restart := testdb.SQLite, func(testing.TB) {}
			if name != "sqlite" {
				server := testdb.Private(t, name)
				engine, restart = server.Engine(), server.Restart
			}
			address := engine.DSN(t)
			check(t, migrated(t, address).Close())

			var all []*worker
			live := make([]*worker, 8)
			replace := func(slots ...int) {
				for _, i := range slots {
					if live[i] != nil {
						live[i].kill()
					}
					live[i] = startWorker(t, address, 1+2*i)
					all = append(all, live[i])
				}
			}
			// More than any can have in stock, so each has reserved since.
			progress := func() {
				for _, w := range live {
					target := w.printed.Load() + 30
					eventually(t, "a worker's numbers", func() bool { return w.printed.Load() >= target })
				}
			}
			replace(0, 1, 2, 3, 4, 5, 6, 7)
			progress()
			replace(0, 3, 6)
			progress()
			restart(t)
			replace(1, 7)
			progress()

			var numbers []int64
			for _, w := range all {
				w.kill()
				numbers = append(numbers, w.numbers...)
			}
			wantDistinct(t, numbers)
			t.Logf("%d numbers from %d processes", len(numbers), len(all))
		})
	}
}

// A relay forwards to a database's server until it is told to lose replies or to close.
type relay struct {
	address     string
	loseReplies atomic.Bool
	loseUpdate  atomic.Bool // sets loseReplies when an UPDATE passes
	stop        context.CancelFunc
}

// Write is shown each request before the server is.
func (r *relay) Write(request []byte) (int, error) {
	if r.loseUpdate.Load() && bytes.Contains(request, []byte("UPDATE")) {
		r.loseReplies.Store(true)
	}
	return len(request), nil
}

func startRelay(t *testing.T, address string) *relay {
	t.Helper()
	u, err := url.Parse(address)
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	check(t, err)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	target := u.Host
	u.Host = listener.Addr().String()
	r := &relay{address: u.String(), stop: stop}
	forward := func(client net.Conn) {
		defer client.Close()
		server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
		if err != nil {
			return
		}
		context.AfterFunc(ctx, func() { _ = server.Close() })
		go func() { _, _ = io.Copy(server, io.TeeReader(client, r)) }()
		for reply := make([]byte, 4096); ; {
			n, err := server.Read(reply)
			if err != nil {
				return
			}
			if !r.loseReplies.Load() {
				_, _ = client.Write(reply[:n])
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	return r
}

// The client hears nothing, as if paused in mid-call. It must hold no lock, and
// the number that it reserved must go to nobody.
func TestALostReplySkipsANumberAndHoldsNoLock(t *testing.T) {
	oneMessage := []testdb.Engine{
		testdb.MySQL.With("mysql", "interpolateParams=true&sslmode=disable"),
		testdb.MariaDB.With("mariadb", "interpolateParams=true&sslmode=disable"),
	}
	testdb.Each(t, oneMessage, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db, r := migrated(t, address), startRelay(t, address)
		direct, cutOff := open(t, db, sequence.Config{Name: "t"}), open(t, testdb.Connect(t, r.address), sequence.Config{Name: "t"})
		wantNumbers(t, take(t, cutOff, 1), 1)
		r.loseUpdate.Store(true)
		result := make(chan error)
		go func() {
			_, err := cutOff.Next(t.Context())
			result <- err
		}()
		eventually(t, "the commit", func() bool { return stored(t, db, "SELECT reserved FROM keywright_sequences")[0] == 2 })
		wantNumbers(t, take(t, direct, 1), 3)
		r.stop()
		wantError(t, <-result, keys.ErrUnavailable)
		wantNumbers(t, take(t, direct, 1), 4)
	})
}

func TestOneOfTwoTicketServersDown(t *testing.T) {
	for failure, fail := range map[string]func(*relay){
		"refuses": func(r *relay) { r.stop() },
		"hangs":   func(r *relay) { r.loseReplies.Store(true) },
	} {
		t.Run(failure, func(t *testing.T) {
			t.Parallel()
			r := startRelay(t, testdb.MySQL.DSN(t))
			odd := open(t, migrated(t, r.address), sequence.Config{Name: "t", Stride: 2, Offset: 1, MaxWait: 2 * time.Second})
			even := open(t, migrated(t, testdb.Postgres.DSN(t)), sequence.Config{Name: "t", Stride: 2})
			tickets, err := keys.RoundRobin(odd, even)
			check(t, err)
			wantNumbers(t, take(t, tickets, 4), 1, 2, 3, 4)
			fail(r)
			wantNumbers(t, take(t, tickets, 5), 6, 8, 10, 12, 14)
		})
	}
}

func TestAnUpdateThatIsSwallowedIsNamed(t *testing.T) {
	db := migrated(t, testdb.Postgres.DSN(t))
	s := open(t, db, sequence.Config{Name: "t"})
	exec(t, db, "CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
	exec(t, db, "CREATE TRIGGER swallow BEFORE UPDATE ON keywright_sequences FOR EACH ROW EXECUTE FUNCTION swallow()")
	_, err := s.Next(t.Context())
	wantError(t, err, keys.ErrUnavailable)
	if !strings.Contains(err.Error(), "trigger") {
		t.Errorf("the error does not name the cause: %v", err)
	}
}
