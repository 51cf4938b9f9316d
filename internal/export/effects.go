package export

import (
	"slices"
	"strings"

	"heddle/analysis"
)

// Effects words what steps did: "x is 1" for a read, and "x = 2" for a write.
func Effects(steps []analysis.TraceStep) []string {
	var effects []string
	for i := range steps {
		var writes []string
		for _, access := range steps[i].Accesses {
			if access.Write {
				writes = append(writes, access.Name+" = "+access.Value)
			} else {
				effects = append(effects, access.Name+" is "+access.Value)
			}
		}
		for _, action := range steps[i].Actions {
			effects = append(effects, strings.TrimSpace(action.Verb+" "+action.Object))
		}
		effects = append(effects, writes...)
	}
	return slices.Compact(effects)
}

// isVisible reports whether a step matters to another thread or to the failure.
func isVisible(trace *analysis.Trace, step int) bool {
	return !trace.Steps[step].Private || trace.Failure != nil && trace.Failure.Step == step
}
