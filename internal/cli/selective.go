package cli

import (
	"github.com/spf13/cobra"

	"heddle/analysis"
)

// addSelectiveFlags leaves each default at zero, so that the engine alone decides it.
func addSelectiveFlags(command *cobra.Command, s *analysis.Selective) {
	flags := command.Flags()
	flags.StringVar(&s.Partition, "partition", "", "selective: group interleaving points by this `MODE`: singletons, common, one\n(default common, then a last step with one)")
	flags.IntVar(&s.Steps, "steps", 0, "selective: explore and infer points `N` times (default 4)")
	flags.IntVar(&s.Switches, "switches", 0, "selective: switch threads at up to `N` points in an execution (default 3)")
	flags.StringVar(&s.Order, "order", "", "selective: take paths in this `ORDER`: coverage, depth (default coverage)")
	flags.IntVar(&s.Paths, "paths", 0, "selective: infer points from up to `N` paths of each exploration (default 100)")
	flags.StringSliceVar(&s.Targets, "target", nil, "selective: try first what decides the calls to this `LIST` of functions")
}
