package sample

import (
	"context"
	"fmt"
	"strconv"

	"github.com/keywright/keywright/internal/evidence"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
)

// The tables in which Keywright records what it has handed out.
const (
	NamespacesTable = "keywright_namespaces"
	NodesTable      = "keywright_nodes"
	SequencesTable  = "keywright_sequences"
)

const registryRows = 100_000

// A Claim is a share of a key space: the numbers that leave Remainder when
// divided by Stride. A node is a claim without a stride, on that one number.
type Claim struct {
	// Space is the node's namespace, or the sequence's name.
	Space             string
	Stride, Remainder int64
	// Held says that a process holds the node now.
	Held bool
}

// Claims reads a copy of NodesTable or SequencesTable. It leaves out the rows
// that are only bookkeeping: the empty namespace, and strides below 1.
func (r Reader) Claims(ctx context.Context, table schema.Name) ([]Claim, error) {
	statement := "SELECT name, stride, remainder, 0 FROM " + r.Engine.QuoteName(table) + " WHERE stride > 0"
	if table.Name == NodesTable {
		statement = "SELECT namespace, 0, node, CASE WHEN token <> '' AND expires_us > " + r.Engine.NowMicros +
			" THEN 1 ELSE 0 END FROM " + r.Engine.QuoteName(table) + " WHERE namespace <> ''"
	}
	var rows [][][]byte
	err := r.reading(ctx, func(in evidence.Reader) (err error) {
		rows, err = in.Rows(ctx, fmt.Sprintf("%s LIMIT %d", statement, registryRows+1))
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(rows) > registryRows {
		return nil, fmt.Errorf("it has more than %d rows", registryRows)
	}
	claims := make([]Claim, len(rows))
	for i, row := range rows {
		claims[i] = Claim{Space: string(row[0]), Held: string(row[3]) == "1"}
		if claims[i].Stride, err = strconv.ParseInt(string(row[1]), 10, 64); err != nil {
			return nil, err
		}
		if claims[i].Remainder, err = strconv.ParseInt(string(row[2]), 10, 64); err != nil {
			return nil, err
		}
	}
	return claims, nil
}

// Layouts reads the layout of each namespace in a copy of NamespacesTable.
func (r Reader) Layouts(ctx context.Context, table schema.Name) (layouts []keys.Layout, err error) {
	err = r.reading(ctx, func(in evidence.Reader) error {
		rows, err := in.Rows(ctx, fmt.Sprintf("SELECT layout FROM %s WHERE namespace <> '' LIMIT %d", r.Engine.QuoteName(table), registryRows))
		for _, row := range rows {
			if layout, err := keys.ParseLayout(string(row[0])); err == nil { // the other rows are bookkeeping
				layouts = append(layouts, layout)
			}
		}
		return err
	})
	return layouts, err
}

// Meets reports whether two claims on one key space have a number in common.
func (c Claim) Meets(other Claim) bool {
	divisor, b := c.Stride, other.Stride
	for b != 0 {
		divisor, b = b, divisor%b
	}
	if divisor == 0 {
		return c.Remainder == other.Remainder
	}
	return (c.Remainder-other.Remainder)%divisor == 0
}
