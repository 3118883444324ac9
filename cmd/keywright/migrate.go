package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/migrations"
)

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Create, drop or print Keywright's tables",
		Example: `  keywright migrate up --dsn postgres://app@localhost/shop
  keywright migrate sql mysql`,
		Args: cobra.NoArgs, // with RunE, this makes a mistyped step fail
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	up := newMigrateStep("up", "Bring the tables up to date", migrations.Up)
	up.Annotations = map[string]string{createsFile: ""}
	cmd.AddCommand(
		up,
		newMigrateStep("down", "Drop the tables, unless keys could then repeat", migrations.Down),
		newMigrateStep("status", "Show whether the tables are up to date", func(context.Context, *sql.DB) error { return nil }),
		newMigrateSQLCommand(),
	)
	return cmd
}

// newMigrateStep returns a command that runs step, and then prints the status.
func newMigrateStep(name, short string, step func(context.Context, *sql.DB) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  keywright migrate " + name + " --dsn mysql://app@localhost/shop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			return withDatabase(ctx, cmd, func(db *sql.DB) error {
				if err := step(ctx, db); err != nil {
					return err
				}
				applied, available, err := migrations.Status(ctx, db)
				if err == nil {
					_, err = fmt.Fprintln(cmd.OutOrStdout(), migrateStatus(applied, available))
				}
				return err
			})
		},
	}
	cmd.Flags().String("dsn", "", registryDSNUsage)
	return cmd
}

func migrateStatus(applied, available int64) string {
	verdict := "up to date"
	switch {
	case applied == 0:
		verdict = "Keywright's tables are absent; 'keywright migrate up' creates them"
	case applied < available:
		verdict = "'keywright migrate up' applies the rest"
	case applied > available:
		verdict = "a later Keywright has migrated this database"
	}
	return fmt.Sprintf("%d of %d migrations applied: %s", applied, available, verdict)
}

func newMigrateSQLCommand() *cobra.Command {
	var dir string
	var first int64
	cmd := &cobra.Command{
		Use:   "sql mysql|postgres|sqlite",
		Short: "Print the SQL that creates the tables, for a tool of your own",
		Long: `Print the SQL that creates the tables, for a tool of your own.

With --dir it adds goose's files to the folder of your own migrations, as its next
versions. Run it again after an upgrade: it writes only what the folder lacks.

The files also have down steps. Run 'keywright migrate down' before one of those:
it names what still depends on the tables, and leaves your tool's tables in place.`,
		Example: `  keywright migrate sql postgres
  keywright migrate sql mysql --dir db/migrations
  keywright migrate sql mysql --dir db/migrations --first-version 20270301120000`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dir != "" {
				written, err := migrations.Adopt(dir, args[0], first)
				for _, path := range written {
					fmt.Fprintln(cmd.OutOrStdout(), path)
				}
				if err == nil && len(written) == 0 {
					fmt.Fprintln(cmd.OutOrStdout(), dir, "has all of Keywright's migrations")
				}
				return err
			}
			if first != 0 {
				return errors.New("--first-version numbers the files of --dir; give that too")
			}
			files, err := migrations.SQL(args[0])
			if err != nil {
				return err
			}
			script, err := upScript(files)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), script)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "add goose's files, with their down steps, to this folder instead")
	cmd.Flags().Int64Var(&first, "first-version", 0, "the version of the first new file (default: the folder's next)")
	return cmd
}
