package audits

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestTheManualShowsRealOutput(t *testing.T) {
	t.Parallel()
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	address := testdb.Postgres.DSN(t)
	exec(t, testdb.Connect(t, address), read("testdata/shop.sql"))
	reader := newUser(t, testdb.Postgres, address, "GRANT pg_read_all_data TO USER")

	out := shell(t, reader, "keywright audit 2>/dev/null; test $? = 2")
	_, out, _ = strings.Cut(out, "\n\n") // the title has the database's name and version
	if !strings.Contains(read(filepath.Join(testdb.Root(), "docs", "audit.md")), "```text\n"+out+"```\n") {
		t.Errorf("docs/audit.md lacks this output:\n%s", out)
	}
}
