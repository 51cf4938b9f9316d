package cli

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"heddle/analysis"
	"heddle/internal/cli/text"
)

// The values of --format.
const (
	formatText  = "text"
	formatJSON  = "json"
	formatSARIF = "sarif"
)

// output is the flags that say how to write a report.
type output struct {
	format   choiceFlag
	htmlFile string
	allSteps bool
}

func (o *output) addFormatFlag(command *cobra.Command, formats ...string) {
	o.format.choices = formats
	command.Flags().Var(&o.format, "format", "how to print the report")
}

func (o *output) addHTMLFlag(command *cobra.Command) {
	command.Flags().StringVar(&o.htmlFile, "html", "", "also write the bug's trace explorer to this self-contained `FILE`")
}

func (o *output) printer(report *analysis.Report) *text.Printer {
	return text.NewPrinter(os.Stdout, report, text.Options{
		Color:    isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "",
		Width:    widthOf(os.Stdout),
		AllSteps: o.allSteps,
	})
}

func writeJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (o *output) writePairs(report *analysis.Report, total int) error {
	if o.format.String() == formatJSON {
		return writeJSON(report)
	}
	printer := o.printer(report)
	printer.Pairs(total)
	return printer.Flush()
}

func (o *output) writeCheck(_ context.Context, _ *analysis.Program, report *analysis.Report) error {
	if o.format.String() == formatJSON {
		return writeJSON(report)
	}
	printer := o.printer(report)
	for i := range report.Findings {
		printer.Finding(&report.Findings[i], &analysis.Trace{Witness: report.Findings[i].Witness})
	}
	printer.Verdict()
	return printer.Flush()
}
