package convert

import "github.com/keywright/keywright/convert/internal/recipe"

// What a caller asks for, and what it gets back. The recipes share these types.
type (
	// A Request says what to convert.
	Request = recipe.Request
	// A Target is what a key is converted to.
	Target = recipe.Target
	// Options say how to run a conversion. The zero value has the defaults.
	Options = recipe.Options
	// A Plan says what a conversion will do, or why it cannot be done.
	Plan = recipe.Plan
	// A Step is one piece of a plan.
	Step = recipe.Step
	// A Phase is one of the parts of a conversion.
	Phase = recipe.Phase
	// An Event reports progress within one step.
	Event = recipe.Event
	// An EventKind says what an [Event] reports.
	EventKind = recipe.EventKind
	// A RefusedError has the plan whose obstacles stopped a run.
	RefusedError = recipe.RefusedError
)

// The targets.
const (
	BigInt    = recipe.BigInt    // a 64-bit integer
	Binary    = recipe.Binary    // a UUID in 16 bytes
	Snowflake = recipe.Snowflake // a 64-bit integer without a counter
	Match     = recipe.Match     // for a [Script]: the key's own type, for its references
)

// The phases.
const (
	Prepare = recipe.Prepare // builds the copy
	Swap    = recipe.Swap    // puts it in place
	Finish  = recipe.Finish  // tidies up
	Undo    = recipe.Undo    // aborts
)

// The kinds of event.
const (
	Started  = recipe.Started  // the step is about to begin
	Advanced = recipe.Advanced // a batch has committed
	Waiting  = recipe.Waiting  // the step is held up
	Ended    = recipe.Ended    // the step's work is done
)
