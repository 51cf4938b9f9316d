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
	"time"

	"golang.org/x/sync/errgroup"

	"heddle/internal/store"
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
)

// Config sets a server up. The zero value asks for the defaults.
type Config struct {
	Addr    string
	DataDir string
	// Hosts are the names, besides localhost, by which a server on loopback may be reached, as
	// through a reverse proxy.
	Hosts []string
	Log   *slog.Logger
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
	db, err := store.Open(ctx, cmp.Or(config.DataDir, DefaultDataDir))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	group, ctx := errgroup.WithContext(ctx)
	s := &server{store: db, log: cmp.Or(config.Log, slog.Default())}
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
