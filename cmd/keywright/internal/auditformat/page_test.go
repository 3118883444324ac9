package auditformat

import (
	"flag"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/testdb"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// inspector uses the page as a reader would, and writes down what is visible after each step.
const inspector = `<!doctype html><iframe src="report" width="360" height="800"></iframe><pre></pre>
<script>onload = () => {
  const page = document.querySelector("iframe").contentDocument, root = page.documentElement
  const visible = selector => [...page.querySelectorAll(selector)].filter(e => e.checkVisibility()).length
  const step = (name, act) => {
    act()
    document.querySelector("pre").append(name + ": " + [".task", ".finding", "svg", ".gap", "#keys .entry"].map(visible).join(" ") +
      (root.scrollWidth > root.clientWidth ? " too wide" : "") + "\n")
  }
  const click = selector => () => page.querySelector(selector).click()
  const set = (name, value) => () => {
    const field = page.querySelector("[name=" + name + "]")
    field.value = value
    field.dispatchEvent(new Event("input", {bubbles: true}))
  }
  step("open", () => {})
  step("unfold", click("#fold"))
  step("show all", click(".task:nth-of-type(2) .more"))
  step("fold", click("#fold"))
  step("search a member", set("words", "TABLE_197.user"))
  step("search two words", set("words", "table_25 none"))
  step("search nothing", set("words", "absent"))
  step("clear", set("words", ""))
  step("warnings", click("[value=warning]"))
  step("rule", set("rule", "no-primary-key"))
  step("new", click("[name=fresh]"))
  document.querySelector("pre").append(page.images.length + " images, " + page.title)
}</script>`

func TestThePageInABrowser(t *testing.T) {
	page := write(t, large(), "html", false)
	if outside := regexp.MustCompile(`(?i)<link|<[^>]* (src|href)=|url\(|@import`).FindString(page); outside != "" {
		t.Errorf("the page is not self-contained: it has %s", outside)
	}
	// These are the numbers of tasks, findings, pictures, reasons and keys.
	const want = `open: 3 1 1 5 20
unfold: 3 10 1 5 20
show all: 3 302 1 5 20
fold: 3 0 0 5 20
search a member: 1 1 1 0 0
search two words: 1 10 0 0 0
search nothing: 0 0 0 0 0
clear: 3 1 1 5 20
warnings: 2 9 0 5 20
rule: 1 8 0 5 20
new: 1 1 0 5 20
0 images, Keywright audit · shop`
	_, got, _ := strings.Cut(testdb.Browse(t, inspector, page), "<pre>")
	if got, _, _ = strings.Cut(got, "</pre>"); html.UnescapeString(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestThePageHasNoEmptyBars(t *testing.T) {
	var widths []string
	for _, bar := range regexp.MustCompile(`<i style="width: (.*?)"`).FindAllStringSubmatch(write(t, large(), "html", false), -1) {
		widths = append(widths, bar[1])
	}
	if want := []string{"90%", "30%"}; !slices.Equal(widths, want) {
		t.Errorf("the bars are %v, want %v", widths, want)
	}
}

func TestAPictureNamesOnlyASchemaThatIsNotTheKeys(t *testing.T) {
	far := member("log", "user_id", declared, 0)
	far.Schema = "archive"
	boxes := view{}.picture([]audit.Member{member("users", "id", "", -1), member("posts", "user_id", declared, 0), far}).Boxes
	if boxes[1].Name != "posts.user_id" || boxes[2].Name != "archive.log.user_id" {
		t.Errorf("got %+v", boxes)
	}
}

func TestAPictureShowsAFaultAndNoBoxCoversAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		family := []audit.Member{member("users", "id", "", -1)}
		for i := range rapid.IntRange(1, 30).Draw(t, "references") {
			family = append(family, member(rapid.StringN(1, 60, -1).Draw(t, "table"), "id", declared, rapid.IntRange(0, i).Draw(t, "parent")))
		}
		family[rapid.IntRange(0, len(family)-1).Draw(t, "at fault")].Severity = audit.Warning
		p := view{}.picture(family)
		if !slices.ContainsFunc(p.Boxes, func(b box) bool { return b.Severity != "" }) {
			t.Fatal("the column at fault is not drawn")
		}
		for i, a := range p.Boxes {
			if a.X+a.Width > p.Width || a.Y+boxHeight > p.Height || (a.Line == "") != (i == 0) {
				t.Fatalf("%+v is outside the picture, or has no line", a)
			}
			for _, b := range p.Boxes[:i] {
				if a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+boxHeight && b.Y < a.Y+boxHeight {
					t.Fatalf("%+v covers %+v", a, b)
				}
			}
		}
	})
}
