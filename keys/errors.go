package keys

import (
	"errors"
	"fmt"
	"time"
)

// Errors of a generator. Test for them with [errors.Is].
var (
	// ErrClosed is the answer of a generator after Close.
	ErrClosed = errors.New("keys: the generator is closed")
	// ErrUnavailable means that the reserved time or numbers are used up, and
	// the server has not confirmed more. It comes with the last error from the
	// server, and passes by itself once that answers.
	ErrUnavailable = errors.New("keys: the reservation is used up and no more was confirmed")
	// ErrClockBehind matches every [*ClockError].
	ErrClockBehind = errors.New("keys: the clock is behind")
	// ErrOutsideLayout means that a time is before the layout's epoch or after its end.
	ErrOutsideLayout = errors.New("keys: the time is outside the layout")
)

// Errors of a registry. Test for them with [errors.Is].
var (
	// ErrNodesHeld means that every node is leased. The lease of a process that
	// ended without Close lasts for up to one window more.
	ErrNodesHeld = errors.New("keys: all nodes are held")
	// ErrMarksAhead means that nodes are free, but reserved beyond the caller's clock.
	ErrMarksAhead = errors.New("keys: the marks of all free nodes are in the future")
	// ErrClockSkew means that the registry does not believe the caller's clock.
	ErrClockSkew = errors.New("keys: the local clock disagrees with the registry")
	// ErrLayoutMismatch means that the namespace is in use with another layout.
	ErrLayoutMismatch = errors.New("keys: the namespace has another layout")
	// ErrLeaseLost is the answer of [Registry.Extend] once the token is no
	// longer the node's. The generator then acquires a node anew.
	ErrLeaseLost = errors.New("keys: the lease was lost")
)

// A ClockError reports that the local clock is too far behind a key: the last
// one issued, after the clock stepped back, or one given to [Snowflake.Observe].
type ClockError struct {
	// Behind is how far the key's time is ahead of the clock.
	Behind time.Duration
}

func (e *ClockError) Error() string {
	return fmt.Sprintf("%v: the next key would be %v ahead of it; correct the clock, or retry when it has caught up", ErrClockBehind, e.Behind)
}

// Unwrap returns [ErrClockBehind].
func (e *ClockError) Unwrap() error { return ErrClockBehind }
