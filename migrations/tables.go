package migrations

// latest is the number of the last migration.
const latest = 1

// tables lists the columns that the last migration leaves. They show that the
// schema is current where another tool applied the SQL, and so goose has no record.
var tables = map[string]string{
	"keywright_namespaces": "namespace, layout, floor_us, frozen, revision",
	"keywright_nodes":      "namespace, node, token, holder, mark_us, expires_us, revision",
	"keywright_sequences":  "name, stride, remainder, reserved",
	"keywright_series":     "name, issued",
	"keywright_requests":   "scope, request, id, expires_us",
}
