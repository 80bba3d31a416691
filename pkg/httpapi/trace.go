package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"
	"go.opentelemetry.io/otel/attribute"
	otelcodes "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"
)

// startSpan gives a request a span, in its caller's trace if it has one. The usual
// middleware, otelhttp, would record the path, which can hold a lease's id.
func (f Front) startSpan(c *gin.Context) trace.Span {
	r, scheme := c.Request, "http"
	if r.TLS != nil {
		scheme = "https"
	}
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	ctx, span := f.Tracer.Start(ctx, r.Method+" "+c.FullPath(), trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(semconv.HTTPRequestMethodKey.String(r.Method), semconv.HTTPRoute(c.FullPath()), semconv.URLScheme(scheme)))
	c.Request = r.WithContext(ctx)
	return span
}

// endSpan counts only a 5xx as an error. A refusal, such as sold_out, is the service at work.
func endSpan(span trace.Span, x *exchange, status int) {
	span.SetAttributes(semconv.HTTPResponseStatusCode(status), attribute.String("lockstock.code", x.code), attribute.String("lockstock.caller", x.caller))
	if status >= http.StatusInternalServerError {
		span.SetAttributes(semconv.ErrorTypeKey.String(x.code))
		span.SetStatus(otelcodes.Error, x.code)
	}
	span.End()
}
