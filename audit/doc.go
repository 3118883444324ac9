// Package audit finds what is wrong with the keys that a database already has: counters
// that are running out, references too narrow for their keys, UUIDs stored as text, and
// more. It serves MySQL, MariaDB, PostgreSQL and SQLite.
//
//	report, err := audit.Run(ctx, db, audit.Config{})
//	if err != nil {
//		return err
//	}
//	for _, finding := range report.Findings {
//		log.Println(finding.Severity, finding.Table, finding.Message)
//	}
//
// It is safe on production. It needs only SELECT, reads in read-only transactions, and
// limits the time of each statement. What it cannot see is listed in [Report.NotChecked].
// No row's value is in a report, apart from a counter's position.
//
// # What is read
//
// A table of up to 1,000 rows is read whole. Of a larger one the audit reads the first
// 1,001 rows, and for each key under 1,000 more through its index. SQLite keeps no figures,
// so there it also counts up to 10,001 rows, and reads a file of up to 8 MiB whole. To find
// references and full columns it reads the 200 newest rows, and the 20 greatest values of
// each integer column that leads an index. It does that in every table of the audited
// schemas, whatever [Config.Tables] says.
//
// # How it judges
//
//   - A counter's limit is the narrowest of the column's type, the sequence's type and the
//     sequence's own bound. A sequence that was restarted among the negative numbers ends
//     where the table's positive keys begin. A replica's sequences, and cached ones, are a
//     little ahead of their use.
//   - A column does not count as full if it is high from the start: random keys, a few
//     codes in 16 bits, or placeholders such as 999,999,999. Unless it is named like an ID,
//     nor do hashes, addresses and Unix times.
//   - A lookup table has at most 1,000 rows and a key of at most 16 bits. Its exhaustion is
//     one severity lower, unless the counter is far ahead of its rows or has run out. A
//     reference of at most 16 bits to a small table is info until it is half full.
//   - A key gives one finding for each rule, however many of its references are at fault.
//     [Finding.Family] marks them.
//   - A key holds UUIDs if nine in ten of its sampled values are UUIDs.
//   - SQLite has no widths, so only AUTOINCREMENT runs out there.
//
// # Kinds of key
//
// [Table.Kind] is one of these:
//
//	autoinc, snowflake, integer  numbers from a counter, Snowflakes, or other whole numbers
//	uuidv1 to uuidv8, uuid       UUIDs of one version, or not; -text or -swapped may follow
//	text, binary, other          other values of such a type
//	composite, none              several columns, or no key
//	empty, unknown               no rows to judge by, or rows that could not be read
//
// # Rules
//
// These names appear in [Finding.Rule] and [Config.Ignore]:
//
//	key-exhaustion        a counter past half of its limit
//	column-exhaustion     a narrow ID or indexed column past half of its limit, whatever fills it
//	narrow-reference      a column that cannot hold every value of the key it refers to
//	mismatched-reference  a reference whose type, sign or collation differs from its key's
//	counter-behind        a sequence whose next value is already in the table
//	counter-on-snowflake  auto-increment still on where the keys are Snowflakes
//	foreign-layout        Snowflakes from the future, by the layouts of the registry
//	text-uuid             UUIDs stored as text
//	random-key            a primary key of random UUIDs
//	swapped-uuid          bytes stored with UUID_TO_BIN(u, 1)
//	mixed-spelling        text UUIDs in several spellings that the collation tells apart
//	no-primary-key        a table without one
//	split-registry        copies of Keywright's tables whose nodes overlap
package audit
