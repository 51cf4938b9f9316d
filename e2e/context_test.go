package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"heddle/analysis"
)

const accountLibrary = `#include <assert.h>
struct account { _Atomic int balance; };

void withdraw(struct account *a) {
    if (a->balance <= 0) return;
    int left = --a->balance;
    assert(left >= 0);
}
`

func TestAClickInTheGutterStartsAThreadThere(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	b.upload(analysis.Source{Name: "my bank.c", Content: []byte(accountLibrary)})
	b.waitForTexts("[role=tab]", "my bank.c")
	const lineNumbers = ".cm-lineNumbers .cm-gutterElement:not([style*=hidden])"
	b.clickText(lineNumbers, "3")
	b.click("#run")
	b.waitForText("#refusal", "my bank.c:3 has no code: try my bank.c:4")
	for _, line := range []string{"3", "3", "5", "5"} {
		b.clickText(lineNumbers, line)
	}
	b.waitForTexts(".thread-start", "▸▸")

	b.click(".cm-content")
	b.press(kb.Home, chromedp.ModifierCtrl)
	b.press(kb.Enter)
	b.waitUntil(`document.querySelector("#from").value === "'my bank.c:6' 'my bank.c:6'"`)
	b.screenshot("context-editor")

	b.click("#run")
	b.waitForText("#verdict", "This fragment can reach a failed assertion")
	b.waitForText("#finding-0 .from-context", "my bank.c:6")
	b.screenshot("context-run")
	run := b.url()
	b.click("#finding-0 .explore")
	b.waitForText(".summary .from-context", "my bank.c:6")
	b.waitForText(".summary-title", "account#1->balance = 1")
	b.screenshot("context-explorer")

	b.open(run)
	b.click("#edit")
	b.waitForTexts(".thread-start", "▸▸")
}
