package main

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/cmd/keywright/internal/auditformat"
)

// errFindings marks the error of an audit that ran, and found what --fail-on names.
var errFindings = errors.New("the audit found faults")

// errUnchecked marks the error of an audit that found nothing, but could not see how full a key is.
var errUnchecked = errors.New("the audit could not check the headroom of every key")

// failOn says which findings each value of --fail-on stands for.
var failOn = map[string]func(audit.Finding) bool{
	"error":   func(f audit.Finding) bool { return f.Severity == audit.Error },
	"warning": func(f audit.Finding) bool { return f.Severity != audit.Info },
	"new":     func(f audit.Finding) bool { return f.Severity != audit.Info && f.New },
	"never":   func(audit.Finding) bool { return false },
}

var failOnValues = []string{"error", "warning", "new", "never"}

type auditOptions struct {
	config           audit.Config
	output           reportOutput
	baseline, failOn string
	verbose          bool
}

func newAuditCommand() *cobra.Command {
	var o auditOptions
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find what is wrong with the keys that a database has",
		Long: `List each table's key, and find counters that are running out, references too
narrow for their keys, UUIDs stored as text, and more. Each finding says how to mend it.

The audit changes nothing, needs only SELECT, and reads at most a few thousand
keys of a table. It exits 0, or 1 if it could not run, or 2 if a finding reaches --fail-on,
or else 3 if it could not see how full a key is.`,
		Example: `  keywright audit --dsn postgres://reader@localhost/shop
  keywright audit --format json --fail-on never > baseline.json
  keywright audit --baseline baseline.json --fail-on new --report audit.html`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.String("dsn", "", registryDSNUsage)
	flags.StringArrayVar(&o.config.Schemas, "schema", nil, "audit this schema, or on MySQL this database; may be repeated (default: the whole current database)")
	flags.StringArrayVar(&o.config.Tables, "table", nil, "report only on tables that match this `pattern`, with * and ?; may be repeated")
	flags.StringArrayVar(&o.config.Ignore, "ignore", nil, "leave out the findings of `rule[:table]`; may be repeated")
	flags.DurationVar(&o.config.Timeout, "timeout", 5*time.Second, "give up on a table whose statement takes longer")
	flags.StringVar(&o.output.format, "format", "table", "what to print: "+strings.Join(auditformat.Formats(), ", "))
	flags.BoolVar(&o.verbose, "verbose", false, "print every finding and key, however many there are")
	flags.StringVar(&o.output.file, "report", "", "also write an HTML page to this `file`")
	flags.StringVar(&o.baseline, "baseline", "", "an earlier --format json `file`, for rates, dates and --fail-on new")
	flags.StringVar(&o.failOn, "fail-on", "error", "which findings give exit status 2: "+strings.Join(failOnValues, ", "))
	for name, values := range map[string][]string{"format": auditformat.Formats(), "fail-on": failOnValues} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command) error {
	if err := o.prepare(cmd); err != nil {
		return err
	}
	var report *audit.Report
	err := withDatabase(cmd.Context(), cmd, func(db *sql.DB) (err error) {
		report, err = audit.Run(cmd.Context(), db, o.config)
		return err
	})
	if err != nil {
		return err
	}

	err = o.output.write(cmd, func(w io.Writer, format string) error { return auditformat.Write(w, report, format, o.verbose) })
	if err != nil {
		return err
	}
	failing := 0
	for _, f := range report.Findings {
		if failOn[o.failOn](f) {
			failing++
		}
	}
	if failing > 0 {
		return fmt.Errorf("%w: %d reached --fail-on %s", errFindings, failing, o.failOn)
	}
	if o.failOn != "never" && slices.ContainsFunc(report.NotChecked, func(n audit.NotChecked) bool { return n.Headroom }) {
		return fmt.Errorf("%w; the report says why", errUnchecked)
	}
	return nil
}

// prepare checks the flags and reads the baseline, before the database is touched.
func (o *auditOptions) prepare(cmd *cobra.Command) error {
	switch {
	case !slices.Contains(auditformat.Formats(), o.output.format):
		return fmt.Errorf("--format is %.24q; choose from %s", o.output.format, strings.Join(auditformat.Formats(), ", "))
	case failOn[o.failOn] == nil:
		return fmt.Errorf("--fail-on is %.24q; choose from %s", o.failOn, strings.Join(failOnValues, ", "))
	case o.failOn == "new" && o.baseline == "":
		return errors.New("--fail-on new needs --baseline; save one with: keywright audit --format json --fail-on never > baseline.json")
	case o.config.Timeout <= 0:
		return errors.New("--timeout must be above zero")
	}
	if sameFile(o.baseline, o.output.file) {
		return errors.New("--report names the baseline itself; give the report another name")
	}
	if err := o.output.checkFile(databaseAddress(cmd)); err != nil || !cmd.Flags().Changed("baseline") {
		return err
	}
	file, err := os.Open(o.baseline)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	defer file.Close()
	if o.config.Baseline, err = auditformat.Read(file); err != nil {
		return fmt.Errorf("--baseline %s: %w", o.baseline, err)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
