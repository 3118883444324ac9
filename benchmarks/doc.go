// Package benchmarks measures what each kind of primary key costs on a real database:
// insert rate, page splits, fill, index sizes, reads and write volume. It is the whole of
// the commands keywright bench and keywright report.
//
//	config := benchmarks.DefaultConfig()
//	config.DSNs, config.Like = []string{dsn}, "orders"
//	results, err := benchmarks.Run(ctx, config)
//	if results != nil {
//		err = errors.Join(err, results.Write(os.Stdout, "markdown"))
//	}
//
// A run works only in objects that it created under a fresh name, and removes them whether
// it succeeds, fails or is cancelled. It leases nodes from a temporary file, and never
// touches your own keywright_ tables. An existing SQLite file keeps the freed pages until
// you VACUUM it.
//
// The manual's docs/benchmark.md walks through a run. The rest of this comment has the
// method.
//
// # Where the figures come from
//
//	Figure        InnoDB                        PostgreSQL              SQLite
//	Leaf pages    n_leaf_pages, after ANALYZE   pgstatindex             dbstat
//	Leaf splits   leaf pages - 1                the same, or the WAL    pages allocated
//	Fill          rows × record size / bytes    pgstatindex             dbstat
//	Size          leaf pages × page size        pg_relation_size        dbstat
//	Size on disk  the table's file              pg_total_relation_size  dbstat
//	Pages read    Innodb_pages_read             pg_statio_all_tables    cache misses
//	Log bytes     the redo log's position       the WAL's position      pages written
//
// The standard table is written through GORM and the plugin, with autovacuum off. On SQLite
// autoinc is the rowid, and the other tables are WITHOUT ROWID. Each repetition has fresh
// tables and rotates the order of the keys. Timings are medians, and include TLS if the
// server offers it. Other figures are the last repetition's.
//
// An append at the right edge counts as a split, so read splits beside fill. InnoDB's
// counters and the WAL's position cover the whole server. A page read is a miss of the
// engine's cache, which the operating system's may serve. PostgreSQL 14 cannot count those,
// and 15 counts new pages too. Where MariaDB 10.11 reports one leaf page for a small index,
// the pages that ANALYZE read stand in.
//
// # The verdict
//
// It judges by the largest number of writers, and by projected sizes if there are any.
// Among equal sizes today's key wins, and then snowflake, uuidv7, autoinc, lanes, UUIDv4
// and text, in that order. A projection whose range spans over a factor of two is
// inconclusive. Speed is the time that a writer spends sending and waiting on its socket;
// on SQLite, the whole rate.
//
// A ratio of timings compares geometric means, with a 90% interval from Student's t on the
// logarithms. It is a tie if the interval lies within a factor of 1.15 of 1, and
// inconclusive if it is wider and includes 1. "Surely faster" means across an interval
// twice as wide.
//
// While the verdict is inconclusive, the keys that might win are repeated, and judged again
// each time that the repetitions have doubled. Each look could mistake noise for a result,
// so the looks share their 5%. In 4,000 seeded simulations of two keys whose timings vary
// by 12%, these shares of verdicts were conclusive:
//
//	                                             3 repetitions  2 minutes, at 1 s a timing
//	The keys are equally fast                    32%            99.9%
//	One is exactly 15% faster, so any is false   6.0%           4.0%
//
//	go test ./benchmarks/internal/experiment -run Repeating -v
//
// # The copy of a table
//
// [Config.Like] samples the oldest and the newest 5,000 rows, in read-only statements of at
// most a minute. The server reduces them to lengths and ranks, and only a hundred primary
// keys reach the client. The results hold names, types and index expressions, but no value,
// default or enum label.
//
//   - Columns keep their types, lengths and share of NULLs. An enum, JSON or an array
//     becomes a number or bytes of the same size.
//   - An indexed column's values are distinct, drawn from a pool, rising, or counting
//     within a group, as in the sample.
//   - In a composite key, the column with a counter, or else id, holds each kind of key.
//     Any other key becomes an index beside a new key column.
//   - B-tree indexes are built, partial and expression indexes too. Other kinds are scaled
//     from the real index's bytes a row, which overstates a small table's. They count in
//     sizes and not in timings. FULLTEXT and SPATIAL indexes are left out.
//
// # Projection
//
// A randomly filled index splits in waves, one for each doubling, so a straight line
// misleads. The benchmark halves the target until it fits in [Config.Rows], halves each
// pool of indexed values as often, fills that model and multiplies its sizes up. The range
// takes each index at its fullest and emptiest in the model's last doubling, plus 2% and
// one page. It does not cover deletes, or pools of values that grow. Without SELECT on
// mysql.innodb_index_stats it is much wider. The row count at which inserts outgrow the
// cache gives the whole cache to this table.
//
// # Saved results
//
// The JSON has format_version 1, and may gain fields. A figure that could not be measured
// is null, with the reason in notes. It never holds a password. [ReadResults] refuses a
// file of over 64 MiB or 500,000 entries.
//
//	the file        keywright_version, command, started_at, client, servers, runs
//	servers[]       name, engine, version, cache_bytes, settings, autoinc_lock, like, looks,
//	                verdict, notes, sources
//	verdict         choose, conclusive, reasons
//	like            table, key, rows, bytes, sampled_rows, columns
//	runs[]          server, engine, version, key, layout, table, ddl, kept, rows, batch, seed,
//	                writers, replay, rows_per_sec, rows_per_sec_samples, server_ns_per_row,
//	                server_ns_per_row_samples, client_cpu_ns_per_row, row_making_share,
//	                total_bytes, disk_bytes, pages_read, log_bytes_per_row, split_counter,
//	                full_page_bytes, notes, sources, and the following
//	indexes[]       name, column, primary, leaf_pages, leaf_splits, mid_tree_splits,
//	                fill (0 to 1), bytes, pages, like, scaled
//	growth[]        rows, rows_per_sec, p50_ms, p99_ms (from 500 batches), batches, pages_read
//	projected       rows, total_bytes, total_bytes_low, total_bytes_high, saves_bytes,
//	                outgrows_cache_at_rows (null for never), model_rows, method,
//	                and indexes[] with name, bytes, bytes_low, bytes_high
//	fill_by_rate[]  rows_per_sec, rows, fill
//	reads           by_key_ms_samples, newest_ms_samples, secondary_ms_samples, scan_ms_samples
//	churn           rounds, rows_replaced, scan_before_ms_samples, scan_after_ms_samples,
//	                total_bytes, indexes
//	rebuilt         further_index_bytes_per_row, total_bytes, indexes
//
// The CSV has a line for each index of each run, as grown, churned, rebuilt and projected.
package benchmarks
