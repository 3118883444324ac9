package schema_test

import (
	"testing"
	"time"

	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/sqltypes"
)

// What the audit calls a UUID must be what an application's sqltypes.UUID can read.
func FuzzJudgeAgreesWithParseUUID(f *testing.F) {
	const u = "919108f7-52d1-4320-9bac-f847db4148a8"
	for _, text := range []string{u, "{" + u + "}", "URN:uuid:" + u, "(" + u + ")", u[1:] + "g", "919108F752D143209BACF847DB4148A8", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := sqltypes.ParseUUID(text)
		if n := schema.Judge(schema.Type{Kind: schema.UUID}, [][]byte{[]byte(text)}, time.Now()).UUIDs(); len(text) != 16 && (n == 1) != (err == nil) {
			t.Errorf("%q: %d UUIDs, and ParseUUID says %v", text, n, err)
		}
	})
}
