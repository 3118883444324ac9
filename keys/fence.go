package keys

import "time"

// A Fence is a time up to which a registry grants no more ticks, because its
// server changed and may have lost leases that reach that far. The zero value is none.
//
// A holder does not wait for the fence. It dates its keys just above it, and
// lets their time run at half speed until the clock has caught up. All holders
// use the same line, so their keys still sort by time. With the defaults:
//
//	seconds since the change   2   30   60   90   122   150
//	time in the keys          62   76   91  106   122   150
type Fence struct {
	At time.Time
	// From is when the keys begin to move on from At, by the holder's clock. It is
	// zero for a holder whose keys may not be ahead of the clock, and which waits.
	From time.Time
}

// Date returns the time to put in a key when the holder's clock reads now.
func (f Fence) Date(now time.Time) time.Time {
	if f.From.IsZero() {
		return now
	}
	if date := f.At.Add(max(now.Sub(f.From), 0) / 2); date.After(now) {
		return date
	}
	return now
}

// until returns how long it is until [Fence.Date] passes date.
func (f Fence) until(date, now time.Time) time.Duration {
	left := date.Sub(now)
	switch {
	case f.From.IsZero():
		return max(left, 0)
	case date.Before(f.At):
		return 0
	}
	above := date.Sub(f.At)
	return max(min(left, f.From.Add(above).Add(above).Sub(now)), 0)
}
