// Keywright makes and decodes keys, looks after their registry, audits the keys
// that a database has, and measures what each kind costs on your own server.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func main() {
	if err := execute(untilSignal(), newRootCommand(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "keywright:", err)
		os.Exit(exitStatus(err))
	}
}

// exitStatus is 2 for an audit that ran and found faults, 3 for one that could
// not see how full a key is, and otherwise 1.
func exitStatus(err error) int {
	switch {
	case errors.Is(err, errFindings):
		return 2
	case errors.Is(err, errUnchecked):
		return 3
	}
	return 1
}

func execute(ctx context.Context, root *cobra.Command, args []string) error {
	if err := refuseStrayDSN(root, args); err != nil {
		return err
	}
	root.SetArgs(args)
	stdout := &watchedWriter{to: root.OutOrStdout()}
	root.SetOut(stdout)
	err := root.ExecuteContext(ctx)
	return cmp.Or(err, stdout.err)
}

// A watchedWriter keeps its first error, so that a failed write fails the command
// even where the caller drops the error, as cobra's help does.
type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	n, err := w.to.Write(data)
	w.err = cmp.Or(w.err, err)
	return n, err
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "keywright",
		Short:         "Primary keys made outside the database, and what they cost inside it",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newAuditCommand(),
		newNodesCommand(),
		newMigrateCommand(),
		newBenchCommand(),
		newReportCommand(),
		newNewCommand(),
		newInspectCommand(),
		newConvertCommand(),
	)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
