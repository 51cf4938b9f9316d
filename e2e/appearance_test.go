package e2e

import "testing"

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
