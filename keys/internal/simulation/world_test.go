package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
	"github.com/keywright/keywright/sqltypes"
)

// Few nodes, few ticks in a window and few keys in a tick make a flaw collide soon.
const (
	tick      = 500 * time.Millisecond
	window    = 6 * tick
	reach     = window + time.Second
	steps     = 70
	processes = 3
)

type process struct {
	id       int
	started  atomic.Pointer[generator]
	failed   atomic.Bool  // to start
	offset   atomic.Int64 // of its clock
	newLease atomic.Bool  // since its last key
	outbox   chan *message

	mayFall                 bool // under a new lease
	neverAhead              bool
	highestOffset           int64
	paused, cutOff, crashed bool
	lastNode                int
	last                    sqltypes.Snowflake // issued or observed
}

// generator returns nil while the process is starting.
func (p *process) generator() generator {
	if g := p.started.Load(); g != nil {
		return *g
	}
	return nil
}

// A world is one schedule. Only its goroutine draws from the seed, and only when
// all others are blocked, which makes a run repeatable.
type world struct {
	t       *testing.T
	seed    uint64
	random  *rand.Rand
	layout  keys.Layout
	nodes   keys.NodeRange
	width   width
	flaw    flaw
	server  *server
	backups []backup
	life    context.Context // of the processes that are starting
	slots   [processes]*process
	all     []*process
	delayed []*message
	owners  map[sqltypes.Snowflake]int
	latest  sqltypes.Snowflake
	running sync.WaitGroup
	tally   tally

	failoverChance int // in percent, at each step
	mixedWindows   bool
}

// A tally shows that a schedule did something, and whether two runs did the same.
type tally struct {
	keys, refusals, leases, losses int
	failovers, lostWrites          int
	fallbackKeys                   int
	digest                         uint64
	finding                        string // the first repeat or disorder
}

func runSchedule(t *testing.T, seed uint64, width width, flaw flaw) (result tally) {
	synctest.Test(t, func(t *testing.T) {
		life, end := context.WithCancel(t.Context())
		w := &world{t: t, seed: seed, width: width, flaw: flaw, life: life, random: rand.New(rand.NewPCG(seed, 0)), owners: map[sqltypes.Snowflake]int{}}
		w.server = &server{Server: memstore.NewServer(), flaw: flaw}
		w.failoverChance = []int{0, 5, 5, 20}[w.random.IntN(4)]
		if w.mixedWindows = w.chance(50); w.mixedWindows {
			_, _ = w.server.RaiseReach(life, reach) // the longest was in use before the first backup
		}
		w.backUp()
		w.layout = keys.Layout{Epoch: time.Now().Add(-time.Hour), Tick: tick, TimeBits: 30, NodeBits: w.random.IntN(3), SequenceBits: 2}
		switch w.random.IntN(4) {
		case 0:
			w.layout.LaneBits = 3
		case 1:
			w.layout.NodeLast = true
		}
		if width == 128 {
			w.nodes, w.layout = keys.NodeRange{Count: w.layout.Nodes()}, layoutOf128(w.layout.Epoch)
		}
		for step := 0; step < steps && w.tally.finding == ""; step++ {
			w.step()
		}
		end()
		w.end()
		result = w.tally
	})
	return result
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func (w *world) step() {
	for i, p := range w.slots {
		if p == nil || p.failed.Load() {
			w.slots[i] = w.start()
		}
	}
	synctest.Wait() // or a fault would race with a new process's first look at its clock
	if w.chance(50) {
		w.injectFault(w.random.IntN(processes))
	}
	w.maybeFailOver()
	w.carryMessages()
	for _, p := range w.slots {
		if p != nil && !p.paused && p.generator() != nil && w.chance(85) {
			w.issue(p)
		}
	}
	w.carryMessages()
	pause := time.Duration(w.random.Int64N(int64(tick * 3 / 2)))
	if w.width == 128 {
		pause = max(pause, time.Millisecond) // so that each step's keys follow that step's clock
	}
	time.Sleep(pause)
	synctest.Wait()
}

func (w *world) start() *process {
	p := &process{id: len(w.all), outbox: make(chan *message, 64)}
	w.all = append(w.all, p)
	if w.chance(60) {
		p.offset.Store(w.someOffset())
	}
	p.highestOffset = p.offset.Load()
	var failing lease.FailoverStore = w.server
	underRules := w.chance(40)
	if underRules {
		failing = remoteStore{failing, p}
	}
	if w.flaw == asksOnlyBefore {
		failing = &unaskingStore{FailoverStore: failing}
	}
	var store lease.Store = failing
	if w.failoverChance == 0 {
		store = struct{ lease.Store }{store} // like etcd, it has no horizon
	}
	rules, err := lease.New(store, lease.Config{Nodes: w.nodes, Pick: func(n int) int { return p.id % n }})
	if err != nil {
		w.t.Fatal(err)
	}
	var registry keys.Registry = flawed{rules, w.flaw, w.server}
	if !underRules {
		registry = remoteRegistry{registry, p}
	}
	config := keys.SnowflakeConfig{
		Registry: counted{registry, p}, Layout: w.layout, Window: window, MaxWait: tick, FreshNode: w.chance(25),
		Now: func() time.Time { return time.Now().Add(time.Duration(p.offset.Load())) },
	}
	if w.mixedWindows && w.chance(50) {
		config.Window /= 3
	}
	if p.neverAhead = w.mixedWindows && w.width == 64 && w.chance(20); p.neverAhead {
		config.MaxLead = -1
	}
	p.mayFall = w.width == 64 && config.FreshNode && w.flaw != movesUnasked || w.layout.LaneBits > 0
	start := func() (generator, error) {
		g, err := keys.NewSnowflake(w.life, config)
		return generator64{g}, err
	}
	if w.width == 128 {
		start = w.starter128(p, config)
	}
	w.running.Go(func() {
		g, err := start()
		if err == nil {
			p.started.Store(&g)
		}
		p.failed.Store(err != nil)
	})
	return p
}

func (w *world) someOffset() int64 {
	spread := 3 * window
	if w.chance(5) {
		spread = 3 * time.Minute // beyond what a registry believes, too
	}
	return w.random.Int64N(int64(spread)) - int64(spread/2)
}

// find records a broken promise.
func (w *world) find(format string, args ...any) {
	if w.tally.finding == "" {
		w.tally.finding = fmt.Sprintf("seed %d, %d bits: ", w.seed, w.width) + fmt.Sprintf(format, args...)
	}
}

func (w *world) injectFault(slot int) {
	p := w.slots[slot]
	g := p.generator()
	switch fault := w.random.IntN(16); {
	case fault < 4:
		p.paused = !p.paused
	case fault < 8:
		p.cutOff = !p.cutOff
	case fault < 11:
		p.offset.Store(w.someOffset())
		p.highestOffset = max(p.highestOffset, p.offset.Load())
	case g == nil:
	case fault < 13:
		if !p.paused && g.Observe(w.latest) == nil {
			p.last = max(p.last, w.latest)
		}
	default: // a crash is a Close that nobody hears of
		p.crashed, p.paused, w.slots[slot] = fault == 13, false, nil
		w.running.Go(func() { _ = g.Close() })
	}
}

// carryMessages moves requests and replies until the network is quiet. Most
// arrive at once; some are lost, some are late, and some arrive again later.
func (w *world) carryMessages() {
	var queue []*message
	if len(w.delayed) > 0 && w.chance(30) {
		i := w.random.IntN(len(w.delayed))
		queue = append(queue, w.delayed[i])
		w.delayed = slices.Delete(w.delayed, i, i+1)
	}
	for {
		synctest.Wait()
		for _, p := range w.all {
			for len(p.outbox) > 0 {
				if m := <-p.outbox; !p.crashed {
					queue = append(queue, m)
				}
			}
		}
		if len(queue) == 0 {
			return
		}
		i := w.random.IntN(len(queue))
		m := queue[i]
		queue = slices.Delete(queue, i, i+1)
		switch fate := w.random.IntN(100); {
		case m.process.cutOff && fate < 80, fate < 2:
		case m.process.cutOff, m.process.paused, fate < 5:
			w.delayed = append(w.delayed, m)
		default:
			if fate < 10 {
				w.delayed = append(w.delayed, m)
			}
			if w.chance(2) {
				w.maybeFailOver() // in the middle of a step
			}
			if reply := m.deliver(); reply != nil {
				queue = append(queue, reply)
			}
		}
	}
}

// issue asks for keys without waiting for them, and checks those that come.
func (w *world) issue(p *process) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	batch := 0
	if !w.chance(80) {
		batch = 1 + w.random.IntN(8)
	}
	ids, err := p.generator().issue(ended, batch)
	synctest.Wait()
	if err != nil {
		w.tally.refusals++
		return
	}
	for _, id := range ids {
		if owner, seen := w.owners[id]; seen {
			w.find("repeat: processes %d and %d both issued %+v", owner, p.id, w.layout.Decode(id))
		}
		w.checkDate(p, id)
		// A holder takes up a new node above a fence only when its old ticks are used up.
		moved := p.lastNode != w.layout.Decode(id).Node
		newLease := p.newLease.Swap(false) || moved
		p.lastNode = w.layout.Decode(id).Node
		if id <= p.last && (!newLease || !p.mayFall) {
			w.find("disorder: process %d issued %d after %d", p.id, id, p.last)
		}
		if newLease {
			w.tally.leases++
		}
		w.owners[id], p.last, w.latest = p.id, id, id
		w.tally.keys++
		w.tally.digest = w.tally.digest*1_000_003 + uint64(id)*64 + uint64(p.id)
	}
}

// checkDate holds a key to what the manual says of how far ahead it can be dated.
func (w *world) checkDate(p *process, id sqltypes.Snowflake) {
	if w.flaw != noFlaw {
		return // or this would be found before the repeat
	}
	lead := time.Until(w.layout.Decode(id).Time)
	if w.failoverChance > 0 && lead > reach+serverError || p.neverAhead && lead > time.Duration(p.highestOffset) {
		w.find("false time: process %d issued a key %v ahead", p.id, lead)
	}
}

func (w *world) end() {
	for _, p := range w.slots {
		if p != nil && p.generator() != nil {
			w.running.Go(func() { _ = p.generator().Close() })
		}
	}
	w.running.Wait() // unanswered, every start and every release times out
	for _, p := range w.all {
		if g := p.generator(); g != nil {
			_ = g.Close()
			w.tally.losses += int(g.losses())
		}
	}
}
