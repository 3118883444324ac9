package sequence

import (
	"context"
	"errors"
	"time"
)

// tendEvery is how often a Sequence shows that its counter is still where the note
// says. A restart counts all the time since the note as lost, so without this an
// idle weekend would cost as many numbers as a backup of that age.
const tendEvery = 2 * noteAge

// tend keeps the counter's note fresh until the Sequence ends.
func (s *Sequence) tend() {
	for {
		select {
		case <-s.life.Done():
			return
		case <-time.After(tendEvery):
		}
		ctx, cancel := context.WithTimeout(s.life, s.config.MaxWait)
		err := s.counter.look(ctx)
		cancel()
		if err != nil && s.life.Err() == nil {
			s.config.Logger.Warn("keywright: a sequence could not update its note", "name", s.config.Name, "error", err)
		}
		if errors.Is(err, ErrRewound) {
			s.deliver(span{}, err)
			return
		}
	}
}
