// Package e2e drives a real server with a real Chromium, as a user would.
//
// Set HEDDLE_SCREENSHOTS to a directory to keep pictures of the pages, and HEDDLE_CHROMIUM to choose
// the browser.
package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"go.uber.org/goleak"
)

// patience bounds each wait. It is long, since only a failing test spends it.
const patience = time.Minute

// browser is shared by all tests.
var browser context.Context

func TestMain(m *testing.M) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// No process for the browser's own interface, for a spare, or for each page left.
		chromedp.Flag("disable-features", "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,InitialWebUI,PreloadTopChromeWebUI,"+
			"SpareRendererForSitePerProcess,BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument,Translate"),
		chromedp.Flag("disable-site-isolation-trials", true), chromedp.Flag("disable-smooth-scrolling", true),
		chromedp.Flag("force-prefers-reduced-motion", true), chromedp.Flag("font-render-hinting", "none"))
	shell, _ := exec.LookPath("chromium-headless-shell") // it has no window to draw, and so takes a third less work
	if path := cmp.Or(os.Getenv("HEDDLE_CHROMIUM"), shell); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium will not start as root otherwise
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	var stopBrowser func()
	browser, stopBrowser = chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		fmt.Fprintln(os.Stderr, "cannot start Chromium; install it, or set HEDDLE_CHROMIUM:", err)
		stopAllocator()
		os.Exit(1)
	}
	// The syntax colourer's clock stops by itself, but only a second after its last use.
	goleak.VerifyTestMain(suite(func() int {
		defer stopAllocator()
		defer stopBrowser()
		return m.Run()
	}), goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"))
}

type suite func() (status int)

func (s suite) Run() int { return s() }

// tab is one visitor, with cookies and storage of their own. Its methods take CSS selectors, and
// end the test on failure. An error on its console fails the test too.
type tab struct {
	t        *testing.T
	ctx      context.Context
	expected []string // parts of console errors that the test provokes

	scriptless bool
}

// idleWindows wait for the next test, since opening one costs more than most tests do.
var idleWindows []context.Context

func takeWindow(t *testing.T) (window context.Context) {
	if last := len(idleWindows) - 1; last >= 0 {
		window, idleWindows = idleWindows[last], idleWindows[:last]
		return window
	}
	window, _ = chromedp.NewContext(browser, chromedp.WithNewBrowserContext()) // it closes with the browser
	if err := chromedp.Do(window); err != nil {
		t.Fatal(err)
	}
	// Otherwise a window loses the focus, and with it frames, to the next that opens.
	must(chromedp.Call(window, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))
	return window
}

// forget leaves nothing of a test in its window.
func (b *tab) forget() {
	_, _ = try(b, chromedp.Evaluate[bool]("localStorage.clear(), sessionStorage.clear(), true"))
	b.enableScripts(true)
	perform(b, chromedp.Navigate("about:blank"))
	b.preferScheme("light")
	must(chromedp.Call(b.ctx, network.ClearBrowserCookies, cdp.Empty{}))
}

func newTab(t *testing.T) *tab {
	window := takeWindow(t)
	ctx, stopListening := context.WithCancel(window)
	b := &tab{t: t, ctx: ctx}
	var complaints []string
	var listening sync.WaitGroup
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == "error" && !isCutOff(message.Text, message.URL) {
				complaints = append(complaints, message.String())
			}
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			b.screenshot("failed-" + strings.ReplaceAll(t.Name(), "/", "-"))
		}
		b.forget()
		stopListening()
		listening.Wait()
		idleWindows = append(idleWindows, window)
		for _, complaint := range complaints {
			if !slices.ContainsFunc(b.expected, func(part string) bool { return strings.Contains(complaint, part) }) {
				t.Errorf("on the console: %s", complaint)
			}
		}
	})
	b.resize(1440, 900)
	return b
}

// isCutOff holds for a request that met a server as it stopped, or that came after its page was left,
// as one for the icon may. No test decides when those are made.
func isCutOff(complaint, url string) bool {
	return strings.Contains(complaint, "/logo.svg' from origin 'null'") || strings.HasSuffix(url, "/logo.svg") && strings.Contains(complaint, "net::") ||
		lostConnection.MatchString(complaint)
}

var lostConnection = regexp.MustCompile(`net::ERR_(CONNECTION_|EMPTY_RESPONSE|INCOMPLETE_CHUNKED|SOCKET_NOT_CONNECTED)|closed before receiving a handshake|(status of|response code:) 503`)

// expectOnConsole excuses the errors that contain part.
func (b *tab) expectOnConsole(part string) { b.expected = append(b.expected, part) }

func try[T any](b *tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func perform[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := try(b, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// eval gives the value of a JavaScript expression.
func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	return perform(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// js spells text as a JavaScript string.
func js(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (b *tab) open(url string) {
	b.t.Helper()
	// Navigate may take a late load event of the page before for this one's, so that one is marked.
	_, _ = try(b, chromedp.Evaluate[bool]("window.left = true"))
	perform(b, chromedp.Navigate(url))
	b.waitUntil("!window.left || location.hash && location.href === " + js(url))
}

func (b *tab) url() string {
	b.t.Helper()
	return eval[string](b, "location.href")
}

// poll reports whether a condition came to hold.
func poll(holds func() bool) bool {
	for began := time.Now(); time.Since(began) < patience; {
		if holds() {
			return true
		}
		time.Sleep(min(30*time.Millisecond+time.Since(began)/2, time.Second)) // asking takes time from what is awaited
	}
	return false
}

// loaded holds once nothing that a page came with can still change its layout, which reading a size brings up to date.
const loaded = `document.readyState === "complete" && document.body.offsetWidth && document.fonts.status === "loaded"`

// eventually polls an expression, across navigations too.
func (b *tab) eventually(expression string) bool {
	return poll(func() bool {
		holds, _ := try(b, chromedp.Evaluate[bool]("Boolean("+loaded+" && ("+expression+"))"))
		return holds
	})
}

func (b *tab) waitUntil(expression string) {
	b.t.Helper()
	if !b.eventually(expression) {
		b.t.Fatalf("never true at %s: %s", b.url(), expression)
	}
}

// visible is an expression for the elements that match and are shown.
func visible(selector string) string {
	return "[...document.querySelectorAll(" + js(selector) + ")].filter(e => e.checkVisibility())"
}

func (b *tab) waitFor(selector string) {
	b.t.Helper()
	b.waitUntil(visible(selector) + ".length")
}

// withText is an expression for the first shown match whose text contains part.
func withText(selector, part string) string {
	return visible(selector) + `.find(e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").includes(` + js(part) + "))"
}

// waitForText waits until a match shows part. Any run of white space counts as one space.
func (b *tab) waitForText(selector, part string) {
	b.t.Helper()
	if !b.eventually(withText(selector, part)) {
		b.t.Fatalf("%s never showed %q at %s; it shows %q", selector, part, b.url(), b.texts(selector))
	}
}

// textsOf is an expression for what each match shows.
func textsOf(selector string) string {
	return visible(selector) + `.map(e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim())`
}

// texts is what each match shows now.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, textsOf(selector))
}

// text is what the first match shows, once there is one.
func (b *tab) text(selector string) string {
	b.t.Helper()
	var texts []string
	if !poll(func() bool {
		texts, _ = try(b, chromedp.Evaluate[[]string](loaded+" ? "+textsOf(selector)+" : []"))
		return len(texts) > 0
	}) {
		b.t.Fatalf("%s never showed at %s", selector, b.url())
	}
	return texts[0]
}

// value is what a field holds.
func (b *tab) value(selector string) string {
	b.t.Helper()
	return eval[string](b, "document.querySelector("+js(selector)+").value")
}

// press types keys, which may include those of package kb, into whatever has the focus.
func (b *tab) press(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		if len(events) == 3 { // a keyboard's text comes with the key, so that a page can refuse it
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			for _, modifier := range modifiers {
				event.Modifiers |= int64(modifier)
			}
			if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

func (b *tab) resize(width, height int64) {
	b.t.Helper()
	perform(b, chromedp.EmulateViewport(width, height))
}

// preferScheme sets the system's theme to "light" or "dark".
func (b *tab) preferScheme(scheme string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) enableScripts(enabled bool) {
	b.scriptless = !enabled
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !enabled}))
}

// screenshot keeps a picture of the whole page, if HEDDLE_SCREENSHOTS names a directory.
func (b *tab) screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv("HEDDLE_SCREENSHOTS")
	if dir == "" {
		return
	}
	const lossless = 100
	capture := chromedp.FullScreenshot(lossless)
	// A full screenshot resizes the window for a moment, which would scroll the explorer's panes.
	if fits, _ := try(b, chromedp.Evaluate[bool]("document.documentElement.scrollHeight <= innerHeight")); fits {
		capture = chromedp.CaptureScreenshot()
	}
	picture, err := try(b, capture)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600)
	}
	if err != nil {
		b.t.Errorf("screenshot %s: %v", name, err)
	}
}
