package recipe

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
)

// A Draft is a plan, with what it takes to carry it out.
type Draft struct {
	*Plan
	// Tasks has one task for each of the plan's steps.
	Tasks []Task
	// Scans look for rows that rule the conversion out.
	Scans []Scan
	// Basis is all that the copy is built from. A change to it stops a conversion that has begun.
	Basis []string
	// Notes go into the journal, for the recipe's work after the swap or an abort.
	Notes []Note
	// Neighbours are the tables outside the family that the steps alter.
	Neighbours []string
	// PreparesDeploy says that the next release cannot write until the Prepare phase has run.
	PreparesDeploy bool
	// Setup, if set, runs at the start of each run, before anything is written.
	Setup Job
	// Retreat, if set, runs when the Swap phase has failed.
	Retreat Job
}

// A Job is work on one connection.
type Job func(context.Context, *Session) error

// A Task is the work of one step. It must be safe to repeat, whole or in part.
type Task struct {
	Phase Phase
	Title string
	SQL   []string
	// Atomic runs the statements in one transaction. Otherwise each commits alone.
	Atomic bool
	// Run, if set, does the work, and SQL only shows what it will send.
	Run Job
	// Weight is how long the task should take beside the others, in bytes copied.
	Weight int64
}

// A Scan is a query for values that rule a conversion out. It selects one text
// column, and limits itself to a few rows.
type Scan struct {
	Query string
	// Problem starts the obstacle, and the values found end it.
	Problem string
}

// Add appends tasks, and their steps.
func (p *Draft) Add(tasks ...Task) {
	for _, t := range tasks {
		p.Tasks, p.Steps = append(p.Tasks, t), append(p.Steps, Step{t.Phase, t.Title, t.SQL})
	}
}

// Refuse adds an obstacle.
func (p *Draft) Refuse(format string, args ...any) {
	AddOnce(&p.Obstacles, fmt.Sprintf(format, args...))
}

// Warn adds a warning.
func (p *Draft) Warn(format string, args ...any) { AddOnce(&p.Warnings, fmt.Sprintf(format, args...)) }

// NeedGrant adds a GRANT that must run first.
func (p *Draft) NeedGrant(format string, args ...any) {
	AddOnce(&p.Grants, fmt.Sprintf(format, args...))
}

// AddOnce appends each item that the list lacks.
func AddOnce[T comparable](list *[]T, items ...T) {
	for _, item := range items {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
}

// Map returns a text for each item.
func Map[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

// Phase returns the tasks of one phase.
func (p *Draft) Phase(phase Phase) []Task {
	return slices.DeleteFunc(slices.Clone(p.Tasks), func(t Task) bool { return t.Phase != phase })
}

// Fingerprint sums up what the copy is built from.
func (p *Draft) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", p.Columns, p.Basis)))
}
