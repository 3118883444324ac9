// Package convert changes the type of a key, and of every column that refers to
// it, while the application runs.
//
//	request := convert.Request{Table: "orders", To: convert.BigInt}
//	plan, err := convert.Preview(ctx, db, request, convert.Options{})
//	result, err := convert.Execute(ctx, db, request, convert.Options{})
//
// The columns to convert, with their tables, are the key's family. A recipe,
// one for each engine, turns a family into a [Plan]: a list of steps, or the
// obstacles that rule the conversion out.
//
// # Phases
//
// The steps of the first phase build a copy of each table, keep it in step, and
// prove it equal. The application sees none of this, and [Abort] removes it. The
// second phase swaps the copies in, all at once. The third tidies up. With
// Options.KeepOld the old tables then stay in step, until [Revert] or [DropKept].
//
// # Failure
//
// A journal, which is a table of its own, records how far the conversion has
// come. It is written after a step's work, so a step that was interrupted runs
// again. Every step must therefore be safe to repeat. The journal holds names and
// positions, and never SQL: each run plans again from the catalog, and refuses to
// go on if the family has changed in a way that the copy has missed.
//
// A run holds a lock on each connection that does its work. The server keeps
// those until each connection's last statement has ended, so a new run cannot
// overlap even with what a killed one left running.
//
// # Names
//
// Whatever a conversion adds has a name that starts with "_kw_", or lies in a schema
// that does. Planning overlooks such objects, so it gives the same plan at any step
// before the swap.
package convert
