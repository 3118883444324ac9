package auditformat

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/report"
	"github.com/keywright/keywright/internal/words"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// A page is what page.html draws. It holds the whole report, and reads well
// without its script, which only hides and unfolds parts of it.
type page struct {
	*audit.Report
	Title, Server, Summary string
	Counts                 []severityCount
	Tasks                  []task
	Rules                  []string
	Gaps                   []gap
	KeysIntro              string
	Keys                   report.Table
	Fullest                []audit.Table // in the order of the rows of Keys

	Style  template.CSS
	Script template.JS
	Policy string
}

type severityCount struct {
	Severity audit.Severity
	Findings int
}

func (r view) writePage(w io.Writer) error {
	script := strings.ReplaceAll(pageScript, "\r\n", "\n") // as a browser reads it, however git checked it out
	digest := sha256.Sum256([]byte(script))
	p := page{
		Report: r.Report, Summary: r.summary(), Tasks: r.tasks(), Gaps: r.gaps(), KeysIntro: keysIntro, Fullest: slices.Clone(r.Tables),
		Style: template.CSS(report.Style + pageStyle), Script: template.JS(script), //nolint:gosec // our own files
		// The browser fetches nothing, and runs no script but ours.
		Policy: "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'",
	}
	p.Title, p.Server = r.titles()
	for _, severity := range severities {
		if n := r.countOf(severity); n > 0 {
			p.Counts = append(p.Counts, severityCount{severity, n})
		}
	}
	for _, t := range p.Tasks {
		if !slices.Contains(p.Rules, t.Rule) {
			p.Rules = append(p.Rules, t.Rule)
		}
	}
	slices.SortStableFunc(p.Fullest, func(a, b audit.Table) int {
		return cmp.Or(cmp.Compare(barLength(b.Used), barLength(a.Used)), cmp.Compare(report.Value(b.Rows), report.Value(a.Rows)))
	})
	p.Keys = r.keys(p.Fullest)

	drawn, err := template.New("page").Funcs(template.FuncMap{
		"name": r.name, "picture": r.picture, "gist": r.gist, "tie": tie, "bar": barLength,
		"share": words.Share, "whole": words.Whole[int], "plural": words.Plural, "list": words.List, "join": strings.Join,
		"splitAfter": strings.SplitAfter, "hasPrefix": strings.HasPrefix,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return drawn.Execute(w, p)
}

// barLength returns a share in whole percent. It is 0, and no bar is drawn, for
// a share that is unknown or too small to see.
func barLength(share *float64) int {
	if share == nil {
		return 0
	}
	return int(100 * *share)
}

// gist says in a few words what sets a finding apart from the others of its task.
func (r view) gist(f audit.Finding) string {
	var parts []string
	if f.RunsOutAt != nil {
		parts = append(parts, "runs out about "+f.RunsOutAt.Format(time.DateOnly))
	}
	if f.SavesBytes != nil && *f.SavesBytes > 0 {
		parts = append(parts, "saves about "+words.Bytes(*f.SavesBytes))
	}
	references := count(f.Family, func(m audit.Member) bool { return m.Parent >= 0 && m.Certainty != possible })
	switch atFault := count(f.Family, func(m audit.Member) bool { return m.Parent >= 0 && m.Severity != "" }); {
	case atFault > 0:
		key := f.Family[0]
		parts = append(parts, fmt.Sprintf("%s of %s to %s", words.Whole(atFault), words.Plural(references, "reference"), r.name(key.Schema, key.Table, key.Column)))
	case references > 0:
		parts = append(parts, words.Plural(references, "reference"))
	}
	return strings.Join(parts, " · ")
}

// The certainties of a reference, apart from "likely".
const declared, possible = "declared", "possible"

// tie says what makes a column a reference.
func tie(ref audit.Reference) string {
	switch ref.Certainty {
	case "":
		return "the key"
	case declared:
		return "foreign key"
	}
	return joined(" by ", ref.Certainty, strings.Join(ref.Evidence, ", "))
}
