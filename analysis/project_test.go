package analysis_test

import (
	"path"
	"strings"
	"testing"

	"heddle/analysis"
)

func TestProjectGivesTheSameResultHoweverItIsSaved(t *testing.T) {
	const (
		header = "// café\nextern int total;\n#define LIMIT \\\n    2\nvoid *add(void *);\nstatic inline void bump(void) {\n    total = LIMIT;\n}\n"
		part   = "// café\n#include \"../include/count.h\"\nint total;\nvoid *add(void *unused) { bump(); return 0; }\n"
		main   = "// café\n#include <pthread.h>\n#include <count.h>\nint main(void) {\n    pthread_t thread;\n" +
			"    pthread_create(&thread, 0, add, 0);\n    return total;\n}\n"
	)
	same := func(text string) string { return text }
	for name, saved := range map[string]struct {
		folder string
		spell  func(string) string
	}{
		"plain":              {"", same},
		"CRLF":               {"", strings.NewReplacer("\n", "\r\n").Replace},
		"byte order mark":    {"", func(text string) string { return "\uFEFF" + text }},
		"Latin-1":            {"", strings.NewReplacer("é", "\xe9").Replace},
		"tabs":               {"", strings.NewReplacer("    ", "\t").Replace},
		"spaces and accents": {"mon projet/été #1", same},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := func(name string) string { return path.Join(saved.folder, name) }
			report, err := analysis.Check(t.Context(), []analysis.Source{
				{Name: in("src/main.c"), Content: []byte(saved.spell(main))},
				{Name: in("src/part.c"), Content: []byte(saved.spell(part))},
				{Name: in("include/count.h"), Content: []byte(saved.spell(header))},
			}, analysis.Options{Flags: []string{"-I", in("include")}, Engine: "prune", Jobs: 1})
			if err != nil || len(report.Findings) != 1 {
				t.Fatalf("%+v: %v", report, err)
			}
			race := report.Findings[0]
			lines := map[string]int{race.At.File: race.At.Line, race.Notes[0].At.File: race.Notes[0].At.Line}
			if lines[in("src/main.c")] != 7 || lines[in("include/count.h")] != 7 || !strings.Contains(race.Message, "data race on `total`") {
				t.Errorf("%s, at %v", race.Message, lines)
			}
		})
	}
}
