package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/internal/lease"
	"github.com/keywright/keywright/keys"
)

// A nodesRepair is what the operator asked for.
type nodesRepair struct {
	node            int
	mark, lowerFrom time.Time
}

func newNodesRepairCommand(target *nodesTarget) *cobra.Command {
	var r nodesRepair
	cmd := &cobra.Command{
		Use:   "repair NODE",
		Short: "Set the mark of a node that has no live holder",
		Long: `Set the mark of a node that has no live holder, by default to the present.

Raising a mark is safe, and wakes a namespace that lay unused beyond MaxJump.
Lowering one frees a node that a wrong clock has blocked, but lets its keys of
that time be issued again. So the first run only prints which keys to look for,
and the --lower-from that confirms that there are none.`,
		Example: `  keywright nodes repair 3 --etcd localhost:2379
  keywright nodes repair 3 --etcd localhost:2379 --lower-from 2031-05-01T09:30:00.000000Z`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if r.node, err = strconv.Atoi(args[0]); err != nil {
				return fmt.Errorf("%.64q is not a node's number", args[0])
			}
			if !cmd.Flags().Changed("mark") {
				r.mark = time.Now()
			}
			return target.run(cmd, func(ctx context.Context, admin lease.Admin) error { return r.run(ctx, admin, cmd.OutOrStdout()) })
		},
	}
	formats := []string{time.RFC3339Nano}
	cmd.Flags().TimeVar(&r.mark, "mark", time.Time{}, formats, "the new mark, such as 2026-05-01T09:30:00Z (default now)")
	cmd.Flags().TimeVar(&r.lowerFrom, "lower-from", time.Time{}, formats, "the present mark: your word that its holder has ended, and that no key after the new mark is kept")
	return cmd
}

func (r nodesRepair) run(ctx context.Context, admin lease.Admin, out io.Writer) error {
	header, snapshot, err := admin.List(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(snapshot.Nodes, func(n lease.Node) bool { return n.Number == r.node })
	if i < 0 {
		return fmt.Errorf("node %d was never held, so it has no mark; 'keywright nodes' lists those that were", r.node)
	}
	n := snapshot.Nodes[i]
	// The word is for one mark, so that it cannot cover keys that were made after the check.
	if !n.Held && r.mark.Before(n.Mark) && !r.lowerFrom.Equal(n.Mark) {
		if err := r.explain(out, header, n); err != nil {
			return err
		}
		return errors.New("nothing was changed: lowering a mark needs that --lower-from")
	}
	if err := admin.Repair(ctx, n, r.mark); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "The mark of node %d is now %s.\n", r.node, nodesTime(r.mark))
	return err
}

func (r nodesRepair) explain(out io.Writer, h lease.Header, n lease.Node) error {
	layout, err := keys.ParseLayout(h.Layout)
	if err != nil {
		return fmt.Errorf("the stored layout: %w", err)
	}
	nodeField, err := layout.Encode(keys.Parts{Time: layout.Epoch, Node: layout.Nodes() - 1})
	if err != nil {
		return err
	}
	node, err := layout.Encode(keys.Parts{Time: layout.Epoch, Node: n.Number})
	if err != nil {
		return err
	}
	first, last := layout.Range(r.mark, n.Mark.Add(1))
	_, err = fmt.Fprintf(out, `Lowering the mark of node %d from %s to %s
lets its keys of that time be issued again. Make sure first that:

  1. its last holder, %s, has ended and is not merely paused;
  2. no table, queue or other system keeps a key for which

       id BETWEEN %d AND %d AND (id & %d) = %d

Then run this again with --lower-from %[2]s
If there are such keys, leave the mark, or give the time of the last one as --mark.
`, n.Number, nodesTime(n.Mark), nodesTime(r.mark), n.Holder, int64(first), int64(last), int64(nodeField), int64(node))
	return err
}
