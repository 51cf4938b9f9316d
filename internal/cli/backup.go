package cli

import (
	"github.com/spf13/cobra"

	"heddle/internal/store"
	"heddle/web"
)

func backupCommand() *cobra.Command {
	var dataDir string
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database, even while a server uses it",
		Long: "Copy the database, as of one moment, to a new FILE. A server may be using it meanwhile.\n" +
			"To restore it, put FILE in an empty directory as " + store.FileName + ", and serve that with --data.",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageErrorf("backup needs the name of one file to write")
			}
			return store.Backup(command.Context(), dataDir, args[0])
		},
	}
	command.Flags().StringVar(&dataDir, "data", web.DefaultDataDir, "copy the runs in this `DIR`")
	return command
}
