package cli

import (
	"github.com/spf13/cobra"

	"heddle/analysis"
)

func addContextFlags(command *cobra.Command, c *analysis.Context) {
	flags := command.Flags()
	flags.StringArrayVar(&c.From, "from", nil, "start a thread at this `PLACE`, a function or FILE:LINE, and none at main; once for each thread")
	flags.StringSliceVar(&c.Library, "library", nil, "call each pair in this `LIST` of functions at once, with any arguments")
	flags.IntVar(&c.Bound, "bound", 0, "with --from or --library, give arrays of unknown length at most `N` elements (default 4)")
	flags.IntVar(&c.Depth, "depth", 0, "with --from or --library, end each thread after `N` branches")
}
