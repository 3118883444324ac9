package results

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// bare has only the fields that the first version of the format promised.
const bare = `{"format_version": 1, "runs": [{
  "engine": "mysql", "version": "8.4.2", "key": "uuidv4", "table": "schema.name",
  "rows": 200000, "writers": 1, "rows_per_sec": 1.5, "notes": [],
  "indexes": [{"name": "PRIMARY", "primary": true, "leaf_pages": 2, "leaf_splits": null, "fill": 0.5, "bytes": 3}],
  "sources": {}, "added_later": true
}]}`

func TestReadAcceptsWhatShellsSave(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(bare, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"plain": bare, "byte-order mark": "\ufeff" + bare, "PowerShell": utf16} {
		file, err := Read(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		run := file.Runs[0]
		if *run.Primary().Fill != 0.5 || run.Primary().LeafSplits != nil || run.Rates.Median() != 1.5 || file.Servers[0].Name != run.Server {
			t.Errorf("%s: got %+v", name, file)
		}
	}
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":          "it is empty",
		bare[:100]:  "line 2 is not JSON",
		bare + bare: "line 6 is not JSON",
		`{"format_version": 1, "started_at": "2026-12-25 07:04:46Z"}`:          `"2026-12-25 07:04:46Z" is not a time`,
		`{"format_version": 1, "runs": [{"rows_per_sec_samples": [1, null]}]}`: "other than numbers",
		"[]":                                "not a results file",
		"{}":                                "no format_version",
		`{"format_version": 2, "runs": 5}`:  "use a newer keywright",
		`{"format_version": 1, "runs": []}`: "no runs",
		strings.Replace(bare, "200000", `"200000"`, 1):                               "line 3: runs.rows cannot be a JSON string",
		strings.Replace(bare, "200000", "0", 1):                                      "run 1 lacks",
		strings.Replace(bare, `"runs"`, `"servers": [{"name": "other"}], "runs"`, 1): "not among the servers",
		strings.Replace(bare, "0.5", "50", 1):                                        "fill of 50",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestDifferencesWithinTheNoiseAreTies(t *testing.T) {
	for name, c := range map[string]struct {
		a, b Samples
		want bool
	}{
		"apart":           {Samples{100, 101, 102}, Samples{110, 111, 120}, true},
		"overlapping":     {Samples{100, 101, 150}, Samples{140, 141, 142}, false},
		"apart but close": {Samples{100, 100, 100}, Samples{103, 103, 103}, false},
		"taken once":      {Samples{100}, Samples{200}, false},
	} {
		if c.a.Differs(c.b) != c.want || c.b.Differs(c.a) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}

func TestMedianAndPercentiles(t *testing.T) {
	var s Samples
	for i := 200; i > 0; i-- {
		s = append(s, float64(i))
	}
	if got := [4]float64{s.Median(), s.Percentile(50), s.Percentile(99), s[:1].Percentile(99)}; got != [4]float64{100.5, 100, 198, 200} {
		t.Errorf("got %v", got)
	}
}
