package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/cmd/keywright/internal/inspect"
	"github.com/keywright/keywright/keys"
)

func newInspectCommand() *cobra.Command {
	var layout, format string
	var snowflake128 bool
	cmd := &cobra.Command{
		Use:   "inspect [ID...]",
		Short: "Show the kind, time, node and sequence of keys",
		Long: `Decode Snowflakes, UUIDs, TypeIDs, ULIDs, KSUIDs and ObjectIDs, from the
arguments or else from standard input, one to a line. A Snowflake may have a
prefix, as in ord_394787708729294848. Text that is not a key is reported. The
rest is still decoded, and the exit status is then 1.

A Snowflake does not record its layout. With the wrong --layout, the time, node
and sequence are wrong. Nor does a UUID of version 8 say whose it is, so give
--snowflake128 if those are Keywright's 128-bit Snowflakes.`,
		Example: `  keywright inspect 017f22e2-79b0-7cc3-98c4-dc0c0c07398f
  keywright inspect --layout discord 175928847299117063
  keywright inspect --format json < ids.txt`,
		RunE: func(cmd *cobra.Command, args []string) error {
			parsed, err := keys.ParseLayout(layout)
			if err != nil {
				return err
			}
			if format != "text" && format != "json" {
				return fmt.Errorf("there is no format %.64q; use text or json", format)
			}
			p := inspector{layout: parsed, snowflake128: snowflake128, asJSON: format == "json", out: bufio.NewWriter(cmd.OutOrStdout()), problems: cmd.ErrOrStderr()}
			return p.run(cmd.Context(), args, cmd.InOrStdin())
		},
	}
	cmd.Flags().StringVar(&layout, "layout", "default", "the Snowflakes' layout: a preset such as twitter, or one written out")
	cmd.Flags().StringVar(&format, "format", "text", "text, or json for one object a line")
	cmd.Flags().BoolVar(&snowflake128, "snowflake128", false, "read UUIDs of version 8 as 128-bit Snowflakes")
	return cmd
}

type inspector struct {
	layout       keys.Layout
	snowflake128 bool
	asJSON       bool
	out          *bufio.Writer
	problems     io.Writer
	all, bad     int
}

func (p *inspector) run(ctx context.Context, args []string, stdin io.Reader) (err error) {
	for i := 0; i < len(args) && err == nil; i++ {
		err = p.show("argument", i+1, args[i], nil)
	}
	if len(args) == 0 {
		in := interruptible(ctx, stdin)
		defer in.Close()
		err = inspect.EachLine(flushingReader{in, p.out}, func(number int, text string, err error) error {
			return p.show("line", number, text, err)
		})
	}
	if err = cmp.Or(err, p.out.Flush()); err == nil && p.bad > 0 {
		return fmt.Errorf("%d of %d could not be decoded", p.bad, p.all)
	}
	return err
}

// show prints one key or its problem. It fails only if it cannot print.
func (p *inspector) show(place string, number int, text string, problem error) error {
	p.all++
	var key inspect.Key
	if problem == nil {
		key, problem = inspect.Decode(text, p.layout)
	}
	if problem != nil {
		p.bad++
		err := p.out.Flush() // keeps the two streams in order
		fmt.Fprintf(p.problems, "%s %d: %v\n", place, number, problem)
		return err
	}
	if p.snowflake128 {
		key = key.AsSnowflake128()
	}
	if p.asJSON {
		return json.NewEncoder(p.out).Encode(key)
	}
	line := key.ID + "  " + key.Kind
	if !key.Time.IsZero() {
		line += "  " + key.Time.Format(time.RFC3339Nano)
	}
	if key.Node != nil {
		line += fmt.Sprint("  node=", *key.Node)
	}
	if key.Sequence != nil {
		line += fmt.Sprint("  sequence=", *key.Sequence)
	}
	if key.Raw != "" {
		line += "  raw=" + key.Raw
	}
	_, err := fmt.Fprintln(p.out, line)
	return err
}

// interruptible returns a reader that stops when the context ends. A plain read
// from a terminal would go on waiting after Ctrl-C.
func interruptible(ctx context.Context, r io.Reader) io.ReadCloser {
	pr, pw := io.Pipe()
	stop := context.AfterFunc(ctx, func() { pw.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		_, err := io.Copy(pw, r)
		pw.CloseWithError(err)
	}()
	return pr
}

// A flushingReader prints what is pending before it waits for more input.
type flushingReader struct {
	in  io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(b []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.in.Read(b)
}
