package recipe

import (
	"context"
	"sync"
	"time"
)

// progress follows a run through its tasks. Its lock also guards the journal while workers run.
type progress struct {
	sync.Mutex
	event Event
	// before, current and all are the weights of the earlier tasks, of this one and of the whole plan.
	before, current, all int64
	// The run was at the share firstShare at the time first.
	first      time.Time
	firstShare float64
	saved      time.Time
}

// stepUnits is Event.Total.
const stepUnits = 1_000_000

// Expect starts the count of steps.
func (s *Session) Expect(tasks []Task) {
	p := &s.progress
	p.event, p.before, p.current, p.all, p.first = Event{Steps: len(tasks)}, 0, 0, 0, time.Time{}
	for _, t := range tasks {
		p.all += t.Weight + 1
	}
}

// Enter moves on to the next task, and returns its event.
func (s *Session) Enter(t Task) Event {
	p := &s.progress
	p.event = Event{Step: p.event.Step + 1, Steps: p.event.Steps, Title: t.Title, Phase: t.Phase, Left: p.event.Left}
	p.before, p.current = p.before+p.current, t.Weight+1
	p.event.Share = p.share(0)
	return p.event
}

// Leave goes back to before some tasks, which are to run again.
func (s *Session) Leave(tasks []Task) {
	p := &s.progress
	p.before, p.current = p.before+p.current, 0
	for _, t := range tasks {
		p.before, p.event.Step = p.before-t.Weight-1, p.event.Step-1
	}
}

func (p *progress) share(ofStep float64) float64 {
	return min(1, (float64(p.before)+ofStep*float64(p.current))/float64(max(p.all, 1)))
}

// Report tells the observer of the current step.
func (s *Session) Report(kind EventKind) {
	s.progress.event.Kind = kind
	s.Options.Observe(s.progress.event)
}

// Advance reports that a share of the current step is done.
func (s *Session) Advance(ctx context.Context, share float64) error {
	return s.advance(ctx, share, nil)
}

func (s *Session) advance(ctx context.Context, share float64, at *Position) error {
	p := &s.progress
	p.Lock()
	defer p.Unlock()
	p.event.Done, p.event.Total, p.event.Share = int64(share*stepUnits), stepUnits, p.share(share)
	// A resumed run does not start at 0, so the pace is measured from its first report.
	if gained := p.event.Share - p.firstShare; p.first.IsZero() || gained < 0 {
		p.first, p.firstShare = time.Now(), p.event.Share
	} else if gained > 0 {
		p.event.Left = time.Duration(float64(time.Since(p.first)) * (1 - p.event.Share) / gained)
	}
	if at != nil {
		s.Journal.Position = *at
	}
	s.record(ctx, "")
	s.Report(Advanced)
	return context.Cause(ctx)
}

func (s *Session) waiting(ctx context.Context, reason string) {
	p := &s.progress
	p.Lock()
	defer p.Unlock()
	s.record(ctx, reason)
	event := p.event
	event.Kind, event.Reason = Waiting, reason
	s.Options.Observe(event)
}

// record saves the journal now and then, for the status and for a resumed walk. Both
// can do with an older one, so a failure is left for the next statement to meet.
func (s *Session) record(ctx context.Context, waitsFor string) {
	p, j := &s.progress, s.Journal
	// Only a run that has entered a step holds the conversion lock.
	if j == nil || p.event.Step == 0 || time.Since(p.saved) < checkEvery && (waitsFor == "") == (j.WaitsFor == "") {
		return
	}
	j.Share, j.Left, j.WaitsFor, p.saved = p.event.Share, p.event.Left, waitsFor, time.Now()
	_ = s.writeJournal(ctx, s.updateJournal())
}
