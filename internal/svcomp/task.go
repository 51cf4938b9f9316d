// Package svcomp reads the task and property files of the Competition on Software Verification.
package svcomp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Task is a task definition. Its expected verdicts are never read.
type Task struct {
	Files         []string
	Flags         []string // for the compiler
	PropertyFiles []string
}

// IsTask reports whether a file's name is that of a task definition.
func IsTask(name string) bool { return filepath.Ext(name) == ".yml" || filepath.Ext(name) == ".yaml" }

type definition struct {
	Version    string   `yaml:"format_version"`
	Inputs     patterns `yaml:"input_files"`
	Properties []struct {
		File string `yaml:"property_file"`
	}
	Options struct {
		Language  string
		DataModel string `yaml:"data_model"`
	}
}

// patterns may be one or a list.
type patterns []string

func (p *patterns) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*p = patterns{node.Value}
		return nil
	}
	return node.Decode((*[]string)(p))
}

var dataModels = map[string][]string{"": nil, "ILP32": {"-m32"}, "LP64": {"-m64"}}

// ReadTask reads a task definition of format 1 or 2. The paths that it returns are good from the
// working directory.
func ReadTask(name string) (*Task, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	task, err := parseTask(text, filepath.Dir(name))
	if err != nil {
		return nil, fmt.Errorf("%s is not a task that Heddle can take: %w", name, err)
	}
	return task, nil
}

func parseTask(text []byte, dir string) (*Task, error) {
	var defined definition
	if err := yaml.Unmarshal(text, &defined); err != nil {
		return nil, err
	}
	major, _, _ := strings.Cut(defined.Version, ".")
	flags, knownModel := dataModels[defined.Options.DataModel]
	switch language := defined.Options.Language; {
	case major != "1" && major != "2":
		return nil, fmt.Errorf("its format_version is %q, and not 1.0 or 2.0", defined.Version)
	case len(defined.Inputs) == 0:
		return nil, errors.New("it has no input_files")
	case language != "" && language != "C":
		return nil, fmt.Errorf("its language is %s, and not C", language)
	case !knownModel:
		return nil, fmt.Errorf("its data_model is %s, and not ILP32 or LP64", defined.Options.DataModel)
	}
	task := &Task{Flags: flags}
	for _, pattern := range defined.Inputs {
		matches, err := filepath.Glob(resolve(literal.Replace(dir), pattern))
		if err != nil || len(matches) == 0 {
			return nil, fmt.Errorf("its input %s matches no file", pattern)
		}
		task.Files = append(task.Files, matches...)
	}
	for _, property := range defined.Properties {
		if property.File == "" {
			return nil, errors.New("one of its properties has no property_file")
		}
		task.PropertyFiles = append(task.PropertyFiles, resolve(dir, property.File))
	}
	return task, nil
}

// literal keeps a folder's name from being read as a pattern.
var literal = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
