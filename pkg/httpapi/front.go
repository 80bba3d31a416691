package httpapi

import (
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"go.opentelemetry.io/otel/trace"
)

// A Front is what every request meets before its route.
type Front struct {
	Service string // begins the names of metrics
	Log     *slog.Logger
	Metrics *prometheus.Registry

	// Tracer, unless it is nil, makes a span of each request to a route under /v1.
	Tracer trace.Tracer

	// LogRate is the most requests logged in a second, and again of those that failed.
	LogRate int

	// Local says that being on this host is all that callers need.
	Local bool
}

// NewFront returns a front with the metrics of the runtime and the process.
func NewFront(service string, log *slog.Logger) Front {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return Front{Service: service, Log: log, Metrics: metrics}
}

var crossOrigin = http.NewCrossOriginProtection()

// checkOrigin keeps web pages from using the place, or the client certificate, of
// the browser that shows them.
func (f Front) checkOrigin(c *gin.Context) {
	switch {
	case crossOrigin.Check(c.Request) != nil:
		abort(c, http.StatusForbidden, "a page from another origin may not change anything here")
	case f.Local && rebindable(c.Request.Host):
		abort(c, http.StatusForbidden, "with no API keys, this service answers only to localhost or an IP address; see --api-keys and --no-auth")
	}
}

// rebindable reports whether a stranger could own the name. By pointing it at
// loopback, they would make their page's origin ours.
func rebindable(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	_, notIP := netip.ParseAddr(name)
	return notIP != nil && strings.Contains(name, ".") && !strings.HasSuffix(name, ".localhost")
}
