package web

import (
	"log/slog"
	"net/http"
	"sync"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"heddle/analysis"
	"heddle/internal/jobs"
	"heddle/internal/store"
	"heddle/views"
)

var errNoRoute = refuse(http.StatusNotFound, "There is nothing at this address.")

type server struct {
	store      *store.Store
	jobs       *jobs.Runner
	log        *slog.Logger
	pairTables *cache[[]analysis.Pair]
	outlines   *cache[*views.Outline]
	sockets    sync.WaitGroup // http.Server does not wait for these
}

func (s *server) routes(isKnownHost func(string) bool) http.Handler {
	const compressionLevel = 3
	r := chi.NewRouter()
	r.Use(securityHeaders, s.refuseStrangers(isKnownHost), middleware.GetHead, middleware.Compress(compressionLevel))
	r.NotFound(s.handle(func(http.ResponseWriter, *http.Request) error { return errNoRoute }))
	r.Get("/static/*", s.handle(staticFile))
	r.Get("/healthz", s.handle(s.health))

	r.Get("/", s.handle(s.home))
	r.Get("/runs", http.RedirectHandler("/", http.StatusSeeOther).ServeHTTP) // where a refused form leaves the browser
	r.Post("/runs", s.handle(s.submitForm))
	r.Post("/unpack", s.handle(unpack))
	r.Post("/examples/{name}", s.handle(s.runExample))
	r.Get("/r/{id}", s.handleRun(s.runPage))
	r.Post("/r/{id}/cancel", s.handleRun(s.cancelForm))
	r.Post("/r/{id}/delete", s.handleRun(s.deleteForm))

	r.Post("/api/v1/runs", s.handle(s.createRun))
	r.Get("/api/v1/runs/{id}", s.handleRun(s.getRun))
	r.Delete("/api/v1/runs/{id}", s.handleRun(s.deleteRun))
	r.Post("/api/v1/runs/{id}/cancel", s.handleRun(s.cancelRun))
	r.Get("/api/v1/runs/{id}/report", s.handleRun(s.getReport))
	r.Get("/api/v1/runs/{id}/pairs", s.handleRun(s.getPairs))
	r.Get("/api/v1/runs/{id}/completions", s.handleRun(s.completeQuery))
	r.Get("/api/v1/runs/{id}/events", s.handleRun(s.streamEvents))

	s.explorerRoutes(r)
	return r
}
