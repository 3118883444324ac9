package sequence

import (
	"errors"
	"fmt"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys"
)

// Test for these with [errors.Is]. Like other generators, a [Sequence] also
// returns keys.ErrUnavailable and keys.ErrClosed. Without the tables, the
// constructors return keys.ErrNotMigrated.
var (
	// ErrExhausted means that the numbers would pass 2^63-1.
	ErrExhausted = errors.New("sequence: the numbers are used up")
	// ErrMismatch means that the name is in use with another stride, offset or key type.
	ErrMismatch = errors.New("sequence: the name is in use with other settings")
	// ErrRewound means that the stored counter fell below what this process had
	// seen, by more than the gap. Numbers may have been issued twice. The
	// Sequence raises the counter again, and then issues nothing more.
	ErrRewound = errors.New("sequence: the counter went back")
	// ErrInvalidName means that a name or request key is empty or over 255 bytes.
	ErrInvalidName = errors.New("sequence: invalid name")
	// ErrUnknownRequest means that a request key was never given a key, or has expired.
	ErrUnknownRequest = errors.New("sequence: the request key is unknown or has expired")
)

const maxNameBytes = 255

func checkName(what, name string) error {
	if len(name) == 0 || len(name) > maxNameBytes {
		return fmt.Errorf("%w: %s has %d bytes; it must have 1 to %d", ErrInvalidName, what, len(name), maxNameBytes)
	}
	return nil
}

// failed describes a database's error.
func failed(doing string, err error) error {
	if engine.MissingTable(err) && !errors.Is(err, keys.ErrNotMigrated) {
		return fmt.Errorf("sequence: %s: %w: %w", doing, keys.ErrNotMigrated, err)
	}
	return fmt.Errorf("sequence: %s: %w", doing, err)
}
