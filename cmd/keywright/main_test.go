package main

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// runPiped runs a command line as main does.
func runPiped(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) (stderr string, err error) {
	var problems strings.Builder
	root := newRootCommand()
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(&problems)
	err = execute(ctx, root, args)
	return problems.String(), err
}

func run(ctx context.Context, args ...string) (stdout, stderr string, err error) {
	var out strings.Builder
	stderr, err = runPiped(ctx, nil, &out, args...)
	return out.String(), stderr, err
}

func commandPaths(cmd *cobra.Command) []string {
	paths := []string{strings.TrimPrefix(cmd.CommandPath(), "keywright")}
	for _, child := range cmd.Commands() {
		paths = append(paths, commandPaths(child)...)
	}
	return paths
}

func TestNoCommandQuotesAStrayDSN(t *testing.T) {
	t.Setenv("KEYWRIGHT_DSN", "")
	t.Chdir(t.TempDir())
	for _, command := range append(commandPaths(newRootCommand()), "help", "completion", "mistyped") {
		for _, address := range []string{"mysql://u:s3cret@127.0.0.1:1/db", "u:s3cret@tcp(127.0.0.1:1)/db", "password=s3cret", "mysql://u%3As3cret@127.0.0.1:1/db"} {
			for _, slip := range []string{
				"", "-dsn=", "-dsn ", "---dsn=", "--help -dsn=", "--mistyped=1 ", "-- ", "--dsn sqlite:x.db ",
				"--format ", "--layout=", "--namespace --dsn ", "--format --dsn=", "-n --dsn=",
			} {
				line := command + " " + slip + address
				stdout, stderr, err := run(t.Context(), strings.Fields(line)...)
				if err == nil || strings.Contains(err.Error()+stdout+stderr, "s3c") {
					t.Errorf("%s: got %v and %q", line, err, stdout+stderr)
				}
			}
		}
		_, _, err := run(t.Context(), strings.Fields(command+" postgres://u:s3cret@127.0.0.1:1/db")...)
		nodesRefused(t, err, "give a database with --dsn")
	}
}

func TestADSNInItsPlaceHidesNoOtherError(t *testing.T) {
	_, _, err := run(t.Context(), "bench", "--row", "5", "--dsn", "mysql://u:s3cret@127.0.0.1:1/db")
	nodesRefused(t, err, "unknown flag: --row")
}
