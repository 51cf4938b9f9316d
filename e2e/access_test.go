package e2e

import "testing"

func TestSigningInOpensTheHomePage(t *testing.T) {
	s, b := startServer(t), newTab(t)
	s.stop()
	s.token = "0123456789abcdef"
	s.start()
	b.expectOnConsole("401")
	b.open(s.url)
	b.screenshot("sign-in")
	b.replaceText("#token", "a guess")
	b.click("#sign-in")
	b.waitForText("main", "not this server's access token")
	b.replaceText("#token", s.token)
	b.click("#sign-in")
	b.waitFor(".cm-content")
	b.click("#run")
	b.waitForStatus("done")
	b.waitFor("#csv")
	b.screenshot("signed-in-run")
}
