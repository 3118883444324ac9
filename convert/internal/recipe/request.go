package recipe

import (
	"database/sql"
	"time"

	"github.com/keywright/keywright/internal/schema"
)

// A Target is what a key is converted to.
type Target = schema.Target

// The targets.
const (
	// BigInt widens an integer key, its counter and its references to 64 bits.
	BigInt = schema.ToBigint
	// Binary stores text UUIDs in 16 bytes.
	Binary = schema.ToBinary
	// Snowflake takes two rounds. The first is BigInt. The second takes the
	// counter away, once writers bring their own keys.
	Snowflake = schema.ToSnowflake
	// Match, which is only for scripts, gives the references the type of their key.
	Match = schema.ToMatch
)

// A Request says what to convert. Names are as the user typed them.
type Request struct {
	// Table is TABLE or SCHEMA.TABLE.
	Table string `json:"table"`
	// With lists more tables, whose keys are converted in the same pass.
	With []string `json:"with,omitempty"`
	To   Target   `json:"to"`
	// Also lists columns that refer to the key without a foreign key, each as
	// TABLE.COLUMN or SCHEMA.TABLE.COLUMN. A pattern with * or ? stands for
	// the likely references that it fits.
	Also []string `json:"also,omitempty"`
	// Not lists likely references that are none, in the same way. Where both
	// lists fit a column, the entry that spells out more of its name decides.
	Not []string `json:"not,omitempty"`
}

// Options say how to run a conversion. The zero value has the defaults.
type Options struct {
	// NoSwap stops before the swap, and leaves the copy proved and in step with the original.
	NoSwap bool
	// Swap confirms a swap that an unchanged application would not survive.
	Swap bool
	// KeepOld keeps the old tables in step after the swap, so that it can be reverted.
	KeepOld bool
	// Workers is the number of connections that copy, build and prove at once. The
	// default is 2, and the most is 32.
	Workers int
	// Rest makes a worker rest that many times as long as each batch took.
	Rest float64
	// ThrottleQuery pauses the batches while it returns a number above 0.
	ThrottleQuery string
	// LockWait is how long one attempt may wait for a lock. The application's
	// statements queue behind it for that long. The default is 100 ms.
	LockWait time.Duration
	// Patience is how long to keep trying for a lock. The default is 10 minutes.
	Patience time.Duration
	// BatchTime is how long one batch should take. The default is 50 ms.
	BatchTime time.Duration
	// MaxLag is how far a replica may fall behind before the copy pauses. The
	// default is 5 s.
	MaxLag time.Duration
	// Replicas are asked for their lag, where the primary does not know it.
	Replicas []*sql.DB
	// Subscribers are the databases that follow this one by PostgreSQL's logical replication.
	Subscribers []*sql.DB
	// Observe, if set, is told of progress, by one goroutine at a time. The run waits for it to return.
	Observe func(Event)
}

// MostWorkers is the limit of Options.Workers.
const MostWorkers = 32

// withDefaults fills in each option that is zero.
func (o Options) withDefaults() Options {
	orDefault := func(d *time.Duration, value time.Duration) {
		if *d <= 0 {
			*d = value
		}
	}
	orDefault(&o.LockWait, 100*time.Millisecond)
	orDefault(&o.Patience, 10*time.Minute)
	orDefault(&o.BatchTime, 50*time.Millisecond)
	orDefault(&o.MaxLag, 5*time.Second)
	if o.Workers = min(o.Workers, MostWorkers); o.Workers <= 0 {
		o.Workers = 2
	}
	if o.Observe == nil {
		o.Observe = func(Event) {}
	}
	return o
}

// An Event reports progress within one step.
type Event struct {
	Kind EventKind
	// Step counts from 1 to Steps.
	Step, Steps int
	Title       string
	Phase       Phase
	// Done and Total are the work of a step that runs in batches, in any unit.
	// Total is an estimate.
	Done, Total int64
	// Share is the part of the whole conversion that is done, from 0 to 1. Left is
	// the time that the rest would take at this run's pace, or 0 while that is unknown.
	Share float64
	Left  time.Duration
	// Reason says what the step is waiting for.
	Reason string
}

// An EventKind says what an [Event] reports.
type EventKind int

// The kinds of event.
const (
	Started  EventKind = iota // the step is about to begin
	Advanced                  // a batch has committed
	Waiting                   // the step is held up
	Ended                     // the step's work is done, and the journal does not say so yet
)
