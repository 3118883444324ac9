package benchmarks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/experiment"
	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/workload"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/tools/dsn"
)

// Run measures each database in turn. Its errors are one line, with no password.
//
// If a later database or the clean-up fails, Run returns what it has measured
// together with the error. The results are nil if no database was finished.
func Run(ctx context.Context, c Config) (_ *Results, err error) {
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	file := &results.File{
		FormatVersion: results.FormatVersion, Keywright: c.Version, Command: c.Command,
		StartedAt: time.Now().UTC().Truncate(time.Second), Client: describeClient(),
	}
	if c.Like != "" {
		file.Command += " --like " + schema.ShellWord(c.Like)
	}
	var sources []dsn.Source
	for _, address := range c.DSNs {
		source, err := dsn.Parse(address)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
		file.Command += " --dsn " + schema.ShellWord(source.String())
	}

	scratch, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	b := &bench{Config: c, options: options, scratch: scratch}
	if err = b.open(ctx, sources); err == nil {
		err = b.measure(ctx, file)
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("interrupted: %w", ctx.Err())
	}
	if err = errors.Join(err, b.close(ctx)); err != nil {
		err = scrubbed{err, sources}
	}
	if len(file.Runs) == 0 {
		return nil, err
	}
	return &Results{file}, err
}

// A bench holds what a run has opened.
type bench struct {
	Config
	options experiment.Options
	scratch string // a temporary folder
	servers []*probe.Server
}

// scratchSource names a SQLite database in the temporary folder, set up as an
// application would: with a WAL, and otherwise SQLite's defaults.
func (b *bench) scratchSource(name string) (dsn.Source, error) {
	return dsn.Parse("sqlite:" + filepath.Join(b.scratch, name) + "?_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)")
}

// open connects to every server first, so that a typing error in the last DSN
// does not cost the whole run.
func (b *bench) open(ctx context.Context, sources []dsn.Source) error {
	if len(sources) == 0 {
		b.noticeOtherFolders()
		embedded, err := b.scratchSource(embeddedFile)
		if err != nil {
			return err
		}
		sources = []dsn.Source{embedded}
	}
	for i, source := range sources {
		server, err := probe.Open(ctx, source)
		if err != nil {
			return err
		}
		switch {
		case len(b.DSNs) == 0:
			server.Info.Name = "embedded"
		case slices.ContainsFunc(b.servers, func(s *probe.Server) bool { return s.Info.Name == server.Info.Name }):
			server.Info.Name += fmt.Sprintf(" (DSN %d)", i+1)
		}
		b.servers = append(b.servers, server)
	}
	registry, err := b.scratchSource("leases.db")
	if err == nil {
		b.options.Leases, err = workload.OpenLeases(ctx, registry)
	}
	return err
}

func (b *bench) measure(ctx context.Context, file *results.File) error {
	// Every server is prepared first, so that a missing table does not cost a whole run.
	options := make([]experiment.Options, len(b.servers))
	for i, server := range b.servers {
		var err error
		if options[i], err = b.prepare(ctx, server); err != nil {
			return fmt.Errorf("%s: %w", server.Info.Name, err)
		}
	}
	for i, server := range b.servers {
		o := options[i]
		o.Progress = func(task string, done float64) {
			if b.Progress != nil {
				b.Progress(server.Info.Engine+" "+task, (float64(i)+done)/float64(len(b.servers)))
			}
		}
		runs, err := experiment.Run(ctx, server, o)
		if err != nil {
			for i := range file.Runs {
				file.Runs[i].Kept = false // after a failure, close removes every table
			}
			return fmt.Errorf("%s: %w", server.Info.Name, err)
		}
		file.Servers, file.Runs = append(file.Servers, server.Info), append(file.Runs, runs...)
	}
	if b.Keep {
		for _, server := range b.servers {
			server.Keep()
		}
	}
	return nil
}

func (b *bench) close(ctx context.Context) (err error) {
	for _, server := range b.servers {
		err = errors.Join(err, server.Close(ctx))
	}
	if b.options.Leases != nil {
		err = errors.Join(err, b.options.Leases.Close())
	}
	return errors.Join(err, os.RemoveAll(b.scratch))
}

// scrubbed is an error on one line, without any source's password.
type scrubbed struct {
	error
	sources []dsn.Source
}

func (s scrubbed) Unwrap() error { return s.error }

func (s scrubbed) Error() string {
	message := strings.ReplaceAll(s.error.Error(), "\n", "; ")
	for _, source := range s.sources {
		message = source.Scrub(message)
	}
	return message
}
