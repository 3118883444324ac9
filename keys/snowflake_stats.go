package keys

import (
	"sync/atomic"
	"time"
)

// Stats is a snapshot of a [Snowflake]. The counts are totals since its start.
type Stats struct {
	Node int
	// Issued counts keys.
	Issued uint64
	// SequenceUse is the share of a tick's sequence that the busiest tick of about
	// the last minute drew. Above 1, it borrowed from later ticks.
	SequenceUse float64
	// Waits counts the times that a caller slept, and WaitTime adds them up.
	Waits    uint64
	WaitTime time.Duration
	// ClockSteps counts readings of the wall clock that were before the previous one.
	ClockSteps uint64
	// Lead is how far the last key is ahead of the clock.
	Lead time.Duration
	// Skew is how far the clock was ahead of the registry's at the last renewal
	// that succeeded, or zero if the registry has no clock.
	Skew time.Duration
	// ReservationLeft is how long keys would last if the registry went down now.
	ReservationLeft time.Duration
	// LeaseLosses counts the times that the node went to another process.
	LeaseLosses uint64
	// RegistryErrors counts failed renewals.
	RegistryErrors uint64
	// LayoutLeft is the time until [Layout.End].
	LayoutLeft time.Duration
}

// Stats returns a snapshot. It does not talk to the registry.
func (g *Snowflake) Stats() Stats {
	f, m := &g.format, &g.meter
	g.mu.Lock()
	defer g.mu.Unlock()
	t, now := g.term.Load(), g.readClock()
	s := Stats{
		Node:           t.node,
		Issued:         m.issued(t),
		SequenceUse:    float64(m.busiest(now, t).keys) / float64(f.sequenceMask+1),
		Waits:          m.waits,
		WaitTime:       m.waited,
		ClockSteps:     m.clockSteps,
		Lead:           max(f.timeOf(f.tickOf(t.reached())).Sub(now), 0),
		Skew:           t.lease.Skew,
		LeaseLosses:    m.leaseLosses,
		RegistryErrors: m.registryErrors,
		LayoutLeft:     max(f.End().Sub(now), 0),
	}
	if !g.closed {
		s.ReservationLeft = max(t.lease.Ceiling.Sub(now), 0)
	}
	return s
}

// Health returns nil if a key can be issued without a failure, and otherwise the
// error that a caller is heading for. It suits a readiness probe: it does not
// wait, and stays nil through an outage while reserved time remains.
func (g *Snowflake) Health() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	t, now := g.term.Load(), g.readClock()
	s := g.stallAt(t, now)
	tooLong := g.tooLong(s, g.config.MaxWait)
	g.askKeeper(s, tooLong) // an unready process gets no callers to do it
	merelyFast := s.registry && g.registryErr == nil && g.format.tickAt(now) <= t.ceiling
	if s.fatal != nil || tooLong || s.registry && !merelyFast {
		return g.explain(s)
	}
	return nil
}

// A meter holds the counts. It needs the generator's mutex, and costs the
// lock-free path nothing: keys are counted by the positions that they took.
type meter struct {
	retired        uint64 // keys of earlier terms
	waits          uint64
	waited         time.Duration
	clockSteps     uint64
	leaseLosses    uint64
	registryErrors uint64

	tick        int64 // the clock's, when keys were last issued
	tickEntered time.Time
	keysBefore  uint64 // that tick
	peak        tickLoad

	warnedOfEnd atomic.Bool // needs no mutex
}

type tickLoad struct {
	at   time.Time
	keys uint64
}

func (m *meter) issued(t *term) uint64 { return m.retired + t.issued() }

func (m *meter) enterTick(tick int64, now time.Time, t *term) {
	if tick != m.tick {
		m.peak = m.busiest(now, t)
		m.tick, m.tickEntered, m.keysBefore = tick, now, m.issued(t)
	}
}

// busiest returns the busier of the peak and the latest tick, if they are recent.
func (m *meter) busiest(now time.Time, t *term) (busiest tickLoad) {
	for _, load := range [...]tickLoad{m.peak, {m.tickEntered, m.issued(t) - m.keysBefore}} {
		if load.keys >= busiest.keys && now.Sub(load.at).Abs() < time.Minute {
			busiest = load
		}
	}
	return busiest
}

const endWarning = 365 * 24 * time.Hour

// warnOfEnd logs once when the layout has less than a year left.
func (g *Snowflake) warnOfEnd(now time.Time) {
	end := g.format.timeOf(g.format.lastTick + 1)
	if end.Sub(now) < endWarning && !g.meter.warnedOfEnd.Swap(true) {
		g.config.Logger.Warn("keywright: the layout has less than a year left; plan a change of layout", "end", end)
	}
}
