// Package keys makes primary keys in the application: UUIDv7 and UUIDv4, which
// need no coordination, and 64-bit Snowflakes, which lease a node number.
//
// # Why a Snowflake never repeats
//
// A heartbeat cannot keep two processes off one node: a holder that is paused
// or cut off goes on issuing after the node was handed on. So a holder here
// reserves time. For each node the [Registry] stores a token and a mark, the
// latest time that any holder may have put in a key.
//
//   - Acquiring sets a new random token and raises the mark in one atomic step.
//     The holder may use the ticks above the old mark, its floor, up to the new
//     one, its ceiling.
//   - The holder raises the mark in the background, on condition that the token
//     is still its own. The ceiling follows only when the registry confirms.
//   - Every key is checked against the ceiling, so a process that wakes from a
//     pause can use only ticks that no successor will.
//   - [Snowflake.Close] stops issuing, and then gives back the ticks not used.
//
// Uniqueness therefore rests on the registry's compare-and-swap, and on no
// clock. The registry's clock decides only when a silent holder's node is
// offered again, and the holder's clock only which of its ticks it uses.
//
// Keys are unique among the generators of one registry and namespace. The
// promise ends where the registry loses a committed write, or where the memory
// of a running process is cloned.
package keys
