// Keywright makes and decodes keys, looks after their registry, and measures
// what each kind of key costs on your own database server.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal starts the clean-up; a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := execute(ctx, newRootCommand(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "keywright:", err)
		os.Exit(1)
	}
}

func execute(ctx context.Context, root *cobra.Command, args []string) error {
	if err := refuseStrayDSN(root, args); err != nil {
		return err
	}
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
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
		newNodesCommand(),
		newMigrateCommand(),
		newBenchCommand(),
		newReportCommand(),
		newNewCommand(),
		newInspectCommand(),
	)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
