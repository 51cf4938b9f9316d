package e2e

import "testing"

func TestInterleavingPointsAreMarkedByPartition(t *testing.T) {
	s, b := startServer(t), newTab(t)
	b.open(s.url)
	b.upload(testProgram("partitions.c"))
	b.click("#options summary")
	eval[string](b, `document.querySelector("[name=engine]").value = "prune"`)
	b.click("#run")
	b.waitForStatus("done")
	b.clickText("#views a", "Interleaving points")
	b.clickText(".empty a", "Run it with that engine")
	b.waitFor(".cm-line")
	if engine := b.value("[name=engine]"); engine != "selective" {
		t.Fatalf("the form has the engine %s", engine)
	}
	b.click("#run")
	b.waitForStatus("done")

	b.waitForTexts("#source .line:has(.point) :is(.point, .number)", "1", "10", "1", "11", "1", "12", "2", "13", "1", "18", "1", "19", "1", "20", "2", "21")
	b.click(`#source .point[aria-label$="line 21"]`)
	b.waitForTexts("#results tr[aria-current=true]", "2 visits++; line 21 · check visits accessed · no common lock")
	b.waitForTexts("#source .line.picked .number", "13", "21")
	b.waitForText("#source .line.picked", "visits++; partition 2")
	b.waitForText("#results tbody tr", "1 ready = 1; line 11 · announce ready decides a branch · under a common lock")
	b.screenshot("points")

	b.clickText("#chips a", "visits")
	b.waitForTexts("#count", "2 interleaving points")
}
