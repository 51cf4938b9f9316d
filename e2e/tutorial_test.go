package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// These are the steps of docs/tutorial.md.
func TestTutorial(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	b.click(`[aria-label="Run One input, one schedule"]`)
	b.clickText(".explore", "Step through this failure")
	b.wantSelected("fails here")
	b.press("y")
	b.wantSelected("read used = 0")
	b.press("c")
	b.waitForText(`[aria-label="Nearest passing schedule"] .tagged`, "read used = 508")
	b.press("w")
	b.replaceText(".wheel input", "507")
	b.press(kb.Enter)
	b.waitForText(".summary", "Runs to its end")

	b.clickText("main a", "Run")
	b.replaceText("#query", "used and failing and not passing")
	b.waitForText("#results tbody tr:last-child", "used += TRAILER; line 29 · close_log used += length; line 19 · append")
	b.screenshot("tutorial-query")

	b.clickText("a", "Edit and run again")
	source := string(buggyExample(t, "input-and-schedule").Content)
	b.replaceText(".cm-content", strings.Replace(source, "if (length ==", "if (!closed && length ==", 1))
	b.clickText("button", "Find bugs")
	b.waitForText("#verdict", "Safe")
}
