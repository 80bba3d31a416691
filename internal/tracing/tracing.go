// Package tracing adds spans to the trace of a request. It finds the trace in the context, and
// does nothing if there is none, so the code that uses it need not know whether traces are on.
// Package export turns them on.
//
// A span is read by more people than a log is. It gets no path, header, body or error text,
// because those can hold a lease's id, an API key or an idempotency key.
package tracing

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

const (
	// Scope names the library that made a span.
	Scope = "github.com/lockstock/lockstock"

	// LockWait is the name of the span of a wait for locks, in both services.
	LockWait = "lock wait"

	// maxNames keeps a span small, for a lease can have a thousand names.
	maxNames = 10
)

// Recording reports whether ctx has a span that will be exported.
func Recording(ctx context.Context) bool { return trace.SpanFromContext(ctx).IsRecording() }

// Start starts a child of the span in ctx.
func Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	return trace.SpanFromContext(ctx).TracerProvider().Tracer(Scope).Start(ctx, name, options...)
}

// WaitedForLocks adds the span of a wait that has just ended. The fence is 0 if nothing was granted.
func WaitedForLocks(ctx context.Context, since time.Time, names []string, fence int64) {
	if Recording(ctx) {
		_, span := Start(ctx, LockWait, trace.WithTimestamp(since), trace.WithAttributes(Locks(names, fence)...))
		span.End()
	}
}

// Locks describes a wait for locks. The fence is 0 if nothing was granted.
func Locks(names []string, fence int64) []attribute.KeyValue {
	attributes := []attribute.KeyValue{attribute.StringSlice("lockstock.lock.names", names[:min(len(names), maxNames)])}
	if fence != 0 {
		attributes = append(attributes, attribute.Int64("lockstock.lock.fence", fence))
	}
	return attributes
}
