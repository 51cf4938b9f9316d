package cli

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"
)

// logging is the flags that say how a long-running command logs.
type logging struct{ format, level choiceFlag }

func (l *logging) addFlags(command *cobra.Command) {
	l.format.choices = []string{formatText, formatJSON}
	l.level.choices = []string{"info", "debug", "warn", "error"}
	command.Flags().Var(&l.format, "log-format", "how to write the log, on standard error")
	command.Flags().Var(&l.level, "log-level", "the least that is logged; debug has every request")
}

func (l *logging) logger() *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(l.level.String())) // each choice is a level's name
	options := &slog.HandlerOptions{Level: level}
	if l.format.String() == formatJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
