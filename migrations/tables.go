package migrations

// latest is the number of the last migration.
const latest = 2

// tables lists what the last migration leaves, in the order of creation. Where
// another tool applied the SQL, there is no version table, and these columns
// show which migrations it has applied.
var tables = []struct {
	migration     int64
	name, columns string
}{
	{1, "keywright_namespaces", "namespace, layout, floor_us, frozen, revision"},
	{1, "keywright_nodes", "namespace, node, token, holder, mark_us, expires_us, revision"},
	{1, "keywright_sequences", "name, stride, remainder, reserved"},
	{1, "keywright_series", "name, issued"},
	{1, "keywright_requests", "scope, request, id, expires_us"},
	{2, "keywright_server", "id, incarnation, nodes_table, created_us, changed_us, revision"},
	{2, "keywright_reaches", "namespace, reach_us"},
	{2, "keywright_sequence_notes", "name, run, server, resumed, reserved, horizon, pace, noted_us"},
}

// gatesTable exists on MySQL only. Its rows are locks, and hold no data.
const gatesTable = "keywright_series_gates"
