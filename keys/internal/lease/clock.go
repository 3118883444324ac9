package lease

import (
	"context"
	"fmt"
	"time"

	"github.com/keywright/keywright/keys"
)

// This file refuses a claim whose clock is not credible, so that one wrong clock
// cannot put a mark years ahead and block the node.

const maxSkew = time.Minute

// judgeClock returns how far the claim's clock is ahead of the store's, or why
// it is not believed. The token is the caller's, if it has one.
func (s step) judgeClock(c keys.Claim, token string, snapshot Snapshot) (time.Duration, error) {
	if snapshot.Now.IsZero() {
		return 0, s.judgeByMarks(c, token, snapshot)
	}
	// The store read its clock at some point since the step began. Only what
	// that delay cannot explain is skew.
	skew := c.Now.Sub(snapshot.Now)
	if skew < 0 {
		skew = min(skew+time.Since(s.began), 0)
	}
	if skew.Abs() > maxSkew {
		return skew, fmt.Errorf("%w: it reads %s and the server's %s, more than %v apart; correct whichever is wrong",
			keys.ErrClockSkew, stamp(c.Now), stamp(snapshot.Now), maxSkew)
	}
	return skew, nil
}

// judgeHoldersClock is judgeClock for a snapshot that may have the holder's node
// alone. It reads the other nodes only if the verdict depends on them.
func (s step) judgeHoldersClock(ctx context.Context, c keys.Claim, token string, own Snapshot) (time.Duration, error) {
	if !own.Now.IsZero() || agreesWithMarks(c, own) {
		return s.judgeClock(c, token, own)
	}
	all, err := s.store.Nodes(ctx, 0, AnyNode)
	if err != nil {
		return 0, err
	}
	return s.judgeClock(c, token, all)
}

// agreesWithMarks reports whether the clock has not jumped, or is close to a
// time that was reserved before.
func agreesWithMarks(c keys.Claim, snapshot Snapshot) bool {
	highest, _ := summarize(snapshot)
	return c.Steady || highest.IsZero() || c.Now.Sub(highest) <= maxSkew
}

// judgeByMarks serves a store that has no clock. A live holder keeps its mark
// ahead of its clock, so the true time is not far beyond the highest mark.
//
// It takes two other live holders to contradict a clock. One could itself be
// wrong, and would lock out every right clock. The caller's own lease proves
// nothing either: after a suspend it is stale, and the clock is right.
func (s step) judgeByMarks(c keys.Claim, token string, snapshot Snapshot) error {
	if agreesWithMarks(c, snapshot) {
		return nil
	}
	highest, held := summarize(snapshot)
	others := 0
	for _, n := range held {
		if n.Token != token {
			others++
		}
	}
	if others >= 2 {
		return fmt.Errorf("%w: it reads %s, and the live holders have reserved only to %s; correct whichever is wrong",
			keys.ErrClockSkew, stamp(c.Now), stamp(highest))
	}
	if c.Now.Sub(highest) > s.config.MaxJump {
		return fmt.Errorf("%w: it reads %s, and the last use was at %s; if the clock is right, raise MaxJump or run 'keywright nodes repair'",
			keys.ErrClockSkew, stamp(c.Now), stamp(highest))
	}
	return nil // the namespace was idle, or the process was suspended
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
