package web

import (
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"heddle/internal/store"
)

var errNoRoute = refuse(http.StatusNotFound, "There is nothing at this address.")

type server struct {
	store *store.Store
	log   *slog.Logger
}

func (s *server) routes(isKnownHost func(string) bool) http.Handler {
	const compressionLevel = 3
	r := chi.NewRouter()
	r.Use(securityHeaders, s.refuseStrangers(isKnownHost), middleware.GetHead, middleware.Compress(compressionLevel))
	r.NotFound(s.handle(func(http.ResponseWriter, *http.Request) error { return errNoRoute }))
	r.Get("/static/*", s.handle(staticFile))
	return r
}
