package queue

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/lockstock/lockstock/internal/tracing"
)

// A traceContext takes a command's trace to the worker. It is empty if there is none. It goes
// in fields of the entry, and not in the request, where a released worker would refuse it.
type traceContext struct{ parent, state string }

// The names of those fields are those of the W3C's headers.
const parentField, stateField = "traceparent", "tracestate"

// traceSending starts the span of a command's way to the worker and back, if ctx is traced.
func traceSending(ctx context.Context) (_ traceContext, end func()) {
	if !tracing.Recording(ctx) {
		return traceContext{}, func() {}
	}
	ctx, span := tracing.Start(ctx, "send to worker", trace.WithSpanKind(trace.SpanKindProducer))
	fields := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, fields)
	return traceContext{fields[parentField], fields[stateField]}, func() { span.End() }
}

// traceRunning continues the sender's trace, if there is one and the worker has a tracer.
func (t traceContext) traceRunning(ctx context.Context, tracer trace.Tracer) (_ context.Context, end func()) {
	if tracer == nil || t.parent == "" {
		return ctx, func() {}
	}
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{parentField: t.parent, stateField: t.state})
	ctx, span := tracer.Start(ctx, "run as worker", trace.WithSpanKind(trace.SpanKindConsumer))
	return ctx, func() { span.End() }
}
