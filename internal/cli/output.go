package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"heddle/analysis"
	"heddle/internal/cli/text"
	"heddle/internal/export"
)

// The values of --format.
const (
	formatText  = "text"
	formatJSON  = "json"
	formatSARIF = "sarif"
	formatCSV   = "csv"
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
	switch o.format.String() {
	case formatJSON:
		return writeJSON(report)
	case formatCSV:
		return export.CSV(os.Stdout, report.Pairs)
	}
	printer := o.printer(report)
	printer.Pairs(total)
	return printer.Flush()
}

// writeCheck prints the report before it writes any file, so that a bad path loses nothing.
func (o *output) writeCheck(ctx context.Context, program *analysis.Program, report *analysis.Report) error {
	var err error
	switch o.format.String() {
	case formatJSON:
		err = writeJSON(report)
	case formatSARIF:
		err = writeSARIF(ctx, program, report)
	default:
		err = o.writeText(ctx, program, report)
	}
	if err != nil || o.htmlFile == "" {
		return err
	}
	if len(report.Findings) == 0 {
		fmt.Fprintf(os.Stderr, "heddle: there is no bug to show, so %s was not written\n", text.Safe(o.htmlFile))
		return nil
	}
	return o.writeHTML(ctx, program, report.Options, &report.Findings[0])
}

func (o *output) writeText(ctx context.Context, program *analysis.Program, report *analysis.Report) error {
	printer := o.printer(report)
	for i := range report.Findings {
		finding := &report.Findings[i]
		trace, err := program.TraceFinding(ctx, report.Options, finding)
		if err != nil {
			return err
		}
		printer.Finding(finding, trace)
	}
	printer.Verdict()
	return printer.Flush()
}

func writeSARIF(ctx context.Context, program *analysis.Program, report *analysis.Report) (err error) {
	traces := make([]*analysis.Trace, len(report.Findings))
	for i := range report.Findings {
		if traces[i], err = program.TraceFinding(ctx, report.Options, &report.Findings[i]); err != nil {
			return err
		}
	}
	return export.SARIF(os.Stdout, version(), report, traces)
}

func (o *output) writeHTML(ctx context.Context, program *analysis.Program, options analysis.Options, finding *analysis.Finding) (err error) {
	document := export.Document{Title: finding.At.File, Finding: finding}
	if document.Trace, err = program.TraceFinding(ctx, options, finding); err != nil {
		return err
	}
	if document.Passing, err = program.TracePassing(ctx, options, finding); err != nil {
		return err
	}
	var page bytes.Buffer
	if err := export.HTML(ctx, &page, document); err != nil {
		return err
	}
	return os.WriteFile(o.htmlFile, page.Bytes(), 0o666)
}
