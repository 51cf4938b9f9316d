package libc_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"heddle/analysis/internal/clang"
	"heddle/analysis/internal/libc"
	"heddle/analysis/internal/machine"
	"heddle/analysis/internal/schedule"
)

// Each program under testdata/native prints what the library returns to it, in an empty directory.
func TestModelsAgreeWithTheNativeLibrary(t *testing.T) {
	paths, err := filepath.Glob("testdata/native/*.c")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no programs: %v", err)
	}
	for _, path := range paths {
		for _, target := range []string{"-m64", "-m32"} {
			t.Run(filepath.Base(path)+target, func(t *testing.T) {
				t.Parallel()
				flags := []string{target, "-fno-builtin", "-D_GNU_SOURCE"}
				if target == "-m32" {
					flags = append(flags, "-D_FILE_OFFSET_BITS=64") // or the host's inode numbers may not fit
				}
				want := strings.Split(runNatively(t, path, flags, nil), "\n")
				got := strings.Split(runOnMachine(t, path, flags), "\n")
				for i := range min(len(got), len(want)) {
					if got[i] != want[i] {
						t.Errorf("line %d:\n machine: %s\n  native: %s", i+1, got[i], want[i])
					}
				}
				if len(got) != len(want) || len(want) < 2 {
					t.Errorf("%d lines, and natively %d", len(got), len(want))
				}
			})
		}
	}
}

func findClang(t *testing.T) string {
	t.Helper()
	compiler, err := clang.Find("")
	if err != nil {
		t.Fatal(err)
	}
	return compiler
}

func runNatively(t *testing.T, path string, flags, environment []string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "program")
	build := exec.CommandContext(t.Context(), findClang(t), append(flags, "-w", "-msse2", "-o", binary, path, "-lm")...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	run := exec.CommandContext(t.Context(), binary)
	run.Dir, run.Env, run.Args = t.TempDir(), append([]string{}, environment...), []string{"program"}
	output, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("the native run: %v\n%s", err, output)
	}
	return string(output)
}

func runOnMachine(t *testing.T, path string, flags []string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	job := clang.Job{Clang: findClang(t), Files: []clang.File{{Name: filepath.Base(path), Content: content}}, Flags: append(flags, libc.CompilerFlags...)}
	compiled, err := clang.Compile(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	program, err := libc.Load(t.Context(), job.Clang, compiled.Modules)
	if err != nil {
		t.Fatal(err)
	}
	linked, library, err := libc.Link(program, libc.Settings{Args: []string{"program"}})
	if err != nil {
		t.Fatal(err)
	}
	m := machine.New(t.Context(), machine.Config{Program: linked, Library: library, Checks: ^machine.Check(0), MemoryLimit: 1 << 30})
	if !schedule.Finish(m, 1<<20, nil) {
		t.Error("the program did not end")
	}
	for _, failure := range m.Failures {
		t.Errorf("line %d: %s", linked.Sites[failure.Site].Line, m.Describe(failure).Message)
	}
	for _, gap := range m.Notices.Gaps {
		t.Errorf("line %d: %s", linked.Sites[gap.Site].Line, gap.Message)
	}
	return string(m.Output())
}

func TestHeaderWorksNatively(t *testing.T) {
	flags := []string{"-std=c99", "-Iinclude"}
	for want, environment := range map[string][]string{
		"0 2 \n":     nil,
		"-7 5 abc\n": {"HEDDLE_key=-7", "HEDDLE_size=5", "HEDDLE_text=abcdef"},
		"":           {"HEDDLE_key=13"},
	} {
		if got := runNatively(t, "testdata/inputs.c", flags, environment); got != want {
			t.Errorf("with %q: got %q, want %q", environment, got, want)
		}
	}
}
