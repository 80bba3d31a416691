// Package export sends a service's spans to an OpenTelemetry collector, as the standard
// OTEL_ variables say.
//
// Nothing here stops a service. A platform often gives the same variables to every program
// that it runs, so one that cannot be followed is logged, and the service goes on without traces.
package export

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/internal/tracing"
	"github.com/lockstock/lockstock/pkg/version"
)

// flushTimeout is the longest that a collector can delay a shutdown.
const flushTimeout = 2 * time.Second

// Start returns the service's tracer, or nil if traces are off, and a function to call after
// the last span has ended. It sets the library's global logger, so it is for main to call.
func Start(ctx context.Context, service string, log *slog.Logger) (_ trace.Tracer, flush func()) {
	s, err := readSettings(os.Environ())
	if s.ignored != nil {
		log.Warn("these OTEL_ variables are not supported, and are ignored", "variables", s.ignored)
	}
	var provider *sdk.TracerProvider
	if err == nil && s.on {
		logFailures(log)
		provider, err = newProvider(ctx, service, s.protocol)
	}
	if err != nil {
		log.Error("traces are off, because of a bad setting", "error", err)
	}
	if provider == nil {
		return nil, func() {}
	}
	log.Info("traces are on", "protocol", s.protocol)
	return provider.Tracer(tracing.Scope), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.Warn("the last spans were not exported", "error", err)
		}
	}
}

// newProvider leaves most variables to the library. Its batcher has a bounded queue, and
// drops spans rather than make a request wait for the collector.
func newProvider(ctx context.Context, service, protocol string) (*sdk.TracerProvider, error) {
	self, err := resource.New(ctx,
		resource.WithAttributes(semconv.ServiceName(service), semconv.ServiceVersion(version.String())),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	var exporter sdk.SpanExporter
	if protocol == overGRPC {
		exporter, err = otlptracegrpc.New(ctx)
	} else {
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return nil, err
	}
	return sdk.NewTracerProvider(sdk.WithResource(self), sdk.WithBatcher(exporter)), nil
}

// logFailures takes over what the library would print as plain text.
func logFailures(log *slog.Logger) {
	otel.SetLogger(logr.FromSlogHandler(log.With("library", "opentelemetry").Handler()))
	seldom := rate.Sometimes{Interval: 10 * time.Second}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		seldom.Do(func() { log.Warn("tracing failed", "error", err) })
	}))
}
