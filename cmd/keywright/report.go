package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/benchmarks"
	"github.com/keywright/keywright/internal/tools/dsn"
)

func newReportCommand() *cobra.Command {
	var output reportOutput
	cmd := &cobra.Command{
		Use:   "report FILE",
		Short: "Draw a saved benchmark run again",
		Long:  "Draw what keywright bench --format json printed. FILE may be - for standard input.",
		Example: `  keywright report results.json --report report.html
  keywright report results.json --format markdown`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("report takes one file; save one with: keywright bench --format json > results.json")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.check(); err != nil {
				return err
			}
			input := cmd.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				if isOpenAs(file, output.file) {
					return errors.New("--report names the results file itself; give the report another name")
				}
				input = file
			}
			results, err := benchmarks.ReadResults(input)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return output.write(cmd, results.Write)
		},
	}
	output.addFlags(cmd)
	return cmd
}

// reportOutput holds the flags that audit, bench and report share.
type reportOutput struct{ format, file string }

func (o *reportOutput) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.format, "format", "table", "what to print: "+strings.Join(benchmarks.Formats(), ", "))
	cmd.Flags().StringVar(&o.file, "report", "", "also write an HTML report with charts to this `file`")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(benchmarks.Formats(), cobra.ShellCompDirectiveNoFileComp))
}

// check finds what would fail only after a long run. It leaves no file behind
// and changes none.
func (o reportOutput) check(addresses ...string) error {
	if !slices.Contains(benchmarks.Formats(), o.format) {
		return fmt.Errorf("--format is %.24q; choose from %s", o.format, strings.Join(benchmarks.Formats(), ", "))
	}
	return o.checkFile(addresses...)
}

// checkFile finds out whether --report can be written, and is none of the databases.
func (o reportOutput) checkFile(addresses ...string) error {
	if o.file == "" {
		return nil
	}
	for _, address := range addresses {
		if source, err := dsn.Parse(address); err == nil && sameFile(source.File, o.file) {
			return errors.New("--report names the database itself; give the report another name")
		}
	}
	if err := checkWritable(o.file); err != nil {
		return fmt.Errorf("--report cannot be written: %w", err)
	}
	return nil
}

// write tries both outputs, so that the failure of one does not lose the other.
// The file comes first, because a closed pipe on standard output ends the process.
func (o reportOutput) write(cmd *cobra.Command, draw func(w io.Writer, format string) error) error {
	return errors.Join(o.writeFile(draw), draw(cmd.OutOrStdout(), o.format))
}

func (o reportOutput) writeFile(draw func(w io.Writer, format string) error) error {
	if o.file == "" {
		return nil
	}
	var page bytes.Buffer
	if err := draw(&page, "html"); err != nil {
		return err
	}
	if err := replaceFile(o.file, page.Bytes()); err != nil {
		return fmt.Errorf("--report %s was not written: %w", o.file, err)
	}
	return nil
}
