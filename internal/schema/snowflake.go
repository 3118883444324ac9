package schema

import (
	"math/big"
	"time"
)

// leastSnowflake is about 70 trillion. No counter gets there from 1, and every
// preset layout passed it within the first year of its epoch.
const leastSnowflake = 1 << 46

// areSnowflakes judges sorted numbers. Small ones are ignored, because a table
// that has moved to Snowflakes still holds the keys that its counter gave.
func areSnowflakes(sorted []*big.Int, now time.Time) bool {
	var large []int64
	for _, n := range sorted {
		switch {
		case !n.IsInt64():
			return false
		case n.Int64() >= leastSnowflake:
			large = append(large, n.Int64())
		}
	}
	return len(large) > 0 && madeBy(now, large[len(large)-1]) && haveFields(large) && !countFromRoundNumber(large)
}

// madeBy reports whether a well-known layout could have made the key by now.
// Random 64-bit numbers fail this, since some of them lie far in the future.
func madeBy(now time.Time, key int64) bool {
	// Instagram's keys are the greatest: milliseconds since 2011, above 23 other bits.
	epoch := time.Date(2011, 8, 24, 21, 7, 2, 0, time.UTC)
	return key>>23 < now.Add(clockSlack).Sub(epoch).Milliseconds()
}

// haveFields reports whether the low bits repeat, as a sequence that starts
// again each tick does, and as the number of a node does. The low bits of
// other large numbers, such as timestamps and card numbers, are evenly spread.
func haveFields(numbers []int64) bool {
	const sequenceBits, nodeBits = 0x7f, 0x1f << 17
	for _, mask := range []int64{sequenceBits, nodeBits} {
		counts := map[int64]int{}
		for _, n := range numbers {
			counts[n&mask]++
			if 4*counts[n&mask] > len(numbers) {
				return true
			}
		}
	}
	return false
}

// countFromRoundNumber reports whether the numbers look like those of a counter
// that was started high, at 10^17 or at a shard's number times 2^48.
func countFromRoundNumber(sorted []int64) bool {
	near := 0
	for i := 1; i < len(sorted); i++ {
		if sorted[i]-sorted[i-1] <= 1000 {
			near++
		}
	}
	round := sorted[0]%1e13 < 1e10 || sorted[0]%(1<<44) < 1<<34
	return round && 2*near >= len(sorted)-1
}
