package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/report"
)

type convertFlags struct {
	request                                convert.Request
	options                                convert.Options
	execute, abort, status, revert, finish bool
	verbose                                bool
	format                                 string
	replicas, subscribers                  []string
}

func newConvertCommand() *cobra.Command {
	var f convertFlags
	cmd := &cobra.Command{
		Use:   "convert TABLE... --to bigint|binary|snowflake",
		Short: "Change a key's type, with all that refers to it, while the application runs",
		Long: `Convert changes the type of a table's primary key, and of every column that refers to it.
With several tables it converts all their keys in one pass.

  --to bigint     widens an integer key, its counter and its references
  --to binary     stores text UUIDs in 16 bytes
  --to snowflake  widens, and then takes the counter away
  --to match      gives the references the key's own type; needs --format sql

Without --execute it changes nothing, and prints the plan. If a run is
interrupted, the application keeps working and the same command resumes it.

--format sql prints a script instead, which converts at once and blocks the
application meanwhile. There TABLE may be TABLE.COLUMN, for another key.`,
		Example: `  keywright convert orders --to bigint
  keywright convert orders --to bigint --also events.order_id --execute
  keywright convert orders users --to bigint --execute --keep-old
  keywright convert orders --status`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.request.Table, f.request.With = args[0], args[1:]
			if err := f.check(); err != nil {
				return err
			}
			if !cmd.Flags().Changed("lock-wait") { // a run may wait longer than the default, but not than a chosen time
				f.options.LockWait = 0
			}
			if err := withDatabase(cmd.Context(), cmd, func(db *sql.DB) error { return f.withFollowers(cmd, db) }); err != nil {
				return errors.New(report.Printable(err.Error())) // it may quote names from the database
			}
			return nil
		},
	}
	cmd.Annotations = map[string]string{sendsScripts: ""}
	flags := cmd.Flags()
	flags.String("dsn", "", registryDSNUsage)
	flags.StringVar((*string)(&f.request.To), "to", "", "the new kind of key: bigint, binary, snowflake or match")
	flags.StringArrayVar(&f.request.Also, "also", nil, "a `TABLE.COLUMN` that refers to the key without a foreign key, or a pattern for likely ones; may be repeated")
	flags.StringArrayVar(&f.request.Not, "not", nil, "a `TABLE.COLUMN` that only seems to refer to the key, or a pattern; may be repeated")
	flags.BoolVar(&f.execute, "execute", false, "run the plan, or resume it")
	flags.BoolVar(&f.options.NoSwap, "no-swap", false, "stop before the swap, and leave the copy proved and in step")
	flags.BoolVar(&f.options.KeepOld, "keep-old", false, "after the swap, keep the old tables in step")
	flags.BoolVar(&f.revert, "revert", false, "swap the kept tables back, with every write made since")
	flags.BoolVar(&f.finish, "finish", false, "drop the kept tables")
	flags.BoolVar(&f.verbose, "verbose", false, "print the whole family, and each step with its SQL")
	flags.BoolVar(&f.options.Swap, "swap", false, "confirm a swap that an unchanged application would not survive")
	flags.BoolVar(&f.abort, "abort", false, "before the swap, remove everything that was added")
	flags.BoolVar(&f.status, "status", false, "say how far the conversion has come")
	flags.StringVar(&f.format, "format", "text", "text, json, or sql for a script that blocks")
	flags.StringArrayVar(&f.replicas, "replica", nil, "the `URL` of a replica whose lag pauses the copy; may be repeated")
	flags.StringArrayVar(&f.subscribers, "subscriber", nil, "the `URL` of a logical subscriber to check and prepare; may be repeated")
	flags.IntVar(&f.options.Workers, "workers", 2, "how many connections copy, build and prove at once")
	flags.Float64Var(&f.options.Rest, "rest", 0, "rest this `RATIO` times as long as each batch took")
	flags.StringVar(&f.options.ThrottleQuery, "throttle-query", "", "pause while this `SQL` returns a number above 0")
	flags.DurationVar(&f.options.MaxLag, "max-lag", 5*time.Second, "how far a replica may fall behind")
	flags.DurationVar(&f.options.BatchTime, "batch-time", 50*time.Millisecond, "how long one batch should take")
	flags.DurationVar(&f.options.LockWait, "lock-wait", 100*time.Millisecond, "how long one attempt may wait for a lock, and so stall the application")
	flags.DurationVar(&f.options.Patience, "patience", 10*time.Minute, "how long to keep trying for one lock")
	cmd.MarkFlagsMutuallyExclusive("execute", "abort", "status", "revert", "finish")
	cmd.MarkFlagsMutuallyExclusive("swap", "no-swap")
	return cmd
}

func (f *convertFlags) check() error {
	o, to := f.options, f.request.To
	begun := f.abort || f.status || f.revert || f.finish // these act on a conversion that has begun
	switch {
	case !slices.Contains([]string{"text", "json", "sql"}, f.format):
		return fmt.Errorf("--format must be text, json or sql, not %q", f.format)
	case f.format == "sql" && (f.execute || begun):
		return errors.New("--format sql prints a script for you to run, so it takes no --execute, --abort, --status, --revert or --finish")
	case to == convert.Match && f.format != "sql":
		return errors.New("--to match cannot run online: add --format sql")
	case to == "" && !begun:
		return errors.New("say what to convert the key to: --to bigint, binary or snowflake")
	case to != "" && !slices.Contains([]convert.Target{convert.BigInt, convert.Binary, convert.Snowflake, convert.Match}, to):
		return fmt.Errorf("--to must be bigint, binary, snowflake or match, not %q", to)
	case (o.Swap || o.NoSwap) && !f.execute:
		return errors.New("--swap and --no-swap say how to run the plan, so they need --execute")
	case o.KeepOld && (begun || f.format == "sql"):
		return errors.New("--keep-old says how to swap, so it goes with --execute")
	case o.Workers < 1 || o.Workers > 32:
		return fmt.Errorf("--workers must be from 1 to 32, not %d", o.Workers)
	case !(o.Rest >= 0 && o.Rest <= 1000):
		return fmt.Errorf("--rest must be from 0 to 1000, not %v", o.Rest)
	case min(o.MaxLag, o.BatchTime, o.LockWait, o.Patience) <= 0:
		return errors.New("--max-lag, --batch-time, --lock-wait and --patience must be more than 0")
	}
	return nil
}

// withFollowers opens the replicas and subscribers, runs the conversion, and keeps their passwords out of its error.
func (f *convertFlags) withFollowers(cmd *cobra.Command, db *sql.DB) error {
	var sources []dsn.Source
	for i, address := range slices.Concat(f.replicas, f.subscribers) {
		flag, list := "--replica", &f.options.Replicas
		if i >= len(f.replicas) {
			flag, list = "--subscriber", &f.options.Subscribers
		}
		source, follower, err := openFollower(cmd.Context(), address, flag)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		defer follower.Close()
		sources, *list = append(sources, source), append(*list, follower)
	}
	err := f.run(cmd, db)
	for _, source := range sources {
		if err != nil {
			err = errors.New(source.Scrub(err.Error()))
		}
	}
	return err
}

func (f *convertFlags) run(cmd *cobra.Command, db *sql.DB) error {
	ctx, out := cmd.Context(), convertOutput{cmd.OutOrStdout(), f.format == "json", f.verbose}
	if f.status {
		status, err := convert.ReadStatus(ctx, db, f.request.Table)
		if err != nil {
			return err
		}
		return out.status(status)
	}
	if f.format == "sql" {
		plan, err := convert.Script(ctx, db, f.request)
		if err != nil {
			return err
		}
		return printScript(out.w, plan)
	}
	if !f.execute && !f.abort && !f.revert && !f.finish {
		plan, err := convert.Preview(ctx, db, f.request, f.options)
		if err != nil {
			return err
		}
		if err := out.plan(plan); err != nil || !plan.Refused() {
			return err
		}
		return fmt.Errorf("%s cannot be converted as it is", plan.Table)
	}

	progress := newConvertProgress(cmd.ErrOrStderr())
	f.options.Observe = progress.observe
	act := convert.Execute
	switch {
	case f.abort:
		act = convert.Abort
	case f.revert:
		act = convert.Revert
	case f.finish:
		act = convert.DropKept
	}
	result, err := act(ctx, db, f.request, f.options)
	progress.clear()
	var refused *convert.RefusedError
	switch {
	case err == nil:
		return out.result(result, !f.execute)
	case errors.As(err, &refused):
		return errors.Join(out.result(&convert.Result{Outcome: convert.Refused, Plan: refused.Plan}, false), err)
	case ctx.Err() != nil:
		return errors.New("interrupted; the same command resumes from here")
	case progress.began:
		return fmt.Errorf("%w; the same command resumes from here", err)
	}
	return err
}

func openFollower(ctx context.Context, address, flag string) (dsn.Source, *sql.DB, error) {
	source, err := dsn.Parse(address)
	if err != nil {
		return source, nil, err
	}
	if source.Engine == engine.SQLite {
		return source, nil, errors.New("SQLite has no replicas")
	}
	if flag == "--subscriber" && source.Engine != engine.Postgres {
		return source, nil, errors.New("only PostgreSQL has subscribers: name a replica with --replica")
	}
	db, err := source.Unprepared().Open(ctx)
	return source, db, err
}
