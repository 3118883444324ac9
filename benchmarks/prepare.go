package benchmarks

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/keywright/keywright/benchmarks/internal/experiment"
	"github.com/keywright/keywright/benchmarks/internal/like"
	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/tools/report"
)

const (
	scratchPrefix = "keywright_bench_"
	embeddedFile  = "bench.db"
	muchSpace     = 1 << 30 // bytes that are worth a notice
)

// prepare completes the options for one server, and gives its notices. It writes nothing.
func (b *bench) prepare(ctx context.Context, server *probe.Server) (o experiment.Options, err error) {
	o = b.options
	facts := server.Facts()
	if facts.InProcess {
		o.Rows = cmp.Or(o.Rows, sqliteRows)
	}
	o.Rows, o.Shape = cmp.Or(o.Rows, serverRows), shape.Standard(facts.TimeSQL)
	if b.Like != "" {
		if err := b.takeShape(ctx, server, &o); err != nil {
			return o, fmt.Errorf("--like: %w", err)
		}
	}

	leftovers, err := server.Leftovers(ctx)
	if err != nil {
		leftovers = []string{"Could not look for what other runs left: " + server.Source.Scrub(err.Error())}
	}
	for _, note := range leftovers {
		server.Info.Note(note)
		b.notice(note)
	}
	if bytes := o.SpaceNeeded(server); bytes >= muchSpace {
		b.notice(fmt.Sprintf("This run needs up to about %s of space in %s, and more for the server's logs and on each replica. "+
			"To size a large table without filling it, use --project in place of --rows.", report.Size(bytes), server.Info.Name))
	}
	return o, nil
}

// takeShape reads the user's table. The key that it has today is always
// measured, since the others are compared with it.
func (b *bench) takeShape(ctx context.Context, server *probe.Server, o *experiment.Options) (err error) {
	if o.Like, err = like.Read(ctx, server.DB, server.Engine, b.Like); err != nil {
		return err
	}
	o.Shape, server.Info.Like = o.Like.Shape, o.Like.Describe()
	for _, note := range o.Like.Notes {
		server.Info.Note(note)
	}
	if today := o.Like.Key; today != "" && !slices.Contains(b.Keys, today) {
		c := b.Config
		c.Keys = append(slices.Clone(c.Keys), today)
		o.Kinds, err = c.kinds()
	}
	return err
}

// noticeOtherFolders names the temporary folders in which other runs have an embedded database.
func (b *bench) noticeOtherFolders() {
	databases, _ := filepath.Glob(filepath.Join(filepath.Dir(b.scratch), scratchPrefix+"*", embeddedFile)) // none, if the path is no pattern
	for _, database := range databases {
		b.notice(fmt.Sprintf("Another run left the folder %s. Unless it is still going, delete it.", filepath.Dir(database)))
	}
}

func (b *bench) notice(message string) {
	if b.Notice != nil {
		b.Notice(report.Printable(message))
	}
}
