package examples_test

import (
	"os"
	"testing"

	"heddle/analysis"
	"heddle/examples"
)

func check(t *testing.T, file examples.File) *analysis.Report {
	t.Helper()
	report, err := analysis.Check(t.Context(), []analysis.Source{{Name: file.Name, Content: []byte(file.Content)}}, analysis.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestEachBugIsFoundAndNoTwinHasOne(t *testing.T) {
	for _, example := range examples.All() {
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			if found := check(t, example.Buggy).Findings; len(found) != 1 || found[0].Kind != example.Kind || found[0].Explanation == nil {
				t.Errorf("found %+v, want one explained bug of kind %s", found, example.Kind)
			}
			if twin := check(t, example.Fixed); len(twin.Findings) > 0 || twin.Stopped != analysis.StoppedFinished {
				t.Errorf("the twin stopped as %s (%s), with %+v", twin.Stopped, twin.Reason, twin.Findings)
			}
		})
	}
}

func TestEveryDirectoryIsInTheGallery(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if _, listed := examples.Find(entry.Name()); listed != entry.IsDir() {
			t.Errorf("%s: listed is %v", entry.Name(), listed)
		}
	}
}
