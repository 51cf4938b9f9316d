package e2e

import (
	"github.com/chromedp/chromedp"
)

// aim is a function that scrolls to an element, and gives its centre once that has stayed put for a
// frame. The page may still change before the mouse gets there, so it also keeps a click that misses
// from having any effect, and leaves window.missed set until one hits.
const aim = `async element => {
	const centre = () => {
		const box = element.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	};
	const frame = () => new Promise(requestAnimationFrame);
	await frame(); // the editor puts off its scrolling until then
	element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
	const [x, y] = centre();
	await frame();
	if (String(centre()) !== String([x, y])) throw new Error("it is moving");
	const top = document.elementFromPoint(x, y);
	if (top.matches("a") && top.closest("tr")?.contains(element)) element = top; // a row's link covers it
	if (!element.contains(top)) throw new Error("it is under " + top.outerHTML);

	window.guard?.abort();
	window.guard = new AbortController();
	window.missed = true;
	let strayed = false;
	for (const type of ["pointerdown", "mousedown", "mouseup", "click"]) {
		addEventListener(type, event => {
			strayed ||= !element.contains(event.target);
			if (strayed) {
				event.preventDefault();
				event.stopImmediatePropagation();
			} else if (type === "click" || type === "mousedown" && element.isContentEditable) {
				window.missed = false;
				guard.abort();
			}
		}, {capture: true, signal: guard.signal});
	}
	return [x, y];
}`

// aimWithoutScripts is for a page that has no frames to wait for, and that nothing changes.
const aimWithoutScripts = `element => {
	element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
	const box = element.getClientRects()[0];
	return [box.x + box.width / 2, box.y + box.height / 2];
}`

func (b *tab) click(selector string) {
	b.t.Helper()
	b.clickText(selector, "")
}

// clickText clicks once, with the mouse, on the first match that shows part.
func (b *tab) clickText(selector, part string) {
	b.t.Helper()
	landed := poll(func() bool {
		x, y := b.aimAt(selector, part)
		perform(b, chromedp.MouseClickXY(x, y))
		missed, _ := try(b, chromedp.Evaluate[bool]("window.missed === true")) // a hit may have left the page
		return !missed
	})
	if !landed {
		b.t.Fatalf("every click on %s %q at %s missed", selector, part, b.url())
	}
}

func (b *tab) aimAt(selector, part string) (x, y float64) {
	b.t.Helper()
	function := aim
	if b.scriptless {
		function = aimWithoutScripts
	}
	var centre [2]float64
	var err error
	if !poll(func() bool {
		b.waitForText(selector, part)
		centre, err = try(b, chromedp.Evaluate[[2]float64]("("+function+")("+withText(selector, part)+")", chromedp.EvalAwaitPromise))
		return err == nil
	}) {
		b.t.Fatalf("cannot aim at %s %q at %s: %v", selector, part, b.url(), err)
	}
	return centre[0], centre[1]
}
