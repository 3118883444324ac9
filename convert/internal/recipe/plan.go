package recipe

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// A Plan says what a conversion will do, or why it cannot be done.
type Plan struct {
	Engine string `json:"engine"`
	Table  string `json:"table"`
	To     Target `json:"to"`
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
	// Warnings say what will differ afterwards, apart from the types.
	Warnings []string `json:"warnings"`
	// Application says what the application must do, in order.
	Application []string `json:"application"`
	// NeedsConfirmation says that an unchanged application would not survive
	// the swap, so a run stops before it unless Options.Swap is set.
	NeedsConfirmation bool `json:"needs_swap_flag"`
	// DropsCounter marks the second round of a conversion to Snowflake: the columns are wide.
	DropsCounter bool `json:"drops_counter"`
	// DiskBytes estimates the space that the conversion needs while it runs.
	DiskBytes int64 `json:"disk_bytes"`

	// Scans look for rows that rule the conversion out.
	Scans []Scan `json:"-"`
	// Basis is whatever the copy relies on that the first phase's SQL does not
	// show. A change to either stops a conversion that has begun.
	Basis []string `json:"-"`
	// Notes go into the journal, for the recipe's work after the swap or an abort.
	Notes []Note `json:"-"`
	// Neighbours are the tables outside the family that the steps alter.
	Neighbours []string `json:"-"`
	// PreparesDeploy says that the next release cannot write until the Prepare phase has run.
	PreparesDeploy bool `json:"-"`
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
	// Prepare builds the copy. A resumed run skips the steps that are done.
	Prepare Phase = "prepare"
	// Swap ends with the one step that the application notices. A resumed run
	// repeats the whole phase, unless that step has taken effect.
	Swap Phase = "swap"
	// Finish tidies up. A resumed run skips the steps that are done.
	Finish Phase = "finish"
	// Undo is the phase of an abort's steps.
	Undo Phase = "undo"
)

// A Step is one piece of work. It must be safe to repeat, whole or in part.
type Step struct {
	Phase Phase  `json:"phase"`
	Title string `json:"title"`
	// SQL must be the same on every run, so it holds no figure that moves.
	SQL []string `json:"sql"`

	// Atomic runs the statements in one transaction. Otherwise each commits alone.
	Atomic bool `json:"-"`
	// Incidental says that the copy does not depend on how this step is done, so
	// its SQL may differ between runs.
	Incidental bool `json:"-"`
	// Run, if set, does the work, and SQL only shows what it will send.
	Run func(context.Context, *Session) error `json:"-"`
}

// A Scan is a query for values that rule a conversion out. It selects one text
// column, and limits itself to a few rows.
type Scan struct {
	Query string
	// Problem starts the obstacle, and the values found end it.
	Problem string
}

// Refused reports whether anything rules the conversion out.
func (p *Plan) Refused() bool { return len(p.Obstacles)+len(p.Grants) > 0 }

// Add appends steps.
func (p *Plan) Add(steps ...Step) { p.Steps = append(p.Steps, steps...) }

// Refuse adds an obstacle.
func (p *Plan) Refuse(format string, args ...any) {
	AddOnce(&p.Obstacles, fmt.Sprintf(format, args...))
}

// Warn adds a warning.
func (p *Plan) Warn(format string, args ...any) { AddOnce(&p.Warnings, fmt.Sprintf(format, args...)) }

// NeedGrant adds a GRANT that must run first.
func (p *Plan) NeedGrant(format string, args ...any) {
	AddOnce(&p.Grants, fmt.Sprintf(format, args...))
}

// AddOnce appends an item unless the list has it.
func AddOnce[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// Follow puts the advice of an earlier round's plan before this one's.
func (p *Plan) Follow(earlier *Plan) {
	warnings, application := p.Warnings, p.Application
	p.Warnings, p.Application = slices.Clone(earlier.Warnings), slices.Clone(earlier.Application)
	for _, warning := range warnings {
		AddOnce(&p.Warnings, warning)
	}
	for _, task := range application {
		AddOnce(&p.Application, task)
	}
}

// Phase returns the steps of one phase.
func (p *Plan) Phase(phase Phase) []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return s.Phase != phase })
}

// fingerprint sums up what the copy is built from.
func (p *Plan) fingerprint() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q", p.Columns, p.Basis)
	for _, step := range p.Phase(Prepare) {
		if !step.Incidental {
			fmt.Fprintf(sum, "%q", step.SQL)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// A RefusedError says that a conversion was not started, or not resumed.
type RefusedError struct{ Plan *Plan }

func (e *RefusedError) Error() string {
	causes := slices.Clone(e.Plan.Obstacles)
	for _, grant := range e.Plan.Grants {
		causes = append(causes, "a privilege is missing: "+grant)
	}
	return "cannot convert " + e.Plan.Table + ": " + strings.Join(causes, "; ")
}
