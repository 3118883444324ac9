// Conversion measures what it costs to widen a key while writers work: by
// keywright convert, by a plain ALTER TABLE and, on MySQL, by
// pt-online-schema-change. Each gets newly filled tables and the same writers.
//
//	go run ./benchmarks/conversion --dsn URL --rows 1000000
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/keywright/keywright/internal/tools/dsn"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "conversion:", err)
		os.Exit(1)
	}
}

const mostRows = 100_000_000

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	b := bench{steps: io.Discard}
	flags := flag.NewFlagSet("conversion", flag.ContinueOnError)
	flags.StringVar(&b.address, "dsn", "", "the URL of a PostgreSQL, MySQL or MariaDB database to create tables in")
	flags.IntVar(&b.rows, "rows", 1_000_000, "rows in all the tables of a shape")
	flags.DurationVar(&b.margin, "margin", time.Second, "how long the writers work before and after each method")
	flags.IntVar(&b.workers, "workers", 0, "the conversion's --workers; 0 is its default")
	replica := flags.String("replica", "", "the URL of a replica, whose catching up counts in each method's time")
	shapes := flags.String("shapes", "indexed,wide,family", "with commas between: indexed, wide, family, hub")
	only := flags.String("only", "convert,alter,pt-osc", "with commas between: convert, alter, pt-osc, and costs for what the triggers cost")
	steps := flags.Bool("steps", false, "print when each step of a conversion starts")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if b.rows < 100 || b.rows > mostRows {
		return fmt.Errorf("--rows must be from 100 to %d", mostRows)
	}
	if *steps {
		b.steps = stderr
	}
	source, err := dsn.Parse(b.address)
	if err != nil {
		return err
	}
	if b.db, err = source.Scripted().Open(ctx); err != nil {
		return err
	}
	defer b.db.Close()
	b.db.SetMaxIdleConns(busyWriters + 2)
	b.postgres, b.bind = source.Engine.Name == "postgres", source.Engine.Bind
	if *replica != "" {
		source, err := dsn.Parse(*replica)
		if err != nil {
			return err
		}
		db, err := source.Open(ctx)
		if err != nil {
			return err
		}
		defer db.Close()
		b.replicas = append(b.replicas, db)
	}
	if err := b.compare(ctx, strings.Split(*shapes, ","), strings.Split(*only, ","), stdout, stderr); err != nil {
		return errors.New(source.Scrub(err.Error()))
	}
	return nil
}

// compare measures some methods on some shapes.
func (b *bench) compare(ctx context.Context, shapes, methods []string, stdout, stderr io.Writer) error {
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "Shape\tMethod\tTime\tLongest stall\tStatements\tFailed\tSize\tLog")
	ran := false
	for _, s := range b.shapes() {
		for _, m := range b.methods() {
			if !slices.Contains(shapes, s.name) || !slices.Contains(methods, m.name) {
				continue
			}
			ran = true
			fmt.Fprintln(stderr, time.Now().Format(time.TimeOnly), "measuring", m.name, "on", s.name)
			r, err := b.measure(ctx, s, m)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", m.name, s.name, err)
			}
			fmt.Fprintf(table, "%s\t%s\t%.2f s\t%d ms\t%d\t%d\t%d MiB\t%d MiB\n", s.name, m.name, r.took.Seconds(), r.stall.Milliseconds(), r.writes, r.failed, r.size>>20, r.log>>20)
			for _, message := range r.errors {
				fmt.Fprintln(stderr, "  a write failed:", message)
			}
		}
		if slices.Contains(shapes, s.name) && slices.Contains(methods, "costs") {
			ran = true
			if err := b.costs(ctx, s, stdout); err != nil {
				return err
			}
		}
	}
	if !ran {
		return errors.New("--shapes and --only name nothing that this engine has")
	}
	return nil
}
