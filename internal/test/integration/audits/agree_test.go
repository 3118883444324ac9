package audits

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// The audit and the conversion must agree on what a reference is, and on what a UUID is.
func TestKeysInBracesKeepTheirJoin(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		key := "'{" + strings.Trim(v7a, "'") + "}'"
		exec(t, db, `CREATE TABLE app_posts (id VARCHAR(38) PRIMARY KEY);
CREATE TABLE app_comments (id BIGINT PRIMARY KEY, post_id VARCHAR(38));
INSERT INTO app_posts VALUES (`+key+`);
INSERT INTO app_comments VALUES (1, `+key+`);`)
		report := run(t, db, audit.Config{})
		wantFindings(t, report, "warning text-uuid app_posts.id")
		shell(t, address, report.Findings[0].Remedy+" --execute --swap")
		wantFindings(t, run(t, db, audit.Config{}))
		if joined := text(t, db, "SELECT COUNT(*) FROM app_posts p JOIN app_comments c ON c.post_id = p.id"); joined != "1" {
			t.Errorf("%s rows join", joined)
		}
	})
}
