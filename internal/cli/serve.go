package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"heddle/web"
)

func serveCommand() *cobra.Command {
	config := web.Config{Listening: func(url string) { fmt.Println("Heddle is at", url) }}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web app",
		Args:  noArguments,
		RunE:  func(command *cobra.Command, _ []string) error { return web.Serve(command.Context(), config) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Addr, "addr", web.DefaultAddr, "listen on this `HOST:PORT`")
	flags.StringVar(&config.DataDir, "data", web.DefaultDataDir, "keep runs in this `DIR`")
	flags.IntVar(&config.Workers, "workers", 0, "analyze `N` programs at once (default one for every two cores, at least 2)")
	flags.StringSliceVar(&config.Hosts, "host", nil, "also answer to this host `NAME`, as behind a reverse proxy")
	return command
}
