package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// dsnFlags take a DSN, and never quote it.
var dsnFlags = []string{"dsn", "replica", "subscriber"}

var (
	// certainDSN matches a password in a URL, in the MySQL driver's form, or after a keyword.
	certainDSN = regexp.MustCompile(`(?is)://.*(?::|%3A).*(?:@|%40)|(?::|%3A).*@(?:tcp[46]?|unix)?[(/]|password\s*(?:=|%3D)`)
	// possibleDSN also matches a mistyped DSN, and a name such as "orders:v2@eu".
	possibleDSN = regexp.MustCompile(`(?is)(?::|%3A).*(?:@|%40)|password\s*(?:=|%3D)`)
)

// refuseStrayDSN fails if a DSN stands anywhere but in one of dsnFlags. It runs
// before the command, because errors quote what they cannot use, and so would show
// the DSN's password.
func refuseStrayDSN(root *cobra.Command, args []string) error {
	cmd, _, findErr := root.Find(args)
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.AddFlagSet(cmd.LocalFlags())
	flags.AddFlagSet(cmd.InheritedFlags())

	// A flag's value may be any name, so it is refused only if it is surely a DSN.
	stray := false
	parseErr := flags.ParseAll(args, func(f *pflag.Flag, value string) error {
		stray = stray || !slices.Contains(dsnFlags, f.Name) && certainDSN.MatchString(value)
		return nil
	})
	rest := append(flags.Args(), fmt.Sprint(findErr), fmt.Sprint(parseErr))
	if stray || slices.ContainsFunc(rest, mayBeDSN) {
		return errors.New("a DSN stands where it does not belong; give a database with --dsn URL, with two dashes, and in quotes if it has spaces")
	}
	return nil
}

func mayBeDSN(text string) bool {
	if _, err := os.Stat(text); err == nil {
		return false // a file's name
	}
	return possibleDSN.MatchString(text[len(filepath.VolumeName(text)):])
}
