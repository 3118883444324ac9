package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/keywright/keywright/benchmarks"
	"github.com/keywright/keywright/internal/tools/dsn"
)

func newBenchCommand() *cobra.Command {
	config := benchmarks.DefaultConfig()
	var output reportOutput
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure what each kind of key costs on your database",
		Long: `Fill one table for each kind of key, and read splits, fill and sizes from the engine.

Without --dsn or $KEYWRIGHT_DSN it runs on embedded SQLite. On a server it works only in
tables that it creates under a fresh name, and removes them afterwards, also on an error,
Ctrl-C or a dropped terminal.

With --like it copies the shape of one of your tables, from statistics and a sample of at
most 10,000 rows. It only reads that table, and copies none of its values.`,
		Example: `  keywright bench
  keywright bench --dsn mysql://user:password@localhost/db --report report.html
  keywright bench --dsn postgres://user:password@localhost/db --like orders --project 100000000
  keywright bench --keys snowflake,snowflake-lanes,uuidv7 --writers 1,16 --replay
  keywright bench --reads --churn 3 --rebuild --lock --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("bench takes no arguments; give a database with --dsn")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return runBench(cmd, config, output) },
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringArrayVar(&config.DSNs, "dsn", nil, "a database's `URL`; repeatable (default $KEYWRIGHT_DSN, or embedded SQLite)")
	f.StringSliceVar(&config.Keys, "keys", config.Keys, "`kinds` of key; also snowflake-lanes, uuidv7-text, uuidv4-text")
	f.IntVar(&config.Rows, "rows", 0, "rows in each table (default 200000, or 30000 on SQLite)")
	f.IntVar(&config.Batch, "batch", config.Batch, "rows in each INSERT")
	f.IntVar(&config.Repeat, "repeat", config.Repeat, "how often each timing is taken")
	f.DurationVar(&config.Settle, "settle", config.Settle, "repeat for at most this much longer while the verdict is inconclusive; 0 if only --repeat is given")
	f.Uint64Var(&config.Seed, "seed", config.Seed, "seed for the rows' contents and the replay")
	f.StringVar(&config.Like, "like", "", "measure a copy of this `table`'s shape, filled with made-up rows")
	f.Int64Var(&config.Project, "project", 0, "project the sizes to this many `rows`")
	f.IntSliceVar(&config.Writers, "writers", config.Writers, "`numbers` of concurrent writers to try")
	f.BoolVar(&config.Replay, "replay", false, "simulate the writers, and insert their rows in order of arrival")
	f.IntVar(&config.Rate, "rate", config.Rate, "with --replay: rows a second of all writers together")
	f.DurationVar(&config.Skew, "skew", config.Skew, "with --replay: how far a writer's clock may be off")
	f.DurationVar(&config.Delay, "delay", config.Delay, "with --replay: a row's mean time on its way")
	f.IntVar(&config.LaneBits, "lane-bits", 0, "lanes last 2^`N` ms (default: as in the lanes preset)")
	f.BoolVar(&config.Reads, "reads", false, "time lookups, the newest rows and a full scan")
	f.IntVar(&config.Churn, "churn", 0, "replace a fifth of the rows this many `times`, and measure again")
	f.BoolVar(&config.Rebuild, "rebuild", false, "rebuild the indexes, and measure again")
	f.BoolVar(&config.Lock, "lock", false, "time the stall behind a bulk insert, and count auto-increment's gaps")
	f.BoolVar(&config.Intrusive, "intrusive", false, "allow what affects the whole server: monitors, buffer pool scans, checkpoints, holding WAL")
	f.BoolVar(&config.Keep, "keep", false, "leave the tables, to check the figures against the engine")
	output.addFlags(cmd)
	return cmd
}

func runBench(cmd *cobra.Command, config benchmarks.Config, output reportOutput) error {
	flags := cmd.Flags()
	if flags.Changed("rows") && config.Rows == 0 {
		return errors.New("--rows is 0; give at least 1")
	}
	if flags.Changed("project") && config.Project == 0 {
		return errors.New("--project is 0; give at least 1")
	}
	if flags.Changed("like") && config.Like == "" {
		return errors.New("--like is empty; name a table")
	}
	if flags.Changed("repeat") && !flags.Changed("settle") {
		config.Settle = 0
	}
	if config.Repeat == 1 && config.Settle > 0 {
		return errors.New("--settle needs timings that show their noise; give --repeat 2 or more")
	}
	for _, name := range []string{"rate", "skew", "delay"} {
		if flags.Changed(name) && !config.Replay {
			return fmt.Errorf("--%s describes replayed writers; add --replay", name)
		}
	}
	for i, key := range config.Keys {
		config.Keys[i] = strings.ToLower(strings.TrimSpace(key))
	}
	if flags.Changed("lane-bits") && !slices.Contains(config.Keys, "snowflake-lanes") {
		return errors.New("--lane-bits describes snowflake-lanes; add that to --keys")
	}
	if address := os.Getenv("KEYWRIGHT_DSN"); address != "" && len(config.DSNs) == 0 {
		config.DSNs = []string{address}
		// Other commands share the variable, so it may well name a busy server.
		if source, err := dsn.Parse(address); err == nil && onTerminal(cmd.ErrOrStderr()) {
			cmd.PrintErrf("Measuring %s, from KEYWRIGHT_DSN.\n", source)
		}
	}
	if err := output.check(config.DSNs...); err != nil {
		return err
	}
	config.Command, config.Version = benchCommandLine(flags, config.Keys), cmd.Root().Version

	progress, clearProgress := benchProgress(cmd.ErrOrStderr())
	config.Progress = progress
	config.Notice = func(message string) { cmd.PrintErrln(message) }
	results, err := benchmarks.Run(cmd.Context(), config)
	clearProgress()
	if results == nil {
		return err
	}
	if unwritten := output.write(cmd, results.Write); unwritten != nil {
		err = errors.Join(err, rescue(results, cmd.ErrOrStderr(), unwritten))
	}
	if err != nil {
		return err
	}
	if len(config.DSNs) == 0 {
		cmd.PrintErrln("\nThat was embedded SQLite. To measure your server, add --dsn mysql://user:password@host/db or --dsn postgres://user:password@host/db")
	}
	return nil
}

// benchCommandLine spells out the flags that shaped the figures. The benchmark
// adds --like and the DSNs, which need quoting and must lose their passwords.
func benchCommandLine(flags *pflag.FlagSet, keys []string) string {
	line := "keywright bench"
	flags.Visit(func(f *pflag.Flag) {
		switch value := strings.Trim(f.Value.String(), "[]"); {
		case f.Name == "dsn", f.Name == "format", f.Name == "report", f.Name == "like", value == "false":
		case f.Name == "keys":
			line += " --keys " + strings.Join(keys, ",")
		case value == "true":
			line += " --" + f.Name
		default:
			line += " --" + f.Name + " " + value
		}
	})
	return line
}

func onTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// benchProgress draws a bar if w is a terminal.
func benchProgress(w io.Writer) (update func(task string, done float64), erase func()) {
	if !onTerminal(w) {
		return nil, func() {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionShowDescriptionAtLineEnd())
	shown := ""
	return func(task string, done float64) {
		if task != shown {
			shown = task
			bar.Describe(task)
		}
		_ = bar.Set(int(done * (steps - 1))) // a full bar would stop drawing
	}, func() { _ = bar.Clear() }
}
