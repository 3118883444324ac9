package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/report"
)

// convertProgress prints a line for each step. Within a step it draws a bar for
// the whole run on a terminal, and elsewhere prints a plain line now and then.
type convertProgress struct {
	w        io.Writer
	terminal bool
	// began says that some step has started.
	began bool
	bar   *progressbar.ProgressBar
	// printed is the time of the last line, and waited that of the last one about a wait.
	printed, waited time.Time
}

const convertLineEvery = 5 * time.Second

func newConvertProgress(w io.Writer) *convertProgress {
	file, ok := w.(*os.File)
	return &convertProgress{w: w, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

func (p *convertProgress) observe(e convert.Event) {
	switch e.Kind {
	case convert.Started:
		if p.began && e.Step == 1 {
			p.print("Those steps are done. Further ones follow:")
		}
		p.began, p.waited = true, time.Time{}
		p.print(fmt.Sprintf("step %d of %d: %s", e.Step, e.Steps, e.Title))
	case convert.Waiting: // most waits are over at once
		if p.waited.IsZero() {
			p.waited = time.Now().Add(time.Second - convertLineEvery)
		}
		if time.Since(p.waited) >= convertLineEvery {
			p.waited = time.Now()
			p.print("  waiting for " + e.Reason)
		}
	case convert.Advanced:
		p.advance(e)
	case convert.Ended:
		p.clear()
	}
}

func (p *convertProgress) advance(e convert.Event) {
	if e.Left == 0 {
		return
	}
	percent, note := int(100*e.Share), fmt.Sprintf("about %v left in all", roughly(e.Left))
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
