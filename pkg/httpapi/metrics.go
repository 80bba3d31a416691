package httpapi

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// NewRegistry returns a registry that has the metrics of the runtime and the process.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// AddMetrics serves /metrics.
func AddMetrics(api huma.API, metrics prometheus.Gatherer) {
	handler := promhttp.HandlerFor(metrics, promhttp.HandlerOpts{})
	api.Adapter().Handle(&huma.Operation{Method: http.MethodGet, Path: "/metrics"}, func(ctx huma.Context) {
		c := humagin.Unwrap(ctx)
		handler.ServeHTTP(c.Writer, c.Request)
	})
}
