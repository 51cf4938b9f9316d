package analysis

import (
	"context"
	"slices"

	"heddle/analysis/internal/machine"
	"heddle/analysis/internal/schedule"
)

// Reproduces compiles a report's own sources, and reports whether a finding's witness meets its bug.
func Reproduces(ctx context.Context, report *Report, finding *Finding) (bool, error) {
	program, err := Compile(ctx, report.Sources, report.Options)
	if err != nil {
		return false, err
	}
	config, err := program.machineConfig(report.Options)
	if err != nil {
		return false, err
	}
	m := machine.New(ctx, config)
	if _, err := schedule.Play(m, finding.Witness, nil); err != nil {
		return false, err
	}
	return slices.ContainsFunc(m.Failures, func(f machine.Failure) bool {
		return f.Check.String() == finding.Kind && config.Program.Sites[f.Site].Line == finding.At.Line
	}), nil
}
