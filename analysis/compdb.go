package analysis

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"heddle/analysis/internal/clang"
)

// compileCommand is an entry of a compile_commands.json.
type compileCommand struct {
	Directory, File, Command string
	Arguments                []string
}

// outputFlags are followed by a word that is no input.
var outputFlags = []string{"-o", "-MF", "-MT", "-MQ", "-x", "-Xlinker"}

// ReadCompileCommands returns the C files that a compile_commands.json lists, each with its own
// flags, and the flags that it left out because Heddle does not take them. If only is not empty, it
// returns just those files, as is needed when a build makes several programs. Paths are relative to
// the working directory if they are inside it.
func ReadCompileCommands(database string, only []string) (sources []Source, ignored []string, err error) {
	text, err := os.ReadFile(database)
	if err != nil {
		return nil, nil, err
	}
	var commands []compileCommand
	if err := json.Unmarshal(text, &commands); err != nil {
		return nil, nil, fmt.Errorf("%s is not a list of compile commands: %w", database, err)
	}
	byName := map[string]compileCommand{}
	var listed []string
	for _, command := range commands {
		if !filepath.IsAbs(command.Directory) {
			command.Directory = filepath.Join(filepath.Dir(database), command.Directory)
		}
		name := localPath(command.Directory, command.File)
		if _, repeated := byName[name]; !repeated && clang.IsUnit(name) {
			byName[name], listed = command, append(listed, name)
		}
	}
	if len(listed) == 0 {
		return nil, nil, fmt.Errorf("%s lists no C file", database)
	}
	if len(only) == 0 {
		only = listed
	}
	for _, name := range only {
		command, found := byName[localPath(".", name)]
		if !found {
			return nil, nil, fmt.Errorf("%s does not list %s", database, name)
		}
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, nil, fmt.Errorf("a file that %s lists cannot be read: %w", database, err)
		}
		flags, others := command.flags()
		sources, ignored = append(sources, Source{Name: name, Content: content, Flags: flags}), append(ignored, others...)
	}
	slices.Sort(ignored)
	return sources, slices.Compact(ignored), nil
}

// localPath returns the shortest way to name, from the working directory, a path that starts at dir.
func localPath(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	workDir, _ := os.Getwd()
	if !filepath.IsAbs(path) {
		path = filepath.Join(workDir, path)
	}
	if relative, err := filepath.Rel(workDir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Clean(path)
}

func (c *compileCommand) flags() (taken, ignored []string) {
	words := c.Arguments
	if words == nil {
		words = shellWords(c.Command)
	}
	for len(words) > 0 {
		flag, value, isPath, rest := clang.SplitFlag(words)
		switch words = rest; {
		case slices.Contains(outputFlags, flag):
			words = words[min(1, len(words)):]
		case isPath:
			taken = append(taken, flag, c.resolve(flag, value))
		case clang.CheckFlags([]string{flag + value}) == nil:
			taken = append(taken, flag+value)
		case strings.HasPrefix(flag, "-") || strings.HasPrefix(flag, "@"): // not the compiler's name, nor the file's
			ignored = append(ignored, flag+value)
		}
	}
	return taken, ignored
}

// resolve makes a flag's path good from the working directory. A forced include that is not in the
// command's directory is left for the compiler to find on the include path.
func (c *compileCommand) resolve(flag, path string) string {
	local := localPath(c.Directory, path)
	if _, err := os.Stat(local); err != nil && (flag == "-include" || flag == "-imacros") {
		return path
	}
	return local
}

var (
	shellWord    = regexp.MustCompile(`(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+`)
	shellQuoting = regexp.MustCompile(`\\.|"(?:[^"\\]|\\.)*"|'[^']*'`)
	quotedEscape = regexp.MustCompile("\\\\([\"\\\\$`])")
)

// shellWords splits a command as a shell would, with no expansion.
func shellWords(command string) []string {
	words := shellWord.FindAllString(command, -1)
	for i, word := range words {
		words[i] = shellQuoting.ReplaceAllStringFunc(word, func(quoted string) string {
			switch quoted[0] {
			case '\\':
				return quoted[1:]
			case '"':
				return quotedEscape.ReplaceAllString(quoted[1:len(quoted)-1], "$1")
			}
			return quoted[1 : len(quoted)-1]
		})
	}
	return words
}
