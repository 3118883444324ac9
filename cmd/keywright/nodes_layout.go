package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/nodes"
)

func newNodesLayoutCommand(target *nodesTarget) *cobra.Command {
	return &cobra.Command{
		Use:   "layout LAYOUT",
		Short: "Give a namespace another layout",
		Long: `Give a namespace another layout: a preset's name, or the form that 'keywright nodes' shows.

Stop every generator first, and then start them with the new layout. The change
is refused while a node is held, or if a new key could be below an old one.`,
		Example: "  keywright nodes layout wide-1ms --dsn postgres://app@localhost/shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			layout, err := keys.ParseLayout(args[0])
			if err != nil {
				return err
			}
			if _, err := layout.Encode(keys.Parts{Time: time.Now()}); err != nil {
				return fmt.Errorf("no key could be made with that layout today: %w", err) // without connecting
			}
			return target.run(cmd, func(ctx context.Context, registry keys.Registry) error {
				before, err := nodes.List(ctx, registry)
				if err != nil {
					return err
				}
				if err := nodes.ChangeLayout(ctx, registry, layout); err != nil {
					return err
				}
				was := "It was " + before.Layout + "."
				if before.Layout == "" {
					was = "No generator has used this namespace."
				}
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "The layout is now %v.\n%s\n", layout, was)
				return err
			})
		},
	}
}
