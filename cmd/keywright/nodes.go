package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/nodes"
)

func newNodesCommand() *cobra.Command {
	var target nodesTarget
	var format string
	cmd := &cobra.Command{
		Use:   "nodes",
		Short: "List a registry's Snowflake nodes, with their holders and marks",
		Long: `List every node that was ever held. A node's mark is the latest time that its keys may carry.

A node is "held" by a live process, "released" by one that closed its generator,
or "expired" if its holder crashed, is paused or is cut off.`,
		Example: `  keywright nodes --dsn postgres://app@localhost/shop
  keywright nodes --etcd localhost:2379 --namespace orders --format json
  keywright nodes --state-file /var/lib/shop/keywright.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if format != "table" && format != "json" {
				return fmt.Errorf("there is no format %.64q; use table or json", format)
			}
			return target.run(cmd, func(ctx context.Context, registry keys.Registry) error {
				listing, err := nodes.List(ctx, registry)
				if err != nil {
					return err
				}
				list := newNodesList(listing)
				if format == "json" {
					return json.NewEncoder(cmd.OutOrStdout()).Encode(list)
				}
				return list.writeTable(cmd.OutOrStdout())
			})
		},
	}
	target.addFlags(cmd)
	cmd.Flags().StringVar(&format, "format", "table", "table or json")
	cmd.AddCommand(newNodesRepairCommand(&target), newNodesLayoutCommand(&target))
	return cmd
}

// nodesList is the listing as JSON. An unknown layout or mark is left out.
type nodesList struct {
	FormatVersion int        `json:"format_version"`
	Layout        string     `json:"layout,omitempty"`
	Changing      bool       `json:"layout_changing"`
	Nodes         []nodesRow `json:"nodes"`
}

type nodesRow struct {
	Node   int       `json:"node"`
	State  string    `json:"state"`
	Holder string    `json:"holder"`
	Mark   time.Time `json:"mark,omitzero"`
}

func newNodesList(l nodes.Listing) nodesList {
	list := nodesList{FormatVersion: 1, Layout: l.Layout, Changing: l.Changing, Nodes: []nodesRow{}}
	for _, n := range l.Nodes {
		list.Nodes = append(list.Nodes, nodesRow{Node: n.Number, State: n.State, Holder: n.Holder, Mark: n.Mark})
	}
	return list
}

func (l nodesList) writeTable(out io.Writer) error {
	if l.Layout == "" {
		_, err := fmt.Fprintln(out, "No generator has used this namespace.")
		return err
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Layout:", l.Layout)
	if l.Changing {
		fmt.Fprintln(w, "It is being changed, and no node is offered. If that was interrupted, run 'keywright nodes layout' again.")
	}
	fmt.Fprintln(w, "\nNODE\tSTATE\tHOLDER\tMARK\tFROM NOW")
	for _, n := range l.Nodes {
		mark := "-\t-"
		if !n.Mark.IsZero() {
			mark = nodesTime(n.Mark) + "\t" + time.Until(n.Mark).Round(time.Second).String()
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", n.Node, n.State, n.Holder, mark)
	}
	return w.Flush()
}

// nodesTime prints a time to the microsecond, as a registry stores it.
func nodesTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }
