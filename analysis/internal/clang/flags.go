package clang

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// settings is a list of compiler flags, checked and spelled for `clang -cc1`.
type settings struct {
	is32Bit      bool
	language     []string
	preprocessor []string
	paths        []string // the files and folders that the flags name
}

// pathFlags take a file or a folder, joined to them or as the next argument.
var pathFlags = []string{"-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"}

// languageFlags change what a program means. The values are the spellings of `clang -cc1`.
var languageFlags = map[string]string{
	"-ansi":                "-std=c89",
	"-fgnu89-inline":       "-fgnu89-inline",
	"-fwrapv":              "-fwrapv",
	"-fno-strict-overflow": "-fwrapv",
	"-funsigned-char":      "-fno-signed-char",
	"-fno-signed-char":     "-fno-signed-char",
	"-fshort-enums":        "-fshort-enums",
	"-fms-extensions":      "-fms-extensions",
	"-fno-builtin":         "-fno-builtin",
	"-ffreestanding":       "-fno-builtin",
	"-fpack-struct":        "-fpack-struct=1",
	"-malign-double":       "-malign-double",
	"-mms-bitfields":       "-mms-bitfields",
	"-trigraphs":           "-ftrigraphs",
	"-fno-asm":             "-fno-gnu-keywords",
}

var (
	verbatimFlag = regexp.MustCompile(`^-(std=[a-z0-9:]+|fpack-struct=\d+|fno-builtin-\w+)$`)
	// idleFlag matches flags about warnings, optimization, code generation and linking, which
	// are accepted so that a real command line can be pasted, and have no effect.
	idleFlag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^-(c|w|pipe|pthreads?|pedantic(-errors)?|static|shared|rdynamic|(no-)?pie|MM?D|MP|` +
			`O\w*|g(\d|gdb\d?|dwarf(-\d)?)?|[lL].+|Wl,.*|W[^,]*|m(arch|tune|fpmath)=.+|m(no-)?(sse|avx|cx16|mmx|popcnt|bmi|red-zone)[\w.]*|` +
			`f(no-)?(PIC|pic|PIE|pie|common|signed-char|gnu89-inline|strict-aliasing|omit-frame-pointer|permissive|plt|lto(=\w+)?|` +
			`inline[\w-]*|unroll[\w-]*|stack-[\w-]+|sanitize[\w=,-]+|visibility=\w+|diagnostics-[\w=-]+|color-diagnostics|` +
			`(function|data)-sections|(asynchronous-)?unwind-tables|exceptions|cf-protection(=\w+)?|message-length=\d+))$`)
	})
)

// SplitFlag returns the first flag of a list, its value if it takes one, and the rest of the list.
// It reports whether the value is a path.
func SplitFlag(flags []string) (flag, value string, isPath bool, rest []string) {
	for _, name := range append([]string{"-D", "-U"}, pathFlags...) {
		joined, ok := strings.CutPrefix(flags[0], name)
		if !ok || strings.HasPrefix(joined, "-") {
			continue
		}
		isPath = slices.Contains(pathFlags, name)
		if joined == "" && len(flags) > 1 {
			return name, flags[1], isPath, flags[2:]
		}
		return name, joined, isPath, flags[1:]
	}
	return flags[0], "", false, flags[1:]
}

// CheckFlags returns the error that Compile would give for these flags, if any.
func CheckFlags(flags []string) error {
	_, err := parseFlags(flags)
	return err
}

func parseFlags(flags []string) (*settings, error) {
	s := new(settings)
	for len(flags) > 0 {
		flag, value, isPath, rest := SplitFlag(flags)
		flags = rest
		isMacro := flag == "-D" || flag == "-U"
		switch {
		case (isPath || isMacro) && value == "":
			return nil, inputErrorf("the compiler flag %s needs a value", flag)
		case strings.ContainsAny(value, "\x00\r\n"):
			return nil, inputErrorf("the value of the compiler flag %s has a line break or a zero byte", flag)
		case isPath:
			s.preprocessor = append(s.preprocessor, flag, asArgument(value))
			s.paths = append(s.paths, value)
		case isMacro:
			s.preprocessor = append(s.preprocessor, flag+value)
		case flag == "-m32" || flag == "-m64":
			s.is32Bit = flag == "-m32"
		case languageFlags[flag] != "":
			s.language = append(s.language, languageFlags[flag])
		case verbatimFlag.MatchString(flag):
			s.language = append(s.language, flag)
		case !idleFlag().MatchString(flag):
			return nil, inputErrorf("the compiler flag %q is not accepted: Heddle takes -D, -U, -I, -include, -std=, -m32, "+
				"-W… and the flags that choose a dialect of C, such as -fgnu89-inline and -fwrapv", flag)
		}
	}
	return s, nil
}

// asArgument keeps clang from reading a path as a flag or as a file of more arguments.
func asArgument(path string) string {
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "@") {
		return "./" + path
	}
	return path
}
