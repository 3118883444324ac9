package convert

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

	// scans look for rows that rule the conversion out.
	scans []scan
	// basis is whatever the copy relies on that the first phase's SQL does not
	// show. A change to either stops a conversion that has begun.
	basis []string
	// notes go into the journal, for the recipe's work after the swap or an abort.
	notes []note
	// neighbours are the tables outside the family that the steps alter.
	neighbours []string
	// preparesDeploy says that the next release cannot write until the Prepare phase has run.
	preparesDeploy bool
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

	// atomic runs the statements in one transaction. Otherwise each commits alone.
	atomic bool
	// incidental says that the copy does not depend on how this step is done, so
	// its SQL may differ between runs.
	incidental bool
	// run, if set, does the work, and SQL only shows what it will send.
	run func(context.Context, *session) error
}

// A scan is a query for values that rule a conversion out. It selects one text
// column, and limits itself to a few rows.
type scan struct {
	query string
	// problem starts the obstacle, and the values found end it.
	problem string
}

// Refused reports whether anything rules the conversion out.
func (p *Plan) Refused() bool { return len(p.Obstacles)+len(p.Grants) > 0 }

func (p *Plan) add(steps ...Step) { p.Steps = append(p.Steps, steps...) }

func (p *Plan) refuse(format string, args ...any) {
	addOnce(&p.Obstacles, fmt.Sprintf(format, args...))
}

func (p *Plan) warn(format string, args ...any) { addOnce(&p.Warnings, fmt.Sprintf(format, args...)) }

func (p *Plan) needGrant(format string, args ...any) {
	addOnce(&p.Grants, fmt.Sprintf(format, args...))
}

func addOnce[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// follow puts the advice of an earlier round's plan before this one's.
func (p *Plan) follow(earlier *Plan) {
	warnings, application := p.Warnings, p.Application
	p.Warnings, p.Application = slices.Clone(earlier.Warnings), slices.Clone(earlier.Application)
	for _, warning := range warnings {
		addOnce(&p.Warnings, warning)
	}
	for _, task := range application {
		addOnce(&p.Application, task)
	}
}

// phase returns the steps of one phase.
func (p *Plan) phase(phase Phase) []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return s.Phase != phase })
}

// fingerprint sums up what the copy is built from.
func (p *Plan) fingerprint() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q", p.Columns, p.basis)
	for _, step := range p.phase(Prepare) {
		if !step.incidental {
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
