package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/report"
)

// convertProgress prints a line for each step. Within a step it draws a bar on a
// terminal, and elsewhere prints a plain line now and then.
type convertProgress struct {
	w        io.Writer
	terminal bool
	// began says that some step has started.
	began bool
	bar   *progressbar.ProgressBar
	// first is the step's first report of work, and firstAt is its time. A
	// resumed step does not start at 0, so the pace is measured from there.
	first   convert.Event
	firstAt time.Time
	// printed is the time of the last line, and waited is the last reason to wait that was printed.
	printed time.Time
	waited  string
}

const convertLineEvery = 5 * time.Second

func newConvertProgress(w io.Writer) *convertProgress {
	file, ok := w.(*os.File)
	return &convertProgress{w: w, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

func (p *convertProgress) observe(e convert.Event) {
	switch e.Kind {
	case convert.Started:
		p.began, p.firstAt, p.waited = true, time.Time{}, ""
		p.print(fmt.Sprintf("step %d of %d: %s", e.Step, e.Steps, e.Title))
	case convert.Waiting:
		if p.waited == "" || time.Since(p.printed) >= convertLineEvery {
			p.waited = e.Reason
			p.print("  waiting for " + e.Reason)
		}
	case convert.Advanced:
		p.advance(e)
	case convert.Ended:
		p.clear()
	}
}

func (p *convertProgress) advance(e convert.Event) {
	if p.firstAt.IsZero() || e.Done < p.first.Done {
		p.first, p.firstAt = e, time.Now()
	}
	if e.Done <= p.first.Done {
		return
	}
	left := time.Duration(float64(time.Since(p.firstAt)) * float64(e.Total-e.Done) / float64(e.Done-p.first.Done))
	percent, note := int(100*e.Done/e.Total), fmt.Sprintf("about %v left", left.Round(time.Second))
	if !p.terminal {
		if time.Since(p.printed) >= convertLineEvery {
			p.print(fmt.Sprintf("  %d%%, %s", percent, note))
		}
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(100, progressbar.OptionSetWriter(p.w), progressbar.OptionSetWidth(32),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionShowDescriptionAtLineEnd())
	}
	p.bar.Describe(note)
	_ = p.bar.Set(min(percent, 99)) // the total is an estimate, and a full bar draws no more
}

func (p *convertProgress) print(line string) {
	p.clear()
	p.printed = time.Now()
	fmt.Fprintln(p.w, report.Printable(line))
}

// clear takes the bar off the terminal.
func (p *convertProgress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
