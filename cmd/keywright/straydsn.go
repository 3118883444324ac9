package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var credentials = regexp.MustCompile(`(?is):.*@|password\s*=`)

// refuseStrayDSN fails if a DSN stands anywhere but in --dsn. It runs before
// the command does, because errors quote what they cannot use.
func refuseStrayDSN(root *cobra.Command, args []string) error {
	cmd, _, findErr := root.Find(args)
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.AddFlagSet(cmd.LocalFlags())
	flags.AddFlagSet(cmd.InheritedFlags())

	var quotable []string
	parseErr := flags.ParseAll(args, func(f *pflag.Flag, value string) error {
		if f.Name != "dsn" {
			quotable = append(quotable, value)
		}
		return nil
	})
	quotable = append(quotable, flags.Args()...)
	quotable = append(quotable, fmt.Sprint(findErr), fmt.Sprint(parseErr))
	if slices.ContainsFunc(quotable, func(text string) bool {
		return credentials.MatchString(text[len(filepath.VolumeName(text)):])
	}) {
		return errors.New("a DSN stands where it does not belong; give a database with --dsn URL, with two dashes, and in quotes if it has spaces")
	}
	return nil
}
