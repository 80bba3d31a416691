package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin/render"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type health struct {
	Status string `json:"status"`
}

var healthy = health{Status: "ok"}

// AddProbes serves /healthz, which says that the process lives, and /readyz,
// which says that it can work. The error that ready returns is the answer.
func AddProbes(api huma.API, ready func(context.Context) error) {
	probe := func(id, summary string, check func(context.Context) error) {
		op := huma.Operation{OperationID: id, Method: http.MethodGet, Path: "/" + id, Summary: summary, Tags: []string{"Probes"}}
		huma.Register(api, op, func(ctx context.Context, _ *struct{}) (*Body[health], error) {
			return &Body[health]{healthy}, check(ctx)
		})
	}
	probe("healthz", "Is the process alive?", func(context.Context) error { return nil })
	probe("readyz", "Can it work?", ready)
}

func (f Front) metricsHandler() http.Handler {
	return promhttp.HandlerFor(f.Metrics, promhttp.HandlerOpts{})
}

// Starting returns the handler of a service that lives, and cannot work yet.
func Starting(f Front) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", f.metricsHandler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _ = render.WriteJSON(w, healthy) })
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		WriteUnavailable(w, r, "this replica is starting, and may be waiting for a store; this attempt changed nothing")
	})
	return mux
}

// WriteUnavailable answers 503 in the place of a route.
func WriteUnavailable(w http.ResponseWriter, r *http.Request, detail string) {
	w.Header().Set(requestIDHeader, requestID(r))
	w.Header().Set("Content-Type", problemType)
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = render.WriteJSON(w, NewProblem(http.StatusServiceUnavailable, "unavailable", detail)) // fails only if the caller has gone
}
