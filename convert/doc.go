// Package convert changes the type of a key, and of every column that refers to
// it, while the application runs.
//
// The columns to convert, with their tables, are the key's family. A recipe,
// one for each engine, turns a family into a [Plan]: a list of steps, or the
// obstacles that rule the conversion out. [Preview] returns the plan, and
// [Execute] runs it.
//
// # Phases
//
// The steps of the first phase build a copy beside the original, and triggers
// keep it current. The application sees none of this, and [Abort] removes it.
// The second phase proves the copy equal and swaps it in, all at once. The third
// tidies up.
//
// # Failure
//
// A journal, which is a table beside the key's, records how far the conversion
// has come. It is written after a step's work, so a step that was interrupted
// runs again. Every step must therefore be safe to repeat. The journal holds
// names and positions, and never SQL: each run plans again from the catalog, and
// refuses to go on if the family has changed in a way that the copy has missed.
//
// A run holds a lock on the connection that does its work. The server keeps
// that lock until the connection's last statement has ended, so a new run cannot
// overlap even with what a killed one left running.
//
// # Names
//
// Whatever a conversion adds has a name that starts with "_kw_". Planning
// overlooks such objects, so it gives the same plan at any step before the swap.
package convert
