package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"heddle/analysis"
	"heddle/web"
)

// defaultDrain leaves time to stop within the ten seconds that Docker allows.
const defaultDrain = 5 * time.Second

func serveCommand() *cobra.Command {
	config := web.Config{
		QueueLength: web.DefaultQueueLength, Rate: web.DefaultRate, MemoryLimit: analysis.DefaultMemoryLimit, Drain: defaultDrain,
		Listening: func(url string) { fmt.Println("Heddle is at", url) },
	}
	var logs logging
	var nats natsFlag
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web app",
		Args:  noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			config.Token, config.Log = strings.TrimSpace(cmp.Or(config.Token, os.Getenv("HEDDLE_TOKEN"))), logs.logger()
			config.DataDir = cmp.Or(config.DataDir, web.DefaultDataDir)
			if err := os.Setenv("TMPDIR", web.ScratchDir(config.DataDir)); err != nil {
				return err
			}
			return nats.serve(command.Context(), config)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Addr, "addr", web.DefaultAddr, "listen on this `HOST:PORT`; beyond loopback, give --token or --public")
	flags.StringVar(&config.DataDir, "data", web.DefaultDataDir, "keep runs in this `DIR`")
	flags.StringVar(&config.Token, "token", "", "ask for this `TOKEN` for all but reading a run by its link (default $HEDDLE_TOKEN)")
	flags.BoolVar(&config.Public, "public", false, "let anyone who can reach the server start runs")
	flags.StringSliceVar(&config.Hosts, "host", nil, "also answer to this host `NAME`, as behind a reverse proxy")
	flags.BoolVar(&config.BehindProxy, "behind-proxy", false, "take each client's address from X-Forwarded-For")
	flags.Var((*countFlag)(&config.Workers), "workers", "analyze this many programs at once (default one for every two cores, at least 2)")
	flags.Var((*countFlag)(&config.QueueLength), "queue", "let this many runs wait, of which one address gets half")
	flags.Var((*countFlag)(&config.Rate), "rate", "let each address start this many runs a minute")
	flags.Var((*sizeFlag)(&config.MemoryLimit), "memory", "let each run use this much memory")
	flags.Var((*periodFlag)(&config.Retain), "retain", "delete a run this long after its end, such as 30d (default never)")
	flags.Var((*periodFlag)(&config.Drain), "drain", "on a stop, wait this long for the runs in progress")
	nats.add(command, "have workers do the analyses, through the NATS server at this `URL`")
	logs.addFlags(command)
	return command
}

// countFlag is a whole number above zero.
type countFlag int

func (c *countFlag) Type() string   { return "N" }
func (c *countFlag) String() string { return strconv.Itoa(int(*c)) }

func (c *countFlag) Set(text string) error {
	const most = 10_000_000
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > most {
		return fmt.Errorf("give a whole number from 1 to %d", most)
	}
	*c = countFlag(count)
	return nil
}

// periodFlag is a duration that may be zero, or in days. It needs its unit: to take "--retain 30"
// for seconds would delete every run.
type periodFlag time.Duration

func (p *periodFlag) Type() string { return "TIME" }

func (p *periodFlag) String() string {
	if *p == 0 {
		return "0" // which --help leaves out
	}
	return time.Duration(*p).String()
}

func (p *periodFlag) Set(text string) error {
	if days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%fh", 24*days)
	}
	period, err := time.ParseDuration(text)
	if err != nil || period < 0 {
		return errors.New("give a time with its unit, such as 30s, 12h or 90d")
	}
	*p = periodFlag(period)
	return nil
}
