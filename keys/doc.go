// Package keys makes primary keys in the application. A UUID needs no set-up:
//
//	id := keys.NewUUIDv7()
//
// A Snowflake takes 8 bytes instead of 16. Its generator leases a node number from a
// [Registry], which is usually your own database, through package sqlregistry:
//
//	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
//	if err != nil {
//		return err
//	}
//	defer gen.Close()
//
//	id, err := gen.Next(ctx)
//
// Make one generator for the process, and share it among goroutines. With GORM, package
// gormplugin does all this for you. Package sqltypes has the keys' types.
//
// The rest of this comment explains why a Snowflake never repeats. You do not need it to
// use the package.
//
// # Terms
//
// A Snowflake holds a tick, a node and a sequence. [Layout] shows the bits, and
// explains lanes, which only put the same three in another order.
//
//   - A tick is one step of a key's time: a millisecond by default.
//   - A node is a number that one generator uses at a time. That generator is
//     the node's holder.
//   - The sequence counts the keys that a node has made within one tick.
//   - A node's mark is the latest time that any holder may have put in a key.
//     The [Registry] stores it, with a random token that names the holder.
//   - A [Lease] is the right to a node's ticks after a floor, up to a ceiling.
//   - The window is how far ahead of its clock a holder keeps the mark.
//   - The lead is how far a key's time is ahead of the holder's clock.
//
// # Why a Snowflake never repeats
//
// Two keys are equal only if their node, tick and sequence are. A generator
// counts upward, so it never repeats itself. It remains to show that two leases
// of one node never share a tick.
//
// A heartbeat could not ensure that. A holder that is paused or cut off would go
// on issuing after its node was handed on. So a holder reserves time before it
// uses it:
//
//  1. To acquire a node, it writes a new token and raises the mark, in one
//     compare-and-swap. The old mark is its floor, and the new mark its ceiling.
//  2. To renew, it raises the mark again, on condition that the token is still
//     its own. Its ceiling rises only once the registry has confirmed that.
//  3. It checks every key against its ceiling.
//  4. To close, it first stops issuing. Then, on the same condition, it lowers
//     the mark to the last tick that it used, and never below its floor.
//
// So the mark is never below a tick that some holder has used or may still use,
// and the next holder starts above the mark:
//
//	ticks of node 7:  ... 100 | 101 ........... 160 | 161 ........... 220 |
//	                          |      holder A       |      holder B       |
//	                       A's floor     A's ceiling, B's floor      B's ceiling
//
// If A is paused at tick 130 and wakes after B took over, it can still use only
// ticks up to 160. Its next renewal is refused, and it acquires another node.
//
// The argument rests on the compare-and-swap, and on no clock. The registry's
// clock decides only when a silent holder's node is offered again. The holder's
// clock decides only which of its own ticks it uses.
//
// # Why a failover repeats none
//
// That argument needs a registry that keeps what it confirmed. A SQL server that
// fails over, or is restored, can forget a mark whose holder is still at work.
// It cannot tell what it forgot, but it can tell that it is no longer the same
// run of the same server. Call each such run a server. A namespace's reach is the
// longest Window plus MaxLead that its generators have, and is stored before a
// lease relies on it. Package sqlregistry adds two rules:
//
//   - The horizon. A server grants no tick beyond its own clock plus the reach.
//   - The fence. Before a new server grants anything, it records the time of the
//     change, which is when it takes that write. It then grants nobody a tick up
//     to that time, plus the reach, plus one second. That goes for renewals too.
//
// A grant counts only if the same server answers before and after its write, so
// both rules are applied by the clock and the record of the server that made it.
//
// Take two grants. If one server made both, it forgot nothing in between, and
// the first argument keeps them apart. Otherwise let server A, the earlier one,
// make its grant at time a on its clock, and let B record its change at time b
// on its own. A had stopped by then, and B's clock is at most a second behind
// A's, so a ≤ b + 1 s. Therefore
//
//	A's ceiling  ≤  a + reach  ≤  b + 1 s + reach  =  B's fence  ≤  B's floor
//
// Nothing here depends on how many servers came between A and B, on which marks
// or records of changes were lost, or on any holder's clock.
//
// A holder uses up the ticks that it has, and then goes on above the fence. B's
// horizon passes the fence a second after the change, so nobody waits longer.
// The price is that keys are dated ahead for a while; [Fence] shows how far.
//
// # Where the promise ends
//
// Keys are unique among the generators of one registry and namespace. The second
// argument made three assumptions: one server stops before the next takes over,
// and the change can be seen; their clocks agree within a second; and B knows
// the reach that A used. The manual's pages docs/failover.md and
// docs/registries.md say what breaks each, and what else can repeat a key.
package keys
