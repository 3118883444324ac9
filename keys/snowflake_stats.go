package keys

import "time"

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
	// Lead is how far the last key is ahead of the clock. See [Fence] for when
	// that is more than MaxLead.
	Lead time.Duration
	// Skew is how far the clock was ahead of the registry's at the last renewal
	// that succeeded, or zero if the registry has no clock.
	Skew time.Duration
	// ReservationLeft is how long keys would last if the registry went down now.
	ReservationLeft time.Duration
	// LeaseLosses counts the times that the node went to another process, or
	// was lost in a failover.
	LeaseLosses uint64
	// RegistryErrors counts failed renewals.
	RegistryErrors uint64
	// LayoutLeft is the time until [Layout.End].
	LayoutLeft time.Duration
}

func (is *issuer) stats() Stats {
	f, m := &is.format, &is.meter
	is.mu.Lock()
	defer is.mu.Unlock()
	c, now := is.look()
	s := Stats{
		Node:           c.node,
		Issued:         m.issued(c),
		SequenceUse:    float64(m.busiestTick(now, c).keys) / float64(f.sequenceMask+1),
		Waits:          m.waits,
		WaitTime:       m.waited,
		ClockSteps:     m.clockSteps,
		Lead:           c.lead(now),
		Skew:           c.lease.Skew,
		LeaseLosses:    m.leaseLosses,
		RegistryErrors: m.registryErrors,
		LayoutLeft:     max(f.End().Sub(now), 0),
	}
	if !is.closed {
		s.ReservationLeft = is.reservationLeft(now)
	}
	return s
}

// reservationLeft needs the mutex.
func (is *issuer) reservationLeft(now time.Time) time.Duration {
	lasts := func(l Lease) time.Duration {
		if is.format.tickAt(l.Ceiling) <= is.format.tickAt(l.Floor) {
			return 0
		}
		return min(is.slope.until(l.Ceiling, now), l.Fence.until(l.Ceiling, now))
	}
	left := lasts(is.cursor.Load().lease)
	if is.next != nil {
		left = max(left, lasts(*is.next))
	}
	return left
}

func (is *issuer) health() error {
	is.mu.Lock()
	defer is.mu.Unlock()
	c, now := is.look()
	o := is.obstacleAt(c, now)
	tooFarBehind := is.clockTooFarBehind(o, is.config.MaxWait)
	// An unready process gets no callers, so the probe wakes the renewer for them.
	is.askRenewer(o, tooFarBehind)

	// A burst can reach the ceiling before the clock does. That is no fault
	// while renewals work.
	inBurst := is.renewalErr == nil && is.format.tickAt(is.slope.Date(now)) <= c.ceiling
	if o.fatal != nil || tooFarBehind || (o.pastCeiling && !inBurst) {
		return is.explain(o)
	}
	return nil
}

const endWarning = 365 * 24 * time.Hour

// warnOfEnd logs once when the layout has less than a year left. It must be
// called without the mutex, since a logger may itself ask for keys.
func (is *issuer) warnOfEnd() {
	end := is.format.timeOf(is.format.lastTick + 1)
	is.mu.Lock()
	warn := !is.meter.warnedOfEnd && end.After(is.lastRead) && end.Sub(is.lastRead) < endWarning
	if warn {
		is.meter.warnedOfEnd = true
	}
	is.mu.Unlock()
	if warn {
		is.config.Logger.Warn("keywright: the layout has less than a year left; plan a change of layout", "end", end)
	}
}

// A meter holds the issuer's counts, under its mutex. It adds nothing to the
// cost of a key, because keys are counted by how far the cursor has moved.
type meter struct {
	earlierKeys    uint64 // issued under earlier leases
	waits          uint64
	waited         time.Duration
	clockSteps     uint64
	leaseLosses    uint64
	registryErrors uint64
	warnedOfEnd    bool

	tick       int64     // the clock's tick when keys were last issued
	tickBegan  time.Time // when the first of them was
	keysBefore uint64    // how many keys had been issued before it
	peak       tickLoad  // the busiest of the earlier ticks
}

// A tickLoad is how many keys were issued during one tick of the clock.
type tickLoad struct {
	at   time.Time
	keys uint64
}

func (m *meter) issued(c *cursor) uint64 { return m.earlierKeys + c.issued() }

func (m *meter) enterTick(tick int64, now time.Time, c *cursor) {
	if tick == m.tick {
		return
	}
	m.peak = m.busiestTick(now, c)
	m.tick = tick
	m.tickBegan = now
	m.keysBefore = m.issued(c)
}

// busiestTick returns the busier of the peak and the latest tick. It forgets a
// tick after a minute.
func (m *meter) busiestTick(now time.Time, c *cursor) (busiest tickLoad) {
	latest := tickLoad{at: m.tickBegan, keys: m.issued(c) - m.keysBefore}
	for _, load := range [...]tickLoad{m.peak, latest} {
		if load.keys >= busiest.keys && now.Sub(load.at).Abs() < time.Minute {
			busiest = load
		}
	}
	return busiest
}
