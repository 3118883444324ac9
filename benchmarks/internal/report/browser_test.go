package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

// inspector shows the report at two widths, and writes down what the browser made of it.
const inspector = `<!doctype html><iframe src="report" width="360"></iframe><iframe src="report" width="1280"></iframe><pre></pre>
<script>onload = () => {
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, root = page.documentElement
    const drawn = selector => [...page.querySelectorAll(selector)].filter(e => e.getBoundingClientRect().width > 0).length
    document.querySelector("pre").append(frame.width + ": overflow " + (root.scrollWidth - root.clientWidth) +
      ", bars " + drawn(".track i") + ", lines " + drawn("polyline") + ", verdicts " + drawn(".summary") + ";")
  }
}</script>`

func TestTheReportOpensInABrowser(t *testing.T) {
	file, _ := load(t)
	page := draw(t, file, "html")
	if external := regexp.MustCompile(`(?i)<script|<link|src=|url\(|href="[^#]`).FindString(page); external != "" {
		t.Errorf("the page is not self-contained: it has %s", external)
	}
	dom := testdb.Browse(t, inspector, page)
	bars, lines := strings.Count(page, `class="track"`), strings.Count(page, "<polyline")
	for _, width := range []int{360, 1280} {
		want := fmt.Sprintf("%d: overflow 0, bars %d, lines %d, verdicts %d;", width, bars, lines, len(file.Servers))
		if bars == 0 || lines == 0 || !strings.Contains(dom, want) {
			t.Errorf("want %q in\n%s", want, dom)
		}
	}
}
