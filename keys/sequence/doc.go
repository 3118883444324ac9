// Package sequence hands out numbers and keys that a database keeps count of.
//
//   - A [Sequence] gives small integers that never repeat and may have gaps,
//     one at a time as a ticket server does, or from blocks reserved ahead.
//   - [Gapless] gives 1, 2, 3 inside the caller's transaction, for invoices.
//   - [Idempotent] gives the same key each time that a request is retried.
//
// They work on MySQL, MariaDB, PostgreSQL and SQLite, in the tables that
// package migrations creates. They borrow the caller's pool and never close it.
// Names and request keys have 1 to 255 bytes, and are compared byte for byte.
//
// A sequence reserves numbers in one statement that commits by itself, and
// issues them only after the server has confirmed it. So a paused process holds
// no lock, and a crash or a lost reply skips numbers but repeats none. After a
// failover or a restore, which can lose commits, it skips a gap: see [Config.FailoverGap].
//
// The examples need a driver, so they are in internal/test/integration/sequences;
// docs/sequences.md walks through them.
package sequence
