package lease

import (
	"fmt"
	"time"

	"github.com/keywright/keywright/keys"
)

const maxSkew = time.Minute

// judgeClock refuses a claim whose clock is not credible, so that one wrong
// clock cannot put a mark years ahead. Uniqueness does not depend on it. It
// returns how far the clock is ahead of the store's. The token is the caller's, if it has one.
func (r *Registry) judgeClock(c keys.Claim, token string, s Snapshot, asked time.Time) (time.Duration, error) {
	if s.Now.IsZero() {
		return 0, r.judgeByMarks(c, token, s)
	}
	// The store read its clock at some point since we were asked. Only what that
	// delay cannot explain is skew.
	skew := c.Now.Sub(s.Now)
	if skew < 0 {
		skew = min(skew+time.Since(asked), 0)
	}
	if skew.Abs() > maxSkew {
		return skew, fmt.Errorf("%w: it reads %s and the server's %s, more than %v apart; correct whichever is wrong",
			keys.ErrClockSkew, stamp(c.Now), stamp(s.Now), maxSkew)
	}
	return skew, nil
}

// judgeByMarks stands in for a clock. A live holder's mark is not behind its
// clock, so the true time is not far beyond the highest mark. One stranger's word
// is not taken for that, or a single slow clock would lock out every right one.
// Without witnesses, the namespace may just have been idle.
func (r *Registry) judgeByMarks(c keys.Claim, token string, s Snapshot) error {
	highest, held := summarize(s)
	ahead := c.Now.Sub(highest)
	witnessed := len(held) > 1 || len(held) == 1 && held[0].Token == token
	switch {
	case highest.IsZero() || c.Steady:
	case witnessed && ahead > maxSkew:
		return fmt.Errorf("%w: it reads %s, and the live holders have reserved only to %s; correct whichever is wrong",
			keys.ErrClockSkew, stamp(c.Now), stamp(highest))
	case ahead > r.config.MaxJump:
		return fmt.Errorf("%w: it reads %s, and the last use was at %s; if the clock is right, raise MaxJump or run 'keywright nodes repair'",
			keys.ErrClockSkew, stamp(c.Now), stamp(highest))
	}
	return nil
}

// summarize returns the highest mark, and the nodes that are held.
func summarize(s Snapshot) (highest time.Time, held []Node) {
	for _, n := range s.Nodes {
		highest = later(highest, n.Mark)
		if n.Held {
			held = append(held, n)
		}
	}
	return highest, held
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
