package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"heddle/analysis"
)

const pageIsDark = `parseInt(getComputedStyle(document.body).backgroundColor.slice("rgb(".length)) < 128`

func TestThemeFollowsTheSystemUntilChosen(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.expectOnConsole("404")
	b.open(s.url + "/nowhere")
	b.waitForText("main", "There is nothing at this address.")
	b.waitUntil("!(" + pageIsDark + ")")
	b.preferScheme("dark")
	b.waitUntil(pageIsDark)

	b.click("#theme-toggle")
	b.waitUntil("!(" + pageIsDark + ")")
	b.open(s.url + "/nowhere")
	if eval[bool](b, pageIsDark) {
		t.Error("the chosen theme was forgotten on the next page")
	}
}

func TestKeyboardAloneRunsAndExplores(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	b.tabTo(".cm-content")
	b.tabTo("#options summary") // the editor does not trap Tab
	b.press(kb.Enter, chromedp.ModifierCtrl)
	b.waitForStatus("done")

	b.tabTo("#view-matrix")
	b.press(kb.Enter)
	b.waitFor(".matrix")
	b.press("\t", chromedp.ModifierShift) // from where the focus was before the view changed
	b.press(kb.Enter)
	b.waitFor(".rows")
	b.tabTo(".pick")
	b.press(kb.Enter)
	b.waitFor("#source .line.picked")
	b.waitUntil(`document.activeElement.matches("tr[aria-current=true] .pick")`)
}

func TestNarrowWindowNeverScrollsSideways(t *testing.T) {
	s, b := startServer(t), newTab(t)
	program := buggyExample(t, "lost-update")
	program.Name = strings.Repeat("long_", 12) + "name.c"
	run := s.finish(program)
	b.resize(360, 740)
	b.preferScheme("dark")
	for name, url := range map[string]string{"home": s.url, "table": run, "matrix": run + "?view=matrix", "branches": run + "?view=branches"} {
		b.open(url)
		b.screenshot("narrow-" + name)
		b.waitUntil("document.documentElement.scrollWidth <= 360")
	}
}

func TestColourIsNeverTheOnlyCue(t *testing.T) {
	b := openMailbox(t, "?view=matrix")
	b.waitFor(".matrix .cell")
	// Each status in the legend has a shape of its own, and each cell has that shape and its name.
	b.waitUntil(`(() => {
		const shape = (element) => element.querySelector("path").getAttribute("d");
		const legend = new Map([...document.querySelectorAll(".legend li")].map((entry) => [shape(entry), entry.querySelector("b").textContent]));
		return legend.size === 4 && [...document.querySelectorAll(".matrix .cell")].every((cell) => cell.ariaLabel.includes(legend.get(shape(cell))));
	})()`)
}

func TestMarkupIsShownAsText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	const program = `#include <assert.h>
#include <heddle.h>
// </textarea></script>` + markup + `
int main(void) { assert(heddle_range("` + markup + `", 0, 9) != 7 && "` + markup + `"); }
`
	s, b := startServer(t), newTab(t)
	showsText := func(selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			b.waitForText(selector, markup)
		}
		if eval[bool](b, `document.querySelector("img[src=x]") !== null`) {
			t.Errorf("markup became an element at %s", b.url())
		}
	}
	b.start(s, analysis.Source{Name: markup + ".c", Content: []byte(program)})
	b.waitForStatus("done")
	b.replaceText("#query", markup+" (")
	b.press(kb.Enter)
	showsText("h1", ".excerpt", ".inputs", ".step", "#source .line", ".file-links", ".mistake")

	b.click("#edit")
	showsText("[role=tab]", ".cm-content", "#recent")
	b.replaceText(".cm-content", "#error "+markup)
	b.click("#run")
	showsText("#refusal")
}
