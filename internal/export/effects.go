package export

import (
	"fmt"
	"slices"
	"strings"

	"heddle/analysis"
)

// Effects words what steps did: "x is 1" for a read, and "x = 2" for a write.
func Effects(steps []analysis.TraceStep) []string {
	var effects []string
	for i := range steps {
		for _, access := range steps[i].Accesses {
			verb := "is"
			if access.Write {
				verb = "="
			}
			effects = append(effects, fmt.Sprintf("%s %s %s", access.Name, verb, access.Value))
		}
		for _, action := range steps[i].Actions {
			effects = append(effects, strings.TrimSpace(action.Verb+" "+action.Object))
		}
	}
	return slices.Compact(effects)
}
