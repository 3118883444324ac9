// Package sequence hands out numbers and keys that a database keeps count of.
//
//	tickets, err := sequence.New(ctx, db, sequence.Config{Name: "tickets", Block: 1000})
//	if err != nil {
//		return err
//	}
//	defer tickets.Close()
//
//	number, err := tickets.Next(ctx)
//
// There are three kinds:
//
//   - A [Sequence] gives integers that never repeat and may have gaps,
//     one at a time as a ticket server does, or from blocks reserved ahead.
//   - [Gapless] gives 1, 2, 3 inside the caller's transaction, for invoices.
//   - [Idempotent] gives the same key each time that a request is retried.
//
// They work on MySQL, MariaDB, PostgreSQL and SQLite, in the tables that package migrations
// creates. They borrow the caller's pool and never close it. Names and request keys have 1
// to 255 bytes, and are compared byte for byte. The manual's docs/sequences.md walks
// through all three.
//
// # Why a number never repeats
//
// A sequence reserves numbers in one statement that commits by itself, and issues them only
// after the server has confirmed it. So a paused process holds no lock, and a crash or a
// lost reply skips numbers but repeats none.
//
// A failover or a restore can lose commits, so the counter then skips a gap: see
// [Config.FailoverGap]. By default the gap is the counter's pace, times the seconds since
// its note, plus 100 s of headroom.
//
//   - The pace is the greatest of 10,000 numbers a second, 100 blocks a second, and four
//     times the counter's busiest recorded rate. It never falls, and stops at 100 million.
//   - The note is a row of keywright_sequence_notes, which each open Sequence updates once
//     a minute, and sooner in a burst. Leave the notes while processes run. A counter that
//     you delete and make again starts from its latest skip, unless you delete them too.
//   - A skip uses up the headroom, which builds again over about 100 s. So a counter never
//     gets ahead of where an older backup would resume.
//
// With a Block of 1 and the lowest pace, at which 2^53 lasts for 28,000 years:
//
//	a restart, with a note of 5 s ago              skips 1,050,000
//	another restart 2 s later                      20,000 more
//	a backup, or a last note, of a day ago         865,000,000
//	the same backup again, a minute later          600,000 more
//	a counter first used within a day of a change  up to 37,000,000
//
// The manual lists the losses that this does not cover. Gapless needs no gap, because its
// count is lost together with the rows that it numbered. Idempotent forgets the lost
// requests, as your table does.
package sequence
