package main

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/sqltypes"
)

func newNewCommand() *cobra.Command {
	var count int
	cmd := &cobra.Command{
		Use:   "new KIND",
		Short: "Print new keys, one to a line",
		Example: `  keywright new uuidv7
  keywright new uuidv7 --prefix ord
  keywright new snowflake --node 1023 -n 5`,
		Args: cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name a kind of key: uuidv7, uuidv4 or snowflake")
		},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if count < 0 {
				return fmt.Errorf("-n is %d; it must not be negative", count)
			}
			_, _, err := leadOf(cmd) // before a node is leased
			return err
		},
	}
	cmd.PersistentFlags().String("prefix", "", "print keys as an entity with this KeyPrefix shows them; a UUID becomes a TypeID")
	cmd.PersistentFlags().IntVarP(&count, "count", "n", 1, "how many keys to print")
	uuids := func(kind, short string, g keys.Generator[sqltypes.UUID]) *cobra.Command {
		return &cobra.Command{
			Use: kind, Short: short, Args: cobra.NoArgs, Example: "  keywright new " + kind + " -n 5",
			RunE: func(cmd *cobra.Command, _ []string) error { return printKeys(cmd, g, count) },
		}
	}
	cmd.AddCommand(
		uuids("uuidv7", "Print UUIDs that sort by time", keys.UUIDv7()),
		uuids("uuidv4", "Print random UUIDs", keys.UUIDv4()),
		newNewSnowflakeCommand(&count),
	)
	return cmd
}

func newNewSnowflakeCommand(count *int) *cobra.Command {
	var node int
	var namespace, layout string
	cmd := &cobra.Command{
		Use:   "snowflake",
		Short: "Print Snowflakes, from a node that you name or lease",
		Long: `Print Snowflakes. They are unique only while nothing else uses their node, so
there is no default node. Lease one from the application's database with --dsn,
or give --node a number that no other process has or can lease.`,
		Example: `  keywright new snowflake --dsn sqlite:app.db -n 5
  keywright new snowflake --node 1023 --layout twitter`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			parsed, err := keys.ParseLayout(layout)
			if err != nil {
				return err
			}
			printFrom := func(registry keys.Registry) error {
				g, err := keys.NewSnowflake(cmd.Context(), keys.SnowflakeConfig{Registry: registry, Layout: parsed})
				if err != nil {
					return err
				}
				return errors.Join(printKeys(cmd, g, *count), g.Close())
			}
			if cmd.Flags().Changed("node") {
				return printFrom(keys.Static(node))
			}
			if databaseAddress(cmd) == "" {
				return errors.New("a Snowflake needs a node that nothing else uses; lease one with --dsn, or vouch for one with --node")
			}
			return withDatabase(cmd.Context(), cmd, func(db *sql.DB) error {
				registry, err := sqlregistry.New(cmd.Context(), db, sqlregistry.Config{Namespace: namespace})
				if err == nil && namespace == "" {
					err = checkOnlyDefaultNamespace(cmd.Context(), db)
				}
				if err != nil {
					return err
				}
				return printFrom(registry)
			})
		},
	}
	f := cmd.Flags()
	f.IntVar(&node, "node", 0, "a node that no other process has or can lease")
	f.String("dsn", "", registryDSNUsage)
	f.StringVar(&namespace, "namespace", "", `the namespace to lease from; needed if the database has any but "default"`)
	f.StringVar(&layout, "layout", "default", "a preset such as twitter, or a layout written out")
	cmd.MarkFlagsMutuallyExclusive("node", "dsn")
	cmd.MarkFlagsMutuallyExclusive("node", "namespace")
	return cmd
}

// checkOnlyDefaultNamespace asks for --namespace where there is a choice, because
// keys from the wrong namespace can equal the application's.
func checkOnlyDefaultNamespace(ctx context.Context, db *sql.DB) error {
	names, err := engine.Values[string](ctx, db, "SELECT namespace FROM keywright_namespaces WHERE namespace <> '' ORDER BY namespace")
	if err != nil {
		return fmt.Errorf("read keywright_namespaces: %w", err)
	}
	if slices.ContainsFunc(names, func(name string) bool { return name != "default" }) {
		return fmt.Errorf("which namespace are these keys for? The database has %q, and keys from another can equal the application's; name it with --namespace", names)
	}
	return nil
}

// leadOf returns what --prefix puts before each key, and whether that flag is given.
func leadOf(cmd *cobra.Command) (lead string, given bool, err error) {
	flag := cmd.Flag("prefix")
	lead, err = keytype.TypeIDLead(flag.Value.String())
	return lead, flag.Changed, err
}

func printKeys[K fmt.Stringer](cmd *cobra.Command, g keys.Generator[K], count int) error {
	lead, prefixed, err := leadOf(cmd)
	if err != nil {
		return err
	}
	text := func(key fmt.Stringer) string {
		if u, ok := key.(sqltypes.UUID); ok && prefixed {
			return string(keytype.AppendTypeID([]byte(lead), u))
		}
		return lead + key.String()
	}
	ctx, out := cmd.Context(), bufio.NewWriter(cmd.OutOrStdout())
	for range count {
		key, err := g.Next(ctx)
		if err = cmp.Or(context.Cause(ctx), err); err == nil {
			_, err = fmt.Fprintln(out, text(key))
		}
		if err != nil {
			_ = out.Flush() // so that the last key is not cut short
			return err
		}
	}
	return out.Flush()
}
