package results

// A Projection is what a run's table would take at a greater number of rows.
// It is an estimate, scaled up from a model that the engine measured.
type Projection struct {
	Rows int64 `json:"rows"`
	// TotalBytes counts what the run's own TotalBytes counts.
	TotalBytes     int64 `json:"total_bytes"`
	TotalBytesLow  int64 `json:"total_bytes_low"`
	TotalBytesHigh int64 `json:"total_bytes_high"`
	// OutgrowsCacheAtRows is the size from which the pages that inserts touch
	// no longer fit in the server's cache. It is null if they always fit.
	OutgrowsCacheAtRows *int64 `json:"outgrows_cache_at_rows"`
	// SavesBytes compares with the key that the user's table has today. It is
	// negative for a larger table, and absent if there is no such key.
	SavesBytes *int64           `json:"saves_bytes,omitempty"`
	Indexes    []ProjectedIndex `json:"indexes"` // in the order of the run's
	ModelRows  int              `json:"model_rows"`
	Method     string           `json:"method"`
}

// Add appends an index that was not part of the model.
func (p *Projection) Add(name string, bytes int64) {
	p.Indexes = append(p.Indexes, ProjectedIndex{Name: name, Bytes: &bytes, BytesLow: &bytes, BytesHigh: &bytes})
	p.TotalBytes, p.TotalBytesLow, p.TotalBytesHigh = p.TotalBytes+bytes, p.TotalBytesLow+bytes, p.TotalBytesHigh+bytes
}

// A ProjectedIndex is one index's share of a Projection.
type ProjectedIndex struct {
	Name      string `json:"name"`
	Bytes     *int64 `json:"bytes"`
	BytesLow  *int64 `json:"bytes_low"`
	BytesHigh *int64 `json:"bytes_high"`
}

// Like describes the user's table whose shape was copied. It holds none of its values.
type Like struct {
	Table string `json:"table"`
	Key   string `json:"key"` // the kind that it has today, or empty
	// Rows and Bytes come from the engine's statistics.
	Rows        *int64       `json:"rows"`
	Bytes       *int64       `json:"bytes"`
	SampledRows int          `json:"sampled_rows"`
	Columns     []LikeColumn `json:"columns"`
}

// A LikeColumn is one column of the copy.
type LikeColumn struct {
	Name      string   `json:"name"`
	Type      string   `json:"type"`
	NullShare float64  `json:"null_share"`
	MeanBytes *float64 `json:"mean_bytes,omitempty"`
	// Values is key, reference, scattered, pooled, rising or counting. It is
	// empty for other columns that no index is sorted by.
	Values       string  `json:"values,omitempty"`
	Distinct     int64   `json:"distinct,omitempty"`       // if pooled
	RowsPerValue float64 `json:"rows_per_value,omitempty"` // if rising
	LateShare    float64 `json:"late_share,omitempty"`     // if rising
}
