package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/nodes"
)

func newNodesRepairCommand(target *nodesTarget) *cobra.Command {
	var request nodes.MarkRequest
	cmd := &cobra.Command{
		Use:   "repair NODE",
		Short: "Set the mark of a node that has no live holder",
		Long: `Set the mark of a node that has no live holder, by default to the present.

Raising a mark is safe. Do it for a namespace that is refused because it was
unused for longer than MaxJump.

Lowering a mark frees a node that a wrong clock has reserved far ahead. It also
lets that node's keys of that time be issued again. So the first run changes
nothing, and prints which keys to look for. If there are none, run the command
again with the --lower-from that it printed.`,
		Example: `  keywright nodes repair 3 --etcd localhost:2379
  keywright nodes repair 3 --etcd localhost:2379 --lower-from 2031-05-01T09:30:00.000000Z`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Node, err = strconv.Atoi(args[0]); err != nil {
				return fmt.Errorf("%.64q is not a node's number", args[0])
			}
			if !cmd.Flags().Changed("mark") {
				request.Mark = time.Now()
			}
			return target.run(cmd, func(ctx context.Context, registry keys.Registry) error {
				return repairNode(ctx, registry, request, cmd.OutOrStdout())
			})
		},
	}
	formats := []string{time.RFC3339Nano}
	cmd.Flags().TimeVar(&request.Mark, "mark", time.Time{}, formats, "the new mark, such as 2026-05-01T09:30:00Z (default now)")
	cmd.Flags().TimeVar(&request.LowerFrom, "lower-from", time.Time{}, formats, "the current mark, to confirm that its holder has ended and that no key after the new mark is kept")
	return cmd
}

func repairNode(ctx context.Context, registry keys.Registry, request nodes.MarkRequest, out io.Writer) error {
	err := nodes.SetMark(ctx, registry, request)
	if lowering, ok := errors.AsType[*nodes.LoweringError](err); ok {
		listing, err := nodes.List(ctx, registry)
		if err != nil {
			return err
		}
		return cmp.Or(explainLowering(out, listing.Layout, lowering), errors.New("nothing was changed: lowering a mark needs that --lower-from"))
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "The mark of node %d is now %s.\n", request.Node, nodesTime(request.Mark))
	return err
}

// snowflake128Layout is what a namespace of 128-bit Snowflakes stores as its layout.
const snowflake128Layout = "epoch=1970-01-01T00:00:00Z,tick=1ms,bits=43/16/0"

// keysAtStake returns the condition that finds the keys which could be issued again.
func keysAtStake(layout string, l *nodes.LoweringError) string {
	if layout != snowflake128Layout {
		return fmt.Sprintf("id BETWEEN %d AND %d AND (id & %d) = %d", l.Keys.First, l.Keys.Last, l.Keys.NodeMask, l.Keys.NodeBits)
	}
	first, last := keys.Snowflake128Range(l.To, l.Node.Mark.Add(time.Nanosecond))
	return fmt.Sprintf(`id BETWEEN '%v' AND '%v'
       or, in a binary column, id BETWEEN X'%[1]x' AND X'%[2]x'

     and for which 'keywright inspect --snowflake128' shows node=%d`, first, last, l.Node.Number)
}

func explainLowering(out io.Writer, layout string, l *nodes.LoweringError) error {
	_, err := fmt.Fprintf(out, `Lowering the mark of node %d from %s to %s
lets its keys of that time be issued again. Make sure first that:

  1. its last holder, %s, has ended and is not merely paused;
  2. no table, queue or other system keeps a key for which

       %s

Then run this again with --lower-from %[2]s
If there are such keys, leave the mark, or give the time of the last one as --mark.
`, l.Node.Number, nodesTime(l.Node.Mark), nodesTime(l.To), l.Node.Holder, keysAtStake(layout, l))
	return err
}
