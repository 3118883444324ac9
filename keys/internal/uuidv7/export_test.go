package uuidv7

const (
	CursorMilliseconds = 1 << (64 - spareBits - counterBits - fractionBits)
	CounterSize        = 1 << counterBits
)

// CloneRandomOf gives g the other's random state, as a snapshot of a virtual machine would.
func (g *Generator) CloneRandomOf(other *Generator) { g.random = other.random }
