package recipe

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// A Plan says what a conversion will do, or why it cannot be done.
type Plan struct {
	Engine string `json:"engine"`
	// Table is the first of Tables, which are those whose keys were named.
	Table  string   `json:"table"`
	Tables []string `json:"tables"`
	To     Target   `json:"to"`
	// Columns are the columns whose type changes.
	Columns []PlannedColumn `json:"columns"`
	// LookAlikes are columns that seem to refer to the key, and are not converted.
	LookAlikes []string `json:"look_alikes"`
	// References has the same columns, each with its evidence.
	References []LookAlike `json:"references"`
	// Steps are in order, and so are their phases.
	Steps []Step `json:"steps"`
	// Obstacles rule the conversion out. Each names its cause, and a way round it.
	Obstacles []string `json:"obstacles"`
	// Grants are the GRANT statements that must run first. They rule it out too.
	Grants []string `json:"missing_grants"`
	// BeforeSwap lists what must be mended before the swap. The copy can be made meanwhile.
	BeforeSwap []string `json:"before_swap"`
	// Warnings say what will differ afterwards, apart from the types.
	Warnings []string `json:"warnings"`
	// Application says what the application must do, in order. After the last swap it has only what is left to do.
	Application []string `json:"application"`
	// NeedsConfirmation says that an unchanged application might not survive
	// the swap, so a run stops before it unless Options.Swap is set.
	NeedsConfirmation bool `json:"needs_swap_flag"`
	// DropsCounter marks the second round of a conversion to Snowflake: the columns are wide.
	DropsCounter bool `json:"drops_counter"`
	// DiskBytes estimates the space that the conversion needs while it runs, and
	// LogBytes what it writes to the WAL or the binary log.
	DiskBytes int64 `json:"disk_bytes"`
	LogBytes  int64 `json:"log_bytes"`
	// Seconds is how long tables of this size take at the pace of the manual's benchmark.
	Seconds int64 `json:"estimated_seconds"`

	// lasting is the part of Application that still applies after the swap.
	lasting []string
}

// Lasting marks advice as still applying after the swap, and returns it.
// It is no method, since package convert exports those of a Plan.
func Lasting(p *Plan, advice string) string {
	p.lasting = append(p.lasting, advice)
	return advice
}

// DropSpentAdvice removes what had to be done before the swap.
func DropSpentAdvice(p *Plan) {
	p.BeforeSwap = []string{}
	p.Application = slices.DeleteFunc(p.Application, func(advice string) bool { return !slices.Contains(p.lasting, advice) })
}

// A PlannedColumn is a column with its old and new types.
type PlannedColumn struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// A Phase is one of the three parts of a conversion.
type Phase string

// The phases, in order.
const (
	// Prepare builds the copy and proves it. A resumed run skips the steps that are done.
	Prepare Phase = "prepare"
	// Swap ends with the one step that the application notices. A resumed run
	// repeats the whole phase, unless that step has taken effect.
	Swap Phase = "swap"
	// Finish tidies up. A resumed run skips the steps that are done.
	Finish Phase = "finish"
	// Undo is the phase of the steps that remove a copy.
	Undo Phase = "undo"
)

// A Step is one piece of a plan.
type Step struct {
	Phase Phase    `json:"phase"`
	Title string   `json:"title"`
	SQL   []string `json:"sql"`
}

// Refused reports whether anything rules the conversion out.
func (p *Plan) Refused() bool { return len(p.Obstacles)+len(p.Grants) > 0 }

// Undecided returns the likely references that neither --also nor --not has. A conversion does not start while there is one.
func (p *Plan) Undecided() (likely []string) {
	for _, l := range p.References {
		if l.Certainty == schema.Likely {
			likely = append(likely, l.Column)
		}
	}
	return likely
}

// A RefusedError says that a conversion was not started, or not taken further.
type RefusedError struct{ Plan *Plan }

func (e *RefusedError) Error() string {
	causes := slices.Clone(e.Plan.Obstacles)
	for _, grant := range e.Plan.Grants {
		causes = append(causes, "a privilege is missing: "+grant)
	}
	return "cannot convert " + e.Plan.Table + ": " + strings.Join(causes, "; ")
}
