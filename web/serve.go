// Package web is Heddle's HTTP server: its pages, and the API that docs/api.md describes.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"heddle/analysis"
	"heddle/internal/jobs"
	"heddle/internal/store"
	"heddle/views"
)

// The defaults of a Config.
const (
	DefaultAddr    = "127.0.0.1:8080"
	DefaultDataDir = "data"
)

const (
	headerTimeout   = 10 * time.Second
	transferTimeout = 5 * time.Minute
	shutdownTimeout = 5 * time.Second

	cachedPairTables = 8
	cachedOutlines   = 256
)

// Config sets a server up. The zero value asks for the defaults.
type Config struct {
	Addr    string
	DataDir string
	// Workers is how many runs go at once: by default, one for every two cores, and at least two.
	Workers int
	// Hosts are the names, besides localhost, by which a server on loopback may be reached, as
	// through a reverse proxy.
	Hosts []string
	Log   *slog.Logger
	// Analyzer, if set, does each run's analysis elsewhere.
	Analyzer jobs.Analyzer
	// Listening, if set, is told the server's URL once it takes requests.
	Listening func(url string)
}

// Serve runs a server until ctx is cancelled. Runs that are then in progress start again next time.
func Serve(ctx context.Context, config Config) (err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(config.Addr, DefaultAddr))
	if err != nil {
		return fmt.Errorf("cannot listen: %w", err)
	}
	defer listener.Close()
	dataDir := cmp.Or(config.DataDir, DefaultDataDir)
	lock, err := lockDataDir(dataDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	db, err := store.Open(ctx, dataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	s, err := newServer(ctx, db, config)
	if err != nil {
		return err
	}
	defer s.sockets.Wait()

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		s.jobs.Work(ctx)
		return nil
	})
	httpServer := &http.Server{
		Handler:           s.routes(knownHosts(listener.Addr(), config.Hosts)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       transferTimeout,
		WriteTimeout:      transferTimeout,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	group.Go(func() error {
		if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		if httpServer.Shutdown(grace) != nil {
			return httpServer.Close()
		}
		return nil
	})
	if config.Listening != nil {
		config.Listening("http://" + listener.Addr().String())
	}
	return group.Wait()
}

// lockDataDir keeps out a second server, which would take this one's runs for interrupted ones.
func lockDataDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the data directory: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "server.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another Heddle server is using the data directory %s", dir)
	}
	return lock, err
}

func newServer(ctx context.Context, db *store.Store, config Config) (*server, error) {
	log := cmp.Or(config.Log, slog.Default())
	workers := cmp.Or(config.Workers, max(2, runtime.GOMAXPROCS(0)/2))
	runner, err := jobs.New(ctx, db, jobs.Config{Workers: workers, QueueLength: queueLength, Log: log, Analyzer: config.Analyzer})
	return &server{
		store:      db,
		jobs:       runner,
		log:        log,
		pairTables: newCache[[]analysis.Pair](cachedPairTables),
		outlines:   newCache[*views.Outline](cachedOutlines),
	}, err
}
