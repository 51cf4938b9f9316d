package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"heddle/analysis"
	"heddle/internal/cli/text"
	"heddle/internal/query"
)

const compilerFlagsHelp = `FILE is .c or .i, and several are linked. Compiler flags, such as -DN=2, -Idir, -m32,
-std=c11 and -include FILE, may stand anywhere before the --. If the first FILE is a
compile_commands.json, it gives the files and their flags; any others select among them.`

func (run *invocation) checkCommand() *cobra.Command {
	var options analysis.Options
	var out output
	command := &cobra.Command{
		Use:   "check FILE... [flags] [-- PROGRAM ARGS]",
		Short: "Search a program's inputs and schedules for a bug",
		Long: "Search a program's inputs and schedules for a bug.\n\n" + compilerFlagsHelp +
			"\n\nExit status: 0 safe, 1 bug, 2 bad input or usage, 3 unknown.",
		RunE: func(command *cobra.Command, args []string) error {
			program, report, err := run.analyze(command, args, options, (*analysis.Program).Check)
			if err != nil {
				return err
			}
			run.status = map[analysis.Verdict]int{analysis.Safe: exitSafe, analysis.Bug: exitBug, analysis.Unknown: exitUnknown}[report.Verdict]
			// An interrupt ends the search, and must not take the report with it.
			return out.writeCheck(context.WithoutCancel(command.Context()), program, report)
		},
	}
	command.Flags().BoolVar(&options.All, "all", false, "go on after the first bug")
	addAnalysisFlags(command, &options)
	out.addFormatFlag(command, formatText, formatJSON, formatSARIF)
	out.addHTMLFlag(command)
	command.Flags().BoolVar(&out.allSteps, "all-steps", false, "print the whole schedule, with nothing folded")
	return command
}

func (run *invocation) pairsCommand() *cobra.Command {
	var options analysis.Options
	var out output
	var queryText string
	command := &cobra.Command{
		Use:   "pairs FILE... [flags] [-- PROGRAM ARGS]",
		Short: "List which writes each read of shared memory can see",
		Long: "List a program's def-use pairs: which writes each read of shared memory can see.\n\n" + compilerFlagsHelp +
			"\n\nExit status: 0 no pair is missing, 2 bad input or usage, 3 some may be.",
		RunE: func(command *cobra.Command, args []string) error {
			selection, err := query.Parse(queryText)
			if err != nil {
				return err
			}
			_, report, err := run.analyze(command, args, options, (*analysis.Program).Pairs)
			if err != nil {
				return err
			}
			if !report.PairsComplete {
				run.status = exitUnknown
			}
			total := len(report.Pairs)
			report.Pairs = selection.Filter(report.Pairs)
			return out.writePairs(report, total)
		},
	}
	command.Flags().StringVar(&queryText, "query", "", "list only the pairs that match `Q`, such as 'head and remote'")
	addAnalysisFlags(command, &options)
	out.addFormatFlag(command, formatText, formatJSON, formatCSV)
	return command
}

func addAnalysisFlags(command *cobra.Command, options *analysis.Options) {
	options.Timeout, options.MemoryLimit = analysis.DefaultTimeout, analysis.DefaultMemoryLimit
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&options.Checks, "check", nil, fmt.Sprintf("look for this `LIST` of %s\n(default %s)",
		strings.Join(analysis.Checks, ", "), strings.Join(analysis.DefaultChecks, ",")))
	flags.StringVar(&options.Engine, "engine", "auto", "search with this `ENGINE`: "+strings.Join(analysis.Engines, ", "))
	flags.Var((*durationFlag)(&options.Timeout), "timeout", "give up after this long")
	flags.Var((*sizeFlag)(&options.MemoryLimit), "memory", "give up rather than use more memory than this")
	flags.IntVarP(&options.Jobs, "jobs", "j", 0, "use `N` workers (default one for each core)")
	flags.Uint64Var(&options.Seed, "seed", 0, "seed the random choices with `N`")
	flags.StringSliceVar(&options.Without, "without", nil, "turn off this `LIST` of "+strings.Join(analysis.Reductions, ", "))
	addSurroundingsFlags(command, &options.Surroundings)
	addSelectiveFlags(command, &options.Selective)
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"c", "i"}, cobra.ShellCompDirectiveFilterFileExt)
}

type search func(*analysis.Program, context.Context, analysis.Options) (*analysis.Report, error)

func (run *invocation) analyze(command *cobra.Command, args []string, options analysis.Options, search search) (*analysis.Program, *analysis.Report, error) {
	files := args
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		files, options.Args = args[:dash], args[dash:]
	}
	options.Flags, options.HostFiles = run.compilerFlags, true
	if err := options.Validate(); err != nil {
		return nil, nil, usageError{err}
	}
	if len(files) == 0 {
		return nil, nil, usageErrorf("%s needs a C file", command.Name())
	}
	sources, err := readSources(files)
	if err != nil {
		return nil, nil, err
	}

	var stopProgress func()
	options.Progress, stopProgress = showProgress()
	defer stopProgress()
	program, err := analysis.Compile(command.Context(), sources, options)
	if err != nil && command.Context().Err() != nil {
		return nil, &analysis.Report{
			Format: analysis.ReportFormat, Verdict: analysis.Unknown, Stopped: analysis.StoppedCancelled,
			Reason:      "the search was cancelled while compiling",
			Assumptions: []string{}, Findings: []analysis.Finding{}, Pairs: []analysis.Pair{}, Sources: sources, Options: options,
		}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	report, err := search(program, command.Context(), options)
	return program, report, err
}

// readSources takes a first file that ends in .json for a compile_commands.json, and the rest for a
// selection from it.
func readSources(files []string) ([]analysis.Source, error) {
	if filepath.Ext(files[0]) == ".json" {
		sources, ignored, err := analysis.ReadCompileCommands(files[0], files[1:])
		if len(ignored) > 0 {
			fmt.Fprintln(os.Stderr, text.Safe("heddle: leaving out these compiler flags: "+strings.Join(ignored, " ")))
		}
		return sources, err
	}
	sources := make([]analysis.Source, len(files))
	for i, name := range files {
		content, err := readFile(name)
		if err != nil {
			return nil, err
		}
		sources[i] = analysis.Source{Name: filepath.ToSlash(name), Content: content}
	}
	return sources, nil
}

func readFile(name string) ([]byte, error) {
	content, err := os.ReadFile(name)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", name, cause.Err)
	}
	return content, err
}
