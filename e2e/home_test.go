package e2e

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"heddle/analysis"
)

const brokenProgram = "int main(void) {\n    /* é */ return missing;\n}\n"

func TestGalleryRunsABugAndItsFixInOneClickEach(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	if cards := b.texts(".gallery h3"); len(cards) < 12 {
		t.Errorf("the gallery has only %q", cards)
	}
	b.click(`[aria-label="Run Check, then act"]`)
	b.waitForText("#verdict", "can reach a failed assertion")
	b.open(s.url)
	b.click(`[aria-label="Run the fix of Check, then act"]`)
	b.waitForText("#verdict", "No input or schedule makes this program fail.")

	b.open(s.url)
	b.waitForTexts("#recent .name", "check-then-act-fixed.c", "check-then-act.c")
	b.waitForTexts("#recent .badge", "Safe", "Bug")
	b.screenshot("home")
	b.click(`[aria-label="Edit Ring buffer"]`)
	b.waitForText("[role=tab]", "ring-buffer.c")
}

func TestCompileErrorIsInTheGutterAndTheTextStays(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	b.upload(analysis.Source{Name: "a.c", Content: []byte("int shared;\n")}, analysis.Source{Name: "b.c", Content: []byte(brokenProgram)})
	b.click("#run")
	b.waitForText("#refusal", "b.c:2:21: error: use of undeclared identifier 'missing'")
	b.waitForTexts("[role=tab][aria-selected=true]", "b.c 1 error")
	b.waitForTexts(".cm-lintRange-error", "missing")
	b.waitFor(".cm-gutter-lint .cm-lint-marker-error")
	b.screenshot("compile-error")

	b.press("0 * sizeof shared; int ") // the cursor is at the error
	eval[bool](b, "window.left = true")
	perform(b, chromedp.Reload())
	b.waitUntil("!window.left")
	b.waitForText(".cm-content", "int shared;")
	b.clickText("[role=tab]", "b.c")
	b.waitForText(".cm-content", "return 0 * sizeof shared; int missing;")
}

func TestDroppedZipOpensInTabsAndRuns(t *testing.T) {
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for _, entry := range [][2]string{
		{"project/README.md", "not C"},
		{"__MACOSX/project/._main.c", "\x00\x05"},
		{"project/include/word.h", "\uFEFFint size(void);\r\n"},
		{"project/main.c", "#include <assert.h>\r\n#include \"include/word.h\"\r\nint main(void) { assert(size() != 5); }\r\n"},
		{"project/mon café.c", "int size(void) { return sizeof \"caf\xe9\"; }\n"}, // 5 bytes only while it stays Latin-1
	} {
		must(must(zipped.Create(entry[0])).Write([]byte(entry[1])))
	}
	if err := zipped.Close(); err != nil {
		t.Fatal(err)
	}
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	b.drop(analysis.Source{Name: "project.zip", Content: archive.Bytes()})
	b.waitForTexts("[role=tab]", "include/word.h", "main.c", "mon café.c")
	b.click("#run")
	b.waitForStatus("done")
	b.waitForText("#finding-0 .line.failed", "3 int main(void) { assert(size() != 5); }")
	b.clickText(".file-links a", "mon café.c")
	b.waitForText("#source .line", "return sizeof")
}

func TestFilesAreAddedRenamedAndRemoved(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	b.replaceText(".cm-content", "#include \"limit.h\"\nint main(void) { return 1 / LIMIT; }")
	b.click("#new-file")
	b.press("limit.h" + kb.Enter + "#define LIMIT 1")
	b.click("#new-file")
	b.press(kb.Escape)
	b.waitForTexts("[role=tab]", "lost-update.c", "limit.h", "file3.c")
	b.click("#remove-file")
	b.clickText("[role=tab]", "lost-update.c")
	b.press(kb.F2 + "main.c" + kb.Enter)
	b.click("#run")
	b.waitForStatus("done")
	b.waitForTexts(".file-links a", "main.c", "limit.h")
}

func TestRefusalsKeepTheText(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	b.replaceText(".cm-content", "int helper(void) { return 1; }")
	b.click("#run")
	b.waitForText("#refusal", "main")

	b.click("#options summary")
	b.replaceText("[name=timeout]", "soon")
	b.click("#run")
	b.waitForText("#refusal", `the time limit "soon" is not a number of seconds`)

	s.stop()
	b.click("#run")
	b.waitForText("#refusal", "The server did not answer.")
	b.waitForTexts(".cm-line", "int helper(void) { return 1; }")
}

func TestPagesWorkAsPlainForms(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.expectOnConsole("422")
	b.enableScripts(false)
	b.open(s.url)
	b.replaceText("textarea", "\n"+brokenProgram)
	b.click("#run")
	b.waitForText("#refusal", "lost-update.c:3:21: error: use of undeclared identifier 'missing'")
	if text := b.value("textarea"); text != "\n"+brokenProgram {
		t.Errorf("the text came back as %q", text)
	}
	b.screenshot("plain")

	b.start(s, testProgram("mailbox.c"))
	poll(func() bool {
		b.open(b.url())
		return strings.Contains(b.text("#verdict"), "Safe")
	})
	b.replaceText("#query", "ready")
	b.clickText("#query-form button", "Filter")
	b.waitUntil(`location.search === "?q=ready"`)
	b.waitForTexts("#results .pick", "ready", "ready")
}
