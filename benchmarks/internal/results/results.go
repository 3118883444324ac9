// Package results defines what a benchmark found, and its JSON form.
//
// The JSON is a stored format: fields may be added, never changed or removed.
// A figure that could not be measured is null and has its reason in the notes.
// A section whose experiment did not run is left out.
package results

import (
	"slices"
	"time"
)

// FormatVersion is the version of the JSON that this package reads and writes.
const FormatVersion = 1

// A File is everything that one invocation measured.
type File struct {
	FormatVersion int       `json:"format_version"`
	Keywright     string    `json:"keywright_version"` // the program's version
	Command       string    `json:"command"`
	StartedAt     time.Time `json:"started_at"`
	Client        string    `json:"client"` // the machine that sent the rows
	Servers       []Server  `json:"servers"`
	Runs          []Run     `json:"runs"`
}

// A Server is one database that the benchmark ran on.
type Server struct {
	Name       string            `json:"name"` // its address without the password; unique in the file
	Engine     string            `json:"engine"`
	Version    string            `json:"version"`
	CacheBytes *int64            `json:"cache_bytes"`
	Settings   map[string]string `json:"settings"`
	Lock       *Lock             `json:"autoinc_lock,omitempty"`
	Like       *Like             `json:"like,omitempty"`
	// Looks is how often the run could have judged its timings and stopped. 0 is once.
	Looks   int      `json:"looks,omitempty"`
	Verdict *Verdict `json:"verdict,omitempty"`
	Evidence
}

// A Verdict says which key the figures favour.
type Verdict struct {
	Choose string `json:"choose"`
	// Conclusive is false if better timings could change the choice.
	Conclusive bool     `json:"conclusive"`
	Reasons    []string `json:"reasons"`
}

// A Run is one kind of key, inserted by some number of writers on one server.
// Timings cover every repetition; all other figures are the last one's.
type Run struct {
	Server  string  `json:"server"`
	Engine  string  `json:"engine"`
	Version string  `json:"version"`
	Key     string  `json:"key"`
	Layout  string  `json:"layout,omitempty"`
	Table   string  `json:"table"`
	Kept    bool    `json:"kept"`
	Rows    int     `json:"rows"`
	Batch   int     `json:"batch"`
	Seed    uint64  `json:"seed"`
	Writers int     `json:"writers"`
	Replay  *Replay `json:"replay,omitempty"`

	RowsPerSec     *float64 `json:"rows_per_sec"` // the median of Rates
	Rates          Samples  `json:"rows_per_sec_samples"`
	RowMakingShare *float64 `json:"row_making_share"`
	Growth         []Step   `json:"growth"`

	// The server's time is what the client spent sending and waiting.
	ServerNsPerRow    *float64 `json:"server_ns_per_row"` // the median of ServerNs
	ServerNs          Samples  `json:"server_ns_per_row_samples,omitempty"`
	ClientCPUNsPerRow *int64   `json:"client_cpu_ns_per_row"`

	Storage
	PagesRead      *int64   `json:"pages_read"`
	LogBytesPerRow *float64 `json:"log_bytes_per_row"`
	SplitCounter   *int64   `json:"split_counter"`
	FullPageBytes  *int64   `json:"full_page_bytes"`

	Reads      *Reads      `json:"reads,omitempty"`
	Churn      *Churn      `json:"churn,omitempty"`
	Rebuilt    *Rebuilt    `json:"rebuilt,omitempty"`
	Projected  *Projection `json:"projected,omitempty"`
	FillByRate []RateFill  `json:"fill_by_rate,omitempty"`

	DDL []string `json:"ddl"`
	Evidence
}

// Replay describes a fleet whose rows were inserted in their order of arrival.
type Replay struct {
	RowsPerSec int     `json:"rows_per_sec"`
	SkewMs     float64 `json:"skew_ms"`
	DelayMs    float64 `json:"delay_ms"`
}

// A RateFill is the primary key's fill after a replay at one rate.
type RateFill struct {
	RowsPerSec int     `json:"rows_per_sec"`
	Rows       int     `json:"rows"`
	Fill       float64 `json:"fill"`
}

// BatchesForP99 is the least number of batches from which a p99 is given.
const BatchesForP99 = 500

// A Step is one stretch of the table's growth. Rates and pages are medians
// over the repetitions. Latencies are those of one batch, in any repetition.
type Step struct {
	Rows       int      `json:"rows"` // in the table at the end of the step
	RowsPerSec float64  `json:"rows_per_sec"`
	P50Ms      float64  `json:"p50_ms"`
	P99Ms      *float64 `json:"p99_ms"`
	Batches    int      `json:"batches,omitempty"` // that the latencies come from
	PagesRead  *int64   `json:"pages_read"`
}

// Storage is the space that a table takes at one moment.
type Storage struct {
	TotalBytes *int64  `json:"total_bytes"` // the rows and every index
	DiskBytes  *int64  `json:"disk_bytes"`  // what the table's files take, unused space included
	Indexes    []Index `json:"indexes"`
}

// Add appends an index whose Bytes are known, and counts it in the totals.
func (s *Storage) Add(index Index) {
	s.Indexes = append(s.Indexes, index)
	for _, total := range []**int64{&s.TotalBytes, &s.DiskBytes} {
		if *total != nil {
			*total = new(**total + *index.Bytes)
		}
	}
}

// Index returns the index on a column, with null figures if there is none.
func (s Storage) Index(column string) Index {
	if i := slices.IndexFunc(s.Indexes, func(x Index) bool { return x.Column == column }); i >= 0 {
		return s.Indexes[i]
	}
	return Index{}
}

// Primary returns the primary key's index, with null figures if there is none.
func (s Storage) Primary() Index {
	if i := slices.IndexFunc(s.Indexes, func(x Index) bool { return x.Primary }); i >= 0 {
		return s.Indexes[i]
	}
	return Index{}
}

// An Index is one index of a table.
type Index struct {
	Name          string   `json:"name"` // as the engine knows it
	Column        string   `json:"column"`
	Like          string   `json:"like,omitempty"` // the index of the user's table that it copies
	Primary       bool     `json:"primary"`
	LeafPages     *int64   `json:"leaf_pages"`
	LeafSplits    *int64   `json:"leaf_splits"`
	MidTreeSplits *int64   `json:"mid_tree_splits"` // the leaf splits that were not rightmost
	Fill          *float64 `json:"fill"`
	Bytes         *int64   `json:"bytes"`
	Pages         *int64   `json:"pages,omitempty"` // allocated; SQLite's stand-in for splits
	// Scaled says that the index was not built, and Bytes is scaled from that of the user's table.
	Scaled bool `json:"scaled,omitempty"`
}

// Reads holds the mean time of one query, for each repetition.
type Reads struct {
	ByKeyMs     Samples `json:"by_key_ms_samples"`
	NewestMs    Samples `json:"newest_ms_samples"`
	SecondaryMs Samples `json:"secondary_ms_samples"`
	ScanMs      Samples `json:"scan_ms_samples"`
}

// Churn is the table after rounds of deletes and inserts.
type Churn struct {
	Rounds       int     `json:"rounds"`
	RowsReplaced int     `json:"rows_replaced"`
	ScanBeforeMs Samples `json:"scan_before_ms_samples"`
	ScanAfterMs  Samples `json:"scan_after_ms_samples"`
	Storage
}

// Rebuilt is the table with every index built afresh from sorted rows.
type Rebuilt struct {
	FurtherIndexBytesPerRow *float64 `json:"further_index_bytes_per_row"`
	Storage
}

// Lock is what an auto-increment column costs beside a bulk insert.
type Lock struct {
	Mode   string  `json:"mode,omitempty"` // innodb_autoinc_lock_mode
	Stalls []Stall `json:"stalls"`
	// The gaps count the numbers that a statement used up without storing them.
	RollbackGap  int64 `json:"rollback_gap"`
	BulkGap      int64 `json:"bulk_gap"`
	DuplicateGap int64 `json:"duplicate_gap"`
}

// A Stall is the longest single-row insert during a bulk insert of one second.
type Stall struct {
	Key           string  `json:"key"`
	AutoIncrement bool    `json:"autoinc_column"`
	Ms            Samples `json:"ms_samples"`
}

// Evidence says where figures came from, and why any are missing.
type Evidence struct {
	Notes   []string          `json:"notes"`
	Sources map[string]string `json:"sources"`
}

// NewEvidence returns evidence that is written as [] and {} while it is empty.
func NewEvidence() Evidence { return Evidence{Notes: []string{}, Sources: map[string]string{}} }

// Note adds a note, unless it is there already.
func (e *Evidence) Note(note string) {
	if !slices.Contains(e.Notes, note) {
		e.Notes = append(e.Notes, note)
	}
}
