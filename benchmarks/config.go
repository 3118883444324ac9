package benchmarks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/experiment"
	"github.com/keywright/keywright/benchmarks/internal/report"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/workload"
)

const (
	serverRows = 200_000
	sqliteRows = 30_000 // enough to outgrow SQLite's cache, in a few seconds

	mostProject = 1_000_000_000_000
	mostRows    = 1_000_000_000
	mostBatch   = 5000 // five parameters a row, and SQLite takes 32,766
	mostWriters = 1024 // the layout's nodes
	mostRate    = 1_000_000
	mostOnWay   = 100_000 // replayed rows that are held in memory
)

// Config says what to measure. Start from [DefaultConfig]. The fields are the
// flags of keywright bench, and errors call them by those names.
type Config struct {
	// DSNs are the databases to measure. Default: SQLite in a temporary folder.
	DSNs []string
	// Keys are the kinds of key. Default: autoinc, snowflake, uuidv7 and uuidv4.
	// The others are snowflake-lanes, uuidv7-text and uuidv4-text.
	Keys []string
	// Rows is the size of each table. The default, 0, is 200,000, or 30,000 on SQLite.
	Rows int
	// Batch is the number of rows in one INSERT. Default 500.
	Batch int
	// Repeat is how often each timing is taken at least. Default 3.
	Repeat int
	// Settle is the most time that each server spends on further repetitions, while
	// the verdict is inconclusive. They need a Repeat of 2 or more. Default 2 minutes.
	Settle time.Duration
	// Seed fixes everything about the rows but their keys' random bits. Default 1.
	Seed uint64
	// LaneBits sets the period of snowflake-lanes. The default, 0, is the preset's.
	LaneBits int

	// Like names a table, as name or schema.name, whose shape is measured in place
	// of the standard table's. It is only read. Default: none.
	Like string
	// Project is a number of rows to project the sizes to. Default 0, for no projection.
	Project int64

	// Writers lists the numbers of writers to try. Default 1.
	Writers []int
	// Replay simulates the writers and inserts their rows in order of arrival. Default false.
	Replay bool
	// Rate is the rows a second of all replayed writers together. Default 10,000.
	Rate int
	// Skew is how far a replayed writer's clock may be off, either way. Default 1 ms.
	Skew time.Duration
	// Delay is a replayed row's mean time on its way to the server. Default 1 ms.
	Delay time.Duration

	// Reads, Rebuild and Lock each add an experiment. Default false.
	Reads, Rebuild, Lock bool
	// Churn is the number of rounds of deletes and inserts. Default 0.
	Churn int
	// Intrusive allows measurements that affect the whole server. Default false.
	Intrusive bool
	// Keep leaves the measured tables after a run that succeeded. Default false.
	Keep bool

	// Command and Version are recorded in the results. Like and each DSN are added
	// to the command, without any password. Default: empty.
	Command, Version string
	// Progress is told which share of the run is done, one call at a time. Default nil.
	Progress func(task string, done float64)
	// Notice is told, before a server's run starts, what other runs left there
	// and, if that is a gigabyte or more, how much space this one needs. Default nil.
	Notice func(message string)
}

// DefaultConfig returns the configuration of a bare keywright bench.
func DefaultConfig() Config {
	return Config{
		Keys:  []string{"autoinc", "snowflake", "uuidv7", "uuidv4"},
		Batch: 500, Repeat: 3, Settle: 2 * time.Minute, Seed: 1, Writers: []int{1},
		Rate: 10_000, Skew: time.Millisecond, Delay: time.Millisecond,
	}
}

// options validates the configuration.
func (c Config) options() (experiment.Options, error) {
	o := experiment.Options{
		Writers: c.Writers, Rows: c.Rows, Batch: c.Batch, Repeat: c.Repeat, ChurnRounds: c.Churn, Seed: c.Seed, Project: c.Project,
		Reads: c.Reads, Rebuild: c.Rebuild, Lock: c.Lock, Intrusive: c.Intrusive, Keep: c.Keep,
		Settle: c.Settle, Undecided: report.Undecided,
	}
	err := cmp.Or(
		within("--rows", cmp.Or(c.Rows, 1), 1, mostRows),
		within("--batch", c.Batch, 1, mostBatch),
		within("--repeat", c.Repeat, 1, 100),
		within("--settle", c.Settle, 0, 24*time.Hour),
		within("--churn", c.Churn, 0, 100),
		within("--lane-bits", c.LaneBits, 0, 30),
		within("--project", cmp.Or(c.Project, 1), 1, mostProject),
		listed("--keys", c.Keys),
		listed("--writers", c.Writers),
	)
	for _, writers := range c.Writers {
		err = cmp.Or(err, within("--writers", writers, 1, mostWriters))
	}
	if c.Replay {
		o.Replay = &results.Replay{RowsPerSec: c.Rate, SkewMs: results.Ms(c.Skew), DelayMs: results.Ms(c.Delay)}
		err = cmp.Or(err, within("--rate", c.Rate, 1, mostRate), within("--skew", c.Skew, 0, time.Hour), within("--delay", c.Delay, 0, time.Minute))
		if err == nil && float64(c.Rate)*c.Delay.Seconds() > mostOnWay {
			err = fmt.Errorf("--rate times --delay puts over %d rows on their way at once; lower one of them", mostOnWay)
		}
	}
	if err != nil {
		return o, err
	}
	if c.Keep && len(c.DSNs) == 0 {
		return o, errors.New("--keep needs a database that outlasts the run; add --dsn sqlite:bench.db")
	}
	if c.Like != "" && len(c.DSNs) == 0 {
		return o, errors.New("--like needs the database that holds the table; add --dsn")
	}
	if c.Like != "" && (c.Reads || c.Churn > 0) {
		return o, errors.New("--reads and --churn query the standard table's columns; leave out either them or --like")
	}
	o.Kinds, err = c.kinds()
	return o, err
}

func (c Config) kinds() (chosen []workload.Kind, err error) {
	all, err := workload.Kinds(c.LaneBits)
	if err != nil {
		return nil, fmt.Errorf("--lane-bits: %w", err)
	}
	var names []string
	for _, kind := range all {
		names = append(names, kind.Name)
	}
	for _, name := range c.Keys {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("--keys: %.24q is no kind of key; choose from %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func within[T int | int64 | time.Duration](flag string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %v; give a value from %v to %v", flag, value, least, most)
	}
	return nil
}

func listed[T comparable](flag string, values []T) error {
	if len(values) == 0 {
		return fmt.Errorf("%s is empty; give at least one value", flag)
	}
	for i, value := range values {
		if slices.Contains(values[:i], value) {
			return fmt.Errorf("%s has %.24s twice; give each value once", flag, fmt.Sprint(value))
		}
	}
	return nil
}
