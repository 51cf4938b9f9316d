package web

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"heddle/analysis"
)

// plantSecret writes a file that is valid C, so that to read it would be to compile.
func plantSecret(t *testing.T) (path string) {
	path = filepath.Join(t.TempDir(), "secret.h")
	check(os.WriteFile(path, []byte("int swordfish;\n"), 0o644))
	return path
}

func TestUploadCannotCompileAHostFile(t *testing.T) {
	c, secret := serve(t, Config{}), plantSecret(t)
	climb := strings.Repeat("../", 20) + secret[1:]
	for _, test := range []struct{ line, flags, want string }{
		{`#include "` + secret + `"`, "", "not found"},
		{`#include "` + climb + `"`, "", "not found"},
		{`#include <` + climb + `>`, "", "not found"},
		{`#include </usr/include/` + climb + `>`, "", "not found"},
		{`#include NAME`, `'-DNAME="` + secret + `"'`, "not found"},
		{`#include <secret.h>`, "-I" + filepath.Dir(secret) + " -isystem " + filepath.Dir(climb), "not found"},
		{"", "-include " + secret, "not found"},
		{"", "-imacros " + climb, "not found"},
		{"", "-include @" + secret, "not found"},
		{"char bytes[] = {\n#embed \"" + secret + "\"\n};", "", "error"}, // before clang 19, it is no directive
		{"#if !__has_include(\"" + secret + "\")\n#error unseen\n#endif", "", "unseen"},
		{"", "@" + secret, "not accepted"},
		{"", "-Wp,-include," + secret, "not accepted"},
		{"", "-Xclang -include -Xclang " + secret, "not accepted"},
		{"", "-ivfsoverlay " + secret, "not accepted"},
		{"", "--sysroot=/", "not accepted"},
	} {
		got := c.post("/api/v1/runs", []part{{"a.c", test.line + "\nint main(void) {}\n"}, {"flags", test.flags}})
		if got.status != http.StatusUnprocessableEntity || !strings.Contains(got.body, test.want) || strings.Contains(got.body, "swordfish") {
			t.Errorf("%q with %q: %d %s", test.line, test.flags, got.status, got.body)
		}
	}
	for _, parts := range [][]part{
		{{secret, "int main(void) {}"}},
		{{"a.zip", zipOf(0, part{secret, "int main(void) {}"})}},
		{{"a.zip", zipOf(0, part{strings.ReplaceAll(climb, "/", `\`), "int main(void) {}"})}},
		{{"a.zip", zipOf(os.ModeSymlink, part{"a.h", secret})}, racy},
		{{"a.c", `#include "` + secret + `"`}, {"options", `{"HostFiles": true}`}},
	} {
		decode[refusal](t, c.post("/api/v1/runs", parts), http.StatusUnprocessableEntity)
	}
}

func TestProgramsOwnCallsNeverReachTheHost(t *testing.T) {
	secret := plantSecret(t)
	t.Setenv("HEDDLE_TEST_SECRET", "swordfish")
	c := serve(t, Config{})
	run := c.finish(part{"flags", `'-DSECRET="` + secret + `"' '-DFOLDER="` + filepath.Dir(secret) + `"'`}, part{"a.c", `
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    assert(!fopen(SECRET, "r") && open(SECRET, O_RDONLY) < 0 && !opendir(FOLDER) && !getenv("HEDDLE_TEST_SECRET"));
    unlink(SECRET);
    FILE *made = fopen(SECRET ".new", "w");
    if (made) fclose(made);
    system("rm " SECRET);
}`})
	report := decode[analysis.Report](t, c.get(run.path()+"/report"), http.StatusOK)
	if report.Stopped != analysis.StoppedUnsupported || len(report.Findings) > 0 || !strings.Contains(report.Reason, "system") {
		t.Errorf("it should run as far as system: %+v", report)
	}
	if left := must(filepath.Glob(secret + "*")); len(left) != 1 || left[0] != secret {
		t.Errorf("the host's folder now has %q", left)
	}
}
