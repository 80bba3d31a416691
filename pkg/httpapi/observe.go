package httpapi

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
)

const (
	requestIDHeader = "X-Request-Id"
	statusHungUp    = 499 // as nginx logs it
)

var validRequestID = regexp.MustCompile(`^[!-~]{1,128}$`)

func requestID(r *http.Request) string {
	if id := r.Header.Get(requestIDHeader); id != "" && validRequestID.MatchString(id) {
		return id
	}
	return rand.Text()
}

// Seconds are the buckets of every histogram of time: 0.5 ms to 16 s.
var Seconds = prometheus.ExponentialBuckets(0.0005, 2, 16)

// An exchange is what is learnt about a request while it is served.
type exchange struct {
	id, caller, code string
	arrival          time.Time
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		return x
	}
	return &exchange{arrival: time.Now()}
}

// LogOf returns the log of a request, whose lines have its id, its caller and any trace.
func (f Front) LogOf(ctx context.Context) *slog.Logger {
	x := exchangeOf(ctx)
	log := f.Log.With("request_id", x.id, "caller", x.caller)
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		return log.With("trace_id", span.TraceID().String(), "span_id", span.SpanID().String())
	}
	return log
}

// NoteCaller names the caller in the request's log.
func NoteCaller(ctx context.Context, name string) { exchangeOf(ctx).caller = name }

// noteProblem is a [huma.Transformer] that changes nothing.
func noteProblem(ctx huma.Context, _ string, body any) (any, error) {
	if p, ok := body.(interface{ code() string }); ok {
		exchangeOf(ctx.Context()).code = p.code()
	}
	return body, nil
}

// observe gives each request an id, and traces, counts and logs those under /v1. It uses
// the route and never the path, which can hold a lease's id, and has no bound.
func (f Front) observe() gin.HandlerFunc {
	answers := promauto.With(f.Metrics).NewCounterVec(prometheus.CounterOpts{
		Namespace: f.Service, Name: "requests_total", Help: "Answers, by route and by the problem's code, or ok.",
	}, []string{"route", "code"})
	latency := promauto.With(f.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Namespace: f.Service, Name: "request_duration_seconds", Help: "Time from a request's arrival to its answer.", Buckets: Seconds,
	}, []string{"route"})
	routine, failures := rate.NewLimiter(rate.Limit(f.LogRate), f.LogRate), rate.NewLimiter(rate.Limit(f.LogRate), f.LogRate)

	return func(c *gin.Context) {
		var span trace.Span
		if f.Tracer != nil && Versioned(c.FullPath()) {
			span = f.startSpan(c)
		}
		x := &exchange{id: requestID(c.Request), code: "ok", arrival: time.Now()}
		c.Header(requestIDHeader, x.id)
		ctx := context.WithValue(c.Request.Context(), exchangeKey{}, x)
		c.Request = c.Request.WithContext(ctx)

		c.Next()

		route, took, status := c.Request.Method+" "+c.FullPath(), time.Since(x.arrival), c.Writer.Status()
		if c.FullPath() == "" {
			route = "none"
		} else if !Versioned(c.FullPath()) {
			return
		}
		if status >= http.StatusInternalServerError && ctx.Err() != nil {
			status, x.code = statusHungUp, "hung_up" // which is how a waiter leaves the line
		}
		if span != nil {
			endSpan(span, x, status)
		}
		answers.WithLabelValues(route, x.code).Inc()
		latency.WithLabelValues(route).Observe(took.Seconds())

		level, budget := slog.LevelInfo, routine
		if status >= http.StatusInternalServerError || status == http.StatusUnauthorized || status == http.StatusForbidden {
			level, budget = slog.LevelWarn, failures
		}
		if budget.Allow() {
			f.LogOf(ctx).Log(ctx, level, "request", "route", route, "status", status, "code", x.code, "ms", float64(took.Microseconds())/1000)
		}
	}
}
