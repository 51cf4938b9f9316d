package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"heddle/analysis"
	"heddle/internal/store"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and which clang and Z3 it would run",
		Args:  noArguments,
		Run: func(*cobra.Command, []string) {
			fmt.Println("heddle version", version())
			fmt.Printf("built with %s for %s/%s\n", runtime.Version(), runtime.GOOS, runtime.GOARCH)
			fmt.Printf("report format %d, database schema %d\n", analysis.ReportFormat, store.SchemaVersion())
			fmt.Println("compiler:", pathOrAdvice(analysis.FindCompiler("")))
			fmt.Println("solver:", pathOrAdvice(analysis.FindSolver("")))
		},
	}
}

func pathOrAdvice(path string, err error) string {
	if err != nil {
		return err.Error()
	}
	return path
}
