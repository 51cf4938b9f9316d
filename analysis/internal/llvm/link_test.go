package llvm

import (
	"slices"
	"strings"
	"testing"

	"heddle/analysis/internal/ir"
)

// calledFiles returns where each function that name calls is defined.
func calledFiles(t *testing.T, p *ir.Program, name string) (files []string) {
	t.Helper()
	for _, call := range functionNamed(t, p, name).Calls {
		files = append(files, p.Sites[p.Functions[call.Callee].Site].File)
	}
	return files
}

func TestNamesResolveAsInALinker(t *testing.T) {
	p := load(t,
		`static void own(void) {}
		__attribute__((weak)) void hook(void) {}
		int sloppy();
		inline void inlined(void) {}
		int tentative, buffer[2];
		void main(void) { own(); hook(); sloppy(1, 2); inlined(); nickname(); missing(); }`,
		`void own(void) {}
		void hook(void) {}
		void sloppy(long a) {}
		void nickname(void) __attribute__((alias("own")));
		int tentative = 7, buffer[8];`)
	if got := calledFiles(t, p, "main"); !slices.Equal(got, []string{"0.c", "1.c", "1.c", "0.c", "1.c", ""}) {
		t.Errorf("callees are in %q", got)
	}
	if data := globalNamed(t, p, "tentative").Data; !slices.Equal(data, []byte{7}) {
		t.Errorf("tentative starts as %v", data)
	}
	if size := globalNamed(t, p, "buffer").Size; size != 32 || len(p.Globals) != 2 {
		t.Errorf("buffer has %d bytes, among %d globals", size, len(p.Globals))
	}
}

func TestLinkErrors(t *testing.T) {
	for want, modules := range map[string][]Module{
		"twice is defined twice: at 0.c:1 and at 1.c:2": compile(t, "", "int twice = 1;", "\nint twice(void) { return 2; }"),
		"compiled with -m32":                            append(compile(t, "", "int a;"), compile(t, "-m32", "int b;")...),
		"MiB of initialized data":                       compile(t, "", "struct { char gap[1 << 30]; int last; } sparse = {.last = 1};"),
	} {
		if _, err := Load(modules); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLibraryFillsOnlyTheGaps(t *testing.T) {
	var units []*Unit
	for i, module := range compile(t, "",
		"void both(void) {} void main(void) { both(); needed(__builtin_floor(main != 0)); __builtin_trap(); }",
		"void both(void) {} void needed(double x) { both(); } void unused(void) {} void kept(void) {}") {
		module.Library = i == 1
		unit, err := Parse(module)
		if err != nil {
			t.Fatal(err)
		}
		units = append(units, unit)
	}
	if got := Undefined(units[:1]); !slices.Contains(got, "needed") || !slices.Contains(got, "abort") || slices.Contains(Undefined(units), "needed") {
		t.Errorf("undefined: %q, and with the library %q", got, Undefined(units))
	}
	p, err := Link(units, "kept")
	if err != nil {
		t.Fatal(err)
	}
	if user, library := calledFiles(t, p, "main")[0], calledFiles(t, p, "needed")[0]; user != "0.c" || library != "1.c" {
		t.Errorf("the user calls both in %s, and the library in %s", user, library)
	}
	if _, found := p.Lookup("unused"); found || !functionNamed(t, p, "kept").Library || functionNamed(t, p, "both").Library {
		t.Errorf("wrong library functions in\n%v", p)
	}
}

func TestConstructorsRunByPriority(t *testing.T) {
	p := load(t,
		"__attribute__((constructor)) void c(void) {} __attribute__((destructor(101))) void z(void) {}",
		"__attribute__((constructor(200))) void b(void) {} __attribute__((constructor(101))) void a(void) {} __attribute__((destructor)) void y(void) {}")
	order := ""
	for _, id := range slices.Concat(p.Constructors, p.Destructors) {
		order += p.Functions[id].Name
	}
	if order != "abcyz" {
		t.Errorf("order %s", order)
	}
}
